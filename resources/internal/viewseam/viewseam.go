// Package viewseam is where the Mux and package view meet. Being internal, it
// keeps what they need of each other out of the API of both.
package viewseam

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A View serves parts of resources. Request is *resources.Request, which this
// package cannot name.
type View[Request any] struct {
	// Keys are the query keys that it takes on every route that lacks them.
	Keys []Key

	// Budget is the most bytes that an answer may have, or 0 for no limit.
	Budget int

	// Help ends the description of read_resource.
	Help string

	// PartHint ends the refusal of a result that is too large.
	PartHint string

	// Serve answers a read that has been authorized.
	Serve func(ctx context.Context, req Request, read Read) (*mcp.ReadResourceResult, error)
}

// A Key is a query key of a View. Errors do not offer one that starts with "_".
type Key struct {
	Name string

	// Help describes it as an argument of read_resource. Without it, it is none.
	Help string

	// Numeric lets that argument be a number as well as a string.
	Numeric bool
}

// A Read is what the Mux does for a View during one read.
type Read interface {
	// HasKeys reports whether the URI has any view key.
	HasKeys() bool

	// Key returns the value of a view key, and whether the URI has it.
	Key(name string) (string, bool)

	// RouteHas reports whether the route has a query key of that name itself.
	RouteHas(name string) bool

	// Whole calls the middleware and the handler, with a request that has the
	// given budget. The result is the View's to change.
	Whole(ctx context.Context, budget int) (*mcp.ReadResourceResult, error)

	// Hold counts n more bytes against the limits. Unlike resources.Reserve, it
	// keeps the read's place while it waits, as the content is in memory already.
	Hold(ctx context.Context, n int64) error

	// Watch calls changed, which never blocks, at each change of the resource
	// from when it returns until ctx ends. It reports whether the route has a
	// working Watch. Without one, only Mux.Notify is heard.
	Watch(ctx context.Context, changed func()) (watched bool)

	// Pause gives up the read's place and its bytes while wait runs. It then
	// waits for a place again, and asks Authorize again.
	Pause(ctx context.Context, wait func()) error
}

type waitingKey struct{}

// OnWaiting returns a context for a connection that limits its calls in
// progress. count gets +1 when one of them starts to wait for a change, and -1
// when it stops.
func OnWaiting(ctx context.Context, count func(delta int)) context.Context {
	return context.WithValue(ctx, waitingKey{}, count)
}

// CountWaiting calls the function given to [OnWaiting], if there is one.
func CountWaiting(ctx context.Context, delta int) {
	if count, ok := ctx.Value(waitingKey{}).(func(int)); ok {
		count(delta)
	}
}
