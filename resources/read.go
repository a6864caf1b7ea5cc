package resources

// A read goes through these steps, whoever makes it:
//
//	match -> wait for a turn -> Authorize -> view -> middleware -> Read -> size check
//
// Everything from Authorize on is the host's code, and runs under the guard of
// limits.go. How a client's read gets here from the SDK is in sdk_read.go.

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// Read reads a resource in-process, with no client. Authorization, middleware,
// view keys and limits apply as they do to a client, but no budget. The token,
// if any, is the context's (see [WithToken]).
//
// The error is the handler's own, with nothing hidden. For a result that goes
// on to a client, as a tool's does, use [Mux.Embed].
func (m *Mux) Read(ctx context.Context, uri string) (res *mcp.ReadResourceResult, err error) {
	ctx, done := m.observeRead(ctx, uri)
	found := m.match(uri)
	defer func() {
		found.report(ctx, err)
		done(res, err)
	}()
	if found.req == nil {
		return nil, found.err
	}
	t, err := m.limits.begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer t.end()
	res, err = found.read(t, callerOf(ctx, nil), nil, 0)
	if err != nil {
		return nil, err
	}
	return withClientURI(res, found.req.URI, uri), nil
}

// read reads a URI that has been matched. from is the client's request, if there
// is one. The contents have the canonical URI, and are the caller's to change.
func (found *matchResult) read(t *turn, c caller, from *mcp.ReadResourceRequest, budget int) (*mcp.ReadResourceResult, error) {
	if found.req == nil {
		return nil, found.err
	}
	e := found.req.Route.entry
	return guarded(t, &e.stuckReads, func(ctx context.Context) (*mcp.ReadResourceResult, error) {
		req := *found.req
		req.setCaller(c)
		req.MCP, req.budget = from, budget
		ctx = withRequest(ctx, &req)
		if err := found.check(ctx, &req); err != nil {
			return nil, err
		}
		res, err := e.readPart(ctx, &req)
		if err != nil {
			return nil, err
		}
		if err := checkSize(withClientURI(res, req.URI, found.rawURI), e.mux.opts.MaxResultBytes, e.mux.opts.View.PartHint); err != nil {
			return nil, err
		}
		return res, t.ticket.Fit(ctx, int64(contentBytes(res)))
	})
}

// readForModel is read for an answer that leaves the program. Its error is fit
// to show, and a miss comes with suggestions.
func (found *matchResult) readForModel(ctx context.Context, from *mcp.ReadResourceRequest, budget int) (*mcp.ReadResourceResult, *failure) {
	m := found.mux
	var session *mcp.ServerSession
	var extra *mcp.RequestExtra
	if from != nil {
		session, extra = from.Session, from.Extra
	}
	found.report(ctx, nil)
	t, err := m.limits.begin(ctx, session)
	if err != nil {
		return nil, m.failure(ctx, found.rawURI, err)
	}
	if from != nil {
		defer t.endWhenSent(ctx)
	} else {
		defer t.end()
	}
	c := callerOf(ctx, extra)
	res, err := found.read(t, c, from, budget)
	if err != nil {
		return nil, found.failure(t, c, err)
	}
	return res, nil
}

// readPart reads through the View, if there is one.
func (e *entry) readPart(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	serve := e.mux.opts.View.Serve
	if serve == nil {
		return e.readWhole(ctx, req)
	}
	res, err := serve(ctx, req, viewRead{req})
	if err != nil {
		return nil, err
	}
	res.CacheScope = cmp.Or(res.CacheScope, scopePrivate) // the SDK's default is public
	return res, nil
}

// readWhole calls the middleware and Read, and completes a copy of the result.
func (e *entry) readWhole(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	res, err := e.handler(ctx, req)
	if err != nil {
		return nil, err
	}
	if res == nil {
		return nil, errNoResult
	}
	res = cloneResult(res) // a handler may return one result many times
	invalidTextToBlobs(res)
	e.fillDefaults(res, req)
	e.refineJSONType(res, req.URI)
	return res, nil
}

// wrap puts middleware around a handler, the first outermost.
func wrap(handler Handler, middleware []Middleware) Handler {
	if len(middleware) > 0 {
		handler = recovering(handler) // so that middleware sees a panic as an error
	}
	for _, outer := range slices.Backward(middleware) {
		handler = outer(handler)
	}
	return handler
}

var errNoResult = errors.New("the handler returned no result and no error")

func recovering(next Handler) Handler {
	return func(ctx context.Context, req *Request) (res *mcp.ReadResourceResult, err error) {
		defer func() {
			if p := recover(); p != nil {
				res, err = nil, guard.PanicError(p)
			}
		}()
		return next(ctx, req)
	}
}

// A View serves parts of resources, and fits answers to a budget. The view
// package makes one.
type View = viewseam.View[*Request]

// A viewRead is what the Mux does for its View during one read.
type viewRead struct{ req *Request }

func (r viewRead) HasKeys() bool { return len(r.req.viewKeys) > 0 }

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
	err := r.req.Route.entry.mux.subs.watch(ctx, ctx, r.req, changed)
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
