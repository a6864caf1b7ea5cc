package resources

// A client's read passes the SDK's layers like this:
//
//	later middleware -> ours: match -> earlier middleware -> SDK -> catch-all: read
//
// Answering from our middleware is quicker, but skips the host's earlier
// middleware. NewServer knows that there is none, and does just that.

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxProbedResources is about as many resources as can be listed in the time
// that the SDK takes to compile a catch-all.
const maxProbedResources = 500

// A pendingRead carries a match from our middleware down to the catch-all.
type pendingRead struct {
	*matchResult
	session *mcp.ServerSession
	uri     string                  // as it was passed down
	answer  *mcp.ReadResourceResult // already read, and not yet returned

	trial   bool        // it asks only whether the host has the URI
	reached atomic.Bool // the trial came down to the catch-all, so the host has not
}

type pendingReadKey struct{}

// pendingReadOf returns what a Mux further out has recorded about this read.
func pendingReadOf(ctx context.Context, req *mcp.ReadResourceRequest) *pendingRead {
	if p, ok := ctx.Value(pendingReadKey{}).(*pendingRead); ok && p.session == req.Session {
		return p
	}
	return nil
}

// read is our middleware for resources/read. It decides who answers: another
// Mux on the server, the host's own resources, or this Mux.
//
// Say that a client reads "APP://users/007". The host may have registered that
// very spelling, and then it wins. Otherwise the read goes on as "app://users/7",
// and the reply gets the client's spelling back.
func (mt *mount) read(ctx context.Context, next mcp.MethodHandler, req *mcp.ReadResourceRequest) (mcp.Result, error) {
	uri := req.Params.URI
	registry := sdkRegistry{next: next, req: req}
	if err := mt.mux.checkLength(uri); err != nil && !registry.has(ctx, uri) {
		// The SDK would match all of it, under its lock.
		return nil, mt.mux.failure(ctx, "", err).wire(nil)
	}

	found := mt.mux.match(uri)
	if outer := pendingReadOf(ctx, req); outer != nil && outer.uri == uri {
		if outer.trial || outer.outranks(found) {
			return next(ctx, methodRead, req)
		}
		found.rawURI, found.outer = outer.rawURI, outer.matchResult
	}
	if found.err != nil {
		return mt.readUnmatched(ctx, next, req, found)
	}

	canonical := found.req.URI
	if canonical != uri {
		if res, answered, err := mt.offerToHost(ctx, &registry, req); answered {
			return res, err
		}
	}
	if !mt.innermost || mt.skipProbe.Load() || mt.hostHas(ctx, &registry, canonical) {
		return passDown(ctx, next, req, &pendingRead{matchResult: found})
	}

	res, err := found.answer(ctx, req)
	if err != nil {
		return nil, err
	}
	if asksForInput(res) { // the SDK's own middleware takes it from here
		return passDown(ctx, next, req, &pendingRead{matchResult: found, answer: res})
	}
	if mt.setCacheable != nil {
		mt.setCacheable(ctx, req, &res.Cacheable)
		res.CacheScope = cmp.Or(res.CacheScope, scopePrivate)
	}
	return withClientURI(res, canonical, uri), nil
}

// passDown sends a matched read on to the SDK, in the canonical spelling.
func passDown(ctx context.Context, next mcp.MethodHandler, req *mcp.ReadResourceRequest, p *pendingRead) (mcp.Result, error) {
	uri, canonical := req.Params.URI, p.req.URI
	if canonical != uri {
		params, rewritten := *req.Params, *req
		params.URI = canonical
		rewritten.Params = &params
		req = &rewritten
	}
	res, err := p.send(ctx, next, req)
	if read, ok := res.(*mcp.ReadResourceResult); ok && read != nil && err == nil {
		return withClientURI(read, canonical, uri), nil
	}
	return res, err
}

func (p *pendingRead) send(ctx context.Context, next mcp.MethodHandler, req *mcp.ReadResourceRequest) (mcp.Result, error) {
	p.session, p.uri = req.Session, req.Params.URI
	return next(context.WithValue(ctx, pendingReadKey{}, p), methodRead, req)
}

// readUnmatched passes on a URI that the Mux cannot serve, since the host may.
// If not, the catch-all explains why, unless the URI is too odd to reach it.
func (mt *mount) readUnmatched(ctx context.Context, next mcp.MethodHandler, req *mcp.ReadResourceRequest, found *matchResult) (mcp.Result, error) {
	res, err := (&pendingRead{matchResult: found}).send(ctx, next, req)
	if isSDKNotFound(err) && !mt.catchAllMatches(req.Params.URI) {
		_, err = found.answer(ctx, req)
		return nil, err
	}
	return res, err
}

// offerToHost gives the host a URI in the client's spelling, if the host has
// registered that. Beside many resources, a trial read is quicker than a list.
func (mt *mount) offerToHost(ctx context.Context, registry *sdkRegistry, req *mcp.ReadResourceRequest) (res mcp.Result, answered bool, err error) {
	uri := req.Params.URI
	if !mt.skipProbe.Load() {
		if !mt.hostHas(ctx, registry, uri) {
			return nil, false, nil
		}
		res, err = registry.next(ctx, methodRead, req)
		return res, true, err
	}
	trial := &pendingRead{trial: true}
	params, copied := *req.Params, *req // the host's middleware may write to them
	copied.Params = &params
	res, err = trial.send(ctx, registry.next, &copied)
	switch {
	case trial.reached.Load(), isSDKNotFound(err) && !mt.catchAllMatches(uri):
		return nil, false, nil
	case err != nil: // from the host's handler, or from middleware that wants the canonical spelling
		return nil, registry.has(ctx, uri), err
	}
	return res, true, nil
}

// hostHas is registry.has, and notes when asking has become too dear.
func (mt *mount) hostHas(ctx context.Context, registry *sdkRegistry, uri string) bool {
	has := registry.has(ctx, uri)
	if len(registry.resources) > maxProbedResources {
		mt.skipProbe.Store(true)
	}
	return has
}

// readPending is the catch-all's handler. Every Mux on a server shares it.
func (m *Mux) readPending(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	switch p := pendingReadOf(ctx, req); {
	case p == nil: // the host's middleware replaced the context
		return m.match(uri).answer(ctx, req)
	case p.trial:
		p.reached.Store(true)
		return nil, mcp.ResourceNotFoundError(uri)
	case p.uri != uri: // or it replaced the URI
		return p.mux.match(uri).answer(ctx, req)
	case p.answer != nil:
		res := p.answer
		p.answer = nil
		return res, nil
	default:
		return p.matchResult.answer(ctx, req)
	}
}

// answer reads for a client's resources/read.
func (found *matchResult) answer(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	budget := found.mux.opts.View.Budget
	if found.req != nil && found.req.Route.Whole {
		budget = 0
	}
	res, failed := found.readForModel(ctx, req, budget)
	if failed != nil {
		return nil, failed.wire(req.Params.Meta)
	}
	return res, nil
}

// outranks settles a URI between two Muxes on one server. The later mounted,
// which is the outer, wins if it has a route, unless that is a template and the
// inner one's is not.
func (found *matchResult) outranks(inner *matchResult) bool {
	if found.req == nil || inner.err != nil {
		return found.req != nil
	}
	return found.err == nil && (!found.req.Route.entry.isTemplate || inner.req.Route.entry.isTemplate)
}
