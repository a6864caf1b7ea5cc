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
	"testing/synctest"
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

// play runs a game on a fake clock, so that a slow frame makes no read time out.
func play(t *testing.T, test func(*testing.T, *Host)) {
	synctest.Test(t, func(t *testing.T) {
		h := Start()
		defer h.Stop()
		test(t, h)
	})
}

func TestStartAndStop(t *testing.T) {
	play(t, func(t *testing.T, h *Host) {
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
	})
}

// These are the steps of "Find a bug" in docs/games.md.
func TestWalkThrough(t *testing.T) {
	play(t, func(t *testing.T, h *Host) {
		c := gametest.Serve(t, nil, h.Routes())
		for uri, want := range map[string][]string{
			"ecs/query?where=Hull.health<10&fields=Hull,Damage": {`{"objects":[{"id":"sailboat-3","name":"Dunlin"`, `"Damage":{"hits":5,"by":"kelp-7"},"Hull":{"health":5,`, `"children":["buoy-1"]}]`},
			"engine/log?level=warn":                             {`"attrs":{"id":"sailboat-3","health":25,"tick":30}`, `"health":5,"tick":150}}]`},
			"engine/log":                                        {`"scores":"https://`, `***@scores.example`},
			"ecs/query?near=sailboat-3&name=kelp&radius=40":     {`{"objects":[],`},
			"ecs/query?near=sailboat-3&name=kelp&limit=1":       {`{"objects":[{"id":"kelp-7"`, `"distance":23`, `"x":618,"y":527`},
			"ecs/types": {`{"name":"Damage","count":1,"schema":{"type":"object","properties":{"hits":{"type":"integer"},"by":{"type":"string"}}}}`},
		} {
			got := c.Content(uri, "application/json").Text
			for _, part := range want {
				if !strings.Contains(got, part) {
					t.Errorf("%s lacks %s:\n%s", uri, part, got)
				}
			}
		}
		c.Subscribe("ecs/query?where=Hull.health<10")()
	})
}

// The game announces a change at each of its 30 ticks a second.
func TestNotificationRateIsBounded(t *testing.T) {
	play(t, func(t *testing.T, h *Host) {
		const interval = 200 * time.Millisecond
		c := gametest.Serve(t, &resources.Options{NotifyInterval: interval}, h.Routes())
		start := time.Now()
		wait := c.Subscribe("ecs/object/ferry-1/transform")
		for range 4 {
			wait()
		}
		if took := time.Since(start); took < 3*interval {
			t.Errorf("four notifications came in %v", took)
		}
	})
}

// Run with -race. Each answer is also checked for being from a single tick.
func TestThirtyTwoReaders(t *testing.T) {
	play(t, func(t *testing.T, h *Host) {
		c := gametest.Serve(t, nil, h.Routes())
		uris := []string{
			"engine/info", "engine/config", "engine/registry", "ecs/worlds", "ecs/world/harbour", "ecs/world/reef?limit=5",
			"ecs/world/reef?component=Life", "ecs/object/gull-1", "ecs/object/ferry-1/transform", "ecs/object/fish-1/components",
			"ecs/object/lighthouse-1/components/Lamp", "screenshot/current", "screenshot/thumbnail", "my-game/stats",
			"ecs/query?world=reef&where=Life.age>1", "ecs/types", "ecs/events", "engine/log", "engine/stats",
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
	})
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
		Alive, Spawned, Died int
		Objects              []ecs.Summary
	}
	if err := json.Unmarshal([]byte(content.Text), &answer); err != nil {
		return err
	}
	if answer.Alive != answer.Spawned-answer.Died {
		return fmt.Errorf("torn stats: %+v", answer)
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
