package ecs

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// Lookup returns a Source with one world, for a game that can find an object by
// a handle: a key of a map, or an entity of an archetype ECS. handles yields
// those of all living objects, in any order. find describes an object, or
// returns false if it has died.
//
// An object's id is made from its handle, so find need not set ID. It is the
// handle as fmt.Sprint writes it, but a struct with no String method, such as
// {7 2}, becomes "7:2". Ids are made off the loop, so a String method must not
// read the game's state, and a handle that is a pointer must have one.
//
// A list or a query copies all the handles in one tick, which suits tens of
// thousands, and calls find over as many ticks as the loop's budget needs.
// So does a read of one object, unless the handle is a plain string or integer:
// then it is one call of find.
//
// Pages are in order of id. The source is also a [ComponentSource] and a
// [Completer]. Use it with [On].
func Lookup[H comparable](world string, handles iter.Seq[H], find func(H) (Entity, bool)) Source {
	l := &lookup[H]{handles: handles, find: find, idOf: handleFormatter[H]()}
	s := &storage{world: world, begin: l.begin, search: l.search}
	if parse := handleParser[H](); parse != nil {
		s.find = func(id string) (Entity, bool) {
			handle, ok := parse(id)
			if !ok {
				return Entity{}, false
			}
			return l.describe(keyedHandle[H]{id, handle})
		}
	}
	return s
}

type lookup[H comparable] struct {
	handles  iter.Seq[H]
	find     func(H) (Entity, bool)
	idOf     func(H) string // nil if H cannot be a handle
	nextRoom atomic.Int64   // how many handles the next list has room for
}

type keyedHandle[H comparable] struct {
	id     string
	handle H
}

func writesItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[fmt.Stringer]()) || t.Implements(reflect.TypeFor[fmt.Formatter]())
}

// withoutBraces spares a client from escaping an id.
var withoutBraces = strings.NewReplacer("{", "", "}", "", " ", ":")

// handleFormatter returns the function that makes an id. It returns nil for a
// pointer, because fmt would print the live object behind it.
func handleFormatter[H comparable]() func(H) string {
	switch t := reflect.TypeFor[H](); {
	case writesItself(t):
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface:
		return nil
	case t.Kind() == reflect.Struct:
		return func(handle H) string { return withoutBraces.Replace(fmt.Sprint(handle)) }
	}
	return func(handle H) string { return fmt.Sprint(handle) }
}

// handleParser returns the function that turns an id into a handle, or nil if H
// is not a plain string or integer.
func handleParser[H comparable]() func(id string) (H, bool) {
	t := reflect.TypeFor[H]()
	zero := reflect.Zero(t)
	if writesItself(t) || t.Kind() != reflect.String && !zero.CanInt() && !zero.CanUint() {
		return nil
	}
	return func(id string) (handle H, ok bool) {
		if t.Kind() == reflect.String {
			reflect.ValueOf(&handle).Elem().SetString(id)
			return handle, true
		}
		_, err := fmt.Sscan(id, &handle)
		return handle, err == nil && fmt.Sprint(handle) == id
	}
}

func (l *lookup[H]) describe(k keyedHandle[H]) (Entity, bool) {
	e, ok := l.find(k.handle)
	e.ID = k.id
	return e, ok
}

// list copies the handles through r, and does all the rest off it.
func (l *lookup[H]) list(ctx context.Context, r gameloop.Runner) ([]keyedHandle[H], error) {
	if l.idOf == nil {
		return nil, resources.Failf("the game's handles are of type %v, which needs a String method that gives an id", reflect.TypeFor[H]())
	}
	// Growing the slice on the loop would take several times longer than filling it.
	const firstRoom = 1 << 16
	room := make([]H, cmp.Or(l.nextRoom.Load(), firstRoom))
	clear(room) // makes the system map the memory now
	handles, err := gameloop.Call(ctx, r, func() ([]H, error) { return slices.AppendSeq(room[:0], l.handles), nil })
	if err != nil {
		return nil, err
	}
	l.nextRoom.Store(int64(len(handles)*9/8 + 64))
	keyed := make([]keyedHandle[H], len(handles))
	for i, handle := range handles {
		keyed[i] = keyedHandle[H]{l.idOf(handle), handle}
	}
	return keyed, nil
}

func (l *lookup[H]) begin(ctx context.Context, r gameloop.Runner) (walkFunc, int, error) {
	keyed, err := l.list(ctx, r)
	if err != nil {
		return nil, 0, err
	}
	slices.SortFunc(keyed, func(a, b keyedHandle[H]) int { return strings.Compare(a.id, b.id) })
	for i := 1; i < len(keyed); i++ {
		if keyed[i].id == keyed[i-1].id {
			return nil, 0, errDuplicate(keyed[i].id)
		}
	}
	return func(q Query, visit visitFunc) error {
		first, _ := slices.BinarySearchFunc(keyed, q.Cursor, func(k keyedHandle[H], id string) int { return strings.Compare(k.id, id) })
		walkPlaces(first, len(keyed), q.Component, visit,
			func(i int) (Entity, bool) { return l.describe(keyed[i]) },
			func(i int) string { return keyed[i].id })
		return nil
	}, len(keyed), nil
}

func (l *lookup[H]) search(ctx context.Context, s *storage, id string) (func() (Entity, bool), error) {
	keyed, err := l.list(ctx, s.runner)
	for _, k := range keyed {
		if k.id == id {
			return func() (Entity, bool) { return l.describe(k) }, nil
		}
	}
	return nil, cmp.Or(err, resources.ErrNotFound)
}
