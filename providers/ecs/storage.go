package ecs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// walkPlaces visits the places from first up to end.
func walkPlaces(first, end int, component string, visit visitFunc, at func(int) (Entity, bool), cursorOf func(int) string) {
	var e Entity
	i := first
	cursor := func() (string, error) { return cursorOf(i), nil }
	for ; i < end; i++ {
		var ok bool
		found := &e
		if e, ok = at(i); !ok || component != "" && !e.has(component) {
			found = nil
		}
		if !visit(found, cursor) {
			return
		}
	}
}

// A storage is the Source that [Lookup] and [Slots] return. Its lists may take
// several ticks, so unlike other sources it calls the runner itself for those.
type storage struct {
	world  string
	runner gameloop.Runner // set on the copy that Routes makes

	// begin prepares a walk, and returns the number of objects or -1.
	begin func(context.Context, gameloop.Runner) (walkFunc, int, error)
	// find is nil if finding an object takes a search.
	find func(id string) (Entity, bool)
	// search returns a function that describes whatever is where the object was.
	search func(ctx context.Context, s *storage, id string) (func() (Entity, bool), error)
}

// locate returns a copy of s that finds one object at once.
func (s *storage) locate(ctx context.Context, id string) (*storage, error) {
	describe, err := s.search(ctx, s, id)
	located := *s
	located.find = func(string) (Entity, bool) { return describe() }
	return &located, err
}

func (s *storage) entity(ctx context.Context, id string) (Entity, error) {
	if s.find == nil {
		var err error
		if s, err = s.locate(ctx, id); err != nil {
			return Entity{}, err
		}
	}
	if e, ok := s.find(id); ok && e.ID == id {
		return e, nil
	}
	return Entity{}, resources.ErrNotFound
}

func (s *storage) Object(ctx context.Context, id string) (Object, error) {
	e, err := s.entity(ctx, id)
	return e.object(), err
}

func (s *storage) Components(ctx context.Context, id string) ([]Component, error) {
	e, err := s.entity(ctx, id)
	return e.Components, err
}

func (s *storage) sweep(walk walkFunc, q Query) *sweep {
	return &sweep{runner: s.runner, walk: walk, worlds: []string{s.world}, cursor: q.Cursor, component: q.Component, want: q.Limit}
}

// each calls f through the runner for every object that has a component type.
// What f writes may be read only if there is no error.
func (s *storage) each(ctx context.Context, walk walkFunc, component string, f func(*visit)) error {
	pick := func(v *visit) (none struct{}, ok bool) {
		f(v)
		return none, false
	}
	return runSweep(ctx, s.sweep(walk, Query{Component: component}), pick, func([]struct{}) bool { return true })
}

// count returns the number of objects that have a component type. all is what
// begin returned.
func (s *storage) count(ctx context.Context, walk walkFunc, all int, component string) (int, error) {
	if all >= 0 && component == "" {
		return all, nil
	}
	count := 0
	if err := s.each(ctx, walk, component, func(*visit) { count++ }); err != nil {
		return 0, err
	}
	return count, nil
}

func (s *storage) Worlds(ctx context.Context) ([]World, error) {
	walk, all, err := s.begin(ctx, s.runner)
	if err != nil {
		return nil, err
	}
	count, err := s.count(ctx, walk, all, "")
	return []World{{s.world, count, true}}, err
}

func (s *storage) Objects(ctx context.Context, q Query) (Page, error) {
	if q.World != s.world {
		return Page{}, resources.ErrNotFound
	}
	walk, all, err := s.begin(ctx, s.runner)
	if err != nil {
		return Page{}, err
	}
	type line struct {
		Summary
		at position
	}
	page := Page{Active: true, Objects: []Summary{}}
	sweep := s.sweep(walk, q)
	sweep.want++ // one more tells where the next page starts
	err = runSweep(ctx, sweep, func(v *visit) (line, bool) { return line{v.summary(), v.position()}, true }, func(lines []line) bool {
		for _, l := range lines {
			if len(page.Objects) == q.Limit {
				page.Next = l.at.Cursor
				return false
			}
			page.Objects = append(page.Objects, l.Summary)
		}
		return true
	})
	page.Total = len(page.Objects)
	if err == nil && (q.Cursor != "" || page.Next != "") {
		page.Total, err = s.count(ctx, walk, all, q.Component)
	}
	return page, err
}

func (s *storage) ObjectIDs(ctx context.Context, prefix string, limit int) ([]string, error) {
	walk, _, err := s.begin(ctx, s.runner)
	if err != nil {
		return nil, err
	}
	var ids []string
	err = runSweep(ctx, s.sweep(walk, Query{Limit: limit}),
		func(v *visit) (string, bool) { return v.ID, strings.HasPrefix(v.ID, prefix) },
		func(found []string) bool {
			ids = append(ids, found...)
			return len(ids) < limit
		})
	return ids[:min(limit, len(ids))], err
}

func (s *storage) ComponentTypes(ctx context.Context, world string) ([]string, error) {
	if world != s.world {
		return nil, resources.ErrNotFound
	}
	walk, _, err := s.begin(ctx, s.runner)
	if err != nil {
		return nil, err
	}
	types := map[string]bool{}
	err = s.each(ctx, walk, "", func(v *visit) {
		for _, c := range v.Components {
			types[c.Type] = true
		}
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(types)), nil
}
