package resources_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func TestMiddlewareOrder(t *testing.T) {
	tag := func(name string) resources.Middleware {
		return func(next resources.Handler) resources.Handler {
			return func(ctx context.Context, req *request) (*result, error) {
				res, err := next(ctx, req)
				if err != nil {
					return nil, err
				}
				return resources.Text(name + " " + res.Contents[0].Text)
			}
		}
	}
	eachSetup(t, func(s setup) {
		group := []route{echo("a"), echo("b")}
		group[0].Middleware = []resources.Middleware{tag("route")}
		_, c := s.serve(&resources.Options{Middleware: []resources.Middleware{tag("mux1"), tag("mux2")}},
			append(resources.With(group, tag("group")), echo("c"))...)
		equal(s, c.Text("app://a"), "mux1 mux2 group route app://a")
		equal(s, c.Text("app://b"), "mux1 mux2 group app://b")
		equal(s, c.Text("app://c"), "mux1 mux2 app://c")
		equal(s, len(group[0].Middleware), 1)
	})
}

func TestLog(t *testing.T) {
	eachSetup(t, func(s setup) {
		log := new(logBuffer)
		mux := newMux(s, &resources.Options{Logger: new(logBuffer).logger(), Observers: []resources.Observer{resources.Log(log.logger())}},
			enumerated("u/{id}", ids("1")...), reading("boom", func(context.Context, *request) (*result, error) { panic("boom") }))
		c := s.connectAs(s.server(mux, nil), "ann", nil)
		read(s, c, "app://u/1")
		_, _ = readError(s, c, "app://u/2"), readError(s, c, "app://boom")
		want := `INFO msg=resources/read uri=app://u/1 route=app://u/{id} user=ann outcome=ok duration=\S+ bytes=9\n` +
			`.*INFO .*uri=app://u/2 .*error="resource not found"\n.*ERROR .*panic: boom`
		if !regexp.MustCompile(want).MatchString(log.String()) {
			s.Errorf("got the log\n%s", log)
		}
	})
}

// counting answers with the number of reads so far, and the caller if that is a client
// or the route is public.
func counting(pattern string, delay time.Duration) route {
	var reads atomic.Int32
	return reading(pattern, func(ctx context.Context, req *request) (*result, error) {
		text := fmt.Sprint(reads.Add(1))
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if req.Token != nil && (req.MCP != nil || req.Route.Cacheable.CacheScope != "") {
			text += " " + req.Token.UserID
		}
		res, _ := resources.Text(text)
		switch req.Var("id") {
		case "fail":
			return nil, errors.New(text)
		case "panic":
			panic(text)
		case "mine":
			res.CacheScope = "private"
		}
		return res, nil
	})
}

// asAnn returns a context whose caller is known, so that a cache keeps results.
func asAnn(tb testing.TB) context.Context {
	return resources.WithToken(tb.Context(), annsToken)
}

var annsToken = &auth.TokenInfo{UserID: "ann"}

func cached(tb testing.TB, opts *resources.CacheOptions, routes ...route) *resources.Mux {
	return newMux(tb, nil, resources.With(routes, resources.Cache(opts))...)
}

func TestCacheKeepsCallersApart(t *testing.T) {
	eachSetup(t, func(s setup) {
		public := counting("public/{id}", 0)
		public.Cacheable.CacheScope = "public"
		mux := cached(s, &resources.CacheOptions{TTL: time.Hour}, counting("private", 0), public)
		server := s.server(mux, nil)
		ann, annAgain, bob := s.connectAs(server, "ann", nil), s.connectAs(server, "ann", nil), s.connectAs(server, "bob", nil)
		one, two := s.connect(server).ClientSession, s.connect(server).ClientSession
		for uri, want := range map[string]string{"app://private": "1 ann|1 ann|2 bob|3|3|4", "app://public/x": "1 ann|1 ann|1 ann|1 ann|1 ann|1 ann"} {
			var got []string
			for _, c := range []*mcp.ClientSession{ann, annAgain, bob, one, one, two} {
				got = append(got, read(s, c, uri).Contents[0].Text)
			}
			equal(s, strings.Join(got, "|"), want)
		}
		equal(s, read(s, ann, "app://public/mine").Contents[0].Text, "2 ann")
		equal(s, read(s, bob, "app://public/mine").Contents[0].Text, "3 bob")
	})
}

func textOf(ctx context.Context, mux *resources.Mux, uri string) string {
	res, err := mux.Read(ctx, "app://"+uri)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return "error " + first
	}
	return res.Contents[0].Text
}

func TestCacheMergesReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mux := cached(t, nil, counting("{id}", time.Second))
		together := func(uri, want string) {
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() { equal(t, textOf(asAnn(t), mux, uri), want) })
			}
			wg.Wait()
		}
		together("x", "1")
		together("fail", "error 2")
		together("fail", "error 3")
		together("panic", "error panic: 4")

		// The first reader gives up; those who waited on it share one new read.
		impatient, cancel := context.WithTimeout(asAnn(t), time.Millisecond)
		defer cancel()
		go textOf(impatient, mux, "y")
		synctest.Wait()
		together("y", "6")
	})
}

func TestCacheOutlivesAStuckRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		var reads atomic.Int32
		mux := cached(t, nil, reading("x", func(context.Context, *request) (*result, error) {
			if reads.Add(1) == 1 {
				<-release
			}
			return resources.Text("fine")
		}))
		equal(t, strings.Contains(textOf(asAnn(t), mux, "x"), "limit of 30s"), true)
		equal(t, textOf(asAnn(t), mux, "x"), "fine")
	})
}

func TestCacheIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := func(mux *resources.Mux, uris string) string {
			var got []string
			for uri := range strings.FieldsSeq(uris) {
				got = append(got, textOf(asAnn(t), mux, uri))
			}
			return strings.Join(got, " ")
		}
		for _, opts := range []*resources.CacheOptions{{MaxEntries: 2}, {MaxBytes: 2}} {
			mux := cached(t, opts, counting("u/{id}", 0))
			equal(t, reads(mux, "u/a u/b u/%61/ u/c u/a u/b"), "1 2 1 3 1 4")
			time.Sleep(2 * time.Second)
			equal(t, reads(mux, "u/a u/a"), "5 5")
			check.Must(t, mux.Notify("app://u/a"))
			equal(t, reads(mux, "u/a"), "6")
		}
	})
}

func TestCacheHearsChangesWithNoSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var changes resources.Notifier
		var live atomic.Int32
		rows := counting("u/{id}{?v}", 0)
		rows.Watch = func(ctx context.Context, req *request, changed func()) error {
			return errors.Join(watched("", &live).Watch(ctx, req, changed), changes.Watch(ctx, req, changed))
		}
		mux := cached(t, nil, rows)
		both := func() string { return textOf(asAnn(t), mux, "u/a?v=1") + textOf(asAnn(t), mux, "u/b") }
		equal(t, both()+both(), "1212")
		changes.Notify(resources.Vars{"id": "a"})
		equal(t, both(), "32")
		time.Sleep(2 * time.Second)
		equal(t, live.Load(), 0)
	})
}

func TestSameCacheTwice(t *testing.T) {
	cache := resources.Cache(nil)
	mux := newMux(t, &resources.Options{Middleware: []resources.Middleware{cache}}, resources.With([]route{echo("x")}, cache)...)
	_, err := mux.Read(asAnn(t), "app://x")
	check.Must(t, err)
}

func TestCacheTellsTokensOfOneUserApart(t *testing.T) {
	mux := cached(t, nil, reading("me", func(_ context.Context, req *request) (*result, error) {
		return resources.Text(fmt.Sprint(req.Token.Extra["tenant"]))
	}))
	for _, tenant := range []string{"acme", "zen"} {
		ctx := resources.WithToken(t.Context(), &auth.TokenInfo{UserID: "admin", Extra: map[string]any{"tenant": tenant}})
		equal(t, textOf(ctx, mux, "me"), tenant)
	}
}

func TestCacheSharesNoPrivateResultWithWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		public := counting("{id}", time.Second)
		public.Cacheable.CacheScope = "public"
		mux := cached(t, nil, public)
		var wg sync.WaitGroup
		for _, user := range []string{"ann", "bob", "cy"} {
			for _, uri := range []string{"mine", "fail"} {
				wg.Go(func() {
					if got := textOf(resources.WithToken(t.Context(), &auth.TokenInfo{UserID: user}), mux, uri); !strings.HasSuffix(got, user) {
						t.Errorf("%s got %q", user, got)
					}
				})
			}
		}
		wg.Wait()
	})
}

func TestNotifyDropsOnlyItsOwnResource(t *testing.T) {
	mux := cached(t, &resources.CacheOptions{TTL: time.Hour}, counting("u/{id}{?view}", 0))
	equal(t, textOf(asAnn(t), mux, "u/8"), "1")
	for i := range 100 {
		equal(t, textOf(asAnn(t), mux, "u/7?view=a"), fmt.Sprint(i+2))
		check.Must(t, mux.Notify("app://u/7"))
		equal(t, textOf(asAnn(t), mux, "u/8"), "1")
	}
}

func TestCacheFreesWhatHasExpired(t *testing.T) {
	var kept weak.Pointer[byte]
	mux := cached(t, &resources.CacheOptions{TTL: time.Millisecond}, reading("big", func(context.Context, *request) (*result, error) {
		data := make([]byte, 1<<20)
		kept = weak.Make(&data[0])
		return resources.Blob(data, "")
	}))
	textOf(asAnn(t), mux, "big")
	check.Eventually(t, "the result is freed", func() bool {
		runtime.GC()
		return kept.Value() == nil
	})
	runtime.KeepAlive(mux)
}

func TestCacheTellsTestClientsApart(t *testing.T) {
	eachTransport(t, func(s setup) {
		server := s.server(cached(s, &resources.CacheOptions{TTL: time.Hour}, counting("x", 0)), nil)
		first, second := s.as("read").connect(server), s.as("read").connect(server)
		equal(s, []string{first.Text("app://x"), first.Text("app://x"), second.Text("app://x")}, []string{"1 ann", "1 ann", "2 ann"})
	})
}

func TestLogsMaskTheQuery(t *testing.T) {
	log := new(logBuffer)
	s := setup{T: t}
	_, c := s.serve(&resources.Options{Logger: log.logger(), Observers: []resources.Observer{resources.Log(log.logger())}},
		failing("x{?page,api_key}", errors.New("no database")))
	_ = c.Error("app://x?page=2&api_key=Zq8vN3kT1xWm5Rb7")
	equal(t, []int{strings.Count(log.String(), "page=2&api_key="), strings.Count(log.String(), "Zq8v")}, []int{2, 0})
}
