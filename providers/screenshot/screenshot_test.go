package screenshot_test

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func still(img image.Image) []resources.Route {
	return screenshot.Routes(screenshot.Func(func(context.Context) (image.Image, error) { return img, nil }))
}

func noise(w, h int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 0xff
	}
	return img
}

func TestSizes(t *testing.T) {
	for _, tt := range []struct {
		uri                string
		w, h, wantW, wantH int
	}{
		{"thumbnail", 1920, 1080, 256, 144},
		{"thumbnail", 1080, 1920, 144, 256},
		{"thumbnail", 200, 100, 200, 100},
		{"thumbnail", 256, 256, 256, 256},
		{"thumbnail", 257, 257, 256, 256},
		{"thumbnail", 1366, 768, 256, 144},
		{"thumbnail", 5000, 1, 256, 1},
		{"thumbnail", 2, 3000, 1, 256},
		{"current", 700, 300, 700, 300},
		{"current?max=350", 700, 300, 350, 150},
		{"current?max=1", 700, 300, 1, 1},
		{"current?max=2000000000", 700, 300, 700, 300},
	} {
		c := gametest.Serve(t, nil, still(image.NewRGBA(image.Rect(0, 0, tt.w, tt.h))))
		if got := c.Image("screenshot/" + tt.uri).Bounds(); got != image.Rect(0, 0, tt.wantW, tt.wantH) {
			t.Errorf("%s of %dx%d is %v, want %dx%d", tt.uri, tt.w, tt.h, got.Max, tt.wantW, tt.wantH)
		}
	}
}

func TestPixelsAreExact(t *testing.T) {
	frame := noise(60, 40).SubImage(image.Rect(7, 5, 50, 33))
	got := gametest.Serve(t, nil, still(frame)).Image("screenshot/current")
	for y := range 28 {
		for x := range 43 {
			if want := frame.At(7+x, 5+y); got.At(x, y) != want {
				t.Fatalf("pixel %d,%d = %v, want %v", x, y, got.At(x, y), want)
			}
		}
	}
}

func TestFramesAreMadeOpaque(t *testing.T) {
	rect := image.Rect(0, 0, 600, 4)
	for _, frame := range []draw.Image{image.NewRGBA(rect), image.NewNRGBA(rect)} {
		half := color.NRGBA{255, 0, 0, 128}
		draw.Draw(frame, image.Rect(0, 0, 300, 4), image.NewUniform(half), image.Point{}, draw.Src)
		c := gametest.Serve(t, nil, still(frame))
		for _, uri := range []string{"screenshot/current", "screenshot/thumbnail"} {
			got := c.Image(uri)
			left, right := got.At(0, 0), got.At(got.Bounds().Dx()-1, 0)
			if left != (color.RGBA{128, 0, 0, 255}) || right != (color.RGBA{0, 0, 0, 255}) {
				t.Errorf("%T, %s: pixels %v and %v", frame, uri, left, right)
			}
		}
		if _, _, _, a := frame.At(599, 0).RGBA(); a != 0 {
			t.Errorf("%T: the source's image was changed", frame)
		}
	}
}

func TestThumbnailKeepsThinLines(t *testing.T) {
	// Lines 31 pixels apart meet every offset within the boxes of 7.5.
	frame := image.NewRGBA(image.Rect(0, 0, 1920, 1080))
	for x := 0; x < 1920; x += 31 {
		draw.Draw(frame, image.Rect(x, 0, x+1, 1080), image.White, image.Point{}, draw.Src)
	}
	for y := 0; y < 1080; y += 31 {
		for x := range 1920 {
			frame.Pix[frame.PixOffset(x, y)+1] = 255
		}
	}
	got := gametest.Serve(t, nil, still(frame)).Image("screenshot/thumbnail").(*image.RGBA)
	var upright, level int
	for x := range 256 {
		if got.RGBAAt(x, 2).R >= 255/8 {
			upright++
		}
	}
	for y := range 144 {
		if got.RGBAAt(2, y).G >= 255/8 {
			level++
		}
	}
	if upright != 62 || level != 35 {
		t.Errorf("%d upright and %d level lines are visible, want 62 and 35", upright, level)
	}
}

func TestBadRequests(t *testing.T) {
	c := gametest.Serve(t, nil, still(noise(4, 4)))
	for _, v := range []string{"0", "-5", "abc", "1.5", "99999999999999999999"} {
		c.WantError("screenshot/current?max="+v, gametest.Invalid, "max")
	}
	c.WantError("screenshot/other", gametest.NotFound, "Resource not found")
}

func TestTooLargeNamesAWayOut(t *testing.T) {
	frame := noise(400, 300)
	size := len(gametest.Serve(t, nil, still(frame)).Content("screenshot/current", "image/png").Blob) * 4 / 3
	for _, limit := range []int{20_000, size, size + 100, size + 500} {
		c := gametest.Serve(t, &resources.Options{MaxResultBytes: limit}, still(frame))
		err := c.Error(gametest.Base + "screenshot/current")
		smaller := regexp.MustCompile(`screenshot/current\?max=\d+`).FindString(err.Message)
		if err.Code != gametest.Failed || smaller == "" {
			t.Fatalf("limit %d: %d %s", limit, err.Code, err.Message)
		}
		c.Image(smaller)
	}
	gametest.Serve(t, &resources.Options{MaxResultBytes: size + 600}, still(frame)).Image("screenshot/current")
}

func TestCaptureFailures(t *testing.T) {
	const failed = "the frame could not be captured"
	returns := func(img image.Image, err error) screenshot.Func {
		return func(context.Context) (image.Image, error) { return img, err }
	}
	stopped := gameloop.New(nil)
	stopped.Stop()
	minimised := gameloop.New(&gameloop.Options{Timeout: time.Millisecond})
	minimised.Tick()
	for _, tt := range []struct {
		src  screenshot.Source
		want string
	}{
		{returns(nil, errors.New("secret")), failed},
		{returns(nil, resources.ErrNotFound), failed},
		{returns(nil, resources.NotFoundf("no window")), failed},
		{returns(nil, resources.Failf("device lost")), failed + ": device lost"},
		{returns(nil, nil), failed + ": the frame is empty"},
		{returns(&image.RGBA{}, nil), failed + ": the frame is empty"},
		{returns((*image.RGBA)(nil), nil), failed},
		{returns(&image.RGBA{Rect: image.Rect(0, 0, 9, 9)}, nil), "the frame could not be "},
		{screenshot.Func(func(context.Context) (image.Image, error) { panic("secret") }), failed},
		{stopped, "the engine is not running"},
		{minimised, "drew no frame within 1ms"},
	} {
		for _, runner := range []gameloop.Runner{nil, gameloop.Locked(new(sync.Mutex), nil)} {
			c := gametest.Serve(t, nil, screenshot.Routes(tt.src, screenshot.On(runner)))
			c.WantError("screenshot/current", gametest.Failed, tt.want)
			c.WantError("screenshot/thumbnail", gametest.Failed, tt.want)
		}
	}
}

// The game paints each frame in one shade, so a torn copy shows two.
func TestLiveFrames(t *testing.T) {
	for _, name := range []string{"loop", "loop with On", "lock"} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			loop, screen := gameloop.New(nil), image.NewGray(image.Rect(0, 0, 40, 30))
			gametest.Run(t, func() {
				mu.Lock()
				defer mu.Unlock()
				for i := range screen.Pix {
					screen.Pix[i]++
				}
				loop.Tick()
				loop.Drawn(screen)
			})
			routes := map[string][]resources.Route{
				"loop":         screenshot.Routes(loop),
				"loop with On": screenshot.Routes(loop, screenshot.On(loop)),
				"lock": screenshot.Routes(screenshot.Func(func(context.Context) (image.Image, error) { return screen, nil }),
					screenshot.On(gameloop.Locked(&mu, nil))),
			}[name]
			resourcetest.Check(t, routes, nil, "screenshot/current?max=10")
			c := gametest.Serve(t, nil, routes)
			for range 20 {
				if got := c.Image("screenshot/current"); got.At(0, 0) != got.At(39, 29) {
					t.Fatal("the frame is torn")
				}
			}
			if name == "loop" {
				c.Subscribe("screenshot/thumbnail")()
				c.Subscribe("screenshot/current?max=10")()
			}
		})
	}
}

// Red's game is stuck, which must neither hold up blue nor give blue its frame.
func TestEachTenantHasItsOwnFrames(t *testing.T) {
	redAsked, release := make(chan struct{}), make(chan struct{})
	mux := resources.NewMux(nil)
	err := mux.Add(gametest.Base+"{tenant}/", screenshot.Routes(screenshot.Func(func(ctx context.Context) (image.Image, error) {
		tenant := resources.RequestFrom(ctx).Var("tenant")
		if tenant == "red" {
			close(redAsked)
			<-release
		}
		return image.NewGray(image.Rect(0, 0, len(tenant), 1)), nil
	}))...)
	if err != nil {
		t.Fatal(err)
	}
	c := gametest.Client{Client: resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "game"}, nil), nil), TB: t}
	red := make(chan int, 1)
	go func() {
		defer close(red)
		red <- c.Image("red/screenshot/current").Bounds().Dx()
	}()
	<-redAsked
	blue := c.Image("blue/screenshot/thumbnail").Bounds().Dx()
	close(release)
	if red := <-red; red != len("red") || blue != len("blue") {
		t.Errorf("red's frame is %d wide, and blue's %d", red, blue)
	}
}
