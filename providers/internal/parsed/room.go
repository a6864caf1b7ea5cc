package parsed

import (
	"context"

	"golang.org/x/sync/semaphore"
)

const (
	// roomBytes is the memory that the parses in progress share. One that needs
	// more runs alone.
	roomBytes = 192 << 20

	// smallParse is the cost up to which a parse never waits.
	smallParse = 1 << 20

	// maxLargeParses is how many others may run at once.
	maxLargeParses = 4
)

var room = semaphore.NewWeighted(roomBytes)

type hasRoomKey struct{}

// Room waits until the process has room for work that takes cost bytes at its
// peak. The caller does the work with the returned context, and then calls done.
//
// Work inside it does not wait again, since all the holders could then be
// waiting for each other. So cost must cover that too.
func Room(ctx context.Context, cost int64) (_ context.Context, done func(), err error) {
	if cost <= smallParse || ctx.Value(hasRoomKey{}) != nil {
		return ctx, func() {}, ctx.Err()
	}
	cost = min(max(cost, roomBytes/maxLargeParses), roomBytes)
	if err := room.Acquire(ctx, cost); err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, hasRoomKey{}, true), func() { room.Release(cost) }, nil
}
