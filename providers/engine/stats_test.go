package engine_test

import (
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
)

// The clock is synctest's, so the times are exact.
func TestStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		c := gametest.Serve(t, nil, engine.Routes(&fake{}, engine.On(loop)))
		want := func(want string) {
			t.Helper()
			if got := c.Content("engine/stats", "application/json").Text; !strings.Contains(got, want) {
				t.Errorf("got %s\nwant %s", got, want)
			}
		}
		frames := func(n int, each time.Duration) {
			for range n {
				time.Sleep(each)
				loop.Tick()
				loop.Tick()
				loop.Drawn(nil)
			}
		}
		want("the game has not called Loop.Drawn")

		frames(2, 5*time.Second) // these leave the window
		frames(484, 20*time.Millisecond)
		frames(5, 30*time.Millisecond)
		go func() { _ = loop.Do(t.Context(), func() { time.Sleep(3 * time.Millisecond) }) }()
		synctest.Wait()
		frames(1, 97*time.Millisecond)
		time.Sleep(80 * time.Millisecond) // the game is stuck, and the read still works
		want(`{"seconds":10,"frames":{"count":490,"median_ms":20,"p99_ms":30,"worst_ms":100,"since_last_ms":80},` +
			`"ticks":{"last":984,"per_second":98.691},"reads":{"count":1,"total_ms":3,"worst_tick_ms":3},"heap":`)

		frames(5000, time.Millisecond) // more than are kept
		want(`{"seconds":4.095,"frames":{"count":4095,"median_ms":1,`)
	})
}

func TestStatsWithoutALoop(t *testing.T) {
	runtime.GC()
	var got struct {
		Frames *struct{}
		Heap   struct{ Bytes int }
		GC     struct{ Count int }
		Hint   string
	}
	gametest.Serve(t, nil, engine.Routes(&fake{})).Decode("engine/stats", &got)
	if got.Frames != nil || got.Heap.Bytes == 0 || got.GC.Count == 0 || !strings.Contains(got.Hint, "gameloop.Loop") {
		t.Errorf("%+v", got)
	}
}
