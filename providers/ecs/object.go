package ecs

import (
	"context"
	"encoding/json"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

type objectVars struct {
	ID string `uri:"id"`
}

type objectJSON struct {
	Summary
	Transform  *transformJSON `json:"transform,omitempty"`
	Components []string       `json:"components"`
	familyJSON
}

// withObject calls use through the runner, with a source that finds the object
// at once. For a [Slots] with no find function, that takes a search first.
func withObject[T any](ctx context.Context, g *group, id string, use func(Source) (T, error)) (T, error) {
	src := g.src
	if s, ok := src.(*storage); ok && s.find == nil {
		var err error
		if src, err = s.locate(ctx, id); err != nil {
			var zero T
			return zero, err
		}
	}
	return gameloop.Call(ctx, g.runner, func() (T, error) { return use(src) })
}

func (g *group) object(ctx context.Context, id string) (objectJSON, error) {
	return withObject(ctx, g, id, func(src Source) (objectJSON, error) {
		o, err := src.Object(ctx, id)
		return objectJSON{
			Summary:    Summary{o.ID, o.Name, o.Active},
			Transform:  copyTransform(o.Transform),
			Components: append([]string{}, o.Components...),
			familyJSON: copyFamily(o.Parent, o.Children, g.maxValues),
		}, err
	})
}

func (g *group) readObject(ctx context.Context, req *resources.Request, in objectVars) (objectJSON, error) {
	o, err := g.object(ctx, in.ID)
	if o.Parent != "" || len(o.Children) > 0 {
		o.familyJSON = newAccess(ctx, req).family(o.familyJSON)
	}
	return o, err
}

func (g *group) readTransform(ctx context.Context, req *resources.Request, in objectVars) (*transformJSON, error) {
	o, err := g.object(ctx, in.ID)
	if err == nil && o.Transform == nil {
		err = missingPart(ctx, req, "the object exists, but its transform is missing")
	}
	return o.Transform, err
}

// missingPart is the error for an object that lacks what was asked for. A denied
// resource has no reason, so where any can be denied a missing one has none.
func missingPart(ctx context.Context, req *resources.Request, reason string) error {
	if newAccess(ctx, req).restricted {
		return resources.ErrNotFound
	}
	return resources.NotFoundf("%s", reason)
}

// components copies the object's components whose types keep accepts.
func (g *group) components(ctx context.Context, id string, keep func(string) bool) ([]componentCopy, error) {
	return withObject(ctx, g, id, func(src Source) ([]componentCopy, error) {
		live, err := src.(ComponentSource).Components(ctx, id)
		if err != nil {
			return nil, err
		}
		return copyComponents(live, g.maxValues, keep), nil
	})
}

func (g *group) readComponents(ctx context.Context, _ *resources.Request, in objectVars) (map[string]json.RawMessage, error) {
	copies, err := g.components(ctx, in.ID, func(string) bool { return true })
	return encodeComponents(copies), err
}

type componentVars struct {
	ID   string `uri:"id"`
	Type string `uri:"type"`
}

func (g *group) readComponent(ctx context.Context, req *resources.Request, in componentVars) (json.RawMessage, error) {
	copies, err := g.components(ctx, in.ID, func(name string) bool { return name == in.Type })
	if err != nil {
		return nil, err
	}
	if len(copies) == 0 {
		return nil, missingPart(ctx, req, "the object exists, but has no such component")
	}
	data, err := copies[0].encode()
	if err != nil {
		return nil, resources.Failf("component %s: %w", in.Type, err)
	}
	return data, nil
}
