package ecs

import (
	"cmp"
	"context"
	"strconv"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/resources"
)

// Slots returns a Source with one world, for a game whose objects each keep one
// position for life, as in a pool or an ECS's table of entities. slots returns
// the number of positions. at describes the object in one, or returns false if
// it is empty. A row of an archetype's table will not do as a position, because
// rows move; use [Lookup] there.
//
// Every read keeps to the loop's budget, whatever the size of the world: it
// goes through the slots over several ticks. find gives the object with an id,
// and so makes a read of one object immediate. It may be nil.
//
// Pages are in order of slot. The source is also a [ComponentSource] and a
// [Completer]. Use it with [On].
func Slots(world string, slots func() int, at func(slot int) (Entity, bool), find func(id string) (Entity, bool)) Source {
	walk := func(q Query, visit visitFunc) error {
		first, err := strconv.Atoi(cmp.Or(q.Cursor, "0"))
		if err != nil || first < 0 {
			return errBadCursor
		}
		walkPlaces(first, slots(), q.Component, visit, at, strconv.Itoa)
		return nil
	}
	search := func(ctx context.Context, s *storage, id string) (func() (Entity, bool), error) {
		slot := -1
		err := runSweep(ctx, &sweep{runner: s.runner, walk: walk, worlds: []string{world}, want: 1},
			func(v *visit) (int, bool) {
				if v.ID != id {
					return 0, false
				}
				found, err := strconv.Atoi(v.position().Cursor)
				return found, err == nil
			},
			func(found []int) bool {
				if len(found) > 0 {
					slot = found[0]
				}
				return slot < 0
			})
		if slot < 0 {
			return nil, cmp.Or(err, resources.ErrNotFound)
		}
		return func() (Entity, bool) {
			if slot >= slots() {
				return Entity{}, false
			}
			return at(slot)
		}, nil
	}
	begin := func(context.Context, gameloop.Runner) (walkFunc, int, error) { return walk, -1, nil }
	return &storage{world: world, begin: begin, find: find, search: search}
}
