package resources

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcpres/mcpres/resources/internal/queue"
)

const (
	methodInitialize         = "initialize"
	methodListTools          = "tools/list"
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
	if setCacheable := opts.SetCacheable; setCacheable != nil {
		opts.SetCacheable = func(ctx context.Context, req mcp.Request, c *mcp.Cacheable) {
			if !isProbe(ctx) {
				setCacheable(ctx, req, c)
			}
		}
	}
	mt := &mount{mux: m, server: mcp.NewServer(impl, opts), innermost: true, pageSize: cmp.Or(opts.PageSize, m.opts.PageSize)}
	mt.attach()
	return mt.server
}

// Mount serves the Mux's lists and reads on a server that the host made. For
// completion and subscriptions too, make it with [Mux.ServerOptions]. Mounting
// costs nothing per route, and does not keep the server alive.
//
// What the host registers with the SDK wins over a route. Every read passes
// through the host's middleware, and what that puts in the context reaches
// [Options.Authorize] and the routes, whenever it was added. Guard resources in
// Authorize, since middleware sees neither lists nor reads by tool as reads.
func (m *Mux) Mount(server *mcp.Server) {
	mt := &mount{mux: m, server: server, pageSize: m.opts.PageSize}
	mt.attach()
}

// ServerOptions returns a copy of opts, which may be nil, with the Mux's
// completion and subscription handlers. Whatever is not the Mux's goes on to
// the handlers that opts had. If opts has capabilities for resources that leave
// out Subscribe, so does the server. Pass it to [mcp.NewServer], then call [Mux.Mount].
func (m *Mux) ServerOptions(opts *mcp.ServerOptions) *mcp.ServerOptions {
	var host mcp.ServerOptions
	if opts != nil {
		host = *opts
	}
	wrapped := host
	wrapped.CompletionHandler = func(ctx context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
		return m.handleComplete(ctx, req, host.CompletionHandler)
	}
	if caps := host.Capabilities; caps != nil && caps.Resources != nil && !caps.Resources.Subscribe && host.SubscribeHandler == nil {
		return &wrapped // the SDK would take a handler to mean Subscribe
	}
	wrapped.SubscribeHandler = func(ctx context.Context, req *mcp.SubscribeRequest) error {
		return listenFrom(ctx).excuse(req.Params.URI, m.handleSubscribe(ctx, req, host.SubscribeHandler))
	}
	wrapped.UnsubscribeHandler = func(ctx context.Context, req *mcp.UnsubscribeRequest) error {
		if listenFrom(ctx).refused(req.Params.URI) || m.subs.remove(req.Session, req.Params.URI) || host.UnsubscribeHandler == nil {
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

	innermost bool        // nothing of the host's is between our middleware and the SDK
	crowded   atomic.Bool // the host has so many resources that asking for them is slow

	sdk      mcp.MethodHandler // what is beneath our middleware
	outboxes queue.Outboxes[*mcp.ServerSession, notice]
	unacked  queue.Gates[listenID, notice]
	listens  sync.Map // the *listen of each listenID
}

func (mt *mount) attach() {
	if !mt.mux.mounts.add(mt) {
		return
	}
	mt.server.AddResource(&mcp.Resource{URI: ownURI, Name: "mcpres"}, mt.mux.readPending)
	mt.register()
	mt.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		mt.sdk = next
		return mt.receive
	})
	mt.server.AddSendingMiddleware(mt.send)
}

// The SDK compiles every registered template on every read, so routes are not
// registered with it. It gets these instead, which no client is shown.
//
// It tries templates in byte order, and the catch-alls sort after any that starts
// with a scheme or with a variable such as {+uri}. The first is the cheaper to
// compile. The second is reached only by a scheme with a "+" in it.
const (
	catchAll     = "{zzzz}:{+mcpres}"
	lastCatchAll = "{zzzz}{+mcpres}"
	ownURI       = "zzzz:mcpres" // a resource, which is found before any template is tried
)

var catchAllRegexp = sync.OnceValue(uritemplate.MustNew(lastCatchAll).Regexp)

// register adds the catch-alls. That also makes the SDK announce a changed list.
func (mt *mount) register() {
	for _, template := range []string{catchAll, lastCatchAll} {
		mt.server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: template, Name: "mcpres"}, mt.mux.readPending)
	}
}

// receive is the mount's receiving middleware.
func (mt *mount) receive(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	if isProbe(ctx) || strings.HasPrefix(method, "notifications/") { // a probe is by a Mux further out
		return mt.sdk(ctx, method, req)
	}
	if extra := req.GetExtra(); extra != nil {
		ctx = withCaller(ctx, callerOf(ctx, extra))
		if session, ok := req.GetSession().(*mcp.ServerSession); ok && extra.TokenInfo != nil {
			mt.mux.subs.renew(session, callerOf(ctx, extra))
		}
	}
	ctx, done := mt.mux.observeRequest(ctx, method, req)
	res, err := mt.dispatch(ctx, method, req)
	err = nameScopes(res, err)
	done(res, err)
	return res, err
}

func (mt *mount) dispatch(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	registry := &sdkRegistry{next: mt.sdk, req: req}
	switch req := req.(type) {
	case *mcp.ReadResourceRequest:
		return mt.read(ctx, registry, req)
	case *mcp.ListResourcesRequest:
		return mt.listResources(ctx, registry, req)
	case *mcp.ListResourceTemplatesRequest:
		return mt.listTemplates(ctx, registry, req)
	case *mcp.SubscriptionsListenRequest:
		return mt.listen(ctx, registry, req)
	}
	switch method {
	case methodInitialize:
		return mt.initialize(ctx, registry)
	case methodSubscribe, methodComplete:
		ctx = withOrigin(ctx, mt, registry)
	}
	return mt.sdk(ctx, method, req)
}

// nameScopes shows a program which scopes a tool or a prompt lacked for its read.
func nameScopes(res mcp.Result, err error) error {
	if err != nil {
		var scopes missingScopes
		if errors.As(err, &scopes) {
			return (&failure{kind: kindScope, message: scopes.Error(), scopes: scopes}).wire(nil)
		}
	} else if tool, ok := res.(*mcp.CallToolResult); ok && tool != nil {
		var scopes missingScopes
		if errors.As(tool.GetError(), &scopes) {
			tool.Meta = withMeta(tool.Meta, "mcpres/requiredScopes", []string(scopes))
		}
	}
	return err
}

// NotifyListChanged tells clients to list again. [Mux.Add] and [Mux.Remove] do
// so themselves; call it when the instances of a template have changed. A group
// that does not know its Mux has [Route.WatchList] for that.
func (m *Mux) NotifyListChanged() {
	for _, mt := range m.mounts.all() {
		mt.register()
	}
}

// A mountSet holds mounts weakly, since a host may make a server for each request.
type mountSet struct {
	mu       sync.Mutex
	byServer map[weak.Pointer[mcp.Server]]weak.Pointer[mount]
}

// add reports whether the mount's server is new to the set.
func (s *mountSet) add(mt *mount) bool {
	key := weak.Make(mt.server)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.byServer[key]; ok {
		return false
	}
	s.byServer[key] = weak.Make(mt)
	// The set is held weakly too: a route of its Mux may refer to the server.
	runtime.AddCleanup(mt.server, func(set weak.Pointer[mountSet]) {
		if s := set.Value(); s != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.byServer, key)
		}
	}, weak.Make(s))
	return true
}

// get returns the mount on a server, or nil.
func (s *mountSet) get(server *mcp.Server) *mount {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byServer[weak.Make(server)].Value()
}

func (s *mountSet) all() []*mount {
	s.mu.Lock()
	defer s.mu.Unlock()
	var live []*mount
	for _, held := range s.byServer {
		if mt := held.Value(); mt != nil {
			live = append(live, mt)
		}
	}
	return live
}
