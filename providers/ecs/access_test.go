package ecs_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// answer returns all that a client learns from a read.
func answer(t *testing.T, c gametest.Client, uri string) string {
	res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: gametest.Base + uri})
	if err != nil {
		wire := c.Error(gametest.Base + uri)
		return fmt.Sprintf("%d %s %s", wire.Code, wire.Message, []byte(wire.Data))
	}
	return res.Contents[0].Text
}

// One game has things that are denied, and the other lacks them.
func TestDeniedLooksLikeMissing(t *testing.T) {
	opts := &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("id") != "ferry-2" && !strings.Contains(req.URI, "world/vault") && !strings.HasSuffix(req.URI, "tug-1/transform")
	}}
	for _, kind := range sourceKinds {
		serve := func(withDenied bool) gametest.Client {
			s := newSim("harbour")
			for _, e := range fleet {
				switch {
				case withDenied && e.ID == "ferry-1":
					e.Children = append([]string{"ferry-2"}, e.Children...)
				case withDenied && e.ID == "yacht-1":
					e.Parent = "ferry-2"
				}
				s.spawn("harbour", e)
			}
			if withDenied {
				s.spawn("harbour", ecs.Entity{ID: "ferry-2", Name: "Fireship", Transform: at(1, 1), Components: parts(map[string]any{
					"Hull": map[string]int{"Health": 1, "Heat": 900}, "Powder": 1,
				})})
			}
			if withDenied && kind.hasWorlds() {
				s.worlds = append(s.worlds, "vault")
				s.spawn("vault", ecs.Entity{ID: "z", Name: "Gold", Transform: at(0, 0), Components: parts(map[string]any{"Gold": 1})})
			}
			return gametest.Serve(t, opts, ecs.Routes(kind.make(s)))
		}
		denied, missing := serve(true), serve(false)

		uris := []string{"ecs/types", "ecs/object/ferry-1", "ecs/object/yacht-1", "ecs/world/harbour?component=powder"}
		for _, rest := range []string{"", "?limit=x", "?limit=0", "?limit=9999", "?cursor=x", "?component=hull"} {
			uris = append(uris, "ecs/world/vault"+rest)
		}
		for _, rest := range []string{"", "/transform", "/components", "/components/Hull", "/components/Wings"} {
			uris = append(uris, "ecs/object/ferry-2"+rest, "ecs/object/ferry-3"+rest)
		}
		for _, rest := range []string{
			"", "limit=1", "limit=4", "name=fire", "world=vault", "world=valt", "with=Powder", "with=powder", "without=Gold", "fields=Powder",
			"where=Hull.Health<5", "where=Hull.Heat>0", "where=Hull.heat>0", "where=Powder=1", "near=ferry-2", "near=ferry-3", "near=0,0&limit=1",
		} {
			uris = append(uris, "ecs/query?"+rest)
		}
		for _, uri := range uris {
			if a, b := answer(t, denied, uri), answer(t, missing, uri); a != b {
				t.Errorf("%s, %s:\n denied %s\nmissing %s", kind.name, uri, a, b)
			}
		}
		for _, name := range []string{"world", "with", "fields", "where", "name"} {
			if a, b := complete(t, denied, query, name, "", nil), complete(t, missing, query, name, "", nil); !slices.Equal(a, b) || len(a) == 0 {
				t.Errorf("%s: %s completes to %q and to %q", kind.name, name, a, b)
			}
		}
		if got := complete(t, denied, query, "near", "f", nil); !slices.Equal(got, []string{"ferry-1"}) {
			t.Errorf("%s: near completes to %q", kind.name, got)
		}
		world := map[string]string{"name": "harbour"}
		if got := complete(t, denied, "ecs/world/{name}{?limit,cursor,component}", "component", "P", world); len(got) > 0 {
			t.Errorf("%s: component completes to %q", kind.name, got)
		}

		// The tug's transform is denied, and the lamp has none.
		for _, id := range []string{"tug-1", "lamp-1"} {
			if got, want := denied.Error(gametest.Base+"ecs/object/"+id+"/transform").Message, "/transform"; !strings.HasSuffix(got, want) {
				t.Errorf("%s: %s gives a reason", kind.name, got)
			}
		}
	}
}

func TestDeniedValuesCannotBeSeenOrGuessed(t *testing.T) {
	c := gametest.Serve(t, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("type") != "Hull"
	}}, ecs.Routes(put(new(ecs.Index), "harbour", fleet...)))
	for _, uri := range []string{"ecs/query?with=Hull", "ecs/query?fields=Hull,Lamp", "ecs/types", "ecs/query?where=Hull.health=1"} {
		if got := answer(t, c, uri); strings.Contains(got, "Health") {
			t.Errorf("%s: %s", uri, got)
		}
	}
	for _, guess := range []string{"8", "9"} {
		c.WantError("ecs/query?where=Hull.Health="+guess, gametest.Invalid, `no object has the path "Hull.Health"`)
	}
}

func TestEvents(t *testing.T) {
	x, loop := new(ecs.Index), gameloop.New(nil)
	c := gametest.Serve(t, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("id") != "spy" && req.Var("name") != "vault"
	}}, ecs.Routes(x, ecs.On(loop)))
	want := func(uri, want string) {
		t.Helper()
		if got := regexp.MustCompile(`,"time":"2[^"]+"`).ReplaceAllString(answer(t, c, uri), ""); got != want {
			t.Errorf("%s:\n got %s\nwant %s", uri, got, want)
		}
	}
	want("ecs/events", `{"events":[],"last":0}`)

	put(x, "harbour", harbour[0], harbour[0], ecs.Entity{ID: "spy"}) // putting an object again is no spawn
	put(x, "vault", ecs.Entity{ID: "gold"})
	loop.Tick()
	x.Remove("ferry-7")
	put(x, "cave", harbour[1])
	x.RemoveWorld("cave")
	loop.Stop() // events outlast the game
	const (
		one  = `{"seq":1,"kind":"spawn","id":"ferry-7","name":"Night ferry","world":"harbour","tick":1}`
		four = `{"seq":4,"kind":"death","id":"ferry-7","name":"Night ferry","world":"harbour","tick":2}`
		five = `{"seq":5,"kind":"spawn","id":"barrel-2","name":"Barrel","world":"cave","tick":2}`
		six  = `{"seq":6,"kind":"death","id":"barrel-2","name":"Barrel","world":"cave","tick":2}`
	)
	want("ecs/events", `{"events":[`+one+","+four+","+five+","+six+`],"last":6}`)
	want("ecs/events?limit=2", `{"events":[`+five+","+six+`],"last":6,"earlier":"libregnum://ecs/events?after=0&limit=2"}`)
	want("ecs/events?after=0&limit=2", `{"events":[`+one+","+four+`],"last":4,"next":"libregnum://ecs/events?after=4&limit=2"}`)
	want("ecs/events?after=6", `{"events":[],"last":6}`)
	c.WantError("ecs/events?after=7", gametest.Invalid, "expected 0 to 6")
	c.WantError("ecs/events?limit=0", gametest.Invalid, "from 1 to 1000")

	put(x, "w", numbered(4096)...)
	want("ecs/events?after=4&limit=1", `{"events":[{"seq":7,"kind":"spawn","id":"e0000","name":"","world":"w","tick":2}],"last":7,"dropped":2,`+
		`"next":"libregnum://ecs/events?after=7&limit=1"}`)
}

// byTenant serves each tenant its own game.
type byTenant map[string]*ecs.Index

func (b byTenant) of(ctx context.Context) *ecs.Index {
	if x := b[resources.RequestFrom(ctx).Var("tenant")]; x != nil {
		return x
	}
	return new(ecs.Index)
}

func (b byTenant) Worlds(ctx context.Context) ([]ecs.World, error) { return b.of(ctx).Worlds(ctx) }
func (b byTenant) Objects(ctx context.Context, q ecs.Query) (ecs.Page, error) {
	return b.of(ctx).Objects(ctx, q)
}
func (b byTenant) Object(ctx context.Context, id string) (ecs.Object, error) {
	return b.of(ctx).Object(ctx, id)
}
func (b byTenant) Components(ctx context.Context, id string) ([]ecs.Component, error) {
	return b.of(ctx).Components(ctx, id)
}

func TestBaseWithVariables(t *testing.T) {
	games := byTenant{"red": put(new(ecs.Index), "w", fleet...), "blue": put(new(ecs.Index), "w", harbour...)}
	mux := resources.NewMux(&resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return req.Var("tenant") != "red" || req.Var("id") != "tug-1"
	}})
	if err := mux.Add(gametest.Base+"{tenant}/", ecs.Routes(games)...); err != nil {
		t.Fatal(err)
	}
	if err := mux.Add(gametest.Base+"{tenant}/indexed/", ecs.Routes(games["blue"])...); err != nil {
		t.Fatal(err)
	}
	c := gametest.Client{Client: resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "game"}, nil), nil), TB: t}
	for uri, want := range map[string]string{
		"red/ecs/query?with=Hull&limit=1": "ferry-1 yacht-1",
		"blue/ecs/query?limit=1":          "barrel-2 ferry-7",
		"blue/ecs/world/w?limit=1":        "barrel-2 ferry-7",
	} {
		if got := strings.Join(walk(c, uri, nil), " "); got != want {
			t.Errorf("%s: %q, want %q", uri, got, want)
		}
	}
	var first page
	c.Decode("blue/indexed/ecs/events?after=0&limit=1", &first)
	if want := gametest.Base + "blue/indexed/ecs/events?after=1&limit=1"; first.Next != want {
		t.Errorf("next = %s, want %s", first.Next, want)
	}
	c.Decode("blue/ecs/world/w?limit=1", &first)
	c.WantError(strings.Replace(first.Next, gametest.Base+"blue", "red", 1), gametest.Invalid, "cursor")
	if got := complete(t, c, "{tenant}/"+query, "with", "", map[string]string{"tenant": "blue"}); !slices.Equal(got, []string{"Crew", "Hull"}) {
		t.Errorf("with completes to %q", got)
	}
}
