package resources

// A read goes through these steps, whoever makes it:
//
//	match -> wait for a turn -> Authorize -> view -> middleware -> Read -> size check
//
// Everything from Authorize on is the host's code, and runs under the guard of
// limits.go. How a client's read gets here from the SDK is in sdk_read.go.

import (
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/guard"
)

// Read reads a resource in-process, with no client. Authorization, middleware,
// view keys and limits apply as they do to a client, but no budget. The token,
// if any, is the context's (see [WithToken]).
//
// The error is the handler's own, with nothing hidden. For a result that goes
// on to a client, as a tool's does, use [Mux.Embed].
func (m *Mux) Read(ctx context.Context, uri string) (*mcp.ReadResourceResult, error) {
	found := m.match(uri)
	if found.req == nil {
		return nil, found.err
	}
	t, err := m.limits.begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer t.end()
	res, err := found.read(t, callerOf(ctx, nil), nil, 0)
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
		res, err := e.read(ctx, &req)
		if err != nil {
			return nil, err
		}
		if err := checkSize(withClientURI(res, req.URI, found.rawURI), e.mux.opts.MaxResultBytes); err != nil {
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

// buildHandlers wraps the route's Read in its middleware, and then in the view.
func (e *entry) buildHandlers() {
	handler := e.route.Read
	if middleware := slices.Concat(e.mux.opts.Middleware, e.route.Middleware); len(middleware) > 0 {
		handler = recovering(handler) // so that middleware sees a panic as an error
		for _, wrap := range slices.Backward(middleware) {
			handler = wrap(handler)
		}
	}
	e.readWhole = func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
		res, err := handler(ctx, req)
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
	e.read = e.readWhole

	if serve := e.mux.opts.View.Serve; serve != nil {
		e.read = func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
			return serve(ctx, req, viewRead{req})
		}
	}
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
