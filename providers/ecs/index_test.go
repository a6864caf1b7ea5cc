package ecs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
)

func TestIndexWorlds(t *testing.T) {
	var x ecs.Index
	x.Remove("nothing")
	x.RemoveWorld("nowhere")
	c := gametest.Serve(t, nil, ecs.Routes(&x))
	c.Want("ecs/worlds", `{"worlds":[]}`)

	x.PutWorld("cave", false)
	c.Want("ecs/world/cave", `{"name":"cave","active":false,"objects":[]}`)
	put(&x, "harbour", harbour...)
	put(&x, "cave", harbour[1])
	c.Want("ecs/worlds", `{"worlds":[{"name":"cave","object_count":1,"active":false},{"name":"harbour","object_count":1,"active":true}]}`)

	x.RemoveWorld("harbour")
	c.Want("ecs/worlds", `{"worlds":[{"name":"cave","object_count":1,"active":false}]}`)
	c.WantError("ecs/object/ferry-7", gametest.NotFound, "Resource not found")
}

func TestIndexNeverServesAnotherObjectUnderAnOldID(t *testing.T) {
	var x ecs.Index
	pooled := ecs.Entity{ID: "1:1"}
	x.Put("w", func() ecs.Entity { return pooled })
	pooled.ID = "1:2"
	c := gametest.Serve(t, nil, ecs.Routes(&x))
	for _, uri := range []string{"ecs/object/1%3A1", "ecs/object/1%3A1/components", "ecs/world/w", "ecs/query"} {
		c.WantError(uri, gametest.Failed, "without removing it")
	}
}

// Scan, which keeps no state, is the model.
func TestIndexAgreesWithScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var x ecs.Index
	x.PutWorld("w", true)
	model := map[string]ecs.Entity{}
	for _, removals := range []int{1, 1, 5, 10, 10, 10, 10, 2} { // in 10: it grows, empties and grows again
		for range 4000 {
			e := ecs.Entity{ID: fmt.Sprint(random.IntN(1500)), Components: parts(map[string]any{fmt.Sprint(random.IntN(3)): 0})}
			if random.IntN(10) < removals {
				x.Remove(e.ID)
				delete(model, e.ID)
			} else {
				put(&x, "w", e)
				model[e.ID] = e
			}
		}
		ref := scan("w", slices.Collect(maps.Values(model))...)
		for range 20 {
			from := fmt.Sprint(random.IntN(2000))
			from = from[:random.IntN(len(from)+1)]
			q := ecs.Query{World: "w", Component: []string{"", "0", "2"}[random.IntN(3)], Cursor: from, Limit: 1 + random.IntN(200)}
			ask := func(src ecs.Source) []any {
				page, err1 := src.Objects(t.Context(), q)
				ids, err2 := src.(ecs.Completer).ObjectIDs(t.Context(), from, q.Limit)
				types, err3 := src.(ecs.Completer).ComponentTypes(t.Context(), "w")
				slices.Sort(types)
				return []any{page, ids, types, err1, err2, err3}
			}
			if diff := cmp.Diff(ask(ref), ask(&x), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%+v (-Scan +Index):\n%s", q, diff)
			}
		}
	}
}

func TestIndexLooksOnlyAtWhatItReturns(t *testing.T) {
	var x ecs.Index
	looks := 0
	for i := range 100_000 {
		e := ecs.Entity{ID: fmt.Sprint(i)}
		if i%400 == 0 {
			e.Components = parts(map[string]any{"Rare": i})
		}
		x.Put("w", func() ecs.Entity {
			looks++
			return e
		})
	}
	c := gametest.Serve(t, nil, ecs.Routes(&x))
	var first page
	c.Decode("ecs/world/w?limit=200", &first)
	for uri, want := range map[string]int{
		"ecs/worlds": 0, "ecs/object/77777": 1, "ecs/world/w": 200, first.Next: 200, "ecs/world/w?component=Rare": 200,
	} {
		looks = 0
		c.Content(uri, "application/json")
		if looks != want {
			t.Errorf("%s described %d objects, want %d", uri, looks, want)
		}
	}
	// 250 objects have the type. A query looks at one of them again after each turn.
	for uri, most := range map[string]int{"ecs/query?with=Rare&name=nobody": 500, "ecs/query?where=Rare<0": 500, "ecs/query": 110, "ecs/types": 16} {
		looks = 0
		c.Content(uri, "application/json")
		if looks > most {
			t.Errorf("%s described %d objects, want at most %d", uri, looks, most)
		}
	}
	if got := complete(t, c, "ecs/object/{id}", "id", "99999", nil); !slices.Equal(got, []string{"99999"}) {
		t.Errorf("the last id completes to %q", got)
	}
}

func TestIndexAnnounces(t *testing.T) {
	x := put(new(ecs.Index), "harbour", harbour...)
	var heard []string
	hear := func(what string) func() { return func() { heard = append(heard, what) } }
	for _, err := range []error{
		x.WatchWorld(t.Context(), "", hear("worlds")), x.WatchWorld(t.Context(), "harbour", hear("harbour")),
		x.WatchObject(t.Context(), "ferry-7", hear("ferry")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, step := range []struct {
		do   func()
		want []string
	}{
		{func() { x.Notify("ferry-7") }, []string{"ferry", "harbour"}},
		{func() { x.Notify("barrel-2", "ghost") }, []string{"harbour"}},
		{func() { x.Notify() }, []string{"ferry", "harbour", "worlds"}},
		{func() { put(x, "cave", ecs.Entity{ID: "bat"}) }, []string{"worlds"}},
		{func() { x.Remove("barrel-2") }, []string{"harbour", "worlds"}},
		{func() { x.PutWorld("harbour", false) }, []string{"harbour", "worlds"}},
		{func() { put(x, "cave", harbour[0]) }, []string{"ferry", "harbour", "worlds"}},
		{func() { x.RemoveWorld("cave") }, []string{"ferry", "worlds"}},
	} {
		heard = nil
		step.do()
		slices.Sort(heard)
		if !slices.Equal(slices.Compact(heard), step.want) {
			t.Errorf("step %d was heard by %q, want %q", i, heard, step.want)
		}
	}
}

func TestSubscriptions(t *testing.T) {
	x, loop := put(new(ecs.Index), "harbour", harbour...), gameloop.New(nil)
	gametest.Run(t, loop.Tick)
	c := gametest.Serve(t, nil, ecs.Routes(x, ecs.On(loop)))
	var waits []func()
	for _, uri := range []string{"ecs/worlds", "ecs/world/harbour?limit=1", "ecs/object/ferry-7/transform", "ecs/object/ferry-7/components/Hull",
		"ecs/query?where=Hull.Health<10", "ecs/types", "ecs/events"} {
		waits = append(waits, c.Subscribe(uri))
	}
	gametest.Do(t, loop, func() { x.Remove("ferry-7") })
	for _, wait := range waits {
		wait()
	}
}

func BenchmarkSpawnAndDie(b *testing.B) {
	g := &Game{ships: map[string]*Ship{}}
	ships := make([]*Ship, 100_000)
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(len(ships)) {
		ships[i] = &Ship{ID: fmt.Sprintf("ship-%d", n)}
		g.Spawn(ships[i])
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		g.Sink(ships[i%len(ships)])
		g.Spawn(ships[i%len(ships)])
	}
}
