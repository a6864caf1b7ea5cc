package gameloop

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

// A Runner gives a function sole use of the game's state. A [Loop] is one, and
// so is a [Locked] mutex.
type Runner interface {
	// Do runs f and waits for it. After an error, f may not have run or may
	// still be running, so leave alone what it writes; [Call] sees to that.
	Do(ctx context.Context, f func()) error
}

// Call runs f through r and returns its results, which must not point into
// the game's state. A nil r runs f directly. A panic in f becomes an error.
func Call[T any](ctx context.Context, r Runner, f func() (T, error)) (T, error) {
	var (
		value T
		err   error
	)
	run := func() {
		if panicked := protect(func() { value, err = f() }); panicked != nil {
			err = panicked
		}
	}
	if r == nil {
		run()
	} else if err := r.Do(ctx, run); err != nil {
		var zero T
		return zero, err
	}
	return value, err
}

// Read makes a handler for a resource of the game's own. It runs read through
// r, makes a deep copy of the result there, and encodes the copy as JSON
// afterwards. So read may return pointers into the game's state. The copy
// follows the rules of package ecs for component values, and holds at most
// 10,000 values; for more, make your own copy in [Call].
func Read(r Runner, read func(*resources.Request) (any, error)) resources.Handler {
	return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		value, err := Call(ctx, r, func() (snapshot.Value, error) {
			live, err := read(req)
			if err != nil {
				return snapshot.Value{}, err
			}
			value, err := snapshot.Take(live, snapshot.DefaultMaxValues)
			if err != nil {
				return value, resources.Failf("%w", err)
			}
			return value, nil
		})
		if err != nil {
			return nil, err
		}
		return resources.JSON(value)
	}
}

// protect turns a panic into an error that the Mux logs and hides.
func protect(f func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	f()
	return nil
}

// Locked returns a Runner that holds mu while a function runs, for a game that
// guards its state with a lock and needs no [Loop]. Of opts, which may be nil,
// it uses Timeout.
func Locked(mu sync.Locker, opts *Options) Runner {
	return &locked{mu: mu, timeout: opts.withDefaults().Timeout, turn: make(chan struct{}, 1)}
}

type locked struct {
	mu      sync.Locker
	timeout time.Duration
	// One read at a time competes for mu, so the game never queues behind a
	// flood, and a lock that is never released strands one goroutine at most.
	turn chan struct{}
}

func (l *locked) Do(ctx context.Context, f func()) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.timeout,
		resources.Failf("the game did not release its lock within %v", l.timeout))
	defer cancel()
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() {
		defer func() { <-l.turn }()
		l.mu.Lock()
		defer l.mu.Unlock()
		if ctx.Err() == nil {
			done <- protect(f)
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
