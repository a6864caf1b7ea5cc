package ecs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// An Index is a [Source] for a game of any size, however it stores its
// objects. The game calls Put when an object spawns and Remove when it dies.
// A read then looks only at the objects that it returns, in order of id.
//
// It is also a [ComponentSource], a [Completer] and a [Watcher], and it keeps
// the last 4,096 spawns and deaths for ecs/events. The zero value is empty and
// ready. An Index is part of the game's state, and no more
// safe for concurrent use than the rest: serve it with [On].
type Index struct {
	worlds  map[string]*indexedWorld
	entries map[string]*entry

	events eventLog

	worldWatchers, objectWatchers resources.Notifier
	anyWatchers                   resources.Notifier // hear of every change
	listWatchers                  resources.Notifier // hear when a world comes or goes
}

type indexedWorld struct {
	name   string
	active bool
	all    sortedSet
	byType map[string]*sortedSet // none is empty
}

type entry struct {
	member
	world *indexedWorld
	name  string   // as of the last Put
	types []string // likewise
}

// Put adds an object to a world, which is created active if it is new. It
// calls describe once to learn the id and the component types, and again for
// each read, so the other fields are always current.
//
// Putting an id again replaces the object. Do so when it changes worlds, and
// when it gains or loses a component, or filtered pages will not follow.
func (x *Index) Put(world string, describe func() Entity) {
	now := describe()
	if old := x.entries[now.ID]; old != nil {
		x.unlink(old)
	} else {
		x.events.add(spawn, now.ID, now.Name, world)
	}
	w := x.world(world)
	e := &entry{member: member{now.ID, describe, addressOf(&now)}, world: w, name: now.Name, types: now.types()}
	x.entries[e.id] = e
	w.all.insert(e.member)
	for _, name := range e.types {
		if w.byType[name] == nil {
			w.byType[name] = &sortedSet{}
		}
		w.byType[name].insert(e.member)
	}
	x.announce(e)
}

// Remove drops an object, if it is there.
func (x *Index) Remove(id string) {
	if e := x.entries[id]; e != nil {
		x.unlink(e)
		x.events.add(death, id, e.name, e.world.name)
	}
}

func (x *Index) unlink(e *entry) {
	delete(x.entries, e.id)
	w := e.world
	w.all.remove(e.member)
	for _, name := range e.types {
		w.byType[name].remove(e.member)
		if w.byType[name].len == 0 {
			delete(w.byType, name)
		}
	}
	x.announce(e)
}

// PutWorld adds a world, or sets whether an existing one is active.
func (x *Index) PutWorld(name string, active bool) {
	x.world(name).active = active
	x.announceWorld(name)
}

// RemoveWorld drops a world and its objects, if it is there.
func (x *Index) RemoveWorld(name string) {
	w := x.worlds[name]
	if w == nil {
		return
	}
	for m := range w.all.from("") {
		e := x.entries[m.id]
		delete(x.entries, e.id)
		x.objectWatchers.Notify(resources.Vars{"id": e.id})
		x.events.add(death, e.id, e.name, name)
	}
	delete(x.worlds, name)
	x.listWatchers.Notify(nil)
	x.announceWorld(name)
}

func (x *Index) world(name string) *indexedWorld {
	if x.worlds == nil {
		x.worlds, x.entries = map[string]*indexedWorld{}, map[string]*entry{}
	}
	if x.worlds[name] == nil {
		x.worlds[name] = &indexedWorld{name: name, active: true, byType: map[string]*sortedSet{}}
		x.listWatchers.Notify(nil)
	}
	return x.worlds[name]
}

// Notify tells subscribers that these objects have changed, or with no ids
// that any may have. Put and Remove announce themselves. With no subscriber
// it costs next to nothing, so a game may call it each tick.
func (x *Index) Notify(ids ...string) {
	x.anyWatchers.Notify(nil)
	if !x.objectWatchers.Watched() && !x.worldWatchers.Watched() {
		return
	}
	if len(ids) == 0 {
		x.objectWatchers.Notify(nil)
		x.worldWatchers.Notify(nil)
	}
	for _, id := range ids {
		if e := x.entries[id]; e != nil {
			x.objectWatchers.Notify(resources.Vars{"id": id})
			x.worldWatchers.Notify(resources.Vars{"name": e.world.name}) // its pages hold the name and the state
		}
	}
}

func (x *Index) announce(e *entry) {
	x.objectWatchers.Notify(resources.Vars{"id": e.id})
	x.announceWorld(e.world.name)
}

func (x *Index) announceWorld(name string) {
	x.worldWatchers.Notify(resources.Vars{"name": name})
	x.worldWatchers.Notify(resources.Vars{"name": ""})
	x.anyWatchers.Notify(nil)
}

// WatchWorld implements [Watcher].
func (x *Index) WatchWorld(ctx context.Context, name string, changed func()) error {
	x.worldWatchers.WatchVars(ctx, resources.Vars{"name": name}, changed)
	return nil
}

// WatchObject implements [Watcher].
func (x *Index) WatchObject(ctx context.Context, id string, changed func()) error {
	x.objectWatchers.WatchVars(ctx, resources.Vars{"id": id}, changed)
	return nil
}

// Worlds implements [Source].
func (x *Index) Worlds(context.Context) ([]World, error) {
	worlds := make([]World, 0, len(x.worlds))
	for _, w := range x.worlds {
		worlds = append(worlds, World{w.name, w.all.len, w.active})
	}
	return worlds, nil
}

// Objects implements [Source]. The cursor is the id at which the page starts.
func (x *Index) Objects(_ context.Context, q Query) (Page, error) {
	w := x.worlds[q.World]
	if w == nil {
		return Page{}, resources.ErrNotFound
	}
	set := w.having(q.Component)
	page := Page{Active: w.active, Total: set.len, Objects: make([]Summary, 0, min(q.Limit, set.len))}
	for e := range set.from(q.Cursor) {
		if len(page.Objects) == q.Limit {
			page.Next = e.id
			break
		}
		now, err := e.current()
		if err != nil {
			return Page{}, err
		}
		page.Objects = append(page.Objects, now.summary())
	}
	return page, nil
}

// having returns the objects that have a component type, or with "" all.
func (w *indexedWorld) having(component string) *sortedSet {
	if component == "" {
		return &w.all
	}
	if set := w.byType[component]; set != nil {
		return set
	}
	return &sortedSet{}
}

// walk is not exported as [Walker], because a type that embeds an Index and
// replaces its Components would then be bypassed.
func (x *Index) walk(q Query, visit visitFunc) error {
	w := x.worlds[q.World]
	if w == nil {
		return resources.ErrNotFound
	}
	var now Entity
	cursor := func() (string, error) { return now.ID, nil }
	for e := range w.having(q.Component).from(q.Cursor) {
		now = e.describe()
		if now.ID != e.id {
			return errReplaced(e.id)
		}
		if !visit(&now, cursor) {
			break
		}
	}
	return nil
}

// typeCounts returns how many objects of some worlds have each component type.
func (x *Index) typeCounts(worlds []string) map[string]int {
	counts := map[string]int{}
	for _, name := range worlds {
		if w := x.worlds[name]; w != nil {
			for component, set := range w.byType {
				counts[component] += set.len
			}
		}
	}
	return counts
}

func errReplaced(id string) error {
	return resources.Failf("the game replaced object %q without removing it from the index", id)
}

// current describes m, unless the game has reused its memory for another object.
func (m *member) current() (Entity, error) {
	now := m.describe()
	if now.ID != m.id {
		return Entity{}, errReplaced(m.id)
	}
	return now, nil
}

func (x *Index) entity(id string) (Entity, error) {
	if e := x.entries[id]; e != nil {
		return e.current()
	}
	return Entity{}, resources.ErrNotFound
}

// Object implements [Source].
func (x *Index) Object(_ context.Context, id string) (Object, error) {
	now, err := x.entity(id)
	return now.object(), err
}

// Components implements [ComponentSource].
func (x *Index) Components(_ context.Context, id string) ([]Component, error) {
	now, err := x.entity(id)
	return now.Components, err
}

// ObjectIDs implements [Completer].
func (x *Index) ObjectIDs(_ context.Context, prefix string, limit int) ([]string, error) {
	var ids []string
	for _, name := range slices.Sorted(maps.Keys(x.worlds)) {
		for e := range x.worlds[name].all.from(prefix) {
			if len(ids) == limit || !strings.HasPrefix(e.id, prefix) {
				break
			}
			ids = append(ids, e.id)
		}
	}
	return ids, nil
}

// ComponentTypes implements [Completer].
func (x *Index) ComponentTypes(_ context.Context, world string) ([]string, error) {
	w := x.worlds[world]
	if w == nil {
		return nil, resources.ErrNotFound
	}
	return slices.Collect(maps.Keys(w.byType)), nil
}

// index is promoted to a type that embeds an Index, which so keeps its events.
func (x *Index) index() *Index { return x }
