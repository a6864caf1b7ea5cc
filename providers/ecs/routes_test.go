package ecs_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var harbour = []ecs.Entity{
	{
		ID: "ferry-7", Name: "Night ferry", Active: true,
		Transform:  &ecs.Transform{X: -12.5, Y: 340, Rotation: 90, ScaleX: 2, ScaleY: 3},
		Components: parts(map[string]any{"Hull": struct{ Health int }{80}, "Crew": []string{"cook"}}),
	},
	{ID: "barrel-2", Name: "Barrel"},
}

func parts(values map[string]any) []ecs.Component {
	var components []ecs.Component
	for _, name := range slices.Sorted(maps.Keys(values)) {
		components = append(components, ecs.Component{Type: name, Value: values[name]})
	}
	return components
}

func put(x *ecs.Index, world string, entities ...ecs.Entity) *ecs.Index {
	for _, e := range entities {
		x.Put(world, func() ecs.Entity { return e })
	}
	return x
}

func scan(world string, entities ...ecs.Entity) ecs.Source {
	return ecs.Scan(world, func(add func(ecs.Entity)) {
		for _, e := range entities {
			add(e)
		}
	})
}

// plain hides a source's optional abilities.
type plain struct{ ecs.Source }

func TestFields(t *testing.T) {
	eachSource(t, "harbour", harbour, func(t *testing.T, src ecs.Source) {
		const transform = `{"x":-12.5,"y":340,"rotation":90,"scale_x":2,"scale_y":3}`
		routes := ecs.Routes(src)
		c := gametest.Serve(t, nil, routes)
		c.Want("ecs/worlds", `{"worlds":[{"name":"harbour","object_count":2,"active":true}]}`)
		c.Want("ecs/world/harbour", `{"name":"harbour","active":true,"objects":[{"id":"barrel-2","name":"Barrel","active":false},{"id":"ferry-7","name":"Night ferry","active":true}]}`)
		c.Want("ecs/world/harbour?component=Hull", `{"name":"harbour","active":true,"objects":[{"id":"ferry-7","name":"Night ferry","active":true}]}`)
		c.Want("ecs/world/harbour?component=Wings", `{"name":"harbour","active":true,"objects":[]}`)
		c.Want("ecs/world/harbour?component=hull", `{"name":"harbour","active":true,"objects":[],`+
			`"hint":"no object in this world has the component type \"hull\"; did you mean \"Hull\"?"}`)
		c.Want("ecs/object/ferry-7", `{"id":"ferry-7","name":"Night ferry","active":true,"transform":`+transform+`,"components":["Crew","Hull"]}`)
		c.Want("ecs/object/barrel-2", `{"id":"barrel-2","name":"Barrel","active":false,"components":[]}`)
		c.Want("ecs/object/ferry-7/transform", transform)
		c.Want("ecs/object/ferry-7/components", `{"Crew":["cook"],"Hull":{"Health":80}}`)
		c.Want("ecs/object/barrel-2/components", `{}`)
		c.Want("ecs/object/ferry-7/components/Hull", `{"Health":80}`)

		for _, uri := range []string{
			"ecs/other", "ecs/world/moon", "ecs/world/", "ecs/object/", "ecs/object/ghost", "ecs/object/ghost/transform",
			"ecs/object/ghost/components", "ecs/object/ghost/components/Hull", "ecs/object/ferry-7/components/Wings",
		} {
			c.WantError(uri, gametest.NotFound, "Resource not found")
		}
		c.WantError("ecs/object/barrel-2/transform", gametest.NotFound, "transform is missing")

		resourcetest.Check(t, routes, nil, "ecs/object/ferry-7", "ecs/object/ferry-7/transform", "ecs/object/ferry-7/components/Crew")
	})
}

func TestNotFoundUnderTheOlderProtocol(t *testing.T) {
	server := gametest.Mux(t, nil, ecs.Routes(scan("harbour", harbour...))).NewServer(&mcp.Implementation{Name: "game"}, nil)
	client := resourcetest.Connect(t, server, &resourcetest.Options{ProtocolVersion: "2025-11-25", HTTP: true})
	c := gametest.Client{Client: client, TB: t}
	for _, uri := range []string{"ecs/world/moon", "ecs/object/ghost", "ecs/object/barrel-2/transform"} {
		c.WantError(uri, -32002, "Resource not found")
	}
	c.WantError("ecs/world/harbour?cursor=x", gametest.Invalid, "cursor")
}

func TestSourceWithoutValues(t *testing.T) {
	routes := ecs.Routes(plain{scan("harbour", harbour...)})
	if len(routes) != 4 {
		t.Errorf("%d routes, want 4", len(routes))
	}
	gametest.Serve(t, nil, routes).WantError("ecs/object/ferry-7/components", gametest.NotFound, "Resource not found")
	resourcetest.Check(t, routes, nil, "ecs/object/ferry-7")
}

func TestAwkwardNames(t *testing.T) {
	for _, name := range []string{"3:1", "a/b", "a/transform", "two words", "100%", "%2F", "é世", "a?b#c&d=e+f", "..", "../x"} {
		entities := []ecs.Entity{{ID: name, Components: parts(map[string]any{name: 1})}, {ID: name + "2", Components: parts(map[string]any{name: 2})}}
		c := gametest.Serve(t, nil, ecs.Routes(scan(name, entities...)))
		escaped := url.PathEscape(name)
		c.Want("ecs/object/"+escaped, fmt.Sprintf(`{"id":%q,"name":"","active":false,"components":[%[1]q]}`, name))
		c.Want("ecs/object/"+escaped+"/components/"+escaped, "1")
		query := (&url.URL{Path: name}).EscapedPath()
		if name == "a?b#c&d=e+f" {
			query = url.QueryEscape(name)
		}
		if got := walk(c, "ecs/world/"+escaped+"?limit=1&component="+query, nil); !slices.Equal(got, []string{name, name + "2"}) {
			t.Errorf("paging %q gave %q", name, got)
		}
	}
}

type brain struct{ Target *brain }

func TestAwkwardValues(t *testing.T) {
	vain := &brain{}
	vain.Target = vain
	c := gametest.Serve(t, nil, ecs.Routes(scan("w", ecs.Entity{
		ID:        "x",
		Transform: &ecs.Transform{X: math.NaN(), Y: math.Inf(1), Rotation: math.Inf(-1)},
		Components: parts(map[string]any{
			"Brain": vain, "Hook": func() {}, "Inbox": make(chan int), "Map": make([]int, 51), "Private": struct{ hp int }{1},
			"Speed": &struct {
				V    float32
				hook func()
			}{V: float32(math.NaN())},
			"Tag": struct{}{}, "Unset": nil,
		}),
	}), ecs.MaxValues(50)))
	c.Want("ecs/object/x/transform", `{"x":"NaN","y":"+Inf","rotation":"-Inf","scale_x":0,"scale_y":0}`)
	c.Want("ecs/object/x/components", `{"Brain":{"error":"cannot encode a cycle at Target"},"Hook":{"error":"cannot encode a func"},`+
		`"Inbox":{"error":"cannot encode a chan"},"Map":{"error":"more than the limit of 50 values"},`+
		`"Private":{"error":"struct { hp int } has no exported fields"},"Speed":{"V":"NaN"},"Tag":{},"Unset":null}`)
	c.Want("ecs/object/x/components/Speed", `{"V":"NaN"}`)
	c.WantError("ecs/object/x/components/Brain", gametest.Failed, "component Brain: cannot encode a cycle at Target")
}

func TestComponentsKeepTheirOrderAndShowRepeats(t *testing.T) {
	e := ecs.Entity{ID: "x", Components: []ecs.Component{{Type: "Wheel", Value: 1}, {Type: "Hull", Value: 2}, {Type: "Wheel", Value: 3}}}
	eachSource(t, "w", []ecs.Entity{e}, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		c.Want("ecs/object/x", `{"id":"x","name":"","active":false,"components":["Wheel","Hull"]}`)
		c.Want("ecs/object/x/components", `{"Hull":2,"Wheel":{"error":"the object has several components of this type"}}`)
		c.Want("ecs/world/w?component=Wheel", `{"name":"w","active":true,"objects":[{"id":"x","name":"","active":false}]}`)
	})
}

func complete(t *testing.T, c gametest.Client, pattern, name, prefix string, chosen map[string]string) []string {
	t.Helper()
	res, err := c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: gametest.Base + pattern},
		Argument: mcp.CompleteParamsArgument{Name: name, Value: prefix},
		Context:  &mcp.CompleteContext{Arguments: chosen},
	})
	if err != nil {
		t.Fatal(err)
	}
	return res.Completion.Values
}

const query = "ecs/query{?world,with*,without*,name,where*,near,radius,sort,fields,limit,cursor}"

func TestDiscovery(t *testing.T) {
	const world, component = "ecs/world/{name}{?limit,cursor,component}", "ecs/object/{id}/components/{type}"
	eachSource(t, "harbour", harbour, func(t *testing.T, src ecs.Source) {
		c := gametest.Serve(t, nil, ecs.Routes(src))
		for _, tt := range []struct {
			pattern, name, prefix string
			chosen                map[string]string
			want                  []string
		}{
			{world, "name", "ha", nil, []string{"harbour"}},
			{world, "name", "x", nil, nil},
			{world, "component", "", map[string]string{"name": "harbour"}, []string{"Crew", "Hull"}},
			{world, "component", "", map[string]string{"name": "moon"}, nil},
			{world, "cursor", "", nil, nil},
			{"ecs/object/{id}", "id", "", nil, []string{"barrel-2", "ferry-7"}},
			{"ecs/object/{id}/transform", "id", "f", nil, []string{"ferry-7"}},
			{query, "world", "H", nil, []string{"harbour"}},
			{query, "with", "h", nil, []string{"Hull"}},
			{query, "without", "", map[string]string{"world": "moon"}, nil},
			{query, "fields", "Hull,C", nil, []string{"Hull,Crew"}},
			{query, "where", "", nil, []string{"Crew", "Crew.0", "Hull", "Hull.Health",
				"transform", "transform.rotation", "transform.scale_x", "transform.scale_y", "transform.x", "transform.y"}},
			{query, "sort", "-hull.h", nil, []string{"-Hull.Health"}},
			{query, "where", "hull.h", nil, []string{"Hull.Health"}},
			{query, "name", "ni", nil, []string{"Night ferry"}},
			{query, "near", "f", nil, []string{"ferry-7"}},
			{component, "id", "b", nil, []string{"barrel-2"}},
			{component, "type", "H", map[string]string{"id": "ferry-7"}, []string{"Hull"}},
			{component, "type", "", map[string]string{"id": "ghost"}, nil},
		} {
			if got := complete(t, c, tt.pattern, tt.name, tt.prefix, tt.chosen); !slices.Equal(got, tt.want) {
				t.Errorf("%s, %s=%q, %v: %q, want %q", tt.pattern, tt.name, tt.prefix, tt.chosen, got, tt.want)
			}
		}
		if got := complete(t, gametest.Serve(t, nil, ecs.Routes(plain{src})), "ecs/object/{id}", "id", "f", nil); !slices.Equal(got, []string{"ferry-7"}) {
			t.Errorf("without a Completer: %q", got)
		}

		var listed []string
		for r, err := range c.Resources(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			listed = append(listed, r.URI)
		}
		want := []string{"libregnum://ecs/query", "libregnum://ecs/types", "libregnum://ecs/world/harbour", "libregnum://ecs/worlds"}
		if _, ok := src.(*ecs.Index); ok {
			want = slices.Insert(want, 0, "libregnum://ecs/events")
		}
		slices.Sort(listed)
		if !slices.Equal(listed, want) {
			t.Errorf("listed %q", listed)
		}
	})
}

var everyRead = []string{"ecs/worlds", "ecs/world/w", "ecs/object/x", "ecs/object/x/transform", "ecs/object/x/components", "ecs/object/x/components/Hull", "ecs/query", "ecs/types"}

func TestStoppedGame(t *testing.T) {
	loop := gameloop.New(nil)
	loop.Stop()
	c := gametest.Serve(t, nil, ecs.Routes(scan("w"), ecs.On(loop)))
	for _, uri := range everyRead {
		c.WantError(uri, gametest.Failed, "the engine is not running")
	}
}

func TestPanicLeavesTheGameRunning(t *testing.T) {
	loop, broken := gameloop.New(nil), true
	gametest.Run(t, loop.Tick)
	c := gametest.Serve(t, nil, ecs.Routes(ecs.Scan("w", func(func(ecs.Entity)) {
		if broken {
			panic("secret")
		}
	}), ecs.On(loop)))
	for _, uri := range everyRead {
		c.WantError(uri, gametest.Failed, "")
	}
	gametest.Do(t, loop, func() { broken = false })
	c.Want("ecs/world/w", `{"name":"w","active":true,"objects":[]}`)
}

// live hands out the game's own memory, as a Source may under On.
type live struct {
	worlds    []ecs.World
	summaries []ecs.Summary
	object    ecs.Object
	values    []ecs.Component
}

func (l *live) Worlds(context.Context) ([]ecs.World, error) { return l.worlds, nil }
func (l *live) Objects(_ context.Context, q ecs.Query) (ecs.Page, error) {
	if q.World != "w" {
		return ecs.Page{}, resources.ErrNotFound
	}
	return ecs.Page{Objects: l.summaries}, nil
}
func (l *live) Object(context.Context, string) (ecs.Object, error)          { return l.object, nil }
func (l *live) Components(context.Context, string) ([]ecs.Component, error) { return l.values, nil }

// scribbler changes the game as soon as a read has had its turn.
type scribbler struct{ before, after func() }

func (s scribbler) Do(_ context.Context, f func()) error {
	s.before()
	defer s.after()
	f()
	return nil
}

func TestAnswersAreCopiedInsideTheRunner(t *testing.T) {
	hull := []int{0}
	src := &live{make([]ecs.World, 1), make([]ecs.Summary, 1), ecs.Object{Transform: &ecs.Transform{}, Components: []string{""}}, []ecs.Component{{Type: "Hull", Value: hull}}}
	set := func(s string, n int) func() {
		return func() {
			src.worlds[0].Name, src.summaries[0].ID, src.object.Components[0] = s, s, s
			src.object.Transform.X, hull[0] = float64(n), n
		}
	}
	c := gametest.Serve(t, nil, ecs.Routes(src, ecs.On(scribbler{set("on", 1), set("off", 2)})))
	c.Want("ecs/worlds", `{"worlds":[{"name":"on","object_count":0,"active":false}]}`)
	c.Want("ecs/world/w", `{"name":"w","active":false,"objects":[{"id":"on","name":"","active":false}]}`)
	c.Want("ecs/object/x", `{"id":"","name":"","active":false,"transform":{"x":1,"y":0,"rotation":0,"scale_x":0,"scale_y":0},"components":["on"]}`)
	c.Want("ecs/object/x/components", `{"Hull":[1]}`)
}

type pageFunc struct {
	ecs.Source
	page func(ecs.Query) (ecs.Page, error)
}

func (p pageFunc) Objects(_ context.Context, q ecs.Query) (ecs.Page, error) { return p.page(q) }

func TestFaultySources(t *testing.T) {
	for _, page := range []func(ecs.Query) (ecs.Page, error){
		func(ecs.Query) (ecs.Page, error) { return ecs.Page{}, errors.New("secret") },
		func(q ecs.Query) (ecs.Page, error) { return ecs.Page{Objects: make([]ecs.Summary, q.Limit+1)}, nil },
		func(ecs.Query) (ecs.Page, error) { return ecs.Page{Next: "stuck"}, nil },
	} {
		routes := ecs.Routes(pageFunc{scan("w"), page}, ecs.On(gameloop.Locked(new(sync.Mutex), nil)))
		gametest.Serve(t, nil, routes).WantError("ecs/world/w", gametest.Failed, "")
	}

	c := gametest.Serve(t, nil, ecs.Routes(scan("w", ecs.Entity{ID: "x"}, ecs.Entity{ID: "x"})))
	c.WantError("ecs/world/w?limit=1", gametest.Failed, `several objects with the id "x"`)
	c.WantError("ecs/query", gametest.Failed, `several objects with the id "x"`)
	c.WantError("ecs/object/x", gametest.Failed, `several objects with the id "x"`)
}
