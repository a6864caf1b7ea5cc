package resources

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
)

// An origin is what our middleware knows of a request, and the SDK does not
// pass on to the handlers in its options.
type origin struct {
	server   *mcp.Server
	muxes    []*Mux       // on the server, outermost first
	registry *sdkRegistry // beneath them all
}

type originKey struct{}

func withOrigin(ctx context.Context, mt *mount, registry *sdkRegistry) context.Context {
	o := &origin{server: mt.server, registry: registry}
	if outer := originOf(ctx); outer != nil && outer.server == mt.server {
		o.muxes = outer.muxes
	}
	o.muxes = append(o.muxes, mt.mux)
	return context.WithValue(ctx, originKey{}, o)
}

func originOf(ctx context.Context) *origin {
	o, _ := ctx.Value(originKey{}).(*origin)
	return o
}

// match matches a URI in m, unless a read of it would go to another Mux.
func (o *origin) match(m *Mux, uri string) *matchResult {
	best := o.muxes[0].match(uri)
	for _, inner := range o.muxes[1:] {
		if found := inner.match(uri); found.req != nil && !best.outranks(found) {
			best = found
		}
	}
	switch {
	case best.mux == m:
		return best
	case best.req != nil:
		return &matchResult{mux: m, rawURI: uri, err: ErrNotFound}
	}
	return m.match(uri)
}

// handleSubscribe takes a subscription, unless it is for the host's handler,
// next, which may be nil.
func (m *Mux) handleSubscribe(ctx context.Context, req *mcp.SubscribeRequest, next func(context.Context, *mcp.SubscribeRequest) error) error {
	uri, from, c := req.Params.URI, originOf(ctx), callerOf(ctx, req.Extra)
	if from == nil {
		return m.failure(ctx, uri, errors.New("the server has the Mux's ServerOptions, but Mount was not called")).wire(nil)
	}
	found := from.match(m, uri)
	if from.registry.has(ctx, uri) || found.err == nil && from.registry.has(ctx, found.req.URI) {
		if next == nil {
			return nil // the host can announce it with the SDK's ResourceUpdated
		}
		return next(ctx, req)
	}

	found.report(ctx, nil)
	t, err := m.limits.begin(ctx, req.Session)
	if err != nil {
		return m.failure(ctx, uri, err).wire(nil)
	}
	defer t.end()
	allowed, err := found.admit(t, c, &mcp.ReadResourceRequest{
		Session: req.Session, Extra: req.Extra, Params: &mcp.ReadResourceParams{URI: uri, Meta: req.Params.Meta},
	})
	if asNotFound(err) != nil && next != nil {
		return next(ctx, req) // whether it has no route, is missing or is denied
	}
	if err == nil {
		err = m.accept(ctx, t, from, req, allowed)
	}
	if err != nil {
		return found.failure(t, c, err).wire(req.Params.Meta)
	}
	return nil
}

func (m *Mux) accept(ctx context.Context, t *turn, from *origin, sub *mcp.SubscribeRequest, req *Request) error {
	modern := isModern(sub.Params.Meta)
	if !modern && isStateless(sub) {
		return Failf("a stateless server cannot deliver to this protocol version: subscribe with %s or later", firstModernVersion)
	}
	ctx = context.WithoutCancel(ctx)
	registry := &sdkRegistry{next: from.registry.next, req: from.registry.req} // without the lists that it has fetched
	return m.subs.add(t, from.server, sub.Session, &subscription{
		rawURI: sub.Params.URI, modern: modern, req: req, ctx: ctx,
		unsubscribe: func() {
			// Through the SDK, which would otherwise keep each spelling for good.
			_, _ = sendDown[mcp.Result](ctx, registry, methodUnsubscribe, &mcp.UnsubscribeParams{URI: sub.Params.URI})
		},
	})
}

// isStateless reports whether a request's session lasts only as long as it does.
func isStateless(req mcp.Request) bool {
	extra := req.GetExtra()
	return extra != nil && extra.Header != nil && req.GetSession().ID() == ""
}

// initialize opens a connection before 2026-07-28. Such a client hears of list
// changes without asking, for as long as it is connected.
func (mt *mount) initialize(ctx context.Context, registry *sdkRegistry) (mcp.Result, error) {
	req := registry.req
	res, err := mt.sdk(ctx, methodInitialize, req)
	session, _ := req.GetSession().(*mcp.ServerSession)
	if err == nil && session != nil && !isStateless(req) {
		leave := mt.watchLists(ctx, registry)
		go func() {
			_ = session.Wait() // however it ends
			leave()
		}()
	}
	return res, err
}

// watchLists keeps the lists of a request's caller watched until leave is called.
func (mt *mount) watchLists(ctx context.Context, registry *sdkRegistry) (leave func()) {
	if mt.mux.opts.Tenants != nil { // which is asked in that context
		_ = mt.asRead(ctx, registry, func(read context.Context) { ctx = read }) // a list reports the refusal
	}
	return mt.mux.listWatches.join(ctx, callerOf(ctx, registry.req.GetExtra()))
}

// listen serves subscriptions/listen, with which a client asks for
// notifications from 2026-07-28. It returns when the client stops listening.
func (mt *mount) listen(ctx context.Context, registry *sdkRegistry, req *mcp.SubscriptionsListenRequest) (mcp.Result, error) {
	if req.Params == nil || req.Params.Notifications == nil {
		return mt.sdk(ctx, methodListen, req) // for the SDK to refuse
	}
	// The SDK subscribes first and acknowledges last. Updates must wait for that.
	id := listenID{req.Session, req.GetID().Raw()}
	mt.unacked.Shut(id)
	defer mt.unacked.Open(id)

	asked := req.Params.Notifications
	if asked.ResourcesListChanged {
		defer mt.watchLists(ctx, registry)()
		mt.mux.listWatches.await(ctx)
	}
	if listenFrom(ctx) == nil { // otherwise a Mux further out has made it
		l := &listen{excuses: len(asked.ResourceSubscriptions) - 1}
		if asked.ResourcesListChanged || asked.ToolsListChanged || asked.PromptsListChanged {
			l.excuses++
		}
		l.excuses = min(l.excuses, mt.mux.opts.MaxSubscriptionsPerConn)
		ctx = context.WithValue(ctx, listenKey{}, l)
		mt.listens.Store(id, l)
		defer mt.listens.Delete(id)
	}
	return mt.sdk(withOrigin(ctx, mt, registry), methodListen, req)
}

// A listen goes on without the URIs that are unknown, which the SDK would fail it
// for, unless nothing else is left. The SDK takes those to be subscribed, so they
// are kept out of the acknowledgement and of the notifications.
type listen struct {
	excuses int      // how many more URIs it can do without
	without sync.Map // by URI
}

type listenKey struct{}

// listenFrom returns the listen that ctx serves. A nil one does without nothing.
func listenFrom(ctx context.Context) *listen {
	l, _ := ctx.Value(listenKey{}).(*listen)
	return l
}

// excuse returns the error of subscribing to uri, unless the listen can go on.
func (l *listen) excuse(uri string, err error) error {
	var sent *jsonrpc.Error
	if l == nil || l.excuses <= 0 || !errors.As(err, &sent) || sent.Code != jsonrpc.CodeInvalidParams && sent.Code != codeLegacyNotFound {
		return err
	}
	l.excuses--
	l.without.Store(uri, true)
	return nil
}

func (l *listen) refused(uri string) bool {
	if l == nil {
		return false
	}
	_, ok := l.without.Load(uri)
	return ok
}

// announcedBy is a key in the _meta of our notifications, from the SDK's
// ResourceUpdated to our sending middleware, which takes it out. Its value is
// the id of the Mux's subscriptions, a space, and that of the topic.
//
// The SDK offers a notification to everyone that it has under the URI, also to
// those whom we denied and the host's handler then accepted. It passes no
// context along, so this is how we tell ours from the host's.
const announcedBy = "mcpres/announcedBy"

// announceOn tells a server's subscribers of one spelling. It goes through the
// SDK, and so through the host's sending middleware. It returns quickly because
// ours puts each notification in an outbox.
func (s *subscriptions) announceOn(server *mcp.Server, rawURI, topicID string) {
	// The SDK logs a failure to send, and returns nil.
	_ = server.ResourceUpdated(context.Background(), &mcp.ResourceUpdatedNotificationParams{URI: rawURI, Meta: mcp.Meta{announcedBy: s.id + " " + topicID}})
}

// A listenID names one subscriptions/listen request of a connection.
type listenID struct {
	session *mcp.ServerSession
	id      any // as JSON-RPC has it: a number or a string; nil before 2026-07-28
}

// A notice identifies a notification, so that repeats of it can be merged.
type notice struct {
	uri    string // "" for a change to the list
	listen listenID
}

func listenOf(req mcp.Request) listenID {
	session, _ := req.GetSession().(*mcp.ServerSession)
	switch id := req.GetParams().GetMeta()[mcp.MetaKeySubscriptionID].(type) {
	case int64, string:
		return listenID{session, id}
	}
	return listenID{session: session}
}

// send is the mount's sending middleware. The SDK's sends block for as long as
// a client does not read, so our notifications wait in an outbox instead.
func (mt *mount) send(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if !mcp.HasParams(req) {
			return next(ctx, method, req)
		}
		switch method {
		case notificationAcknowledged:
			if ack, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok {
				uris := &ack.Notifications.ResourceSubscriptions
				*uris = slices.DeleteFunc(slices.Clone(*uris), listenFrom(ctx).refused)
			}
			res, err := next(ctx, method, req)
			for _, send := range mt.unacked.Open(listenOf(req)) {
				send()
			}
			return res, err
		case notificationListChanged:
			mt.enqueue(ctx, next, method, req, "")
			return nil, nil
		case notificationUpdated:
			return mt.sendUpdate(ctx, next, req)
		}
		return next(ctx, method, req)
	}
}

func (mt *mount) sendUpdate(ctx context.Context, next mcp.MethodHandler, req mcp.Request) (mcp.Result, error) {
	params, ok := req.GetParams().(*mcp.ResourceUpdatedNotificationParams)
	if !ok {
		return next(ctx, notificationUpdated, req)
	}
	subs, to := &mt.mux.subs, listenOf(req)
	mark, _ := params.Meta[announcedBy].(string)
	announcer, topicID, _ := strings.Cut(mark, " ")
	subscribed := subs.hears(to.session, params.URI, topicID)
	held, _ := mt.listens.Load(to)
	switch l, _ := held.(*listen); {
	case l.refused(params.URI):
		return nil, nil
	case announcer == subs.id && !subscribed:
		return nil, nil // a subscriber of the host's whom we denied, or another caller
	case announcer == subs.id, announcer == "" && subscribed:
		clean := &mcp.ResourceUpdatedNotificationParams{URI: params.URI, Meta: maps.Clone(params.Meta)}
		delete(clean.Meta, announcedBy)
		req = &mcp.ServerRequest[*mcp.ResourceUpdatedNotificationParams]{Session: to.session, Params: clean}
		mt.enqueue(ctx, next, notificationUpdated, req, params.URI)
		return nil, nil
	}

	// It is the host's own, or another Mux's.
	later := func() { _, _ = next(context.WithoutCancel(ctx), notificationUpdated, req) } // the SDK only logs a failure
	if mt.unacked.Hold(to, notice{params.URI, to}, later) {
		return nil, nil
	}
	return next(ctx, notificationUpdated, req)
}

// enqueue sends a notification when its listen has been acknowledged and its
// turn has come. One about a URI is sent only if the subscriber may still see it.
func (mt *mount) enqueue(ctx context.Context, next mcp.MethodHandler, method string, req mcp.Request, uri string) {
	m, n := mt.mux, notice{uri, listenOf(req)}
	ctx = context.WithoutCancel(ctx)
	send := func() {
		if uri != "" {
			subCtx, sub := m.subs.find(n.listen.session, uri)
			if sub == nil || !m.allowsInTime(subCtx, sub) {
				return
			}
		}
		if _, err := next(ctx, method, req); err != nil {
			m.log(ctx, slog.LevelDebug, "notification not sent", err, "method", method, "uri", redact.ForLog(uri))
		}
	}
	put := func() { mt.outboxes.Put(n.listen.session, n, send) }
	if !mt.unacked.Hold(n.listen, n, put) {
		put()
	}
}
