package ecs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// pageSize is a client's default limit, and the most that the source is asked
// for at once, so that a large page is spread over several ticks.
const pageSize = 200

var errBadCursor = resources.Invalidf("cursor is not valid; expected the one in next")

// pageVars are read by Request.Page, but Typed needs a field for each variable.
type pageVars struct {
	Limit  *int   `uri:"limit"`
	Cursor string `uri:"cursor"`
}

// listRunner returns the runner for the source's lists. It is nil for a source
// that calls the runner itself.
func (g *group) listRunner() gameloop.Runner {
	if _, ok := g.src.(*storage); ok {
		return nil
	}
	return g.runner
}

func (g *group) worlds(ctx context.Context) ([]World, error) {
	worlds, err := gameloop.Call(ctx, g.listRunner(), func() ([]World, error) {
		worlds, err := g.src.Worlds(ctx)
		return append([]World{}, worlds...), err
	})
	slices.SortFunc(worlds, func(a, b World) int { return strings.Compare(a.Name, b.Name) })
	return worlds, err
}

// worldNames is sorted. It does not have the objects counted if that takes a walk.
func (g *group) worldNames(ctx context.Context) ([]string, error) {
	switch src := g.src.(type) {
	case *storage:
		return []string{src.world}, nil
	case *scan:
		return []string{src.world}, nil
	}
	worlds, err := g.worlds(ctx)
	names := make([]string, len(worlds))
	for i, w := range worlds {
		names[i] = w.Name
	}
	return names, err
}

type worldsJSON struct {
	Worlds []World `json:"worlds"`
}

func (g *group) readWorlds(ctx context.Context, _ *resources.Request, _ struct{}) (worldsJSON, error) {
	worlds, err := g.worlds(ctx)
	return worldsJSON{worlds}, err
}

func (g *group) listWorlds(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
	names, err := g.worldNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !yield(resources.Instance{Vars: resources.Vars{"name": name}, Title: "World " + name}) {
			break
		}
	}
	return nil
}

type worldVars struct {
	Name      string `uri:"name"`
	Component string `uri:"component"`
	pageVars
}

type worldJSON struct {
	Name    string    `json:"name"`
	Active  bool      `json:"active"`
	Objects []Summary `json:"objects"`
	Total   *int      `json:"total,omitempty"`
	Next    string    `json:"next,omitempty"`
	Hint    string    `json:"hint,omitempty"`
}

func (g *group) readWorld(ctx context.Context, req *resources.Request, in worldVars) (*worldJSON, error) {
	paging, err := req.Page(min(pageSize, g.maxLimit), g.maxLimit)
	if err != nil {
		return nil, g.unlessMissing(ctx, in.Name, err)
	}
	q := Query{World: in.Name, Component: in.Component, Cursor: paging.After, Limit: paging.Limit}
	for {
		page, err := g.page(ctx, q)
		if err != nil {
			return nil, g.unlessMissing(ctx, in.Name, err)
		}
		out := &worldJSON{Name: in.Name, Active: page.Active, Objects: page.Objects}
		if q.Cursor != "" || page.Next != "" {
			out.Total = &page.Total
		}
		if page.Next != "" {
			if out.Next, err = paging.Next(page.Next); err != nil {
				return nil, err
			}
		}
		if q.Component != "" && out.Total == nil && len(out.Objects) == 0 {
			out.Hint = g.componentHint(ctx, req, q)
			return out, nil
		}

		// Only the source knows the cursor of a shorter page, so it is asked again.
		rest := *out
		rest.Objects = nil
		fitting, _, err := resources.Fill(paging.Beside(rest), func(yield func(string, Summary) bool) {
			for _, o := range out.Objects {
				if !yield(o.ID, o) {
					return
				}
			}
		})
		if err != nil {
			return nil, err
		}
		q.Limit = len(fitting)
		if q.Limit == len(out.Objects) {
			return out, nil
		}
	}
}

// unlessMissing returns not-found in place of a complaint about the limit or the
// cursor, if there is no such world. A denied world is not found whatever its
// query, so a missing one must be too.
func (g *group) unlessMissing(ctx context.Context, world string, err error) error {
	if !errors.Is(err, resources.ErrInvalid) {
		return err
	}
	if names, failure := g.worldNames(ctx); failure == nil && !slices.Contains(names, world) {
		return resources.ErrNotFound
	}
	return err
}

// componentHint explains an empty page, if the component type is a likely slip.
// The page is right without a hint, so a failure here only leaves that out.
func (g *group) componentHint(ctx context.Context, req *resources.Request, q Query) string {
	s, err := g.newScope(ctx, req)
	if err != nil {
		return ""
	}
	types, err := s.typesOf(q.World)
	near := nearNames(q.Component, types)
	if err != nil || len(near) == 0 || slices.Contains(types, q.Component) {
		return ""
	}
	return fmt.Sprintf("no object in this world has the component type %q%s", q.Component, suggest(q.Component, near))
}

// page answers a query of any limit, in parts of at most pageSize.
func (g *group) page(ctx context.Context, q Query) (Page, error) {
	if s, ok := g.src.(*storage); ok {
		return s.Objects(ctx, q)
	}
	all := Page{Objects: []Summary{}, Next: q.Cursor}
	for {
		part := q
		part.Cursor, part.Limit = all.Next, min(pageSize, q.Limit-len(all.Objects))
		objects := slices.Grow(all.Objects, part.Limit) // here, not on the loop
		var err error
		all, err = gameloop.Call(ctx, g.runner, func() (Page, error) {
			page, err := checkedObjects(ctx, g.src, part)
			page.Objects = append(objects, page.Objects...)
			return page, err
		})
		if err != nil || all.Next == "" || len(all.Objects) == q.Limit {
			return all, err
		}
		if err := ctx.Err(); err != nil {
			return Page{}, err
		}
	}
}
