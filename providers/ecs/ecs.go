// Package ecs serves a game's worlds and the objects in them:
//
//	ecs/worlds
//	ecs/world/{name}{?limit,cursor,component}
//	ecs/object/{id}
//	ecs/object/{id}/transform
//
// If the source is a [ComponentSource], it also serves:
//
//	ecs/object/{id}/components
//	ecs/object/{id}/components/{type}
//	ecs/query{?world,with*,without*,name,where*,near,radius,sort,fields,limit,cursor}
//	ecs/types
//
// An [Index] adds ecs/events{?after,limit}.
//
// The game need not be built as an entity component system. Choose a [Source]
// by what the game can do:
//
//   - [Scan]: list its objects. It suits up to about a thousand.
//   - [Lookup]: list their handles, and find an object by its handle.
//   - [Slots]: give the object at a position that is fixed for its life.
//   - [Index]: report spawns and deaths. It suits any number.
//
// A game with ordered storage of its own can implement the interface.
//
// # Component values
//
// A value is copied in depth where the source is called (see [On]), and encoded
// afterwards. The JSON is that of encoding/json, so tags and marshalers apply
// and unexported fields are left out, but NaN and the infinities become the
// strings "NaN", "+Inf" and "-Inf". A struct with only unexported fields is
// shown by its String method, or else as {"hidden": reason}. A func or a channel
// is shown as {"error": reason}. So is a whole component that holds a cycle or
// is over [MaxValues]; the object's other components are unaffected.
package ecs

import (
	"context"

	"github.com/mcpres/mcpres/providers/gameloop"
)

// A Source is a game's worlds. Its methods return resources.ErrNotFound for a
// world or an object that does not exist. With [On], they may return slices
// and pointers into the game's state; the routes copy them.
type Source interface {
	// Worlds returns every world, active or not, in any order.
	Worlds(ctx context.Context) ([]World, error)
	// Objects returns one page of a world's objects.
	Objects(ctx context.Context, q Query) (Page, error)
	// Object returns an object of any world.
	Object(ctx context.Context, id string) (Object, error)
}

// A ComponentSource is a [Source] that also shows the values of components.
type ComponentSource interface {
	// Components returns an object's components.
	Components(ctx context.Context, id string) ([]Component, error)
}

// A Completer is a [Source] that can complete ids and component types. For
// other sources, ids are completed from the first 1,000 objects.
type Completer interface {
	// ObjectIDs returns up to limit ids that start with prefix, from all worlds.
	ObjectIDs(ctx context.Context, prefix string, limit int) ([]string, error)
	// ComponentTypes returns the types in use in a world, in any order.
	ComponentTypes(ctx context.Context, world string) ([]string, error)
}

// A Walker is a [ComponentSource] that gives many objects with their values in
// one call. That makes queries faster: for any other source they call Object
// and Components for each object that Objects returns.
type Walker interface {
	// Walk passes visit the objects that q asks for, in the order of pages,
	// until visit returns false. It ignores q.Limit. With each object goes the
	// cursor of a page that starts there.
	Walk(ctx context.Context, q Query, visit func(cursor string, e Entity) bool) error
}

// A Watcher is a [Source] that announces changes. Its methods are called on
// any goroutine, never through [On]. They return at once, and call changed
// until ctx ends. The Mux bounds the rate at which subscribers hear of it.
type Watcher interface {
	// WatchWorld watches a world's objects, or with "" the list of worlds.
	WatchWorld(ctx context.Context, name string, changed func()) error
	// WatchObject watches an object, its transform and its components.
	WatchObject(ctx context.Context, id string, changed func()) error
}

// A World is a named set of objects, such as a level or a scene.
type World struct {
	Name        string `json:"name"`
	ObjectCount int    `json:"object_count"`
	Active      bool   `json:"active"`
}

// An Object is a thing in a world.
type Object struct {
	// ID is unique across all worlds, and never passes to another object: if
	// the game recycles entity numbers, put the generation in it.
	ID         string
	Name       string // a label for people
	Active     bool
	Transform  *Transform // nil if it has none
	Components []string   // type names, in a stable order
	Parent     string     // the id of its parent, if it has one
	Children   []string   // the ids of its children
}

// An Entity is an [Object] with the values of its components.
type Entity struct {
	ID         string // see Object.ID
	Name       string
	Active     bool
	Transform  *Transform
	Components []Component
	Parent     string
	Children   []string
}

// A Component is a part of an object's state.
type Component struct {
	Type  string // unique within the object
	Value any    // it may point into the game's state, and is copied only on request
}

// A Transform places an object. It is served as it is given: the game decides
// between local and world coordinates. Queries measure distances between
// transforms, so they need world coordinates.
type Transform struct {
	X, Y           float64
	Rotation       float64 // in degrees
	ScaleX, ScaleY float64

	// A game in two dimensions leaves these zero, and they are not shown.
	Z, ScaleZ  float64
	Quaternion Quaternion
}

// A Quaternion is a rotation in three dimensions. No rotation is {W: 1}.
type Quaternion struct {
	X, Y, Z, W float64
}

// A Query asks for a page of a world's objects.
type Query struct {
	World     string
	Component string // if not "", only objects that have this type
	// Cursor is "" or an earlier page's Next. It has been through a client, so
	// refuse one that makes no sense with resources.Invalidf.
	Cursor string
	Limit  int // from 1 to 200
}

// A Page answers a [Query].
//
// Objects spawn and die between pages. For paging to repeat none and skip no
// survivor, order them by a key that is fixed for an object's life, such as
// its id or its slot, and make the cursor a key. A position in a slice that
// closes its gaps will not do.
type Page struct {
	Active  bool      // whether the world is
	Objects []Summary // at most Limit
	Total   int       // the objects that fit the query, on all pages
	Next    string    // the cursor of the next page; "" on the last
}

// A Summary is an object's line in a [Page].
type Summary struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Active bool   `json:"active"`
}

// An Option changes the routes.
type Option func(*group)

// On has the source called, and its answers copied, through r, such as the
// game's loop. Without it, the source must be safe for concurrent use and must
// not change what it has returned.
func On(r gameloop.Runner) Option {
	return func(g *group) { g.runner = r }
}

// MaxLimit sets the largest page that a client may ask for. The default is
// 5,000. The source is asked for 200 objects at a time whatever the limit.
func MaxLimit(n int) Option {
	return func(g *group) { g.maxLimit = n }
}

// MaxValues sets how many fields and elements one component may hold, which
// bounds the time taken to copy it. Each 256 bytes of a string or a byte slice
// count as one. It also bounds the children that are shown for one object. The
// default is 10,000.
func MaxValues(n int) Option {
	return func(g *group) { g.maxValues = n }
}
