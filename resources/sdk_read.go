package resources

// A client's read passes the SDK's layers like this:
//
//	later middleware -> ours: match -> earlier middleware -> SDK -> readPending: read

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A pendingRead carries a match from our middleware down to our handler.
type pendingRead struct {
	*matchResult
	session *mcp.ServerSession
	uri     string       // canonical, if it matched
	trial   *atomic.Bool // if set, the read asks only whether it gets past the host's resources
}

type pendingReadKey struct{}

// pendingReadOf returns what a Mux further out has recorded about this read.
func pendingReadOf(ctx context.Context, req *mcp.ReadResourceRequest) *pendingRead {
	if p, ok := ctx.Value(pendingReadKey{}).(*pendingRead); ok && p.session == req.Session {
		return p
	}
	return nil
}

// read is our middleware for resources/read. It matches the URI, and sends the
// read on to the SDK, where the host's own resources come before ours.
//
// Say that a client reads "APP://users/007". The host may have registered that
// very spelling, and then it wins. Otherwise the read goes on as "app://users/7",
// and the reply gets the client's spelling back.
func (mt *mount) read(ctx context.Context, registry *sdkRegistry, req *mcp.ReadResourceRequest) (mcp.Result, error) {
	uri := req.Params.URI
	if err := mt.mux.checkLength(uri); err != nil && !registry.has(ctx, uri) {
		// The SDK would match all of it, under its lock.
		return nil, mt.mux.failure(ctx, "", err).wire(nil)
	}
	found := mt.mux.match(uri)
	if outer := pendingReadOf(ctx, req); outer != nil && outer.uri == uri {
		if outer.trial != nil || outer.outranks(found) {
			return mt.sdk(ctx, methodRead, req)
		}
		found.rawURI, found.outer = outer.rawURI, outer.matchResult
	}

	pending := &pendingRead{matchResult: found, session: req.Session, uri: uri}
	address := uri
	if found.err == nil {
		if found.req.URI != uri {
			if res, answered, err := mt.offerToHost(ctx, registry, req); answered {
				return res, err
			}
		}
		pending.uri, address = found.req.URI, mt.address(ctx, registry, found.req.URI)
	}
	res, err := mt.sdk(context.WithValue(ctx, pendingReadKey{}, pending), methodRead, withURI(req, address))
	if read, ok := res.(*mcp.ReadResourceResult); ok && read != nil && err == nil {
		return withClientURI(read, pending.uri, uri), nil
	}
	if found.err != nil && isSDKNotFound(err) && !catchAllRegexp().MatchString(uri) {
		_, err = found.answer(ctx, req) // it is too odd to reach a catch-all, and we can say why
		return nil, err
	}
	return res, err
}

// address returns the URI under which the SDK is quickest to find our handler.
//
// To reach a catch-all it compiles a regular expression, which a client feels.
// ownURI saves that, where no middleware would see it and the host is quickly
// known not to have the URI itself.
func (mt *mount) address(ctx context.Context, registry *sdkRegistry, canonical string) string {
	if mt.innermost && !mt.crowded.Load() && !mt.hostHas(ctx, registry, canonical) {
		return ownURI
	}
	return canonical
}

// hostHas is registry.has, and notes when asking has become slow.
func (mt *mount) hostHas(ctx context.Context, registry *sdkRegistry, uri string) bool {
	const crowd = 500 // resources that take as long to list as a catch-all to compile
	has := registry.has(ctx, uri)
	mt.crowded.Store(len(registry.resources) > crowd)
	return has
}

// offerToHost gives the host a URI in the client's spelling, if the host has
// registered that. Beside many resources, a trial read is quicker than a list.
func (mt *mount) offerToHost(ctx context.Context, registry *sdkRegistry, req *mcp.ReadResourceRequest) (res mcp.Result, answered bool, err error) {
	uri := req.Params.URI
	if !mt.crowded.Load() && !mt.hostHas(ctx, registry, uri) {
		return nil, false, nil
	}
	trial := &pendingRead{session: req.Session, uri: uri, trial: new(atomic.Bool)}
	res, err = mt.sdk(context.WithValue(ctx, pendingReadKey{}, trial), methodRead, withURI(req, uri))
	if trial.trial.Load() || isSDKNotFound(err) && !catchAllRegexp().MatchString(uri) {
		return nil, false, nil
	}
	// An error is the host's handler's, or that of middleware that wants the canonical spelling.
	return res, err == nil || registry.has(ctx, uri), err
}

// withURI returns a copy of a request, which the host's middleware may write to.
func withURI(req *mcp.ReadResourceRequest, uri string) *mcp.ReadResourceRequest {
	params, copied := *req.Params, *req
	params.URI, copied.Params = uri, &params
	return &copied
}

// readPending is the handler that the SDK has. Every Mux on a server shares it.
func (m *Mux) readPending(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	if work, ok := ctx.Value(workKey{}).(func(context.Context)); ok {
		work(ctx)
		return Text("")
	}
	p := pendingReadOf(ctx, req)
	if p == nil { // the host's middleware replaced the context
		return m.match(req.Params.URI).answer(ctx, req)
	}
	if p.trial != nil {
		p.trial.Store(true)
		return nil, mcp.ResourceNotFoundError(p.uri)
	}
	if req.Params.URI == ownURI {
		req.Params.URI = p.uri
	}
	if req.Params.URI != p.uri { // or it replaced the URI
		return p.mux.match(req.Params.URI).answer(ctx, req)
	}
	return p.answer(ctx, req)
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

type workKey struct{}

// asRead calls work in the context that a read by the same caller would have.
//
// Middleware added before Mount may put the user there, and the SDK lets us
// beneath it only in a read. So work is done within a read of ownURI. If that is
// refused, Authorize would judge an unknown caller, so work is not done.
func (mt *mount) asRead(ctx context.Context, registry *sdkRegistry, work func(context.Context)) error {
	m := mt.mux
	if mt.innermost || !m.listsVary() {
		work(ctx)
		return nil
	}
	var once sync.Once // also keeps middleware that gave up from running it later
	within := context.WithValue(asProbe(ctx), workKey{}, func(ctx context.Context) {
		once.Do(func() { work(context.WithValue(context.WithValue(ctx, workKey{}, nil), probeKey{}, nil)) })
	})
	_, refusal := sendDown[*mcp.ReadResourceResult](within, registry, methodRead, &mcp.ReadResourceParams{URI: ownURI, Meta: registry.meta()})
	var err error
	once.Do(func() {
		if m.opts.Authorize == nil {
			work(ctx)
			return
		}
		err = errors.Join(refusal, Failf("the server's middleware refused the read of %s, by which a list learns who is asking", ownURI))
	})
	return err
}

// listsVary reports whether the lists may depend on the caller.
func (m *Mux) listsVary() bool {
	return m.opts.Authorize != nil || m.opts.Tenants != nil || m.routes.listsVary.Load()
}

// FromSDK turns a handler that was written for the SDK into one for a route. It
// is given [Request.SentURI]. Under [Mux.Read] its request has no session.
//
// If you wrap the result in a function of your own, set [Route.ParsesURI].
func FromSDK(handler mcp.ResourceHandler) Handler { return sdkHandler(handler).read }

type sdkHandler mcp.ResourceHandler

func (h sdkHandler) read(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	var sdk mcp.ReadResourceRequest
	var params mcp.ReadResourceParams
	if req.MCP != nil {
		sdk, params = *req.MCP, *req.MCP.Params
	}
	if sdk.Extra == nil {
		sdk.Extra = &mcp.RequestExtra{TokenInfo: req.Token, Header: req.Header}
	}
	params.URI = req.SentURI()
	sdk.Params = &params
	return h(ctx, &sdk)
}

// isFromSDK reports whether FromSDK made a handler. All that it makes share one
// piece of code.
func isFromSDK(h Handler) bool {
	return reflect.ValueOf(h).Pointer() == reflect.ValueOf(FromSDK(nil)).Pointer()
}
