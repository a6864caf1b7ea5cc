package resources_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

const mib = 1 << 20

// A gauge is a route that takes a second, and records how many reads of it ran
// at once. It first reserves as many MiB as the URI says.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

func (g *gauge) route() route {
	return reading("slow/{mib}", func(ctx context.Context, req *request) (*result, error) {
		size, _ := strconv.ParseInt(req.Var("mib"), 10, 64)
		if err := resources.Reserve(ctx, size*mib); err != nil {
			return nil, err
		}
		g.add(1)
		defer g.add(-1)
		time.Sleep(time.Second)
		return resources.Text("done")
	})
}

// readMany starts n reads on each client, and returns a function that waits for
// them and counts their outcomes.
func readMany(s setup, n int, uri string, clients ...*mcp.ClientSession) func() map[string]int {
	var wg sync.WaitGroup
	var mu sync.Mutex
	outcomes := map[string]int{}
	for _, c := range clients {
		for range n {
			wg.Go(func() {
				outcome := "ok"
				if _, err := c.ReadResource(s.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil {
					outcome = wireError(s, err).Message
				}
				mu.Lock()
				defer mu.Unlock()
				outcomes[outcome]++
			})
		}
	}
	synctest.Wait()
	return func() map[string]int {
		wg.Wait()
		return outcomes
	}
}

func TestReadsWaitTheirTurn(t *testing.T) {
	for name, c := range map[string]struct {
		opts          resources.Options
		uri           string
		clients, peak int
	}{
		"reads of a Mux":        {resources.Options{MaxReads: 3}, "slow/0", 2, 3},
		"reads of a connection": {resources.Options{MaxReadsPerConn: 2}, "slow/0", 2, 4},
		"bytes of a Mux":        {resources.Options{MaxBytesInFlight: 32 * mib}, "slow/8", 2, 4},
		"bytes of a connection": {resources.Options{}, "slow/8", 1, 3},
		"more than all":         {resources.Options{}, "slow/1000", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(s setup) {
				g := new(gauge)
				server := s.server(newMux(s, &c.opts, g.route()), nil)
				var clients []*mcp.ClientSession
				for range c.clients {
					clients = append(clients, s.connect(server).ClientSession)
				}
				equal(s, readMany(s, 10, "app://"+c.uri, clients...)(), map[string]int{"ok": 10 * c.clients})
				equal(s, g.peak, c.peak)
			})
		})
	}
}

func TestExcessReadsAreRefusedClearly(t *testing.T) {
	inBubble(t, func(s setup) {
		_, c := s.serve(&resources.Options{MaxReads: 1, MaxBytesInFlight: 8 * mib, ReadTimeout: 2500 * time.Millisecond}, new(gauge).route())
		for uri, limit := range map[string]string{"app://slow/0": "MaxReads", "app://slow/8": "MaxBytesInFlight"} {
			outcomes, busy := readMany(s, 6, uri, c.ClientSession)(), 0
			for message, count := range outcomes {
				if strings.Contains(message, "busy") && strings.Contains(message, limit) {
					busy += count
				}
			}
			if outcomes["ok"] != 2 || busy < 3 {
				s.Errorf("%s: %v", uri, outcomes)
			}
			time.Sleep(time.Minute)
		}
		equal(s, c.Text("app://slow/8"), "done")
	})
}

// Turns go in order, so under steady load a read gets its own just before its
// deadline. The resource is not to blame for that.
func TestLateTurnIsToldAsBusy(t *testing.T) {
	inBubble(t, func(s setup) {
		_, c := s.serve(&resources.Options{MaxReads: 1, ReadTimeout: 1500 * time.Millisecond}, new(gauge).route())
		wait := readMany(s, 1, "app://slow/0", c.ClientSession)
		wantError(s, c.Error("app://slow/0"), -32603, "the server is busy")
		equal(s, wait(), map[string]int{"ok": 1})
	})
}

func TestSmallReadPassesLargeOnes(t *testing.T) {
	inBubble(t, func(s setup) {
		_, c := s.serve(&resources.Options{MaxReads: 2, MaxReadsPerConn: 2}, new(gauge).route(), echo("small"))
		wait := readMany(s, 20, "app://slow/16", c.ClientSession)
		start := time.Now()
		equal(s, c.Text("app://small"), "app://small")
		equal(s, time.Since(start), 0)
		equal(s, wait(), map[string]int{"ok": 20})
	})
}

func TestReadInsideAReadCannotDeadlock(t *testing.T) {
	inBubble(t, func(s setup) {
		mux := newMux(s, &resources.Options{MaxReads: 2, MaxReadsPerConn: 2, MaxBytesInFlight: 8 * mib, ReadTimeout: time.Hour},
			resources.With([]route{new(gauge).route()}, resources.Cache(nil))...)
		check.Must(s, mux.Add("app://", reading("outer/{mib}", func(ctx context.Context, req *request) (*result, error) {
			size, _ := strconv.ParseInt(req.Var("mib"), 10, 64)
			if err := resources.Reserve(ctx, size*mib); err != nil {
				return nil, err
			}
			time.Sleep(time.Second)
			return mux.Read(ctx, "app://slow/8")
		})))
		c := s.connect(s.server(mux, nil)).ClientSession
		start := time.Now()
		large := readMany(s, 5, "app://outer/8", c)
		small := readMany(s, 5, "app://outer/0", c)
		equal(s, []map[string]int{large(), small()}, []map[string]int{{"ok": 5}, {"ok": 5}})
		equal(s, time.Since(start) < time.Minute, true)
	})
}

func TestDeafHandlersCannotPileUp(t *testing.T) {
	inBubble(t, func(s setup) {
		var running atomic.Int32
		release := make(chan struct{})
		_, c := s.serve(&resources.Options{MaxReads: 4}, echo("fine"), reading("deaf", func(ctx context.Context, _ *request) (*result, error) {
			running.Add(1)
			_ = resources.Reserve(ctx, mib)
			<-release
			return resources.Text("back")
		}))
		for range 20 {
			_ = c.Error("app://deaf")
		}
		equal(s, running.Load(), 5)
		wantError(s, c.Error("app://deaf"), -32603, "have not returned")
		equal(s, c.Text("app://fine"), "app://fine")
		close(release)
		synctest.Wait()
		equal(s, c.Text("app://deaf"), "back")
	})
}

// A client that sends requests and collects no reply holds no more than its own
// share, even of a handler that reserves nothing.
func TestUncollectedRepliesAreBounded(t *testing.T) {
	for size, most := range map[int]int32{100 << 10: 4, mib: 2 + 4} {
		var built atomic.Int32
		mux := newMux(t, &resources.Options{MaxReadsPerConn: 4, MaxBytesInFlightPerConn: 2 * mib, ReadTimeout: time.Hour},
			reading("big", func(context.Context, *request) (*result, error) {
				built.Add(1)
				return resources.Text(strings.Repeat("x", size))
			}))
		server := mux.NewServer(impl, nil)
		var open atomic.Int32
		var sent sync.WaitGroup
		sent.Add(30)
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "resources/read" && open.Add(1) <= 30 {
					sent.Done()
				}
				return next(ctx, method, req)
			}
		})
		near, far := mcp.NewInMemoryTransports()
		stalled := &stallingTransport{Transport: far, resume: make(chan struct{})}
		session, err := server.Connect(t.Context(), stalled, nil)
		check.Must(t, err)
		c, err := mcp.NewClient(impl, nil).Connect(t.Context(), near, nil)
		check.Must(t, err)

		stalled.stall.Store(true)
		var reads sync.WaitGroup
		for range 30 {
			reads.Go(func() { equal(t, len(read(t, c, "app://big").Contents[0].Text), size) })
		}
		sent.Wait()
		check.Eventually(t, "the connection's share is used", func() bool { return built.Load() >= most })
		other := setup{T: t}.connect(server)
		equal(t, len(other.Text("app://big")), size)
		equal(t, built.Load(), most+1)
		close(stalled.resume)
		reads.Wait()
		_, _ = c.Close(), session.Close()
	}
}

type stallingTransport struct {
	mcp.Transport
	mcp.Connection
	stall  atomic.Bool
	resume chan struct{}
}

func (t *stallingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	var err error
	t.Connection, err = t.Transport.Connect(ctx)
	return t, err
}

func (t *stallingTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	if t.stall.Load() {
		<-t.resume
	}
	return t.Connection.Write(ctx, message)
}

func TestOneRequestHasOneDeadline(t *testing.T) {
	const timeout = 10 * time.Second
	for _, stuck := range []string{"List", "Present", "Authorize"} {
		t.Run(stuck, func(t *testing.T) {
			inBubble(t, func(s setup) {
				release := make(chan struct{})
				defer close(release)
				hang := func(in string) {
					if in == stuck {
						<-release
					}
				}
				routes := []route{enumerated("z/{id}", ids("1")...)}
				for i := range 10 {
					r := failing(fmt.Sprintf("bad%d/{id}", i), resources.ErrNotFound)
					r.Present = func(context.Context) bool { hang("Present"); return true }
					r.List = func(context.Context, *request, func(resources.Instance) bool) error { hang("List"); return nil }
					routes = append(routes, r)
				}
				mux := newMux(s, &resources.Options{
					ReadTimeout: timeout, Logger: new(logBuffer).logger(),
					Authorize: func(_ context.Context, req *request) bool {
						if strings.Contains(req.Route.Pattern, "bad") {
							hang("Authorize")
						}
						return true
					},
				}, routes...)
				c := s.connect(s.server(mux, nil, mux.AddTools))
				for name, ask := range map[string]func(){
					"list": func() {
						list, err := c.ListResources(s.Context(), nil)
						check.Must(s, err)
						equal(s, list.Resources, []*mcp.Resource{{URI: "app://z/1", Name: "1"}})
					},
					"templates": func() {
						list, err := c.ListResourceTemplates(s.Context(), nil)
						check.Must(s, err)
						equal(s, list.ResourceTemplates[len(list.ResourceTemplates)-1].URITemplate, "app://z/{id}")
					},
					"complete": func() {
						_, err := c.Complete(s.Context(), &mcp.CompleteParams{
							Ref: &mcp.CompleteReference{Type: "ref/resource", URI: "app://bad1/{id}"}, Argument: mcp.CompleteParamsArgument{Name: "id"},
						})
						wantError(s, err, -32603, "ReadTimeout")
					},
					"miss":    func() { _ = c.Error("app://bad1/x") },
					"suggest": func() { wantError(s, c.Error("app://bat1/x"), s.notFoundCode(), "not found") },
					"search": func() {
						equal(s, strings.Contains(toolText(callTool(s, c.ClientSession, "search_resources", "query", "z")), "app://z/1"), true)
					},
				} {
					start := time.Now()
					ask()
					if took := time.Since(start); took > timeout {
						s.Errorf("%s took %v", name, took)
					}
				}
			})
		})
	}
}

// Run with -race: the List goes on yielding near values after its time is up.
func TestListThatOutlastsTheSuggestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan struct{})
		r := failing("u/{id}", resources.ErrNotFound)
		r.List = func(ctx context.Context, _ *request, yield func(resources.Instance) bool) error {
			defer close(ended)
			for i := range 2000 {
				yield(resources.Instance{Vars: resources.Vars{"id": fmt.Sprint("ann", i)}})
				time.Sleep(time.Millisecond)
			}
			return nil
		}
		s := setup{T: t}
		_, c := s.serve(nil, r)
		start := time.Now()
		wantError(t, c.Error("app://u/ann"), -32602, "not found")
		equal(t, time.Since(start), time.Second)
		<-ended
	})
}

func TestModestReadPassesTheLargest(t *testing.T) {
	inBubble(t, func(s setup) {
		server := s.server(newMux(s, nil, new(gauge).route()), nil)
		var clients []*mcp.ClientSession
		for range 16 {
			clients = append(clients, s.connect(server).ClientSession)
		}
		wait := readMany(s, 2, "app://slow/6", clients...) // eight of them take every byte
		start := time.Now()
		equal(s, s.connect(server).Text("app://slow/1"), "done")
		equal(s, time.Since(start), time.Second) // the read's own
		equal(s, wait(), map[string]int{"ok": 32})
	})
}

func TestCancelledHandlersAreNotStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mux := newMux(t, &resources.Options{MaxReads: 1}, reading("{how}", func(ctx context.Context, req *request) (*result, error) {
			if req.Var("how") == "slowly" {
				<-ctx.Done()
				time.Sleep(100 * time.Millisecond)
			}
			return resources.Text("done")
		}))
		for range 5 {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Millisecond, cancel)
			equal(t, textOf(ctx, mux, "slowly"), "error context canceled")
		}
		equal(t, textOf(t.Context(), mux, "now"), "done")
		settle()
	})
}
