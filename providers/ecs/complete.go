package ecs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// maxIDs keeps the cost of completing an id or a name, and of the suggestions for
// a missing one, from growing with the world.
const maxIDs = 1000

// complete serves the routes of worlds and objects. The Mux drops the ids and
// the world names that the caller may not see.
func (g *group) complete(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	values, err := g.candidates(ctx, req, name, prefix)
	if errors.Is(err, resources.ErrNotFound) { // the world or object chosen so far
		return nil, nil
	}
	values = slices.DeleteFunc(values, func(v string) bool { return !strings.HasPrefix(v, prefix) })
	slices.Sort(values)
	return values, err
}

func (g *group) candidates(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	switch name {
	case "name":
		return g.worldNames(ctx)
	case "id":
		return g.ids(ctx, prefix)
	case "type":
		o, err := g.object(ctx, req.Var("id"))
		return o.Components, err
	case "component":
		if req.Var("name") == "" {
			return nil, nil
		}
		s, err := g.newScope(ctx, req)
		if err != nil {
			return nil, err
		}
		return s.typesOf(req.Var("name"))
	}
	return nil, nil
}

// typesOf returns the component types in use in one world.
func (s *scope) typesOf(world string) ([]string, error) {
	completer, ok := s.src.(Completer)
	if !ok || s.may.restricted {
		return s.only(world).types()
	}
	return s.copyList(s.ctx, func() ([]string, error) { return completer.ComponentTypes(s.ctx, world) })
}

func (g *group) copyList(ctx context.Context, list func() ([]string, error)) ([]string, error) {
	return gameloop.Call(ctx, g.listRunner(), func() ([]string, error) {
		values, err := list()
		return slices.Clone(values), err
	})
}

// ids returns up to maxIDs ids. Only a Completer keeps to the prefix.
func (g *group) ids(ctx context.Context, prefix string) ([]string, error) {
	if completer, ok := g.src.(Completer); ok {
		return g.copyList(ctx, func() ([]string, error) { return completer.ObjectIDs(ctx, prefix, maxIDs) })
	}
	worlds, err := g.worldNames(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, world := range worlds {
		if len(ids) == maxIDs {
			break
		}
		page, err := g.page(ctx, Query{World: world, Limit: maxIDs - len(ids)})
		if err != nil && !errors.Is(err, resources.ErrNotFound) { // it may have gone since
			return nil, err
		}
		for _, o := range page.Objects {
			ids = append(ids, o.ID)
		}
	}
	return ids, nil
}

func (s *scope) visibleIDs(prefix string) ([]string, error) {
	ids, err := s.ids(s.ctx, prefix)
	return slices.DeleteFunc(ids, func(id string) bool { return !s.may.object(id) }), err
}

// completeQuery serves ecs/query. Its values name other resources, so it drops
// the denied ones itself. A prefix fits in any case.
func (g *group) completeQuery(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	if name == "radius" || name == "limit" || name == "cursor" {
		return nil, nil
	}
	all, err := g.newScope(ctx, req)
	if err != nil {
		return nil, err
	}
	var values []string
	switch s := all.only(req.Var("world")); name {
	case "world":
		values = all.worlds
	case "near":
		values, err = s.visibleIDs(prefix)
	case "name":
		values, err = s.names(prefix)
	case "where":
		values, err = s.wherePaths(prefix)
	case "sort":
		rest := strings.TrimPrefix(prefix, "-")
		values, err = s.wherePaths(rest)
		for i := range values {
			values[i] = strings.TrimSuffix(prefix, rest) + values[i]
		}
	case "with", "without", "fields":
		values, err = s.types()
		earlier := prefix[:strings.LastIndexByte(prefix, ',')+1] // "Hull," in "Hull,La"
		for i := range values {
			values[i] = earlier + values[i]
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return !hasPrefixFold(v, prefix) })
	slices.Sort(values)
	return slices.Compact(values), err
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// names returns up to maxIDs different names that start with prefix.
func (s *scope) names(prefix string) ([]string, error) {
	seen := map[string]bool{"": true}
	return sample(s, "", maxIDs,
		func(v *visit) (string, bool) { return v.Name, hasPrefixFold(v.Name, prefix) && !seen[v.Name] },
		func(_, name string) bool {
			isNew := !seen[name]
			seen[name] = true
			return isNew
		})
}

// wherePaths returns the component types, and the paths inside those that the
// prefix has got to. That is all the fitting ones, if they are few.
func (s *scope) wherePaths(prefix string) ([]string, error) {
	const few = 8
	types, err := s.types()
	types = slices.DeleteFunc(append(types, transformKey), func(t string) bool { return !hasPrefixFold(t, prefix) && !hasPrefixFold(prefix, t) })
	values := slices.Clone(types)
	for _, component := range types {
		if err == nil && (len(types) <= few || hasPrefixFold(prefix, component)) {
			var paths []string
			paths, err = s.paths(component)
			values = append(values, paths...)
		}
	}
	return values, err
}
