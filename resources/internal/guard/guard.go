// Package guard calls a host's functions so that whatever one does, be it to
// panic or never to return, costs one request.
package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// ErrStuck says that a function was not called, because too many earlier calls
// have ignored their context.
var ErrStuck = errors.New("too many earlier calls have not returned")

var errGoexit = errors.New("the handler ended its goroutine")

// Stuck counts the calls that were given up on and are still running.
type Stuck struct{ count atomic.Int64 }

// Run calls f on a goroutine of its own, and returns when f does or ctx ends.
// A panic becomes an error. While more than limit calls are stuck, Run returns
// [ErrStuck] and does not call f.
func Run[T any](ctx context.Context, stuck *Stuck, limit int, f func(context.Context) (T, error)) (T, error) {
	var zero T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	if stuck.count.Load() > int64(limit) {
		return zero, ErrStuck
	}
	c := &call[T]{done: make(chan struct{}), err: errGoexit}
	go c.run(ctx, stuck, f)
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
	}
	giveUp := func() {
		if c.decided.CompareAndSwap(false, true) {
			stuck.count.Add(1)
		}
	}
	switch {
	case c.hasEnded():
		return c.value, c.err
	case errors.Is(ctx.Err(), context.Canceled):
		time.AfterFunc(grace, giveUp)
	default:
		giveUp()
	}
	return zero, ctx.Err()
}

// grace is how long a cancelled call has to return. A connection that closes
// cancels any number at once, and none of those is stuck.
const grace = time.Second

type call[T any] struct {
	decided atomic.Bool // the function has ended, or has been given up on
	done    chan struct{}
	value   T
	err     error
}

func (c *call[T]) run(ctx context.Context, stuck *Stuck, f func(context.Context) (T, error)) {
	defer func() {
		if p := recover(); p != nil {
			c.err = PanicError(p)
		}
		if !c.decided.CompareAndSwap(false, true) {
			stuck.count.Add(-1)
		}
		close(c.done)
	}()
	value, err := f(ctx)
	if err != nil {
		// An error's methods are the host's code too, and panic on a typed nil.
		// Meet that here, where it is recovered.
		_, _ = err.Error(), errors.Is(err, errGoexit)
	}
	c.value, c.err = value, err
}

// PanicError describes a recovered panic. It does not wrap p, since a panic is
// never fit to show.
func PanicError(p any) error { return fmt.Errorf("panic: %v\n%s", p, debug.Stack()) }
