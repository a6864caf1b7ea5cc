package remote_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// watched returns a Mux with the route w://{id}, and the count of its watches.
func watched() (*resources.Mux, *atomic.Int32) {
	var count atomic.Int32
	route := echo("w://{id}")
	route.Watch = func(ctx context.Context, req *resources.Request, _ func()) error {
		if req.Var("id") == "bad" {
			return resources.Invalidf("that cannot be watched")
		}
		count.Add(1)
		context.AfterFunc(ctx, func() { count.Add(-1) })
		return nil
	}
	return muxOf(nil, route), &count
}

func TestSubscriptions(t *testing.T) {
	eachLink(t, func(t *testing.T, l link) {
		upstreamMux, watches := watched()
		mux := resources.NewMux(nil)
		mount(t, mux, startUpstream(t, l, upstreamMux.NewServer(impl, nil)).connect, remote.Options{Prefix: "up+"})
		a := resourcetest.Connect(t, mux.NewServer(impl, nil), &resourcetest.Options{ProtocolVersion: legacy})
		b := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
		unsubscribe := &mcp.UnsubscribeParams{URI: "up+w://1"}

		heardByA, heardByB := must(a.Watch("up+w://1")), must(b.Watch("up+w://1"))
		check(upstreamMux.Notify("w://1"))
		await(t, "the first client's update", heardByA)
		await(t, "the second client's update", heardByB)
		check(b.Unsubscribe(t.Context(), unsubscribe))

		// Leaving and coming straight back must leave a subscription in place.
		for range 10 {
			check(a.Unsubscribe(t.Context(), unsubscribe))
			must(a.Watch("up+w://1"))
		}
		check(upstreamMux.Notify("w://1"))
		await(t, "an update after subscribing again", heardByA)

		check(a.Unsubscribe(t.Context(), unsubscribe))
		eventually(t, "the upstream has no subscriber", func() bool { return watches.Load() == 0 })

		_, err := a.Watch("up+w://bad")
		contains(t, fmt.Sprint(err), "that cannot be watched")
	})
}

func TestUpstreamWithoutSubscriptions(t *testing.T) {
	_, err := gateway(t, startUpstream(t, inMemory, listing("a://b")), nil, remote.Options{}).Watch("a://b")
	if err == nil || !strings.Contains(err.Error(), "does not offer subscriptions") {
		t.Errorf("got %v", err)
	}
}

func TestUpdateOfAPartReachesTheWhole(t *testing.T) {
	upstreamMux, _ := watched()
	server := upstreamMux.NewServer(impl, nil)
	server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if params, ok := req.GetParams().(*mcp.ResourceUpdatedNotificationParams); ok && params.URI == "w://1" {
				session := req.GetSession().(*mcp.ServerSession)
				req = &mcp.ServerRequest[*mcp.ResourceUpdatedNotificationParams]{Session: session,
					Params: &mcp.ResourceUpdatedNotificationParams{URI: "w://1/pages/2?x=y"}}
			}
			return next(ctx, method, req)
		}
	})
	heard := must(gateway(t, startUpstream(t, link{version: legacy}, server), nil, remote.Options{}).Watch("w://1"))
	check(upstreamMux.Notify("w://1"))
	await(t, "the update", heard)
}

func TestListChanges(t *testing.T) {
	eachLink(t, func(t *testing.T, l link) {
		upstreamMux, mux := muxOf(nil, echo("a://old"), echo("a://{x}/y")), resources.NewMux(nil)
		mount(t, mux, startUpstream(t, l, upstreamMux.NewServer(impl, nil)).connect, remote.Options{})

		var notices atomic.Int32
		client := mcp.NewClient(impl, &mcp.ClientOptions{
			ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { notices.Add(1) },
		})
		c := must(startUpstream(t, link{version: legacy}, mux.NewServer(impl, nil)).connect(t.Context(), client))
		defer c.Close()
		equal(t, listed(t, c), "a://old a://{x}/y")

		upstreamMux.Remove("a://old", "a://{x}/y")
		check(upstreamMux.Add("", echo("a://new"), echo("a://{renamed}/y")))
		eventually(t, "the client hears of the new list", func() bool {
			return notices.Load() > 0 && listed(t, c) == "a://new a://{renamed}/y"
		})
	})
}

func TestUnannouncedListChangeIsFound(t *testing.T) {
	var uri atomic.Value
	uri.Store("a://old")
	server := listing()
	answer(server, "resources/list", func(context.Context, mcp.Request) (mcp.Result, error) {
		return &mcp.ListResourcesResult{
			Resources: []*mcp.Resource{{URI: uri.Load().(string)}, {URI: uri.Load().(string) + "2"}},
			Cacheable: mcp.Cacheable{TTLMs: 3_600_000},
		}, nil
	})
	mux := muxOf(nil, resources.Route{Pattern: "a://new2", Name: "own",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("own")
		}})
	u := mount(t, mux, startUpstream(t, inMemory, server).connect, remote.Options{Refresh: time.Millisecond})
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	uri.Store("a://new")
	eventually(t, "the list is new", func() bool { return listed(t, c.ClientSession) == "a://new a://new2" })

	// The upstream cannot replace or remove a route of the host's.
	u.Close()
	equal(t, c.Text("a://new2"), "own")
}

func TestUpstreamDiesAndReturns(t *testing.T) {
	eachLink(t, func(t *testing.T, l link) {
		before, _ := watched()
		up, mux := startUpstream(t, l, before.NewServer(impl, nil)), muxOf(nil, echo("own://x"))
		mount(t, mux, up.connect, remote.Options{})
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
		early := must(c.Watch("w://early"))

		up.stop()
		equal(t, c.Error("w://1").Message, "the upstream server is unavailable; try again later")
		equal(t, c.Text("own://x"), "own://x")
		equal(t, listed(t, c.ClientSession), "own://x w://{id}")
		late := must(c.Watch("w://late"))

		after, _ := watched()
		check(after.Add("", echo("w://added")))
		up.start(after.NewServer(impl, nil))
		eventually(t, "a read works", func() bool {
			_, err := mux.Read(t.Context(), "w://1")
			return err == nil
		})
		for uri, heard := range map[string]<-chan struct{}{"w://early": early, "w://late": late} {
			await(t, "word that "+uri+" may have changed", heard)
			check(after.Notify(uri))
			await(t, "an update of "+uri, heard)
		}
		eventually(t, "the list is new", func() bool { return listed(t, c.ClientSession) == "own://x w://added w://{id}" })
	})
}

// No request is needed for a subscription to resume.
func TestIdleSubscriptionResumes(t *testing.T) {
	t.Parallel()
	eachLink(t, func(t *testing.T, l link) {
		before, _ := watched()
		up := startUpstream(t, l, before.NewServer(impl, nil))
		heard := must(gateway(t, up, nil, remote.Options{}).Watch("w://1"))
		after, watches := watched()
		up.stop()
		up.start(after.NewServer(impl, nil))
		await(t, "word that it may have changed", heard)
		eventually(t, "the new upstream has the subscriber", func() bool { return watches.Load() == 1 })
	})
}

func TestFirstReadAfterARestartWorks(t *testing.T) {
	up := startUpstream(t, link{legacy, true}, listing("a://b"))
	c := gateway(t, up, nil, remote.Options{})
	up.stop()
	up.start(listing("a://b"))
	up.web.Client().CloseIdleConnections() // the client may not have seen them break yet
	equal(t, c.Text("a://b"), "a://b")
}

func TestNoWait(t *testing.T) {
	up := startUpstream(t, inMemory, nil)
	c := gateway(t, up, nil, remote.Options{NoWait: true})
	equal(t, listed(t, c.ClientSession), "")
	up.start(listing("a://b"))
	eventually(t, "it is listed", func() bool { return listed(t, c.ClientSession) == "a://b" })
}

func TestSlowUpstreamCostsOnlyItsOwnRequests(t *testing.T) {
	eachLink(t, func(t *testing.T, l link) {
		started, stopped := make(chan struct{}, 2), make(chan struct{}, 2)
		server := muxOf(nil, echo("up://quick"), resources.Route{Pattern: "up://slow", Name: "slow",
			Read: func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
				started <- struct{}{}
				select {
				case <-ctx.Done():
					stopped <- struct{}{}
				case <-t.Context().Done():
				}
				return nil, resources.Failf("stopped")
			}}).NewServer(impl, nil)
		mux := muxOf(nil, echo("own://x"))
		mount(t, mux, startUpstream(t, l, server).connect, remote.Options{MaxRequests: 2})
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		readSlowly := func() {
			go func() { _, _ = c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "up://slow"}) }()
			await(t, "the slow read", started)
		}
		readSlowly()
		equal(t, c.Text("up://quick"), "up://quick")
		readSlowly()
		contains(t, c.Error("up://quick").Message, "busy with 2 requests")
		equal(t, c.Text("own://x"), "own://x")
		equal(t, listed(t, c.ClientSession), "own://x up://quick up://slow")

		cancel()
		if l != (link{modern, true}) { // the SDK's stateless server lets a handler run on
			await(t, "the upstream's handler to be cancelled", stopped)
		}
		eventually(t, "there is room again", func() bool {
			_, err := mux.Read(t.Context(), "up://quick")
			return err == nil
		})
	})
}

func TestHungUpstreamIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hung atomic.Bool
		server := listing("a://old")
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if hung.Load() {
					<-t.Context().Done()
				}
				return next(ctx, method, req)
			}
		})
		up := startUpstream(t, inMemory, server)
		c := gateway(t, up, &resources.Options{ReadTimeout: 500 * time.Millisecond}, remote.Options{Timeout: time.Second, NoWait: true})
		eventually(t, "it is listed", func() bool { return listed(t, c.ClientSession) == "a://old" })
		hung.Store(true)
		up.start(listing("a://new")) // for the next connection
		contains(t, c.Error("a://old").Message, "ReadTimeout")
		eventually(t, "it is connected again", func() bool { return listed(t, c.ClientSession) == "a://new" })
	})
}
