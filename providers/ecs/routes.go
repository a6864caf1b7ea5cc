package ecs

import (
	"context"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

const worldRoute = "ecs-world"

type group struct {
	src                 Source
	runner              gameloop.Runner
	maxLimit, maxValues int
}

// Routes returns the group's routes.
func Routes(src Source, opts ...Option) []resources.Route {
	g := &group{src: src}
	for _, opt := range opts {
		opt(g)
	}
	if g.maxLimit <= 0 {
		g.maxLimit = 5000
	}
	if g.maxValues <= 0 {
		g.maxValues = snapshot.DefaultMaxValues
	}
	routes := []resources.Route{
		resources.Typed(resources.Route{
			Pattern:     "ecs/worlds",
			Name:        "ecs-worlds",
			Title:       "Worlds",
			Description: "Every world, with its number of objects and whether it is active.",
		}, g.readWorlds),
		resources.Typed(resources.Route{
			Pattern:     "ecs/world/{name}{?limit,cursor,component}",
			Name:        worldRoute,
			Title:       "World",
			Description: "A world's objects, 200 to a page unless limit is given; next is the URI of the next page. component keeps the objects that have that type.",
			List:        g.listWorlds,
			Complete:    g.complete,
		}, g.readWorld),
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}",
			Name:        "ecs-object",
			Title:       "Object",
			Description: "An object of any world, with its transform and the types of its components.",
			Complete:    g.complete,
		}, g.readObject),
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}/transform",
			Name:        "ecs-transform",
			Title:       "Transform",
			Description: "An object's position, rotation in degrees, and scale.",
			Complete:    g.complete,
		}, g.readTransform),
	}
	if _, ok := src.(ComponentSource); ok {
		routes = append(routes,
			resources.Typed(resources.Route{
				Pattern:     "ecs/object/{id}/components",
				Name:        "ecs-components",
				Title:       "Components",
				Description: "The values of an object's components, by type name.",
				Complete:    g.complete,
			}, g.readComponents),
			resources.Typed(resources.Route{
				Pattern:     "ecs/object/{id}/components/{type}",
				Name:        "ecs-component",
				Title:       "Component",
				Description: "The value of one of an object's components.",
				Complete:    g.complete,
			}, g.readComponent))
	}
	for i := range routes {
		routes[i].AllowDotDot = true // names and ids are not paths
		if _, ok := src.(Watcher); ok {
			routes[i].Watch = g.watch
		}
	}
	return routes
}

func (g *group) watch(ctx context.Context, req *resources.Request, changed func()) error {
	w := g.src.(Watcher)
	if id := req.Var("id"); id != "" {
		return w.WatchObject(ctx, id, changed)
	}
	return w.WatchWorld(ctx, req.Var("name"), changed)
}
