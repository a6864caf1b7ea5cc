package ecs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

// A scope is the game as one request may see it.
type scope struct {
	*group
	ctx    context.Context
	may    access
	worlds []string // those that the caller may see, sorted
	walk   walkFunc

	// counts says how many objects of any world have each type, denied ones too.
	// Only an Index knows it; otherwise it is nil.
	counts map[string]int
}

func (g *group) newScope(ctx context.Context, req *resources.Request) (*scope, error) {
	s := &scope{group: g, ctx: ctx, may: newAccess(ctx, req)}
	var err error
	if x, ok := g.src.(*Index); ok {
		type overview struct {
			worlds []string
			counts map[string]int
		}
		var o overview
		o, err = gameloop.Call(ctx, g.runner, func() (overview, error) {
			worlds := slices.Sorted(maps.Keys(x.worlds))
			return overview{worlds, x.typeCounts(worlds)}, nil
		})
		s.worlds, s.counts = o.worlds, o.counts
	} else {
		s.worlds, err = g.worldNames(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.worlds = slices.DeleteFunc(s.worlds, func(name string) bool { return !s.may.world(name) })
	s.walk, err = g.newWalk(ctx)
	return s, err
}

// only returns the scope narrowed to one world, or with "" the whole of it.
func (s *scope) only(world string) *scope {
	if world == "" {
		return s
	}
	narrow := *s
	narrow.worlds = slices.DeleteFunc(slices.Clone(s.worlds), func(name string) bool { return name != world })
	return &narrow
}

func (s *scope) sweep(component string, want int) *sweep {
	sw := &sweep{runner: s.runner, walk: s.walk, worlds: s.worlds, component: component, want: want}
	switch s.src.(type) {
	case *Index, *storage:
	default:
		sw.slowStart = true
	}
	return sw
}

// An identified is something that was copied from the object with that id.
type identified[T any] struct {
	id    string
	value T
}

// sample returns what pick copies from the first n objects that it accepts and
// the caller may see. keep may be nil, or refuses further copies off the loop.
func sample[T any](s *scope, component string, n int, pick func(*visit) (T, bool), keep func(id string, value T) bool) ([]T, error) {
	var found []T
	err := runSweep(s.ctx, s.sweep(component, n), func(v *visit) (identified[T], bool) {
		value, ok := pick(v)
		return identified[T]{v.ID, value}, ok
	}, func(picks []identified[T]) bool {
		for _, p := range picks {
			if len(found) < n && s.may.object(p.id) && (keep == nil || keep(p.id, p.value)) {
				found = append(found, p.value)
			}
		}
		return len(found) < n
	})
	return found, err
}

// hasType reports whether any object has a component type.
func (s *scope) hasType(component string) (bool, error) {
	found, err := sample(s, component, 1, func(v *visit) (struct{}, bool) { return struct{}{}, v.has(component) }, nil)
	return len(found) > 0, err
}

// types returns the component types in use, sorted.
func (s *scope) types() ([]string, error) {
	if x, ok := s.src.(*Index); ok {
		counts, err := gameloop.Call(s.ctx, s.runner, func() (map[string]int, error) { return x.typeCounts(s.worlds), nil })
		types := slices.Sorted(maps.Keys(counts))
		if s.may.restricted {
			types = slices.DeleteFunc(types, func(component string) bool {
				visible, failure := s.hasType(component)
				err = cmp.Or(err, failure)
				return !visible
			})
		}
		return types, err
	}

	known := map[string]bool{}
	err := runSweep(s.ctx, s.sweep("", 0), func(v *visit) (identified[[]string], bool) {
		if !slices.ContainsFunc(v.Components, func(c Component) bool { return !known[c.Type] }) {
			return identified[[]string]{}, false
		}
		return identified[[]string]{v.ID, v.types()}, true
	}, func(picks []identified[[]string]) bool {
		for _, p := range picks {
			if s.may.object(p.id) {
				for _, component := range p.value {
					known[component] = true
				}
			}
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(known)), nil
}

// paths returns the paths that the first few values of a component type have,
// sorted.
func (s *scope) paths(component string) ([]string, error) {
	const values = 20
	required := component
	if component == transformKey {
		required = ""
	}
	copies, err := sample(s, required, values, func(v *visit) (snapshot.Value, bool) {
		live, ok := v.value(component)
		if !ok && component == transformKey && v.Transform != nil {
			live, ok = copyTransform(v.Transform).fields(), true
		}
		if !ok {
			return snapshot.Value{}, false
		}
		copied, _ := snapshot.Take(live, s.maxValues) // one that fails has no paths inside
		return copied, true
	}, func(id string, _ snapshot.Value) bool { return s.may.value(id, component) })

	paths := map[string]bool{}
	for _, copied := range copies {
		copied.Paths(func(keys []string) { paths[formatPath(component, keys)] = true })
	}
	return slices.Sorted(maps.Keys(paths)), err
}

func nearNames(asked string, names []string) []string {
	return near.Names(asked, slices.Values(names), 5)
}

// suggest ends a message about a name that nothing has: with the near names, or
// else with those that there are.
func suggest(asked string, names []string) string {
	const listed = 20
	switch similar := nearNames(asked, names); {
	case len(similar) > 0:
		return "; did you mean " + quoteAll(similar, " or ") + "?"
	case len(names) == 0:
		return ""
	case len(names) > listed:
		return fmt.Sprintf("; there are %s and %d more", quoteAll(names[:listed], ", "), len(names)-listed)
	}
	return "; there are only " + quoteAll(names, ", ")
}

func quoteAll(names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, separator)
}
