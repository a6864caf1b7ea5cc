package remote

// This file holds all that depends on how the SDK's client behaves.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/traceparent"
	"github.com/mcpres/mcpres/resources"
)

// closeGrace is how long a connection has to close in good order.
const closeGrace = 3 * time.Second

var (
	errClosed      = errors.New("the connection was closed")
	errStreamEnded = errors.New("the stream of notifications ended")
)

// A session is one connection to the upstream.
type session struct {
	*mcp.ClientSession
	offers mcp.ServerCapabilities

	ctx  context.Context // ends when the connection is lost or given up
	end  context.CancelCauseFunc
	kill func() // ends the context that the ConnectFunc was given, and waits for its programs

	stale        chan struct{} // the lists should be fetched again
	hearsChanges atomic.Bool   // the upstream accepted a listen for list changes
	listens      sync.Map      // from a URI to its *listen
}

// A listen is the stream for one subscription. The SDK's Subscribe opens it, but
// reports neither that it was accepted nor that it ended.
type listen struct {
	accepted chan struct{}
	ended    chan struct{}
	cause    error // set before ended is closed
	end      sync.Once
}

func (l *listen) finish(cause error) {
	l.end.Do(func() {
		l.cause = cause
		close(l.ended)
	})
}

func (u *Upstream) newSession(h *handshake) (*session, error) {
	s := &session{stale: make(chan struct{}, 1)}
	s.ctx, s.end = context.WithCancelCause(u.ctx)
	h.ctx, h.cancel = context.WithCancel(s.ctx)
	client := mcp.NewClient(&mcp.Implementation{Name: "mcpres", Version: "1"}, &mcp.ClientOptions{
		Capabilities:               &mcp.ClientCapabilities{},                  // the default offers roots
		MultiRoundTrip:             &mcp.MultiRoundTripOptions{Disabled: true}, // input comes from the caller
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { signal(s.stale) },
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) {
			if req.Params != nil {
				u.resourceUpdated(req.Params.URI)
			}
		},
	})
	client.AddReceivingMiddleware(s.hearAccepted)
	client.AddSendingMiddleware(h.steer, s.hearEnded, bypassCache, sendEmptyCursor, traceparent.Send)

	// This context outlives s.ctx, so that a command can stop by itself first.
	w := &wire{opts: u.opts}
	lifetime, kill := context.WithCancel(context.WithValue(context.Background(), wireKey{}, w))
	s.kill = func() {
		kill()
		w.programs.Lock()
		defer w.programs.Unlock()
	}
	limited, cancel := withTimeout(s.ctx, u.opts.Timeout)
	defer cancel()
	connected, err := abandonable(limited, func() (*mcp.ClientSession, error) {
		connected, err := u.connect(lifetime, client)
		if err == nil {
			context.AfterFunc(lifetime, func() { _ = connected.Close() }) // in case it came too late
		}
		return connected, err
	})
	if err != nil {
		s.end(err)
		s.kill()
		return nil, err
	}

	s.ClientSession = connected
	if offers := connected.InitializeResult().Capabilities; offers != nil {
		s.offers = *offers
	}
	go func() { s.end(cmp.Or(s.Wait(), errClosed)) }()
	return s, nil
}

func (s *session) isModern() bool { return s.InitializeResult().ProtocolVersion >= firstModernVersion }

// close ends the connection, by force if the upstream does not let go.
func (s *session) close() {
	s.end(errClosed)
	defer s.kill()
	ctx, cancel := withTimeout(context.Background(), closeGrace)
	defer cancel()
	_, _ = abandonable(ctx, func() (struct{}, error) { return struct{}{}, s.Close() })
}

// call runs f with a context that also ends with the session.
func call[T any](ctx context.Context, s *session, f func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(s.ctx, func() { cancel(context.Cause(s.ctx)) })
	defer stop()
	result, err := abandonable(ctx, func() (T, error) { return f(ctx) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// abandonable runs f, but returns as soon as ctx ends. The SDK cannot cancel a
// write to a pipe that the upstream has stopped reading.
func abandonable[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

func withTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d, fmt.Errorf("no answer within %v: %w", d, context.DeadlineExceeded))
}

// ttlKey is the context key of an *int that is to receive a result's TTL.
type ttlKey struct{}

// bypassCache hides each result's TTL from the SDK, which would otherwise keep
// the result, and give what one caller read to the next.
func bypassCache(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if err != nil {
			return res, err
		}
		switch res := res.(type) {
		case *mcp.ListResourcesResult:
			res.TTLMs = 0
		case *mcp.ListResourceTemplatesResult:
			res.TTLMs = 0
		case *mcp.ReadResourceResult:
			if ttl, ok := ctx.Value(ttlKey{}).(*int); ok {
				*ttl = res.TTLMs
			}
			res.TTLMs = 0
		}
		return res, nil
	}
}

func (s *session) read(ctx context.Context, req *resources.Request, uri string) (*mcp.ReadResourceResult, error) {
	params := &mcp.ReadResourceParams{URI: uri}
	if s.isModern() {
		addInput(params, req)
	}
	var ttl int
	res, err := s.ReadResource(context.WithValue(ctx, ttlKey{}, &ttl), params)
	if err != nil {
		return nil, err
	}
	if res.Contents == nil && !asksForInput(res) {
		return nil, errMalformed
	}
	res.TTLMs = max(ttl, 0)
	return res, nil
}

// subscribe returns once the upstream has accepted or refused. The channel is
// closed if the upstream later ends this one subscription.
func (s *session) subscribe(uri string, timeout time.Duration) (<-chan struct{}, error) {
	ctx, cancel := withTimeout(context.Background(), timeout)
	defer cancel()
	l := &listen{accepted: make(chan struct{}, 1), ended: make(chan struct{})}
	s.listens.Store(uri, l)
	return call(ctx, s, func(ctx context.Context) (<-chan struct{}, error) {
		err := s.Subscribe(ctx, &mcp.SubscribeParams{URI: uri})
		if err != nil || !s.isModern() {
			return nil, err
		}
		select {
		case <-l.accepted:
			return l.ended, nil
		case <-l.ended:
			return nil, l.cause
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
}

func (s *session) unsubscribe(uri string, timeout time.Duration) {
	s.listens.Delete(uri)
	if s.ctx.Err() != nil {
		return
	}
	ctx, cancel := withTimeout(context.Background(), timeout)
	defer cancel()
	// If this fails, the upstream sends notifications that nobody needs.
	_, _ = call(ctx, s, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, s.Unsubscribe(ctx, &mcp.UnsubscribeParams{URI: uri})
	})
}

func (s *session) hearAccepted(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if ack, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok && ack != nil {
			if ack.Notifications.ResourcesListChanged {
				s.hearsChanges.Store(true)
				signal(s.stale) // a change until now went unannounced
			}
			for _, uri := range ack.Notifications.ResourceSubscriptions {
				if l, ok := s.listens.Load(uri); ok {
					signal(l.(*listen).accepted)
				}
			}
		}
		return next(ctx, method, req)
	}
}

func (s *session) hearEnded(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		params, ok := req.GetParams().(*mcp.SubscriptionsListenParams)
		if !ok || ctx.Err() != nil {
			return res, err
		}
		if params.Notifications.ResourcesListChanged && s.hearsChanges.Load() {
			s.end(errStreamEnded) // only a new session opens this stream again
		}
		for _, uri := range params.Notifications.ResourceSubscriptions {
			if l, ok := s.listens.Load(uri); ok {
				l.(*listen).finish(cmp.Or(err, errStreamEnded))
			}
		}
		return res, err
	}
}
