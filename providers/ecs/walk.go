package ecs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/resources"
)

// newWalk returns the quickest way through the source's objects.
func (g *group) newWalk(ctx context.Context) (walkFunc, error) {
	switch src := g.src.(type) {
	case *Index:
		return src.walk, nil
	case *scan:
		return src.walk, nil
	case *storage:
		walk, _, err := src.begin(ctx, g.runner)
		return walk, err
	case Walker:
		return func(q Query, visit visitFunc) error {
			var at string
			cursor := func() (string, error) { return at, nil }
			return src.Walk(ctx, q, func(c string, e Entity) bool {
				at = c
				return visit(&e, cursor)
			})
		}, nil
	}
	return pageWalker{ctx, g.src}.walk, nil
}

// A pageWalker walks any Source, with only the methods that each one has.
type pageWalker struct {
	ctx context.Context
	src Source
}

func (w pageWalker) walk(q Query, visit visitFunc) error {
	q.Limit = pageSize
	for {
		page, err := checkedObjects(w.ctx, w.src, q)
		if err != nil {
			return err
		}
		objects := slices.Clone(page.Objects) // the source may reuse its slice in the next call
		i := 0
		cursor := func() (string, error) { return w.cursorAt(q, objects, i) }
		for ; i < len(objects); i++ {
			e, err := w.entity(objects[i].ID)
			if err != nil {
				return err
			}
			if !visit(e, cursor) {
				return nil
			}
		}
		switch {
		case page.Next == "":
			return nil
		case len(objects) == 0 && !visit(nil, func() (string, error) { return page.Next, nil }):
			return nil
		}
		q.Cursor = page.Next
	}
}

// entity returns nil for an object that has just died.
func (w pageWalker) entity(id string) (*Entity, error) {
	o, err := w.src.Object(w.ctx, id)
	e := &Entity{ID: id, Name: o.Name, Active: o.Active, Transform: o.Transform, Parent: o.Parent, Children: o.Children}
	if values, ok := w.src.(ComponentSource); ok && err == nil {
		e.Components, err = values.Components(w.ctx, id)
	} else {
		for _, name := range o.Components {
			e.Components = append(e.Components, Component{Type: name})
		}
	}
	if errors.Is(err, resources.ErrNotFound) {
		return nil, nil
	}
	return e, err
}

// cursorAt returns the cursor of a page that starts at objects[i], where objects
// is the page that q gave. A Source has a cursor only for the end of a page, so
// it asks for a page of i objects.
//
// A source that is served with no runner may have changed since. If the shorter
// page ends elsewhere, it goes on after the last living object that was passed.
func (w pageWalker) cursorAt(q Query, objects []Summary, i int) (string, error) {
	passed := objects[:i]
	for range 20 {
		if i == 0 {
			return q.Cursor, nil
		}
		q.Limit = i
		page, err := checkedObjects(w.ctx, w.src, q)
		if err != nil {
			return "", err
		}
		if n := len(page.Objects); n > 0 && page.Next != "" && page.Objects[n-1].ID == objects[i-1].ID {
			return page.Next, nil
		}
		q.Limit = pageSize
		if page, err = checkedObjects(w.ctx, w.src, q); err != nil {
			return "", err
		}
		objects, i = slices.Clone(page.Objects), 0
		for j, o := range objects {
			if slices.ContainsFunc(passed, func(p Summary) bool { return p.ID == o.ID }) {
				i = j + 1
			}
		}
		if i > 0 && i == len(objects) && page.Next == "" {
			return "", errWorldEnded
		}
	}
	return "", resources.Failf("the game's objects change too quickly to be paged")
}

// errWorldEnded says that an object and all that followed it have died, so that
// no page starts there.
var errWorldEnded = errors.New("the world has no more objects")

// checkedObjects is src.Objects, but fails if paging could not go on.
func checkedObjects(ctx context.Context, src Source, q Query) (Page, error) {
	page, err := src.Objects(ctx, q)
	switch {
	case err != nil:
		return Page{}, err
	case len(page.Objects) > q.Limit:
		return Page{}, fmt.Errorf("ecs: the source returned %d objects for a limit of %d", len(page.Objects), q.Limit)
	case page.Next != "" && page.Next == q.Cursor:
		return Page{}, fmt.Errorf("ecs: the source's cursor %q does not advance", page.Next)
	}
	return page, nil
}
