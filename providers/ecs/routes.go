package ecs

import (
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

// The names of the routes that others refer to.
const (
	worldRoute     = "ecs-world"
	objectRoute    = "ecs-object"
	componentRoute = "ecs-component"
)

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
	if s, ok := src.(*storage); ok {
		withRunner := *s
		withRunner.runner = g.runner
		g.src = &withRunner
	}

	watch := g.watchFuncs()
	routes := g.objectRoutes(watch)
	if _, ok := src.(ComponentSource); ok {
		routes = append(routes, g.valueRoutes(watch)...)
	}
	if indexed, ok := src.(interface{ index() *Index }); ok {
		routes = append(routes, g.eventsRoute(&indexed.index().events))
	}
	for i := range routes {
		routes[i].AllowDotDot = true // names and ids are not paths
	}
	return routes
}

// objectRoutes are those that every source has.
func (g *group) objectRoutes(watch watchFuncs) []resources.Route {
	return []resources.Route{
		resources.Typed(resources.Route{
			Pattern:     "ecs/worlds",
			Name:        "ecs-worlds",
			Title:       "Worlds",
			Description: "Every world, with its number of objects and whether it is active.",
			Watch:       watch.worlds,
		}, g.readWorlds),
		resources.Typed(resources.Route{
			Pattern:     "ecs/world/{name}{?limit,cursor,component}",
			Name:        worldRoute,
			Title:       "World",
			Description: "A world's objects, 200 to a page unless limit is given; next is the URI of the next page. component keeps the objects that have that type.",
			List:        g.listWorlds,
			Complete:    g.complete,
			Watch:       watch.world,
			WatchList:   watch.worldNames,
		}, g.readWorld),
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}",
			Name:        objectRoute,
			Title:       "Object",
			Description: "An object of any world, with its transform and the types of its components.",
			Complete:    g.complete,
			Watch:       watch.object,
		}, g.readObject),
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}/transform",
			Name:        "ecs-transform",
			Title:       "Transform",
			Description: "An object's position, rotation in degrees, and scale.",
			Complete:    g.complete,
			Watch:       watch.object,
		}, g.readTransform),
	}
}

// valueRoutes are those of a ComponentSource.
func (g *group) valueRoutes(watch watchFuncs) []resources.Route {
	return []resources.Route{
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}/components",
			Name:        "ecs-components",
			Title:       "Components",
			Description: "The values of an object's components, by type name.",
			Complete:    g.complete,
			Watch:       watch.object,
		}, g.readComponents),
		resources.Typed(resources.Route{
			Pattern:     "ecs/object/{id}/components/{type}",
			Name:        componentRoute,
			Title:       "Component",
			Description: "The value of one of an object's components.",
			Complete:    g.complete,
			Watch:       watch.object,
		}, g.readComponent),
		resources.Typed(resources.Route{
			Pattern: "ecs/query{?world,with*,without*,name,where*,near,radius,sort,fields,limit,cursor}",
			Name:    "ecs-query",
			Title:   "Query",
			Description: "Finds objects and shows their values, in one read. with and without: component types. name: part of a name. " +
				"where=Hull.health<10: a path, then = != < <= > or >=, then a value; repeat it to require several. " +
				"sort=Hull.health, or sort=-transform.y for the greatest first. near: an id or x,y, nearest first, within radius. " +
				"fields=Hull,Lamp or fields=*: the values to show. ecs/types has the types and their paths.",
			MIMEType: "application/json",
			Complete: g.completeQuery,
			Watch:    watch.anything,
		}, g.readQuery),
		resources.Typed(resources.Route{
			Pattern:     "ecs/types",
			Name:        "ecs-types",
			Title:       "Component types",
			Description: "Each component type, how many objects have it, and the JSON Schema of its value.",
			Watch:       watch.worlds,
		}, g.readTypes),
	}
}

func (g *group) eventsRoute(events *eventLog) resources.Route {
	if loop, ok := g.runner.(*gameloop.Loop); ok {
		events.loop.Store(loop)
	}
	return resources.Typed(resources.Route{
		Pattern:     "ecs/events{?after,limit}",
		Name:        "ecs-events",
		Title:       "Events",
		Description: "The newest spawns and deaths, oldest first. after=N gives those after event N.",
		MIMEType:    "application/json",
		Watch:       events.watchers.Watch,
	}, events.read)
}
