package engine_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

var all = []string{"engine/info", "engine/config", "engine/registry"}

type fake struct {
	state    engine.State
	err      error
	watchers resources.Notifier
}

func (f *fake) EngineState(context.Context) (engine.State, error) { return f.state, f.err }
func (*fake) EngineVersion() string                               { return "0.4.2" }
func (f *fake) WatchEngine(ctx context.Context, changed func()) error {
	f.watchers.WatchVars(ctx, nil, changed)
	return nil
}

func TestFields(t *testing.T) {
	src := &fake{state: engine.State{FPS: 143.2, DeltaTime: 0.007, TargetFPS: 144, FixedTimestep: true, Types: []string{"ferry", "lighthouse", "barrel"}}}
	loop := gameloop.New(nil)
	gametest.Run(t, loop.Tick)
	routes := engine.Routes(src, engine.On(loop))
	resourcetest.Check(t, routes, nil)

	c := gametest.Serve(t, nil, routes)
	c.Want("engine/info", `{"fps":143.2,"delta_time":0.007,"running":true,"paused":false,"version":"0.4.2"}`)
	c.Want("engine/config", `{"target_fps":144,"vsync":false,"fixed_timestep":true}`)
	c.Want("engine/registry", `{"types":["barrel","ferry","lighthouse"]}`)
	c.WantError("engine/other", gametest.NotFound, "Resource not found")
	if src.state.Types[0] != "ferry" {
		t.Error("the game's own slice was sorted")
	}

	changed := c.Subscribe("engine/info")
	gametest.Do(t, loop, func() {
		src.state = engine.State{FPS: math.Inf(1), DeltaTime: math.NaN(), Paused: true, VSync: true}
		src.watchers.Notify(nil)
	})
	changed()
	c.Want("engine/info", `{"fps":"+Inf","delta_time":"NaN","running":true,"paused":true,"version":"0.4.2"}`)
	c.Want("engine/config", `{"target_fps":0,"vsync":true,"fixed_timestep":false}`)
	c.Want("engine/registry", `{"types":[]}`)
}

func TestHostAnnouncesByURI(t *testing.T) {
	mux := gametest.Mux(t, nil, engine.Routes(engine.Func("1", func() engine.State { return engine.State{} })))
	c := gametest.Client{Client: resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "game"}, nil), nil), TB: t}
	changed := c.Subscribe("engine/info")
	if err := mux.Notify("libregnum://engine/info"); err != nil {
		t.Fatal(err)
	}
	changed()
}

func TestNotRunning(t *testing.T) {
	stopped := gameloop.New(nil)
	stopped.Stop()
	for name, tt := range map[string]struct {
		src    *fake
		runner gameloop.Runner
	}{
		"the loop has stopped": {&fake{}, stopped},
		"the loop never began": {&fake{}, gameloop.New(&gameloop.Options{Timeout: time.Millisecond})},
		"the source says so":   {&fake{state: engine.State{FPS: 1}, err: gameloop.ErrStopped}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := gametest.Serve(t, nil, engine.Routes(tt.src, engine.On(tt.runner)))
			c.Want("engine/info", `{"fps":0,"delta_time":0,"running":false,"paused":false,"version":"0.4.2"}`)
			c.WantError("engine/config", gametest.Failed, "the engine is not running")
			c.WantError("engine/registry", gametest.Failed, "the engine is not running")
		})
	}
}

func TestFailures(t *testing.T) {
	stalled := gameloop.New(&gameloop.Options{Timeout: time.Millisecond})
	stalled.Tick()
	for _, uri := range all {
		gametest.Serve(t, nil, engine.Routes(nil)).WantError(uri, gametest.Failed, "no engine is attached")
		gametest.Serve(t, nil, engine.Routes(&fake{err: errors.New("secret")})).WantError(uri, gametest.Failed, "")
		gametest.Serve(t, nil, engine.Routes(&fake{}, engine.On(stalled))).WantError(uri, gametest.Failed, "did not answer within 1ms")
	}
}

func TestPanicLeavesTheGameRunning(t *testing.T) {
	loop, calls := gameloop.New(nil), 0
	gametest.Run(t, loop.Tick)
	c := gametest.Serve(t, nil, engine.Routes(engine.Func("1", func() engine.State {
		calls++
		if calls == 1 {
			panic("secret")
		}
		return engine.State{}
	}), engine.On(loop)))
	c.WantError("engine/registry", gametest.Failed, "")
	c.Want("engine/registry", `{"types":[]}`)
}
