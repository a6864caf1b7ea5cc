package ecs

import (
	"context"
	"slices"

	"github.com/mcpres/mcpres/resources"
)

// An access says what a caller may see. A world, an object or a component value
// is visible if Authorize lets the caller read its own resource. The hook is the
// host's code and may be slow, so an access is never asked on the game's loop.
type access struct {
	ctx        context.Context
	req        *resources.Request
	restricted bool // the Mux has an Authorize hook
}

func newAccess(ctx context.Context, req *resources.Request) access {
	// Only a Mux with no hook allows a URI that names nothing.
	return access{ctx, req, !req.Allows(ctx, "")}
}

func (a access) world(name string) bool {
	return !a.restricted || a.allows(worldRoute, resources.Vars{"name": name})
}

func (a access) object(id string) bool {
	return !a.restricted || a.allows(objectRoute, resources.Vars{"id": id})
}

// value reports whether the caller may see a component's value. The name of its
// type is a part of the object, and so is the transform, for which "" stands.
func (a access) value(id, component string) bool {
	return !a.restricted || component == "" || a.allows(componentRoute, resources.Vars{"id": id, "type": component})
}

func (a access) allows(route string, vars resources.Vars) bool {
	uri, err := a.req.URIFor(route, vars)
	return err == nil && a.req.Allows(a.ctx, uri)
}

// family drops the relatives that the caller may not see.
func (a access) family(f familyJSON) familyJSON {
	if f.Parent != "" && !a.object(f.Parent) {
		f.Parent = ""
	}
	f.Children = slices.DeleteFunc(f.Children, func(id string) bool { return !a.object(id) })
	return f
}
