package resources

import (
	"context"

	"github.com/mcpres/mcpres/resources/internal/guard"
)

// Allows reports whether a URI has a route, and [Options.Authorize] lets the
// context's caller see it. It does not read the resource.
func (m *Mux) Allows(ctx context.Context, uri string) bool {
	found := m.match(uri)
	if found.err != nil {
		return false
	}
	found.req.setCaller(callerOf(ctx, nil))
	return m.allowsInTime(ctx, found.req)
}

// authorize returns the request as this caller makes it, if the caller may.
func (found *matchResult) authorize(ctx context.Context, c caller) (*Request, error) {
	if found.req == nil {
		return nil, found.err
	}
	req := *found.req
	req.setCaller(c)
	return &req, found.check(ctx, &req)
}

// check returns the error for a request that is denied or malformed.
//
// A denied resource must look missing. The URI of a missing one may be refused
// as malformed, so that of a denied one is too, unless the whole route is hidden.
func (found *matchResult) check(ctx context.Context, req *Request) error {
	m, e, refusal := found.mux, req.Route.entry, found.err
	if refusal == nil {
		if m.allows(ctx, req) {
			return nil
		}
		refusal = e.checkRequest(req)
		if refusal == nil {
			return ErrNotFound
		}
	}
	// The hook is never given values that a handler would not be.
	template := e.partialRequest(req.caller(), nil)
	template.MCP = req.MCP
	if !m.allows(ctx, template) {
		return ErrNotFound
	}
	return refusal
}

// checkRequest returns the error that Read would give for malformed values, as
// far as the Mux knows of it.
func (e *entry) checkRequest(req *Request) error {
	if e.binder != nil {
		if err := e.binder.Check(req.values); err != nil {
			return Invalidf("%w", err)
		}
	}
	if e.route.checkQuery != nil {
		return e.route.checkQuery(req)
	}
	return nil
}

// allows asks the Authorize hook. Call it under a guard.
func (m *Mux) allows(ctx context.Context, req *Request) bool {
	return m.opts.Authorize == nil || m.ask(ctx, "Authorize", req, m.opts.Authorize)
}

// allowsInTime is allows with a guard and a deadline of its own.
func (m *Mux) allowsInTime(ctx context.Context, req *Request) bool {
	if m.opts.Authorize == nil {
		return true
	}
	t := m.limits.beginAtOnce(ctx)
	defer t.end()
	allowed, _ := guarded(t, &req.Route.entry.stuckLookups, func(ctx context.Context) (bool, error) { // no answer is a no
		return m.allows(ctx, req), nil
	})
	return allowed
}

// isPresent asks the route's Present. Call it under a guard.
func (e *entry) isPresent(ctx context.Context, c caller, t tenant) bool {
	if e.route.Present == nil {
		return true
	}
	return e.mux.ask(ctx, "Present", e.partialRequest(c, Vars(t)), func(ctx context.Context, _ *Request) bool {
		return e.route.Present(ctx)
	})
}

// ask calls one of the host's predicates. It returns false if that panics.
func (m *Mux) ask(ctx context.Context, name string, req *Request, predicate func(context.Context, *Request) bool) bool {
	defer func() {
		if p := recover(); p != nil {
			m.logger().ErrorContext(ctx, name+" failed", "route", req.Route.Pattern, "error", guard.PanicError(p))
		}
	}()
	return predicate(withRequest(ctx, req), req)
}
