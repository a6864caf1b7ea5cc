package ecs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// Scan returns a Source with one world, for a game that keeps no index. Each
// read calls objects, which passes every object to add, in any order. So a
// read takes time in proportion to the world; for a large one use [Lookup],
// [Slots] or an [Index].
//
// Pages are in order of id. The source is also a [ComponentSource] and a
// [Completer]. Use it with [On].
func Scan(world string, objects func(add func(Entity))) Source {
	return &scan{world, objects}
}

type scan struct {
	world string
	each  func(add func(Entity))
}

func (s *scan) Worlds(context.Context) ([]World, error) {
	w := World{Name: s.world, Active: true}
	s.each(func(Entity) { w.ObjectCount++ })
	return []World{w}, nil
}

func (s *scan) Objects(_ context.Context, q Query) (Page, error) {
	if q.World != s.world {
		return Page{}, resources.ErrNotFound
	}
	page := Page{Active: true}
	s.each(func(e Entity) {
		if q.Component == "" || e.has(q.Component) {
			page.Total++
			if e.ID >= q.Cursor {
				page.Objects = append(page.Objects, e.summary())
			}
		}
	})
	slices.SortFunc(page.Objects, func(a, b Summary) int { return strings.Compare(a.ID, b.ID) })
	for i := 1; i < len(page.Objects); i++ {
		if id := page.Objects[i].ID; id == page.Objects[i-1].ID {
			return Page{}, errDuplicate(id)
		}
	}
	if len(page.Objects) > q.Limit {
		page.Objects, page.Next = page.Objects[:q.Limit], page.Objects[q.Limit].ID
	}
	return page, nil
}

// walk has the game list all of its objects for each call, since it cannot
// start in the middle.
func (s *scan) walk(q Query, visit visitFunc) error {
	if q.World != s.world {
		return resources.ErrNotFound
	}
	var entities []*Entity
	s.each(func(e Entity) {
		if e.ID >= q.Cursor && (q.Component == "" || e.has(q.Component)) {
			kept := e
			entities = append(entities, &kept)
		}
	})
	slices.SortFunc(entities, func(a, b *Entity) int { return strings.Compare(a.ID, b.ID) })
	var e *Entity
	cursor := func() (string, error) { return e.ID, nil }
	for i := range entities {
		e = entities[i]
		if i+1 < len(entities) && entities[i+1].ID == e.ID {
			return errDuplicate(e.ID)
		}
		if !visit(e, cursor) {
			break
		}
	}
	return nil
}

func (s *scan) find(id string) (Entity, error) {
	var found []Entity
	s.each(func(e Entity) {
		if e.ID == id {
			found = append(found, e)
		}
	})
	switch len(found) {
	case 0:
		return Entity{}, resources.ErrNotFound
	case 1:
		return found[0], nil
	}
	return Entity{}, errDuplicate(id)
}

func errDuplicate(id string) error {
	return resources.Failf("the game has several objects with the id %q", id)
}

func (s *scan) Object(_ context.Context, id string) (Object, error) {
	e, err := s.find(id)
	return e.object(), err
}

func (s *scan) Components(_ context.Context, id string) ([]Component, error) {
	e, err := s.find(id)
	return e.Components, err
}

func (s *scan) ObjectIDs(_ context.Context, prefix string, limit int) ([]string, error) {
	var ids []string
	s.each(func(e Entity) {
		if strings.HasPrefix(e.ID, prefix) {
			ids = append(ids, e.ID)
		}
	})
	slices.Sort(ids)
	return ids[:min(limit, len(ids))], nil
}

func (s *scan) ComponentTypes(_ context.Context, world string) ([]string, error) {
	if world != s.world {
		return nil, resources.ErrNotFound
	}
	types := map[string]bool{}
	s.each(func(e Entity) {
		for _, c := range e.Components {
			types[c.Type] = true
		}
	})
	return slices.Collect(maps.Keys(types)), nil
}
