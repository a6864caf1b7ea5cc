// Package e2e_test runs the example on a virtual display. It is a package of
// its own because a program that imports Ebitengine cannot start without one.
package e2e_test

import (
	"bufio"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/gametest"
)

// display starts Xvfb for the test, and returns the value for DISPLAY.
func display(t *testing.T) string {
	if _, err := exec.LookPath("Xvfb"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("needs Xvfb; .ci/setup/ebiten.sh installs it")
	}
	// It picks a free display, and prints the number once it is ready.
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp")
	xvfb.Stderr = os.Stderr
	out, err := xvfb.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := xvfb.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = xvfb.Process.Signal(os.Interrupt)
		_ = xvfb.Wait()
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return ":" + strings.TrimSpace(number)
}

func TestGameThroughMCP(t *testing.T) {
	screen := display(t)
	binary := filepath.Join(t.TempDir(), "balls")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "..").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := exec.Command(binary)
	cmd.Env = append(os.Environ(), "DISPLAY="+screen)
	c := gametest.Spawn(t, cmd)

	// Software OpenGL can take longer to start than one read waits.
	for deadline := time.Now().Add(time.Minute); ; {
		var info struct{ Running bool }
		c.Decode("engine/info", &info)
		if info.Running {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the game did not start")
		}
	}
	c.Want("engine/registry", `{"types":["ball","spark"]}`)
	checkQuestions(t, c)

	var before, after, at struct{ X, Y float64 }
	var colour color.RGBA
	c.Decode("ecs/object/amber/transform", &before)
	c.Decode("ecs/object/mint/transform", &at) // this one stands still, and is drawn last
	c.Decode("ecs/object/mint/components/Colour", &colour)
	if want := (color.RGBA{0x8f, 0xe3, 0xd8, 0xff}); colour != want {
		t.Errorf("colour = %v, want %v", colour, want)
	}

	for uri, size := range map[string]image.Point{"screenshot/current": {640, 360}, "screenshot/thumbnail": {256, 144}} {
		frame := c.Image(uri)
		if frame.Bounds().Max != size {
			t.Fatalf("%s is %v, want %v", uri, frame.Bounds().Max, size)
		}
		for _, pixel := range []struct {
			what string
			x, y int
			want color.RGBA
		}{
			{"the ball", int(at.X), int(at.Y), colour},
			{"the floor", 320, 345, color.RGBA{0x2f, 0x8f, 0xa3, 0xff}},
			{"an unpainted corner", 0, 0, color.RGBA{A: 0xff}},
		} {
			if got := frame.At(pixel.x*size.X/640, pixel.y*size.Y/360); got != pixel.want {
				t.Errorf("%s: %s is %v, want %v", uri, pixel.what, got, pixel.want)
			}
		}
	}
	c.Decode("ecs/object/amber/transform", &after)
	if after == before {
		t.Errorf("the amber ball stayed at %v", before)
	}
}

// checkQuestions reads the query, the types, the events, the log and the statistics.
func checkQuestions(t *testing.T, c gametest.Client) {
	type objects struct {
		Objects []struct {
			ID, Parent string
			Transform  struct{ Z *float64 }
		}
	}
	var still, sparks objects
	c.Decode("ecs/query?world=court&where=Speed.X=0", &still)
	if len(still.Objects) != 1 || still.Objects[0].ID != "mint" {
		t.Errorf("the balls that stand still are %+v", still)
	}
	for deadline := time.Now().Add(time.Minute); len(sparks.Objects) == 0; c.Decode("ecs/query?name=spark", &sparks) {
		if time.Now().After(deadline) {
			t.Fatal("no ball threw a spark")
		}
	}
	if s := sparks.Objects[0]; s.Parent == "" || s.Transform.Z == nil {
		t.Errorf("a spark has no parent or no z: %+v", s)
	}
	for uri, want := range map[string]string{
		"ecs/types":    `{"name":"Speed","count":3,`,
		"ecs/events":   `"kind":"spawn","id":"spark-`,
		"engine/log":   `"msg":"bounce"`,
		"engine/stats": `"median_ms"`,
	} {
		if got := c.Content(uri, "application/json").Text; !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %s", uri, want, got)
		}
	}
}
