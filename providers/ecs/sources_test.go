package ecs_test

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/resources"
)

// A sim is a game that can be served through each kind of source.
type sim struct {
	index  ecs.Index
	byID   map[string]*actor
	slots  []*actor // nil where empty
	worlds []string
}

type actor struct {
	ecs.Entity
	world string
	slot  int
	json  map[string]any // its components, for the oracle
}

func newSim(worlds ...string) *sim {
	s := &sim{byID: map[string]*actor{}, worlds: worlds}
	for _, name := range worlds {
		s.index.PutWorld(name, true)
	}
	return s
}

func (s *sim) spawn(world string, e ecs.Entity) {
	a := &actor{Entity: e, world: world, slot: slices.Index(s.slots, nil)}
	if a.slot < 0 {
		a.slot, s.slots = len(s.slots), append(s.slots, nil)
	}
	s.byID[e.ID], s.slots[a.slot] = a, a
	s.index.Put(world, func() ecs.Entity { return a.Entity })
}

func (s *sim) kill(id string) {
	s.slots[s.byID[id].slot] = nil
	delete(s.byID, id)
	s.index.Remove(id)
}

func (s *sim) find(id string) (ecs.Entity, bool) { return s.byID[id].describe() }
func (s *sim) at(slot int) (ecs.Entity, bool)    { return s.slots[slot].describe() }

func (a *actor) describe() (ecs.Entity, bool) {
	if a == nil {
		return ecs.Entity{}, false
	}
	return a.Entity, true
}

// A handle cannot be made from an id, like an entity of most ECS libraries.
type handle struct{ id string }

func (h handle) String() string { return h.id }

// released has only the methods that a game could write before there were queries.
type released struct {
	ecs.Source
	ecs.ComponentSource
}

// walking is a source of a game's own that is a Walker.
type walking struct {
	released
	sim *sim
}

func (w walking) Walk(_ context.Context, q ecs.Query, visit func(string, ecs.Entity) bool) error {
	if !slices.Contains(w.sim.worlds, q.World) {
		return resources.ErrNotFound
	}
	for _, id := range slices.Sorted(maps.Keys(w.sim.byID)) {
		if a := w.sim.byID[id]; a.world == q.World && id >= q.Cursor && !visit(id, a.Entity) {
			break
		}
	}
	return nil
}

// A sourceKind serves a sim. The first three kinds can have several worlds.
type sourceKind struct {
	name string
	make func(*sim) ecs.Source
}

var sourceKinds = []sourceKind{
	{"Index", func(s *sim) ecs.Source { return &s.index }},
	{"own", func(s *sim) ecs.Source { return released{&s.index, &s.index} }},
	{"Walker", func(s *sim) ecs.Source { return walking{released{&s.index, &s.index}, s} }},
	{"Scan", func(s *sim) ecs.Source {
		return ecs.Scan(s.worlds[0], func(add func(ecs.Entity)) {
			for _, a := range s.byID {
				add(a.Entity)
			}
		})
	}},
	{"Lookup", func(s *sim) ecs.Source { return ecs.Lookup(s.worlds[0], maps.Keys(s.byID), s.find) }},
	{"Lookup of handles", func(s *sim) ecs.Source {
		handles := func(yield func(handle) bool) {
			for id := range s.byID {
				if !yield(handle{id}) {
					return
				}
			}
		}
		return ecs.Lookup(s.worlds[0], handles, func(h handle) (ecs.Entity, bool) { return s.find(h.id) })
	}},
	{"Slots", func(s *sim) ecs.Source {
		return ecs.Slots(s.worlds[0], func() int { return len(s.slots) }, s.at, s.find)
	}},
	{"Slots without find", func(s *sim) ecs.Source { return ecs.Slots(s.worlds[0], func() int { return len(s.slots) }, s.at, nil) }},
}

func (k sourceKind) hasWorlds() bool {
	return slices.Contains([]string{"Index", "own", "Walker"}, k.name)
}

// compare gives the order of paging.
func (k sourceKind) compare(a, b *actor) int {
	if strings.HasPrefix(k.name, "Slots") {
		return a.slot - b.slot
	}
	return cmp.Or(cmp.Compare(a.world, b.world), cmp.Compare(a.ID, b.ID))
}

// eachSource runs test on each kind of source, all with the same world.
func eachSource(t *testing.T, world string, entities []ecs.Entity, test func(*testing.T, ecs.Source)) {
	entities = slices.SortedFunc(slices.Values(entities), func(a, b ecs.Entity) int { return cmp.Compare(a.ID, b.ID) })
	for _, kind := range sourceKinds {
		t.Run(kind.name, func(t *testing.T) {
			s := newSim(world)
			for _, e := range entities {
				s.spawn(world, e)
			}
			test(t, kind.make(s))
		})
	}
}
