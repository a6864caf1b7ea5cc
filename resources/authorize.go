package resources

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Allows reports whether a URI has a route, and the context's caller has its
// scopes and is let in by [Options.Authorize]. It does not read the resource.
func (m *Mux) Allows(ctx context.Context, uri string) bool {
	t := m.limits.beginAtOnce(ctx)
	defer t.end()
	_, err := m.match(uri).authorizeInTime(t)
	return err == nil
}

// authorizeInTime is authorize for the caller of a turn, under a guard.
func (found *matchResult) authorizeInTime(t *turn) (*Request, error) {
	if found.req == nil {
		return nil, found.err
	}
	return guarded(t, &found.req.Route.entry.stuckLookups, func(ctx context.Context) (*Request, error) {
		return found.authorize(ctx, callerOf(ctx, nil))
	})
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

// check returns the error for a request that is denied, lacks a scope or is
// malformed.
//
// A denied resource must look missing. A missing one may be refused for its URI
// or for a scope, so a denied one is too, unless the whole route is hidden.
func (found *matchResult) check(ctx context.Context, req *Request) error {
	m, e := found.mux, req.Route.entry
	refusal := cmp.Or(found.err, req.checkScopes())
	if found.err == nil && m.sees(ctx, req) {
		return cmp.Or(refusal, found.checkOwner(ctx, req))
	}
	found.denied.Store(found.err == nil)
	if refusal == nil {
		refusal = e.checkRequest(req)
	}
	if refusal == nil {
		return ErrNotFound
	}
	// The hook is never given values that a handler would not be.
	template := e.partialRequest(req.caller(), nil)
	template.MCP = req.MCP
	if !m.sees(ctx, template) {
		found.denied.Store(true)
		return ErrNotFound
	}
	return refusal
}

// checkOwner keeps an escape from leading around a guarded route. Beside
// "d/secret/{+p}", the route "d/{+path}" gets "d/secret%2Fx", and would serve what
// the other guards. So the caller must be let in by that one too.
func (found *matchResult) checkOwner(ctx context.Context, req *Request) error {
	if found.rawURI == req.URI || !strings.Contains(found.rawURI, "%") {
		return nil
	}
	owner := found.mux.match(req.URI)
	if owner.err != nil || owner.req.Route == req.Route {
		return nil
	}
	owner.req.MCP = req.MCP
	_, err := owner.authorize(ctx, req.caller())
	found.denied.Store(owner.denied.Load())
	return err
}

// checkScopes returns an error if the caller lacks a scope of the route's.
func (r *Request) checkScopes() error {
	for _, scope := range r.Route.Scopes {
		if r.Token == nil || !slices.Contains(r.Token.Scopes, scope) {
			return &Error{kindScope, missingScopes(r.Route.Scopes)}
		}
	}
	return nil
}

// missingScopes holds all the scopes that a route needs.
type missingScopes []string

func (s missingScopes) Error() string {
	return "insufficient scope: this resource needs a token with the scopes " + strings.Join(s, " ")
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

// sees asks the Authorize hook. Call it under a guard.
func (m *Mux) sees(ctx context.Context, req *Request) bool {
	return m.opts.Authorize == nil || m.ask(ctx, "Authorize", req, m.opts.Authorize)
}

// allows reports whether the caller may read. Call it under a guard.
func (m *Mux) allows(ctx context.Context, req *Request) bool {
	return req.checkScopes() == nil && m.sees(ctx, req)
}

// allowsInTime is allows with a guard and a deadline of its own.
func (m *Mux) allowsInTime(ctx context.Context, req *Request) bool {
	if m.opts.Authorize == nil {
		return m.allows(ctx, req)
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
func (m *Mux) ask(ctx context.Context, name string, req *Request, predicate func(context.Context, *Request) bool) (yes bool) {
	m.recovered(ctx, name, func() { yes = predicate(withRequest(ctx, req), req) }, "route", req.Route.Pattern)
	return yes
}
