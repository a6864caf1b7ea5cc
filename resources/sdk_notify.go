package resources

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
)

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
			m.log(ctx, slog.LevelDebug, "notification not sent", err, "method", method, "uri", redact.URI(uri))
		}
	}
	put := func() { mt.outboxes.Put(n.listen.session, n, send) }
	if !mt.unacked.Hold(n.listen, n, put) {
		put()
	}
}
