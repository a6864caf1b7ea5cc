// Package seam joins a Mux to its view, without exporting to hosts what only
// those two need of each other.
package seam

import (
	"context"
	"crypto/sha256"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Read is one read in progress, as the Mux shows it to the view.
type Read interface {
	// Key returns the value of one of the view's keys, and whether the URI has
	// it. A key that the route has itself is not the view's.
	Key(name string) (string, bool)

	// RouteHasKey reports whether the route's pattern has a query key.
	RouteHasKey(name string) bool

	// LiftBudget makes the request's Budget 0 from now on. It is for a reply
	// that is made from the content, which the handler should then not shorten.
	LiftBudget()

	// Caller returns who is reading, if that is known.
	Caller() (Caller, bool)

	// Watch has changed, which must not block, called at each change to the
	// resource until ctx ends. It returns once changes are sure to be heard.
	// Unless the route has a Watch, only those given to Mux.Notify are.
	Watch(ctx context.Context, changed func()) error

	// Idle calls wait while the read holds no share of the limits, and then
	// waits for a turn again. It fails if ctx ends first, or if the caller may
	// no longer see the resource.
	Idle(ctx context.Context, wait func()) error
}

// A Caller is equal to another only if both are known to be one caller. It
// holds no credential, and keeps no session alive.
type Caller struct {
	Credentials [sha256.Size]byte
	Session     weak.Pointer[mcp.ServerSession]
	Token       weak.Pointer[auth.TokenInfo] // where there is no header to tell tokens apart
}
