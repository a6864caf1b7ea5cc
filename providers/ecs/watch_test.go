package ecs_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// Only the methods of Watcher are known for a source that embeds an Index.
type embedding struct{ *ecs.Index }

func TestQueriesAndListsFollowTheWorlds(t *testing.T) {
	for name, wrap := range map[string]func(*ecs.Index) ecs.Source{
		"Index":   func(x *ecs.Index) ecs.Source { return x },
		"Watcher": func(x *ecs.Index) ecs.Source { return embedding{x} },
	} {
		synctest.Test(t, func(t *testing.T) {
			x, loop := put(new(ecs.Index), "harbour", harbour...), gameloop.New(nil)
			gametest.Run(t, loop.Tick)
			routes := ecs.Routes(wrap(x), ecs.On(loop))
			route := func(name string) resources.Route {
				return routes[slices.IndexFunc(routes, func(r resources.Route) bool { return r.Name == name })]
			}
			var query, list atomic.Bool
			if err := route("ecs-query").Watch(t.Context(), nil, func() { query.Store(true) }); err != nil {
				t.Fatal(err)
			}
			if err := route("ecs-world").WatchList(t.Context(), nil, func() { list.Store(true) }); err != nil {
				t.Fatal(err)
			}
			for i, step := range []struct {
				do          func()
				query, list bool
			}{
				{func() {}, false, false},
				{func() { x.Notify("ferry-7") }, true, false},
				{func() { x.Remove("barrel-2") }, true, false},
				{func() { put(x, "cave", ecs.Entity{ID: "bat"}) }, true, true},
				{func() { x.Notify("bat") }, true, false},
				{func() { x.RemoveWorld("cave") }, true, true},
			} {
				gametest.Do(t, loop, step.do)
				time.Sleep(1500 * time.Millisecond)
				if q, l := query.Swap(false), list.Swap(false); q != step.query || l != step.list {
					t.Errorf("%s, step %d: the query heard %v and the list %v", name, i, q, l)
				}
			}
		})
	}
}

func TestClientHearsOfANewWorld(t *testing.T) {
	x, loop := new(ecs.Index), gameloop.New(nil)
	gametest.Run(t, loop.Tick)
	server := gametest.Mux(t, nil, ecs.Routes(x, ecs.On(loop))).NewServer(&mcp.Implementation{Name: "game"}, nil)
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	var heard atomic.Bool
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { heard.Store(true) },
	}).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	// The watch starts a moment after the client connects.
	check.Eventually(t, "the list is said to have changed", func() bool {
		gametest.Do(t, loop, func() { x.PutWorld(time.Now().String(), true) })
		return heard.Load()
	})
}
