package gameloop_test

import (
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// queue starts a Do, and returns once it waits. It needs a synctest bubble.
func queue(ctx context.Context, r gameloop.Runner, f func()) <-chan error {
	done := make(chan error, 1)
	go func() { done <- r.Do(ctx, f) }()
	synctest.Wait()
	return done
}

func wantShown(t *testing.T, err error, text string) {
	t.Helper()
	if shown := new(resources.Error); !errors.As(err, &shown) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want one fit to show with %q", err, text)
	}
}

func TestTickKeepsToItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		var ran []int
		for i, cost := range []time.Duration{400, 400, 400, 5000, 400, 400} {
			queue(t.Context(), loop, func() {
				ran = append(ran, i)
				time.Sleep(cost * time.Microsecond)
			})
		}
		for _, want := range [][]int{{0, 1, 2}, {3}, {4, 5}, nil} {
			ran = nil
			loop.Tick()
			if !slices.Equal(ran, want) {
				t.Errorf("a tick ran %v, want %v", ran, want)
			}
		}
	})
}

func TestFloodIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		for range 1024 {
			queue(t.Context(), loop, func() {})
		}
		wantShown(t, loop.Do(t.Context(), func() {}), "limit of 1024")
		loop.Tick()
		done := queue(t.Context(), loop, func() {})
		loop.Tick()
		if <-done != nil {
			t.Error("the read after the flood failed")
		}
	})
}

func TestAbandonedReadsNeverRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(&gameloop.Options{MaxPending: 1})
		never := func() { t.Error("an abandoned read ran") }

		err := loop.Do(t.Context(), never)
		wantShown(t, err, "did not start within 5s")
		if !errors.Is(err, gameloop.ErrStopped) {
			t.Errorf("%v is not ErrStopped", err)
		}

		loop.Tick()
		start := time.Now()
		err = loop.Do(t.Context(), never)
		wantShown(t, err, "did not answer within 5s")
		if time.Since(start) != 5*time.Second || errors.Is(err, gameloop.ErrStopped) {
			t.Errorf("a stalled loop gave %v after %v", err, time.Since(start))
		}

		ctx, cancel := context.WithCancel(t.Context())
		done := queue(ctx, loop, never)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
		loop.Tick()
	})
}

func TestCallLeavesASlowFunctionBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		var game sync.WaitGroup
		game.Go(func() {
			time.Sleep(time.Second)
			loop.Tick()
		})
		n, err := gameloop.Call(t.Context(), loop, func() (int, error) {
			time.Sleep(time.Minute)
			return 7, nil
		})
		wantShown(t, err, "did not answer")
		if n != 0 {
			t.Errorf("n = %d", n)
		}
		game.Wait()
	})
}

func TestStopAndResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		waiting := queue(t.Context(), loop, func() { t.Error("ran after Stop") })
		loop.Stop()
		loop.Drawn(nil)
		_, frameErr := loop.Frame(t.Context())
		for _, err := range []error{<-waiting, loop.Do(t.Context(), func() {}), frameErr} {
			if !errors.Is(err, gameloop.ErrStopped) {
				t.Errorf("error = %v, want ErrStopped", err)
			}
		}

		loop.Tick()
		done := queue(t.Context(), loop, func() {})
		loop.Tick()
		if <-done != nil {
			t.Error("Tick did not resume the loop")
		}
		_, err := loop.Frame(t.Context())
		wantShown(t, err, "minimised")
	})
}

func TestFrameIsACopyOfTheNextFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		loop.Drawn((*image.RGBA)(nil))
		for _, side := range []int{4, 4, 9, 2} { // the window is resized
			var got image.Image
			go func() { got, _ = loop.Frame(t.Context()) }()
			synctest.Wait()
			screen := image.NewRGBA(image.Rect(0, 0, side, side))
			screen.Set(1, 1, color.White)
			loop.Drawn(screen)
			clear(screen.Pix)
			synctest.Wait()
			if got.Bounds() != screen.Rect || got.At(1, 1) != (color.RGBA{255, 255, 255, 255}) {
				t.Errorf("frame of %v with %v", got.Bounds(), got.At(1, 1))
			}
		}
	})
}

func TestWatchFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop, frame, n := gameloop.New(nil), image.NewGray(image.Rect(0, 0, 1, 1)), 0
		loop.Drawn(frame)
		ctx, cancel := context.WithCancel(t.Context())
		if err := loop.WatchFrames(ctx, func() { n++ }); err != nil {
			t.Fatal(err)
		}
		loop.Drawn(frame)
		loop.Drawn(frame)
		cancel()
		synctest.Wait()
		loop.Drawn(frame)
		if n != 2 {
			t.Errorf("%d frames were announced, want 2", n)
		}
	})
}

// chanLock is a lock that synctest can see a goroutine wait for.
type chanLock chan struct{}

func (l chanLock) Lock()   { l <- struct{}{} }
func (l chanLock) Unlock() { <-l }

func TestLocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mu := make(chanLock, 1)
		r := gameloop.Locked(mu, &gameloop.Options{Timeout: time.Second})
		mu.Lock()
		for range 3 {
			wantShown(t, r.Do(t.Context(), func() { t.Error("ran without the lock") }), "lock within 1s")
		}
		mu.Unlock()

		if err := r.Do(t.Context(), func() { panic("oops") }); err == nil || !strings.Contains(err.Error(), "oops") {
			t.Errorf("error = %v", err)
		}
		held, err := gameloop.Call(t.Context(), r, func() (bool, error) { return len(mu) == 1, nil })
		synctest.Wait()
		if !held || err != nil || len(mu) != 0 {
			t.Errorf("held during = %v, after = %v; error %v", held, len(mu) == 1, err)
		}
	})
}

func TestRead(t *testing.T) {
	loop := gameloop.New(nil)
	ticks := map[string]float64{}
	gametest.Run(t, func() {
		ticks["count"]++
		loop.Tick()
	})
	routes := []resources.Route{{
		Pattern: "stats/{what}", Name: "stats", MIMEType: "application/json",
		Read: gameloop.Read(loop, func(req *resources.Request) (any, error) {
			switch req.Var("what") {
			case "ticks":
				return ticks, nil
			case "ratio":
				return []float64{math.NaN()}, nil
			case "hook":
				return func() {}, nil
			case "panic":
				panic(resources.Failf("secret"))
			}
			return nil, resources.ErrNotFound
		}),
	}}
	c := gametest.Serve(t, nil, routes)
	c.WantError("stats/panic", gametest.Failed, "")
	c.WantError("stats/hook", gametest.Failed, "cannot encode a func")
	c.WantError("stats/other", gametest.NotFound, "Resource not found")
	c.Want("stats/ratio", `["NaN"]`)
	resourcetest.Check(t, routes, nil, "stats/ticks")
}

func TestIdleAllocatesNothing(t *testing.T) {
	loop, frame := gameloop.New(nil), image.NewRGBA(image.Rect(0, 0, 8, 8))
	loop.Stats() // as engine.Routes does
	if n := testing.AllocsPerRun(100, func() {
		loop.Tick()
		loop.Drawn(frame)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkIdle(b *testing.B) {
	loop, frame := gameloop.New(nil), image.NewRGBA(image.Rect(0, 0, 8, 8))
	loop.Stats() // as engine.Routes does
	b.Run("Tick", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			loop.Tick()
		}
	})
	b.Run("Drawn", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			loop.Drawn(frame)
		}
	})
}

func TestLongReadsShareATick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := gameloop.New(nil)
		var shares []time.Duration
		for range 4 {
			queue(t.Context(), loop, func() {
				shares = append(shares, time.Until(loop.Deadline()))
				time.Sleep(time.Until(loop.Deadline()))
			})
		}
		loop.Tick()
		if want := slices.Repeat([]time.Duration{250 * time.Microsecond}, 4); !slices.Equal(shares, want) || loop.Ticks() != 1 {
			t.Errorf("the shares of tick %d were %v", loop.Ticks(), shares)
		}
	})
}
