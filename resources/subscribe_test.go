package resources_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func watch(tb testing.TB, c *resourcetest.Client, uri string) <-chan struct{} {
	tb.Helper()
	changes, err := c.Watch(uri)
	check.Must(tb, err)
	return changes
}

// inBubble runs a test on a fake clock, where settle waits for all to be sent.
func inBubble(t *testing.T, test func(s setup)) {
	eachSetup(t, func(s setup) {
		synctest.Test(s.T, func(t *testing.T) {
			s.T = t
			test(s)
			settle()
		})
	})
}

func settle() { time.Sleep(time.Second) }

func heard(changes <-chan struct{}) bool {
	select {
	case <-changes:
		return true
	default:
		return false
	}
}

func TestEverySpellingHears(t *testing.T) {
	eachTransport(t, func(s setup) {
		mux, first := s.serve(nil, echo("u/{id}{?fields}"))
		second := s.connect(s.server(mux, nil))
		var all []<-chan struct{}
		for _, uri := range []string{"app://u/a%40b", "APP://u/a@b/", "app://u/a@b?fields=name"} {
			all = append(all, watch(s, first, uri), watch(s, second, uri))
		}
		check.Must(s, mux.Notify("app://u/a@b?fields=other"))
		for _, changes := range all {
			receive(s, changes)
		}
		_, err := first.Watch("app://no/such/route")
		wantError(s, err, s.notFoundCode(), "Resource not found: app://no/such/route")
		_, err = first.Watch("app://u/%zz")
		wantError(s, err, -32602, "invalid URI")
		equal(s, errors.Is(mux.Notify("app://no/such/route"), resources.ErrNotFound), true)
	})
}

func TestNotifierGoesByValues(t *testing.T) {
	inBubble(t, func(s setup) {
		var n resources.Notifier
		routes := []route{echo("users"), echo("users/{id}{?v}"), echo("users/{id}/posts{/post}"), echo("find?id={id}")}
		for i := range routes {
			routes[i].Watch = n.Watch
		}
		_, c := s.serve(nil, routes...)
		uris := []string{"users", "users/1?v=2", "users/2", "users/1/posts", "users/1/posts/a", "users/1/posts/b", "find?id=2"}
		var all []<-chan struct{}
		for _, uri := range uris {
			all = append(all, watch(s, c, "app://"+uri))
		}
		told := func(vars resources.Vars) (got []string) {
			n.Notify(vars)
			settle()
			for i, changes := range all {
				if heard(changes) {
					got = append(got, uris[i])
				}
			}
			return got
		}
		equal(s, told(nil), uris)
		equal(s, told(resources.Vars{"id": "2"}), []string{"users", "users/2", "find?id=2"})
		equal(s, told(resources.Vars{"id": "1", "post": "a", "v": "9"}), []string{"users", "users/1?v=2", "users/1/posts", "users/1/posts/a"})
		check.Must(s, c.Unsubscribe(s.Context(), &mcp.UnsubscribeParams{URI: "app://users/2"}))
		settle()
		equal(s, told(resources.Vars{"id": "2"}), []string{"users", "find?id=2"})
	})
}

func TestBurstBecomesFewAndTheLastArrives(t *testing.T) {
	inBubble(t, func(s setup) {
		mux, c := s.serve(nil, echo("x"))
		changes := watch(s, c, "app://x")
		count := 0
		for i := range 1000 {
			check.Must(s, mux.Notify("app://x"))
			if synctest.Wait(); heard(changes) {
				count++
			} else if i == 0 {
				s.Error("the first change was held back")
			}
			time.Sleep(120 * time.Microsecond)
		}
		equal(s, count, 3) // at 0, 50 and 100 ms
		settle()
		equal(s, heard(changes), true)
	})
}

// watched is a route that counts its live watches.
func watched(pattern string, live *atomic.Int32) route {
	r := echo(pattern)
	r.Watch = func(ctx context.Context, req *request, _ func()) error {
		switch req.Var("id") {
		case "missing":
			return resources.ErrNotFound
		case "panic":
			panic("in Watch")
		}
		live.Add(1)
		context.AfterFunc(ctx, func() { live.Add(-1) })
		return nil
	}
	return r
}

func TestWatchesLastAsLongAsSubscribers(t *testing.T) {
	eachTransport(t, func(s setup) {
		var live atomic.Int32
		mux := newMux(s, &resources.Options{Logger: new(logBuffer).logger()}, watched("w/{id}{?q}", &live))
		server := s.server(mux, nil)
		before := goleak.IgnoreCurrent()
		s.Run("connected", func(t *testing.T) {
			first, second := resourcetest.Connect(t, server, &s.opts), resourcetest.Connect(t, server, &s.opts)
			watch(t, first, "app://w/1")
			watch(t, first, "app://w/2")
			changes := watch(t, second, "app://w/1?q=x")
			equal(t, live.Load(), 2)
			_, err := first.Watch("app://w/missing")
			wantError(t, err, s.notFoundCode(), "not found")
			_, err = first.Watch("app://w/panic")
			wantError(t, err, -32603, "internal error")

			check.Must(t, first.Close())
			check.Eventually(t, "one watch is left", func() bool { return live.Load() == 1 })
			check.Must(t, mux.Notify("app://w/1"))
			receive(t, changes)
		})
		check.Eventually(s, "no watch is left", func() bool { return live.Load() == 0 })
		check.Eventually(s, "no goroutine is left", func() bool { return goleak.Find(before) == nil })
	})
}

func TestSubscriptionLimits(t *testing.T) {
	inBubble(t, func(s setup) {
		mux, first := s.serve(&resources.Options{MaxSubscriptions: 1025}, echo("n/{id}"))
		second := s.connect(s.server(mux, nil))
		for i := range 1024 {
			watch(s, first, fmt.Sprint("app://n/", i))
		}
		_, err := first.Watch("app://n/more")
		wantError(s, err, -32603, "limit of 1024")
		watch(s, second, "app://n/0")
		_, err = second.Watch("app://n/1")
		wantError(s, err, -32603, "limit of 1025")
		check.Must(s, first.Unsubscribe(s.Context(), &mcp.UnsubscribeParams{URI: "app://n/0"}))
		settle()
		watch(s, second, "app://n/2")
	})
}

func TestHostsSubscriptionsKeepWorking(t *testing.T) {
	eachSetup(t, func(s setup) {
		calls := make(chan string, 4)
		opts := &mcp.ServerOptions{
			SubscribeHandler:   func(_ context.Context, req *mcp.SubscribeRequest) error { calls <- "+" + req.Params.URI; return nil },
			UnsubscribeHandler: func(_ context.Context, req *mcp.UnsubscribeRequest) error { calls <- "-" + req.Params.URI; return nil },
		}
		for _, opts := range []*mcp.ServerOptions{nil, opts} {
			server := s.server(newMux(s, nil, echo("u/{id}")), opts)
			server.AddResource(&mcp.Resource{URI: "app://u/host", Name: "host"}, hostHandler)
			c := s.connect(server)
			for _, uri := range []string{"app://u/ours", "app://u/host"} {
				changes := watch(s, c, uri)
				check.Must(s, server.ResourceUpdated(s.Context(), &mcp.ResourceUpdatedNotificationParams{URI: uri}))
				receive(s, changes)
				check.Must(s, c.Unsubscribe(s.Context(), &mcp.UnsubscribeParams{URI: uri}))
			}
		}
		equal(s, []string{receive(s, calls), receive(s, calls)}, []string{"+app://u/host", "-app://u/host"})
	})
}

func TestListChanged(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, nil)
		changes := make(chan struct{}, 100)
		near, far := mcp.NewInMemoryTransports()
		_, err := s.server(mux, nil).Connect(s.Context(), far, nil)
		check.Must(s, err)
		synced := mcp.NewClient(impl, &mcp.ClientOptions{
			ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { changes <- struct{}{} },
		})
		acknowledged := make(chan struct{}, 1)
		synced.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "notifications/subscriptions/acknowledged" {
					acknowledged <- struct{}{}
				}
				return next(ctx, method, req)
			}
		})
		c, err := synced.Connect(s.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: s.opts.ProtocolVersion})
		check.Must(s, err)
		defer c.Close()
		if s.opts.ProtocolVersion == modern {
			receive(s, acknowledged)
		}
		check.Must(s, mux.Add("app://", echo("x")))
		receive(s, changes)
		mux.Remove("app://x")
		receive(s, changes)
		mux.NotifyListChanged()
		receive(s, changes)
	})
}

// A stallable connection stops reading while its gate is full.
type stallable struct {
	net.Conn
	gate chan struct{}
}

func (c stallable) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.gate <- struct{}{}
	<-c.gate
	return n, err
}

func TestStalledClientHoldsUpNobody(t *testing.T) {
	inBubble(t, func(s setup) {
		mux := newMux(s, &resources.Options{NotifyInterval: time.Microsecond}, echo("x"))
		server := s.server(mux, nil)
		near, far := net.Pipe()
		_, err := server.Connect(s.Context(), &mcp.IOTransport{Reader: far, Writer: far}, nil)
		check.Must(s, err)
		gate := make(chan struct{}, 1)
		var count atomic.Int32
		stalled, err := mcp.NewClient(impl, &mcp.ClientOptions{
			ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { count.Add(1) },
		}).Connect(s.Context(), &mcp.IOTransport{Reader: stallable{near, gate}, Writer: near}, &mcp.ClientSessionOptions{ProtocolVersion: s.opts.ProtocolVersion})
		check.Must(s, err)
		defer stalled.Close()
		check.Must(s, stalled.Subscribe(s.Context(), &mcp.SubscribeParams{URI: "app://x"}))
		changes := watch(s, s.connect(server), "app://x")
		settle()

		gate <- struct{}{}
		for range 200 {
			check.Must(s, mux.Notify("app://x"))
			receive(s, changes)
		}
		settle()
		equal(s, count.Load(), 0)
		<-gate
		settle()
		equal(s, count.Load(), 3) // one that was read, one being written, and one for all the rest
		read(s, stalled, "app://x")
	})
}

func TestStatelessServerRefusesWhatItCannotDeliver(t *testing.T) {
	server := newMux(t, nil, echo("x")).NewServer(impl, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	defer web.Close()
	c, err := mcp.NewClient(impl, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: web.URL}, &mcp.ClientSessionOptions{ProtocolVersion: legacy})
	check.Must(t, err)
	defer c.Close()
	wantError(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "app://x"}), -32603, "stateless")
}

func TestSubscriptionGoesToTheMuxThatReads(t *testing.T) {
	inBubble(t, func(s setup) {
		first, second := newMux(s, nil, failing("{+path}", resources.ErrNotFound)), newMux(s, nil, echo("status"))
		server := s.server(first, second.ServerOptions(nil))
		second.Mount(server)
		c := s.connect(server)
		equal(s, c.Text("app://status"), "app://status") // second's
		changes := watch(s, c, "app://status")
		check.Must(s, second.Notify("app://status"))
		if settle(); !heard(changes) {
			s.Error("the Mux that serves the read notified; nothing heard")
		}
	})
}

func TestTwoRoutesWithOneCanonicalURI(t *testing.T) {
	inBubble(t, func(s setup) {
		var files, asts resources.Notifier
		_, c := s.serve(nil, notifying("f/{+path}", &files), notifying("f/{+path}/ast", &asts))
		file, ast := watch(s, c, "app://f/x%2Fast"), watch(s, c, "app://f/x/ast")
		asts.Notify(nil)
		settle()
		equal(s, []bool{heard(file), heard(ast)}, []bool{false, true})
	})
}

func TestSubscribingAgainCountsOnce(t *testing.T) {
	var live atomic.Int32
	s := setup{T: t, opts: resourcetest.Options{ProtocolVersion: legacy}}
	mux, c := s.serve(&resources.Options{MaxSubscriptions: 1}, watched("x", &live))
	watch(t, c, "app://x")
	changes := watch(t, c, "app://x")
	check.Must(t, mux.Notify("app://x"))
	receive(t, changes)
	check.Must(t, c.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "app://x"}))
	check.Eventually(t, "no watch is left", func() bool { return live.Load() == 0 })
}

// The SDK keeps a closed connection's spellings unless they are unsubscribed.
func TestClosingUnsubscribesThroughTheSDK(t *testing.T) {
	log := new(logBuffer)
	s := setup{T: t, opts: resourcetest.Options{ProtocolVersion: legacy}}
	c := s.connect(s.server(newMux(t, nil, echo("x")), &mcp.ServerOptions{Logger: log.logger()}))
	watch(t, c, "APP://x")
	check.Must(t, c.Close())
	check.Eventually(t, "the SDK has let go", func() bool { return strings.Contains(log.String(), `unsubscribed" uri=APP://x`) })
}
