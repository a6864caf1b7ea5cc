package ecs_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

type hull struct {
	Health int
	Cargo  []string `json:"cargo,omitempty"`
}

func at(x, y float64) *ecs.Transform { return &ecs.Transform{X: x, Y: y, ScaleX: 1, ScaleY: 1} }

var fleet = []ecs.Entity{
	{ID: "ferry-1", Name: "Ferry", Active: true, Transform: at(1, 2), Children: []string{"lamp-1", "tug-1"},
		Components: parts(map[string]any{"Hull": &hull{Health: 8}, "Lamp": true})},
	{ID: "lamp-1", Name: "Lamp", Parent: "ferry-1", Components: parts(map[string]any{"Lamp": false, "game.Wick": map[string]any{"a.b": 1, "left": math.NaN()}})},
	{ID: "tug-1", Name: "Night tug", Transform: at(4, 6), Parent: "ferry-1", Components: parts(map[string]any{"Hull": &hull{10, []string{"coal, wet"}}})},
	{ID: "yacht-1", Name: "Yacht", Transform: &ecs.Transform{X: 1, Y: 2, Z: 2}, Components: parts(map[string]any{"Hull": hull{Health: 90}})},
}

func TestQueryJSON(t *testing.T) {
	eachSource(t, "harbour", fleet, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		const ferry = `{"objects":[{"id":"ferry-1","name":"Ferry","active":true,"world":"harbour",` +
			`"transform":{"x":1,"y":2,"rotation":0,"scale_x":1,"scale_y":1},"components":%s,"children":["lamp-1","tug-1"]}]}`
		c.Want("ecs/query?where=Hull.Health<10", fmt.Sprintf(ferry, `{"Hull":{"Health":8}}`))
		c.Want("ecs/query?where=Hull.Health<10&with=Lamp", fmt.Sprintf(ferry, `{"Hull":{"Health":8},"Lamp":true}`))
		c.Want("ecs/query?where=Hull.Health<10&fields=Lamp,game.Wick", fmt.Sprintf(ferry, `{"Lamp":true}`))
		c.Want("ecs/query?near=ferry-1&radius=2", `{"objects":[{"id":"yacht-1","name":"Yacht","active":false,"world":"harbour","distance":2,`+
			`"transform":{"x":1,"y":2,"z":2,"rotation":0,"scale_x":0,"scale_y":0},"components":{}}]}`)
		c.Want("ecs/query?where=Hull.Health<0", `{"objects":[]}`)
		c.Want("ecs/query?where=Hull.Health<ten", `{"objects":[],"hint":"in Hull.Health<ten, the value is of type string, but Hull.Health is of type number"}`)
		c.Want("ecs/object/lamp-1", `{"id":"lamp-1","name":"Lamp","active":false,"components":["Lamp","game.Wick"],"parent":"ferry-1"}`)
		c.Want("ecs/types", `{"types":[{"name":"Hull","count":3,"schema":{"type":"object","properties":{"Health":{"type":"integer"},`+
			`"cargo":{"type":["array","null"],"items":{"type":"string"}}}}},{"name":"Lamp","count":2,"schema":{"type":"boolean"}},`+
			`{"name":"game.Wick","count":1,"schema":{"type":["object","null"],"additionalProperties":true}}]}`)
	})
}

func TestQueryFilters(t *testing.T) {
	eachSource(t, "harbour", fleet, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		for query, want := range map[string]string{
			"world=&with=&where=&near=":                  "ferry-1 lamp-1 tug-1 yacht-1",
			"fields=Hull&fields=Lamp":                    "ferry-1 lamp-1 tug-1 yacht-1",
			"with=Hull,Lamp":                             "ferry-1",
			"with=Hull&without=Lamp":                     "tug-1 yacht-1",
			"name=T%20t":                                 "tug-1",
			"where=Hull.Health<=10&where=Hull.Health>=8": "ferry-1 tug-1",
			"where=Hull.Health == 1e1":                   "tug-1",
			"where=Hull.Health!=10":                      "ferry-1 yacht-1",
			`where=Hull.cargo[0]="coal, wet"`:            "tug-1",
			`where=Hull.cargo=["coal, wet"]`:             "tug-1",
			"where=Hull.cargo.0!=mail":                   "tug-1",
			"where=Lamp=false":                           "lamp-1",
			"where=game.Wick[a.b]=1":                     "lamp-1",
			"where=game.Wick.left=NaN":                   "lamp-1",
			"where=game.Wick.left<0":                     "",
			"near=ferry-1":                               "yacht-1 tug-1",
			"near=4,6&radius=5":                          "tug-1 ferry-1",
			"near=1,2,2":                                 "yacht-1 ferry-1 tug-1",
		} {
			if got := strings.Join(walk(c, "ecs/query?limit=1&"+query, nil), " "); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
	})
}

func TestQueryErrors(t *testing.T) {
	eachSource(t, "harbour", fleet, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		for query, want := range map[string]string{
			"world=harbor":                      `no world is named "harbor"; did you mean "harbour"?`,
			"with=hull":                         `no object has the component type "hull"; did you mean "Hull"?`,
			"without=Wings":                     `type "Wings"; there are only "Hull", "Lamp", "game.Wick"`,
			"fields=Hull,Wick":                  `did you mean "game.Wick"?`,
			"where=Hul.Health<10":               `type "Hul"; did you mean "Hull"?`,
			"where=Hull.health<10":              `no object has the path "Hull.health"; did you mean "Hull.Health"?`,
			"where=game.Wick.lfet=1":            `did you mean "game.Wick.left"?`,
			"where=Hull.Health":                 "it has no =",
			"where=Hull.Health<":                "it has no value",
			"where=Hull.Health<>3":              "neither JSON nor a bare word",
			"where=Hull.Health<10,Lamp=true":    "a where of its own",
			"where=Hull.Health<10 and Lamp=yes": "a where of its own",
			"where=Hull..Health<10":             "empty",
			"where=Lamp<true":                   "compares numbers or strings",
			"near=fery-1":                       `did you mean "ferry-1"?`,
			"near=1,NaN":                        "neither an object's id nor a point",
			"near=lamp-1":                       "no transform",
			"radius=5":                          "radius needs near",
			"near=1,2&radius=-1":                "0 or more",
			"limit=0":                           "limit",
			"cursor=x":                          "cursor",
		} {
			c.WantError("ecs/query?"+query, gametest.Invalid, want)
		}
	})
}

// People type the operator as it is, and programs escape it.
func TestWhereRawAndEscaped(t *testing.T) {
	mux := gametest.Mux(t, nil, ecs.Routes(scan("harbour", fleet...)))
	impl := &mcp.Implementation{Name: "game"}
	mounted := mcp.NewServer(impl, mux.ServerOptions(nil))
	mux.Mount(mounted)
	for name, server := range map[string]*mcp.Server{"NewServer": mux.NewServer(impl, nil), "Mount": mounted} {
		for _, opts := range []*resourcetest.Options{nil, {HTTP: true}, {HTTP: true, ProtocolVersion: "2025-11-25"}} {
			c := gametest.Client{Client: resourcetest.Connect(t, server, opts), TB: t}
			for _, where := range []string{
				"Hull.Health<11", "Hull.Health%3C11", "Hull.Health<=10", "Hull.Health%3C%3D10", "Hull.Health < 11",
				"Hull.Health!=90", "Hull.Health>0&where=Hull.Health<11",
			} {
				uri := "ecs/query?limit=1&where=" + where
				if got := walk(c, uri, nil); !slices.Equal(got, []string{"ferry-1", "tug-1"}) {
					t.Errorf("%s, %+v: %s gave %q", name, opts, where, got)
				}
			}
			if _, err := c.Watch(gametest.Base + "ecs/query?where=Hull.Health<11"); err != nil {
				t.Errorf("%s, %+v: subscribing: %v", name, opts, err)
			}
		}
	}
}

func TestThreeDimensionsAndManyChildren(t *testing.T) {
	c := gametest.Serve(t, nil, ecs.Routes(scan("w", ecs.Entity{
		ID: "x", Transform: &ecs.Transform{ScaleZ: 2, Quaternion: ecs.Quaternion{Y: math.NaN(), W: 1}}, Children: []string{"a", "b", "c"},
	}), ecs.MaxValues(2)))
	c.Want("ecs/object/x", `{"id":"x","name":"","active":false,"transform":{"x":0,"y":0,"z":0,"rotation":0,"scale_x":0,"scale_y":0,"scale_z":2,`+
		`"quaternion":{"x":0,"y":"NaN","z":0,"w":1}},"components":[],"children":["a","b"],"children_cut":true}`)
}

func TestPagesFitTheBudget(t *testing.T) {
	const budget = 2000
	eachSource(t, "w", numbered(300), func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, &resources.Options{View: view.New(budget)}, ecs.Routes(src))
		for uri, want := range map[string]int{"ecs/world/w": 300, "ecs/query?limit=5000": 300, "ecs/query?with=Third": 100} {
			// A page that the view had to cut would not be JSON.
			pages := 0
			ids := walk(c, uri, func(page) { pages++ })
			if len(ids) != want || !slices.IsSorted(ids) || pages < 3 || pages > want/10 {
				t.Errorf("%s: %d objects on %d pages", uri, len(ids), pages)
			}
		}
	})
}

// The budget is 1 ns, so that no timing decides where a turn ends.
func TestQuerySpreadsOverTicks(t *testing.T) {
	for _, kind := range sourceKinds {
		s := newSim("w")
		for _, e := range numbered(100) {
			s.spawn("w", e)
		}
		loop := gameloop.New(&gameloop.Options{Budget: 1})
		gametest.Run(t, loop.Tick)
		var got struct {
			page
			Ticks struct{ First, Last int64 }
		}
		gametest.Serve(t, nil, ecs.Routes(kind.make(s), ecs.On(loop))).Decode("ecs/query?where=Third>=99", &got)
		if len(got.Objects) != 1 || got.Ticks.First < 1 || got.Ticks.Last > loop.Ticks() {
			t.Errorf("%s: %+v", kind.name, got)
		}
		slowToStart := slices.Contains([]string{"Scan", "own", "Walker"}, kind.name)
		if !slowToStart && got.Ticks.Last-got.Ticks.First < 4 {
			t.Errorf("%s: searched in the ticks %+v", kind.name, got.Ticks)
		}
	}
}

func TestLookupFindsOneObjectWithOneCall(t *testing.T) {
	type entity uint64
	calls := 0
	c := gametest.Serve(t, nil, ecs.Routes(ecs.Lookup("w",
		func(func(entity) bool) { calls += 100 },
		func(e entity) (ecs.Entity, bool) {
			calls++
			return ecs.Entity{Name: "Seven"}, e == 7
		})))
	c.Want("ecs/object/7", `{"id":"7","name":"Seven","active":false,"components":[]}`)
	if calls != 1 {
		t.Errorf("%d calls", calls)
	}
	for _, id := range []string{"8", "07", "0x7", "7%20", "-7", "seven"} {
		c.WantError("ecs/object/"+id, gametest.NotFound, "Resource not found")
	}
}

func TestLookupMakesIDs(t *testing.T) {
	type entity struct{ index, generation uint32 }
	gametest.Serve(t, nil, ecs.Routes(ecs.Lookup("w", slices.Values([]entity{{7, 2}}), func(entity) (ecs.Entity, bool) {
		return ecs.Entity{}, true
	}))).Want("ecs/object/7:2", `{"id":"7:2","name":"","active":false,"components":[]}`)

	gametest.Serve(t, nil, ecs.Routes(ecs.Lookup("w", slices.Values([]*Ship{{}}), (*Ship).describe))).
		WantError("ecs/query", gametest.Failed, "needs a String method")
}

func TestQueryPagesAWorldWithNoName(t *testing.T) {
	c := gametest.Serve(t, nil, ecs.Routes(put(new(ecs.Index), "", harbour...)))
	var first, second page
	c.Decode("ecs/query?limit=1", &first)
	c.Decode(first.Next, &second)
	if second.Objects[0].ID != "ferry-7" || second.Next != "" {
		t.Errorf("the second page is %+v", second)
	}
}

func TestQueryStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var looks atomic.Int64
	endless := ecs.Slots("w", func() int { return math.MaxInt }, func(int) (ecs.Entity, bool) {
		looks.Add(1)
		cancel()
		return ecs.Entity{}, false
	}, nil)
	// TestMain's check for goroutines fails if the search goes on.
	if _, err := gametest.Mux(t, nil, ecs.Routes(endless)).Read(ctx, gametest.Base+"ecs/query"); !errors.Is(err, context.Canceled) || looks.Load() == 0 {
		t.Errorf("error = %v after %d slots", err, looks.Load())
	}
}
