package ecs

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

type objectVars struct {
	ID string `uri:"id"`
}

type objectJSON struct {
	Summary
	Transform  *transformJSON `json:"transform,omitempty"`
	Components []string       `json:"components"`
}

type transformJSON struct {
	X        snapshot.Float `json:"x"`
	Y        snapshot.Float `json:"y"`
	Rotation snapshot.Float `json:"rotation"`
	ScaleX   snapshot.Float `json:"scale_x"`
	ScaleY   snapshot.Float `json:"scale_y"`
}

func (g *group) readObject(ctx context.Context, _ *resources.Request, in objectVars) (objectJSON, error) {
	return gameloop.Call(ctx, g.runner, func() (objectJSON, error) {
		o, err := g.src.Object(ctx, in.ID)
		out := objectJSON{Summary: Summary{o.ID, o.Name, o.Active}, Components: append([]string{}, o.Components...)}
		if t := o.Transform; t != nil {
			type f = snapshot.Float
			out.Transform = &transformJSON{f(t.X), f(t.Y), f(t.Rotation), f(t.ScaleX), f(t.ScaleY)}
		}
		return out, err
	})
}

func (g *group) readTransform(ctx context.Context, req *resources.Request, in objectVars) (*transformJSON, error) {
	o, err := g.readObject(ctx, req, in)
	if err == nil && o.Transform == nil {
		err = resources.NotFoundf("the object exists, but its transform is missing")
	}
	return o.Transform, err
}

// A component is the copy of a value, or the reason why there is none.
type component struct {
	value snapshot.Value
	err   error
}

func (c component) encode() (json.RawMessage, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.value.MarshalJSON()
}

// components copies the object's components whose types keep accepts.
func (g *group) components(ctx context.Context, id string, keep func(string) bool) (map[string]component, error) {
	return gameloop.Call(ctx, g.runner, func() (map[string]component, error) {
		live, err := g.src.(ComponentSource).Components(ctx, id)
		if err != nil {
			return nil, err
		}
		copies := make(map[string]component, len(live))
		for _, c := range live {
			if _, again := copies[c.Type]; again {
				copies[c.Type] = component{err: errors.New("the object has several components of this type")}
			} else if keep(c.Type) {
				value, err := snapshot.Take(c.Value, g.maxValues)
				copies[c.Type] = component{value, err}
			}
		}
		return copies, nil
	})
}

func (g *group) readComponents(ctx context.Context, _ *resources.Request, in objectVars) (map[string]any, error) {
	copies, err := g.components(ctx, in.ID, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	out := make(map[string]any, len(copies))
	for name, c := range copies {
		if out[name], err = c.encode(); err != nil {
			out[name] = map[string]string{"error": err.Error()}
		}
	}
	return out, nil
}

type componentVars struct {
	ID   string `uri:"id"`
	Type string `uri:"type"`
}

func (g *group) readComponent(ctx context.Context, _ *resources.Request, in componentVars) (json.RawMessage, error) {
	copies, err := g.components(ctx, in.ID, func(name string) bool { return name == in.Type })
	if err != nil {
		return nil, err
	}
	c, ok := copies[in.Type]
	if !ok {
		return nil, resources.NotFoundf("the object exists, but has no such component")
	}
	data, err := c.encode()
	if err != nil {
		return nil, resources.Failf("component %s: %w", in.Type, err)
	}
	return data, nil
}
