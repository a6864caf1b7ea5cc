package ecs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/gameloop"
)

// A benchShip allocates when it is described, as a game's own objects would.
type benchShip struct {
	Ship
	flag string // a second component type, if not ""
}

func (s *benchShip) describe() ecs.Entity {
	e := ecs.Entity{
		ID: s.ID, Name: "Ship", Active: true,
		Transform:  &ecs.Transform{X: s.X, Y: s.Y, ScaleX: 1, ScaleY: 1},
		Components: []ecs.Component{{Type: "Hull", Value: &s.Hull}},
	}
	if s.flag != "" {
		e.Components = append(e.Components, ecs.Component{Type: s.flag, Value: true})
	}
	return e
}

// benchShips returns ships whose ids are in no relation to their order in memory.
// Ten have a health under 10. One in 10 has Tenth, and one in 100 Hundredth.
func benchShips(size int) []*benchShip {
	random, ships := rand.New(rand.NewPCG(1, 2)), make([]*benchShip, size)
	for i, n := range random.Perm(size) {
		s := &benchShip{Ship: Ship{ID: fmt.Sprintf("ship-%d", n), X: 1000 * random.Float64(), Y: 1000 * random.Float64()}}
		s.Hull.Health = i
		switch {
		case i%10 == 0:
			s.flag = "Tenth"
		case i%100 == 1:
			s.flag = "Hundredth"
		}
		ships[i] = s
	}
	return ships
}

// The targets, at 60 ticks a second: no tick loses more than 1.5 ms; where is
// answered within 1 s; and the loop's time for with is in proportion to the
// objects that have the type.
func BenchmarkQuery(b *testing.B) {
	var index ecs.Index
	for _, s := range benchShips(100_000) {
		index.Put("harbour", s.describe)
	}
	for _, read := range [][2]string{
		{"where", "ecs/query?where=Hull.Health<10"},
		{"sort", "ecs/query?sort=-Hull.Health"},
		{"with-tenth", "ecs/query?with=Tenth&where=Hull.Health<10"},
		{"with-hundredth", "ecs/query?with=Hundredth&where=Hull.Health<10"},
		{"near", "ecs/query?near=ship-7&fields=Hull"},
		{"name", "ecs/query?name=ferry"},
		{"limit-5000", "ecs/query?with=Hull&limit=5000"},
		{"types", "ecs/types"},
	} {
		b.Run(read[0], func(b *testing.B) { benchRead(b, &index, read[1]) })
	}
}

// Scan holds one tick for the whole world. The others keep to the budget.
func BenchmarkSources(b *testing.B) {
	ships, byID := benchShips(50_000), map[string]*benchShip{}
	for _, s := range ships {
		byID[s.ID] = s
	}
	find := func(id string) (ecs.Entity, bool) { return byID[id].describe(), true }
	sources := map[string]ecs.Source{
		"Scan": ecs.Scan("harbour", func(add func(ecs.Entity)) {
			for _, s := range ships {
				add(s.describe())
			}
		}),
		"Lookup": ecs.Lookup("harbour", maps.Keys(byID), find),
		"Slots":  ecs.Slots("harbour", func() int { return len(ships) }, func(i int) (ecs.Entity, bool) { return ships[i].describe(), true }, nil),
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		b.Run(name+"/object", func(b *testing.B) { benchRead(b, sources[name], "ecs/object/"+ships[len(ships)-1].ID) })
		b.Run(name+"/where", func(b *testing.B) { benchRead(b, sources[name], "ecs/query?where=Hull.Health<10") })
	}
}

func benchRead(b *testing.B, src ecs.Source, uri string) {
	loop := gameloop.New(nil)
	gametest.AtSixtyTicks(b, loop, gametest.Serve(b, nil, ecs.Routes(src, ecs.On(loop))), uri)
}
