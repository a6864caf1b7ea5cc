package resources

import (
	"context"

	"github.com/mcpres/mcpres/resources/internal/seam"
)

// A viewRead implements [seam.Read].
type viewRead struct{ req *Request }

func (r viewRead) Key(name string) (string, bool) { return r.req.viewKeys.Lookup(name) }

func (r viewRead) RouteHasKey(name string) bool {
	_, ok := r.req.Route.entry.queryKey(name)
	return ok
}

func (r viewRead) LiftBudget() { r.req.budget = 0 }

func (r viewRead) Caller() (seam.Caller, bool) { return r.req.identity() }

func (r viewRead) Watch(ctx context.Context, changed func()) error {
	return r.req.Route.entry.mux.subs.watch(ctx, ctx, r.req.resource(), changed)
}

func (r viewRead) Idle(ctx context.Context, wait func()) error {
	if err := ticketOf(ctx).Idle(ctx, wait); err != nil {
		return err
	}
	if !r.req.Route.entry.mux.allows(ctx, r.req) {
		return ErrNotFound
	}
	return nil
}
