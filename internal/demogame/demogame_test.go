package demogame

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSimulation(t *testing.T) {
	g := New()
	before, first := g.Stats, bytes.Clone(g.Draw().Pix)
	for range 300 * tickRate { // long enough for every boat to wrap around
		g.Update()
	}
	if g.Stats.Spawned == before.Spawned || g.Stats.Died == before.Died || g.Stats.Alive > 3*before.Alive {
		t.Errorf("stats went from %+v to %+v", before, g.Stats)
	}
	worlds, err := g.Objects.Worlds(t.Context())
	if err != nil || len(worlds) != 2 || worlds[0].ObjectCount+worlds[1].ObjectCount != g.Stats.Spawned-g.Stats.Died {
		t.Errorf("worlds = %+v, %v; stats = %+v", worlds, err, g.Stats)
	}
	if frame := g.Draw(); bytes.Equal(first, frame.Pix) || !frame.Opaque() {
		t.Error("the frame has not changed, or has holes")
	}
}

func TestStartAndStop(t *testing.T) {
	h := Start()
	defer h.Stop()
	resourcetest.Check(t, h.Routes(), nil, "ecs/object/ferry-1/components")

	c := gametest.Serve(t, nil, h.Routes())
	c.Want("ecs/object/ferry-1/components/Hull", `{"health":100,"cargo":["mail","bicycles"]}`)
	c.WantError("ecs/object/smoke-1", gametest.NotFound, "Resource not found") // it has blown away
	c.Subscribe("ecs/object/ferry-1/transform")()

	h.Stop()
	c.Want("engine/info", `{"fps":0,"delta_time":0,"running":false,"paused":false,"version":"0.4.2"}`)
	for _, uri := range []string{"engine/config", "ecs/worlds", "screenshot/current", "my-game/stats"} {
		c.WantError(uri, gametest.Failed, "the engine is not running")
	}
}

// The game announces a change at each of its 30 ticks a second.
func TestNotificationRateIsBounded(t *testing.T) {
	const interval = 200 * time.Millisecond
	h := Start()
	defer h.Stop()
	c := gametest.Serve(t, &resources.Options{NotifyInterval: interval}, h.Routes())
	start := time.Now()
	wait := c.Subscribe("ecs/object/ferry-1/transform")
	for range 4 {
		wait()
	}
	if took := time.Since(start); took < 3*interval {
		t.Errorf("four notifications came in %v", took)
	}
}

// Run with -race. Each answer is also checked for being from a single tick.
func TestThirtyTwoReaders(t *testing.T) {
	h := Start()
	defer h.Stop()
	c := gametest.Serve(t, nil, h.Routes())
	uris := []string{
		"engine/info", "engine/config", "engine/registry", "ecs/worlds", "ecs/world/harbour", "ecs/world/reef?limit=5",
		"ecs/world/reef?component=Life", "ecs/object/gull-1", "ecs/object/ferry-1/transform", "ecs/object/fish-1/components",
		"ecs/object/lighthouse-1/components/Lamp", "screenshot/current", "screenshot/thumbnail", "my-game/stats",
	}
	var readers sync.WaitGroup
	for reader := range 32 {
		readers.Go(func() {
			for i := range uris {
				uri := uris[(reader+i)%len(uris)]
				res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: gametest.Base + uri})
				if err == nil {
					err = checkAnswer(uri, res.Contents[0])
				}
				if err != nil {
					t.Errorf("%s: %v", uri, err)
				}
			}
		})
	}
	readers.Wait()
}

func checkAnswer(uri string, content *mcp.ResourceContents) error {
	if strings.HasPrefix(uri, "screenshot/") {
		want := map[string]image.Point{"screenshot/current": {width, height}, "screenshot/thumbnail": {256, 144}}[uri]
		config, err := png.DecodeConfig(bytes.NewReader(content.Blob))
		if err == nil && image.Pt(config.Width, config.Height) != want {
			err = fmt.Errorf("the size is %dx%d", config.Width, config.Height)
		}
		return err
	}
	var answer struct {
		Stats
		Objects []ecs.Summary
	}
	if err := json.Unmarshal([]byte(content.Text), &answer); err != nil {
		return err
	}
	if answer.Alive != answer.Spawned-answer.Died {
		return fmt.Errorf("torn stats: %+v", answer.Stats)
	}
	for i := 1; i < len(answer.Objects); i++ {
		if answer.Objects[i-1].ID >= answer.Objects[i].ID {
			return fmt.Errorf("objects out of order: %+v", answer.Objects)
		}
	}
	return nil
}

func BenchmarkFrame(b *testing.B) {
	g := New()
	for b.Loop() {
		g.Update()
		g.Draw()
	}
}
