package view_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// These tests run on synctest's clock, which moves only when all else waits.

// timed reads a URI, and returns its text or its error, and how long that took.
func timed(ctx context.Context, from view.Reader, uri string) (string, time.Duration) {
	start := time.Now()
	res, err := from.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "error: " + err.Error(), time.Since(start)
	}
	return res.Contents[0].Text, time.Since(start)
}

func wantTimed(t *testing.T, from view.Reader, uri string, least, most time.Duration, texts ...string) {
	t.Helper()
	got, took := timed(t.Context(), from, uri)
	if took < least || took > most {
		t.Errorf("%s took %v, want %v to %v", uri, took, least, most)
	}
	contains(t, got, texts...)
}

const second, soon = time.Second, 100 * time.Millisecond

func TestWaitEndsWithAChange(t *testing.T) {
	for _, watched := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			doc := newDocument("application/json", `{"jobs":[]}`)
			route := doc.unwatched()
			if watched {
				route = doc.route()
			}
			c := connect(t, 40_000, route)
			later := func(d time.Duration, text string) { time.AfterFunc(d, func() { doc.set(text) }) }

			next := readChange(t, c, "app://doc?since=now").Next
			later(1*second, `{"jobs":[]}`) // told, but the same
			later(2*second, `{"jobs":[1]}`)
			wantTimed(t, c, next+"&wait=10", 2*second, 2*second+soon, `"changed":true`, `+    1\n`)
			wantTimed(t, c, next+"&wait=10", 0, 0, `"changed":true`)

			later(1*second, `{"jobs":[2]}`)
			wantTimed(t, c, "app://doc?since=now&wait=10", second, second+soon, `-    1\n+    2\n`)

			later(1*second, `{"jobs":[2,`) // half written
			later(2*second, `{"jobs":[2,3]}`)
			later(3*second, `{"jobs":[2,3,4]}`)
			wantTimed(t, c, "app://doc?until=$.jobs[?@>3]", 3*second, 3*second+soon, `{"jobs":[2,3,4]}`)
			wantTimed(t, c, "app://doc?select=$.jobs[-1]&until=$[?@==4]", 0, 0, `[4]`)

			if reads := doc.reads.Load(); watched != (reads < 20) {
				t.Errorf("watched is %v, and there were %d reads", watched, reads)
			}
			synctest.Wait()
			if doc.notifier.Watched() {
				t.Error("the watch outlasts the wait")
			}
		})
	}
}

func TestTimeRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("application/json", `{"a":[],"next":"app://doc?cursor=x"}`)
		c := connect(t, 0, doc.route())
		wantTimed(t, c, "app://doc?since=now&wait=0.5", second/2, second/2, `"changed":false`)
		wantTimed(t, c, "app://doc?until=$.a[0]", 20*second, 20*second, "error", "time ran out", "until=$.a[0]", "20.0 s", "one page of a list")
		wantTimed(t, c, "app://doc?until=$.a[0]&wait=0", 0, 0, "matched nothing")
		wantTimed(t, c, "app://doc?since=now&wait=99999999999999", 25*second, 29*second, `"changed":false`, "waited 27.0 s")
		wantTimed(t, c, "app://doc?until=$.a[0]&wait=600", 25*second, 29*second, "matched nothing in 27.0 s")

		// A change that the watch misses is found at the end.
		time.AfterFunc(second, func() { doc.content.Store(&mcp.ResourceContents{Text: "[]"}) })
		wantTimed(t, c, "app://doc?since=now&wait=5", 5*second, 5*second, `"changed":true`)
	})
}

func TestQueryMayReachPastTheWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("", "[]")
		route := doc.route()
		route.Pattern = "doc{?grep}"
		time.AfterFunc(second*5/2, func() { doc.content.Store(&mcp.ResourceContents{Text: "[1]"}) })
		wantTimed(t, connect(t, 0, route), "app://doc?grep=1&until=$[0]", 3*second, 3*second, "[1]")
	})
}

func TestWaitHearsNotifyPastACache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("", "a\n")
		cache := resources.Cache(&resources.CacheOptions{TTL: time.Minute})
		mux := newMux(t, resources.Options{View: view.New(0), Middleware: []resources.Middleware{cache}}, doc.unwatched())
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
		time.AfterFunc(second+time.Millisecond, func() {
			doc.set("b\n")
			_ = mux.Notify("app://doc")
		})
		wantTimed(t, c, "app://doc?since=now&wait=5", second, second+10*time.Millisecond, `-a\n+b\n`)
	})
}

func TestWaitEndsWhenTheResourceOrTheRightGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("", "[]")
		var denied atomic.Bool
		authorize := func(context.Context, *resources.Request) bool { return !denied.Load() }
		c := resourcetest.Connect(t, newMux(t, resources.Options{View: view.New(0), Authorize: authorize}, doc.route()).NewServer(impl, nil), nil)
		time.AfterFunc(second, func() { doc.store(nil) })
		wantTimed(t, c, "app://doc?since=now&wait=5", second, second+soon, "not found")

		doc.set("[]")
		time.AfterFunc(second, func() {
			denied.Store(true)
			doc.set(`["a secret"]`)
		})
		wantTimed(t, c, "app://doc?until=$[0]", second, second+soon, "not found")
	})
}

func TestUntilOverTheBudgetCanBeReadOn(t *testing.T) {
	text := "[\n" + strings.Repeat("1234567,\n", 500) + "0]"
	c := connect(t, 1000, textRoute("doc", "application/json", text))
	for query, want := range map[string]string{"until=$[0]": text, "lines=1-&until=$[0]": text, "select=$[*]&until=$[0]": strings.ReplaceAll(text, "\n", "")} {
		if got, _ := follow(t, c, "app://doc?"+query, 1000); got != want {
			t.Errorf("%s: got %q", query, got)
		}
	}
}

func TestWaitingReadsHaveALimitOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("", "[]")
		server := newMux(t, resources.Options{View: view.New(0), MaxReads: 2}, doc.route()).NewServer(impl, nil)
		c, other := resourcetest.Connect(t, server, nil), resourcetest.Connect(t, server, nil)
		ctx, cancel := context.WithCancel(t.Context())
		var waiting sync.WaitGroup
		for range 1024 {
			waiting.Go(func() {
				if _, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "app://doc?until=$[0]"}); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
		}
		synctest.Wait()
		wantTimed(t, c, "app://doc", 0, 0, "[]")
		wantTimed(t, c, "app://doc?until=$", 0, 0, "[]")
		wantTimed(t, c, "app://doc?until=$[0]", 0, 0, "limit of 1024 waiting reads")
		wantTimed(t, other, "app://doc?since=now&wait=1", second, second, `"changed":false`)

		cancel()
		waiting.Wait()
		synctest.Wait()
		if doc.notifier.Watched() {
			t.Error("reads wait after their cancellation")
		}
		wantTimed(t, c, "app://doc?since=now&wait=1", second, second, `"changed":false`)
	})
}

func TestRememberedContentExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doc := newDocument("", "a\n")
		c := connect(t, 0, doc.route())
		next := readChange(t, c, "app://doc?since=now").Next
		doc.set("b\n")
		time.Sleep(59 * time.Minute)
		contains(t, readChange(t, c, next).Diff, "-a\n")
		time.Sleep(61 * time.Minute)
		wantChange(t, readChange(t, c, next), true, "", "not kept")
	})
}

func TestSubscribingWithUntilDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		route := newDocument("", "[]").route()
		route.Pattern = "doc/{id}"
		allow := func(context.Context, *resources.Request) bool { return true }
		c := resourcetest.Connect(t, newMux(t, resources.Options{View: view.New(0), Authorize: allow}, route).NewServer(impl, nil), nil)
		start := time.Now()
		if _, err := c.Watch("app://doc/1?until=$[0]"); err != nil || time.Since(start) > 0 {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}
