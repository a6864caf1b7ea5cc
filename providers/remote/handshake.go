package remote

// From protocol 2026-07-28 a client opens with server/discover, and before that
// with initialize. The SDK tries the one and then the other, but an older server
// may ignore the first, or exit on it.

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	methodDiscover   = "server/discover"
	methodInitialize = "initialize"

	firstModernVersion = "2026-07-28"
	lastLegacyVersion  = "2025-11-25"

	discoverPatience = 3 * time.Second
)

// An era is what is known of how to open a connection to the upstream.
type era int

const (
	eraUnknown era = iota // wait a short while for discover
	eraModern             // wait for discover, however slow the server is to start
	eraLegacy             // do not send it
)

var (
	errNoDiscover   = errors.New("the server is taken to lack server/discover")
	errLateDiscover = errors.New("the server answered server/discover late")
)

// A handshake is one attempt to open a connection.
type handshake struct {
	era era

	// ctx is the context of discover. While initialize is tried, discover is left
	// running: an older server may not survive its cancellation either.
	ctx    context.Context
	cancel context.CancelFunc

	unanswered atomic.Bool // discover was sent, and has had no answer of any kind
	discovered atomic.Bool
}

func (h *handshake) steer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case methodDiscover:
			return h.discover(ctx, next, req)
		case methodInitialize:
			wasDiscovered := h.discovered.Load()
			res, err := next(ctx, method, req)
			if !wasDiscovered && h.discovered.Load() {
				err = errLateDiscover // it was only slow, and has now had both openings
			}
			if err != nil {
				h.cancel() // or the SDK's Close would wait for it
			}
			return res, err
		}
		return next(ctx, method, req)
	}
}

func (h *handshake) discover(ctx context.Context, next mcp.MethodHandler, req mcp.Request) (mcp.Result, error) {
	waiting := ctx
	switch h.era {
	case eraLegacy:
		return nil, errNoDiscover
	case eraUnknown:
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeoutCause(ctx, discoverPatience, errNoDiscover)
		defer cancel()
	}
	h.unanswered.Store(true)
	return abandonable(waiting, func() (mcp.Result, error) {
		res, err := next(h.ctx, methodDiscover, req)
		h.unanswered.Store(err != nil && !isAnswer(err))
		if found, ok := res.(*mcp.DiscoverResult); ok && err == nil && len(found.SupportedVersions) > 0 {
			h.discovered.Store(true)
		}
		return res, err
	})
}

// retryIn returns the era in which an attempt that failed may yet work.
func (h *handshake) retryIn(err error) era {
	switch {
	case h.era != eraModern && (errors.Is(err, errLateDiscover) || upstreamError(err) != nil):
		return eraModern
	case h.unanswered.Load():
		return eraLegacy
	}
	return h.era
}

// dial connects in the way that worked last, and then in the other if the failure
// points to that.
func (u *Upstream) dial() (*session, error) {
	first := &handshake{era: u.era}
	s, err := u.newSession(first)
	if err != nil && u.ctx.Err() == nil {
		if other := first.retryIn(err); other != u.era {
			s, err = u.newSession(&handshake{era: other})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the upstream server: %w", masked{err})
	}
	switch {
	case s.isModern():
		u.era = eraModern
	case u.era == eraModern: // it may only have been down for the first of the two
		u.era = eraUnknown
	default:
		u.era = eraLegacy
	}
	return s, nil
}
