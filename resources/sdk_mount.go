package resources

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/resources/internal/queue"
)

const (
	methodInitialize         = "initialize"
	methodListPrompts        = "prompts/list"
	methodRead               = "resources/read"
	methodList               = "resources/list"
	methodListTemplates      = "resources/templates/list"
	methodSubscribe          = "resources/subscribe"
	methodUnsubscribe        = "resources/unsubscribe"
	methodComplete           = "completion/complete"
	methodListen             = "subscriptions/listen"
	notificationAcknowledged = "notifications/subscriptions/acknowledged"
	notificationUpdated      = "notifications/resources/updated"
	notificationListChanged  = "notifications/resources/list_changed"
)

// NewServer returns a server on which the Mux serves lists, reads, completion
// and subscriptions. The host may add its own tools, prompts, resources and
// middleware to it, and the handlers in opts keep working.
func (m *Mux) NewServer(impl *mcp.Implementation, opts *mcp.ServerOptions) *mcp.Server {
	opts = m.ServerOptions(opts)
	mt := &mount{mux: m, innermost: true, setCacheable: opts.SetCacheable, pageSize: cmp.Or(opts.PageSize, m.opts.PageSize)}
	if mt.setCacheable != nil {
		opts.SetCacheable = func(ctx context.Context, req mcp.Request, c *mcp.Cacheable) {
			if !isProbe(ctx) {
				mt.setCacheable(ctx, req, c)
			}
		}
	}
	mt.server = mcp.NewServer(impl, opts)
	mt.attach()
	return mt.server
}

// Mount serves the Mux's lists and reads on a server that the host made. For
// completion and subscriptions too, make it with [Mux.ServerOptions]. Mounting
// costs nothing per route, and does not keep the server alive.
//
// What the host registers with the SDK wins over a route. Every read passes
// through the host's middleware, whenever that was added. But SDK middleware is
// not a complete guard, and [Options.Authorize] is: middleware may not see the
// Mux's list entries, suggestions or reads by tool, and one resource has many
// spellings. Middleware added before Mount is given the canonical one; later
// middleware can get it from [Mux.Lookup].
func (m *Mux) Mount(server *mcp.Server) {
	mt := &mount{mux: m, server: server, pageSize: m.opts.PageSize}
	mt.attach()
}

// ServerOptions returns a copy of opts, which may be nil, with the Mux's
// completion and subscription handlers. Whatever is not the Mux's goes on to
// the handlers that opts had. Pass it to [mcp.NewServer], then call [Mux.Mount].
func (m *Mux) ServerOptions(opts *mcp.ServerOptions) *mcp.ServerOptions {
	var host mcp.ServerOptions
	if opts != nil {
		host = *opts
	}
	wrapped := host
	wrapped.CompletionHandler = func(ctx context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
		return m.handleComplete(ctx, req, host.CompletionHandler)
	}
	wrapped.SubscribeHandler = func(ctx context.Context, req *mcp.SubscribeRequest) error {
		return m.handleSubscribe(ctx, req, host.SubscribeHandler)
	}
	wrapped.UnsubscribeHandler = func(ctx context.Context, req *mcp.UnsubscribeRequest) error {
		if m.subs.remove(req.Session, req.Params.URI) || host.UnsubscribeHandler == nil {
			return nil
		}
		return host.UnsubscribeHandler(ctx, req)
	}
	return &wrapped
}

// A mount joins one Mux to one server. Only the server refers to it.
type mount struct {
	mux      *Mux
	server   *mcp.Server
	pageSize int

	innermost    bool        // nothing of the host's is between our middleware and the SDK
	universal    bool        // the catch-alls match any scheme
	skipProbe    atomic.Bool // the host has so many resources that a catch-all is the quicker way
	setCacheable func(context.Context, mcp.Request, *mcp.Cacheable)

	outboxes queue.Outboxes[*mcp.ServerSession, notice]
	unacked  queue.Gates[listen, notice]
}

func (mt *mount) attach() {
	if !mt.mux.servers.add(mt.server) {
		return
	}
	mt.universal = mt.mux.registerCatchAlls(mt.server)
	mt.server.AddReceivingMiddleware(mt.receive)
	mt.server.AddSendingMiddleware(mt.send)
}

// growStack makes room for a read. One that goes on to the catch-all needs more,
// since the SDK then compiles a regular expression.
func (mt *mount) growStack() {
	if mt.innermost {
		guard.GrowStack[guard.SmallFrame]()
	} else {
		guard.GrowStack[guard.LargeFrame]()
	}
}

// receive is the mount's receiving middleware.
func (mt *mount) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != methodRead && isProbe(ctx) { // by a Mux further out
			return next(ctx, method, req)
		}
		session, _ := req.GetSession().(*mcp.ServerSession)
		if extra := req.GetExtra(); extra != nil {
			ctx = withCaller(ctx, callerOf(ctx, extra))
			if extra.TokenInfo != nil {
				mt.mux.subs.renew(session, callerOf(ctx, extra))
			}
		}
		switch req := req.(type) {
		case *mcp.ReadResourceRequest:
			mt.growStack()
			return mt.read(ctx, next, req)
		case *mcp.ListResourcesRequest:
			return mt.listResources(ctx, next, req)
		case *mcp.ListResourceTemplatesRequest:
			return mt.listTemplates(ctx, next, req)
		case *mcp.SubscriptionsListenRequest:
			return mt.listen(ctx, next, req)
		}
		switch method {
		case methodInitialize:
			return mt.initialize(ctx, next, req)
		case methodSubscribe, methodComplete:
			ctx = withOrigin(ctx, mt, next, req)
		}
		return next(ctx, method, req)
	}
}
