package resources

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// A View serves parts of resources, and fits answers to a budget. The view
// package makes one.
type View = viewseam.View[*Request]

// A viewRead is what the Mux does for its View during one read.
type viewRead struct{ req *Request }

func (r viewRead) Key(name string) (string, bool) { return r.req.viewKeys.Lookup(name) }

func (r viewRead) RouteHas(name string) bool {
	_, ok := r.req.Route.entry.queryKey(name)
	return ok
}

func (r viewRead) Whole(ctx context.Context, budget int) (*mcp.ReadResourceResult, error) {
	if own := r.req.budget; budget != own {
		r.req.budget = budget
		defer func() { r.req.budget = own }()
	}
	return r.req.Route.entry.readWhole(ctx, r.req)
}

func (r viewRead) Hold(ctx context.Context, n int64) error { return ticketOf(ctx).Hold(ctx, n) }

func (r viewRead) Watch(ctx context.Context, changed func()) bool {
	err := r.req.Route.entry.mux.subs.watch(ctx, ctx, r.req.resource(), changed)
	return err == nil && r.req.Route.Watch != nil
}

func (r viewRead) Pause(ctx context.Context, wait func()) error {
	if err := ticketOf(ctx).Pause(ctx, wait); err != nil {
		return err
	}
	if !r.req.Route.entry.mux.allows(ctx, r.req) {
		return ErrNotFound
	}
	return nil
}
