package ecs_test

import (
	"context"
	"fmt"
	"log"
	"maps"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/resources"
)

type Ship struct {
	ID   string
	X, Y float64
	Hull struct{ Health int }
}

type Game struct {
	ships map[string]*Ship
	index ecs.Index
}

func (g *Game) Spawn(s *Ship) {
	g.ships[s.ID] = s
	g.index.Put("harbour", func() ecs.Entity {
		return ecs.Entity{
			ID: s.ID, Name: "Ship", Active: true,
			Transform:  &ecs.Transform{X: s.X, Y: s.Y, ScaleX: 1, ScaleY: 1},
			Components: []ecs.Component{{Type: "Hull", Value: &s.Hull}},
		}
	})
}

func (g *Game) Sink(s *Ship) {
	delete(g.ships, s.ID)
	g.index.Remove(s.ID)
}

func ExampleIndex() {
	g := &Game{ships: map[string]*Ship{}}
	ferry, tug := &Ship{ID: "ferry-7"}, &Ship{ID: "tug-1"}
	g.Spawn(ferry)
	g.Spawn(tug)
	g.Sink(tug)
	ferry.Hull.Health = 80

	mux := resources.NewMux(nil)
	// A game that is running also needs ecs.On(loop).
	if err := mux.Add("libregnum://", ecs.Routes(&g.index)...); err != nil {
		log.Fatal(err)
	}
	for _, uri := range []string{"libregnum://ecs/world/harbour", "libregnum://ecs/object/ferry-7/components"} {
		res, err := mux.Read(context.Background(), uri)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Contents[0].Text)
	}
	// Output:
	// {"name":"harbour","active":true,"objects":[{"id":"ferry-7","name":"Ship","active":true}]}
	// {"Hull":{"Health":80}}
}

func (s *Ship) describe() (ecs.Entity, bool) {
	if s == nil {
		return ecs.Entity{}, false
	}
	return ecs.Entity{
		ID: s.ID, Name: "Ship", Active: true,
		Components: []ecs.Component{{Type: "Hull", Value: &s.Hull}},
	}, true
}

// show prints resources of a source. A game that is running also needs ecs.On(loop).
func show(src ecs.Source, paths ...string) {
	mux := resources.NewMux(nil)
	if err := mux.Add("libregnum://", ecs.Routes(src)...); err != nil {
		log.Fatal(err)
	}
	for _, path := range paths {
		res, err := mux.Read(context.Background(), "libregnum://"+path)
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(res.Contents[0].Text)
	}
}

func Example_query() {
	g := &Game{ships: map[string]*Ship{}}
	ferry, tug := &Ship{ID: "ferry-7"}, &Ship{ID: "tug-1", X: 3, Y: 4}
	ferry.Hull.Health, tug.Hull.Health = 80, 8
	g.Spawn(ferry)
	g.Spawn(tug)

	show(&g.index, "ecs/types", "ecs/query?where=Hull.Health<10&near=ferry-7", "ecs/query?where=Hull.health<10")
	// Output:
	// {"types":[{"name":"Hull","count":2,"schema":{"type":"object","properties":{"Health":{"type":"integer"}}}}]}
	// {"objects":[{"id":"tug-1","name":"Ship","active":true,"world":"harbour","distance":5,"transform":{"x":3,"y":4,"rotation":0,"scale_x":1,"scale_y":1},"components":{"Hull":{"Health":8}}}]}
	// no object has the path "Hull.health"; did you mean "Hull.Health"?
}

func ExampleLookup() {
	ships := map[string]*Ship{"ferry-7": {ID: "ferry-7"}, "tug-1": {ID: "tug-1"}}

	objects := ecs.Lookup("harbour", maps.Keys(ships), func(id string) (ecs.Entity, bool) {
		return ships[id].describe()
	})

	show(objects, "ecs/object/tug-1")
	// Output: {"id":"tug-1","name":"Ship","active":true,"components":["Hull"]}
}

func ExampleSlots() {
	pool := []*Ship{{ID: "tug-1"}, nil, {ID: "ferry-7"}}

	objects := ecs.Slots("harbour", func() int { return len(pool) }, func(slot int) (ecs.Entity, bool) {
		return pool[slot].describe()
	}, nil)

	show(objects, "ecs/world/harbour")
	// Output: {"name":"harbour","active":true,"objects":[{"id":"tug-1","name":"Ship","active":true},{"id":"ferry-7","name":"Ship","active":true}]}
}
