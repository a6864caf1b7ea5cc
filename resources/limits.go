package resources

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/resources/internal/limit"
)

// Reserve says that the read which ctx serves is about to hold about n bytes,
// and waits until [Options.MaxBytesInFlight] has room. Call it before loading
// or building something large. The room is given back when the reply is sent.
//
// Up to 256 KiB never waits, nor does a read that holds some room already.
// Outside a read, Reserve does nothing. The error is the context's.
func Reserve(ctx context.Context, n int64) error {
	if t := ticketOf(ctx); t != nil {
		return t.Reserve(ctx, n)
	}
	return nil
}

type ticket = limit.Ticket[*mcp.ServerSession]

// limits gives each request of a Mux its turn and its deadline.
type limits struct {
	opts    *Options
	limiter *limit.Limiter[*mcp.ServerSession]
	timeout error       // the cause of a deadline that is ours
	stuck   guard.Stuck // calls that are about no single route
}

func (l *limits) init(opts *Options) {
	l.opts = opts
	l.limiter = limit.New[*mcp.ServerSession](
		limit.Quota{Requests: opts.MaxReads, Bytes: opts.MaxBytesInFlight},
		limit.Quota{Requests: opts.MaxReadsPerConn, Bytes: opts.MaxBytesInFlightPerConn},
		opts.ReadTimeout)
	l.timeout = Failf("no answer within the limit of %v (ReadTimeout): %w", opts.ReadTimeout, context.DeadlineExceeded)
}

// A turn is the context of one request: it has the request's one deadline, and
// its share of the limits.
type turn struct {
	context.Context
	cancel context.CancelFunc
	limits *limits

	ticket *ticket // nil for none
	owns   bool    // the ticket is not that of a request which this one is made from
	late   bool    // it spent most of its time waiting to start
}

type ticketKey struct{}

func ticketOf(ctx context.Context) *ticket {
	t, _ := ctx.Value(ticketKey{}).(*ticket)
	return t
}

// begin starts a request's clock, and waits for its turn. session may be nil.
// A request made from inside another shares its ticket: if it waited for one of
// its own, the requests in progress could all be waiting for each other.
func (l *limits) begin(ctx context.Context, session *mcp.ServerSession) (*turn, error) {
	start, t := time.Now(), l.beginAtOnce(ctx)
	if outer := ticketOf(ctx); outer != nil && outer.Active() {
		t.ticket = outer
		return t, nil
	}
	own, err := l.limiter.Admit(t.Context, session)
	t.late = time.Since(start) > l.opts.ReadTimeout/2
	if err != nil {
		defer t.cancel()
		return nil, t.explain()
	}
	t.ticket, t.owns = own, true
	t.Context = context.WithValue(t.Context, ticketKey{}, own)
	return t, nil
}

// beginAtOnce is begin for work that holds little, and so need not wait.
func (l *limits) beginAtOnce(ctx context.Context) *turn {
	ctx, cancel := context.WithTimeoutCause(ctx, l.opts.ReadTimeout, l.timeout)
	return &turn{Context: ctx, cancel: cancel, limits: l}
}

// within returns a part of t that ends with ctx, which comes from t, or after
// d. Call its end method.
func (t *turn) within(ctx context.Context, d time.Duration) *turn {
	ctx, cancel := context.WithTimeout(ctx, d)
	return &turn{Context: ctx, cancel: cancel, limits: t.limits, ticket: t.ticket}
}

func (t *turn) end() {
	t.cancel()
	if t.owns {
		t.ticket.End()
	}
}

// endWhenSent is end for a request whose reply has yet to be written. The SDK
// ends the request's context once it has been.
func (t *turn) endWhenSent(request context.Context) {
	t.cancel()
	if t.owns {
		t.ticket.EndWhenSent(request)
	}
}

func (t *turn) timedOut() bool {
	return context.Cause(t) == t.limits.timeout //nolint:errorlint // it is that very value
}

// explain returns why the turn has ended, in words for a client.
func (t *turn) explain() error {
	switch {
	case !t.timedOut():
		return t.Err()
	case t.late:
		return Failf("the server is busy: no turn in time to answer within %v, with the limit of requests in progress reached (MaxReads, MaxReadsPerConn); try again: %w",
			t.limits.opts.ReadTimeout, context.DeadlineExceeded)
	case t.ticket != nil && t.ticket.Starved():
		return Failf("the server is busy: no room for a large read within %v (MaxBytesInFlight, MaxBytesInFlightPerConn); try again, or ask for less: %w",
			t.limits.opts.ReadTimeout, context.DeadlineExceeded)
	}
	return t.limits.timeout
}

// guarded calls a function of the host's, so that whatever it does costs one
// request. stuck counts the calls that outlast their turn.
func guarded[T any](t *turn, stuck *guard.Stuck, f func(context.Context) (T, error)) (T, error) {
	value, err := guard.Run(t.Context, stuck, t.limits.opts.MaxReads, func(ctx context.Context) (T, error) {
		if t.ticket != nil {
			t.ticket.Enter()
			defer t.ticket.Leave()
		}
		return f(ctx)
	})
	if err == nil {
		return value, nil
	}
	var shown *Error
	switch {
	case errors.Is(err, guard.ErrStuck):
		err = Failf("this resource is not answering: %w (MaxReads)", err)
	case t.Err() != nil && !errors.As(err, &shown):
		err = t.explain()
	}
	return value, err
}
