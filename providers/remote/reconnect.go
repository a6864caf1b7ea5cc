package remote

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// The pause before another try starts at minPause, and doubles up to maxPause.
const (
	minPause = 100 * time.Millisecond
	maxPause = 10 * time.Second
)

// A backoff spaces out the tries of something that keeps failing.
type backoff struct{ pause time.Duration }

// after returns the pause that follows a try. One that worked for a good while
// starts the series again.
func (b *backoff) after(worked time.Duration) time.Duration {
	if worked > maxPause {
		b.pause = 0
	}
	b.pause = min(max(2*b.pause, minPause), maxPause)
	return b.pause
}

// keepConnected replaces each connection that is lost, until Close. It starts
// with s, whose lists are already installed, unless that is nil.
func (u *Upstream) keepConnected(s *session) {
	var retry backoff
	reported := false // whether this outage is in the log
	for ; ; s = nil {
		var err error
		var worked time.Duration
		if s == nil {
			s, err = u.open()
			if err == nil {
				signal(s.stale)
			}
		}
		if err == nil {
			if reported {
				u.opts.Logger.Info("connected to the upstream server", "prefix", u.opts.Prefix)
			}
			start := time.Now()
			u.followLists(s)
			worked, err, reported = time.Since(start), context.Cause(s.ctx), false
			s.close()
		}
		if u.ctx.Err() != nil {
			return
		}
		if !reported {
			u.opts.Logger.Warn("the upstream server is unavailable", "prefix", u.opts.Prefix, "error", masked{err})
			reported = true
		}
		// A waiting request cuts the pause short, but never below the least.
		sleep(u.ctx, minPause, nil)
		sleep(u.ctx, retry.after(worked)-minPause, u.needed)
	}
}

// open makes one attempt to connect, and wakes those who wait for its outcome.
func (u *Upstream) open() (*session, error) {
	s, err := u.dial()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.session = s
	close(u.attempted)
	u.attempted = make(chan struct{})
	return s, err
}

// followLists keeps the routes up to date until the session ends. Fetching the
// lists also shows whether the upstream still answers.
func (u *Upstream) followLists(s *session) {
	for {
		sleep(s.ctx, u.opts.Refresh, s.stale)
		if s.ctx.Err() != nil {
			return
		}
		start := time.Now()
		lists, err := s.fetchLists(u.opts.Timeout)
		if err != nil && !isAnswer(err) {
			s.end(err)
			return
		}
		if err == nil {
			err = u.install(lists)
		}
		if err != nil {
			u.opts.Logger.Warn("the upstream server's lists are not up to date", "prefix", u.opts.Prefix, "error", masked{err})
		}
		// However often the lists change, at most half of the time goes on them.
		sleep(s.ctx, max(minPause, time.Since(start)), nil)
	}
}

// liveSession returns the session, or nil and a channel that is closed after
// the next attempt to connect.
func (u *Upstream) liveSession() (*session, <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.session == nil || u.session.ctx.Err() != nil {
		return nil, u.attempted
	}
	return u.session, nil
}

// needSession returns the session. If there is none it asks for an attempt to
// connect, and waits for that one attempt.
func (u *Upstream) needSession(ctx context.Context) (*session, error) {
	s, attempted := u.liveSession()
	if s != nil {
		return s, nil
	}
	signal(u.needed)
	select {
	case <-attempted:
	case <-u.ctx.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s, _ = u.liveSession()
	if s == nil {
		return nil, errUnavailable
	}
	return s, nil
}

// request makes a caller's request of the upstream. The error is the upstream's
// own, ctx's, or one that is fit to show.
func request[T any](ctx context.Context, u *Upstream, send func(context.Context, *session) (T, error)) (T, error) {
	var zero T
	select {
	case u.slots <- struct{}{}:
		defer func() { <-u.slots }()
	default:
		return zero, resources.Failf("the upstream server is busy with %d requests (MaxRequests); try again shortly", cap(u.slots))
	}
	for retried := false; ; retried = true {
		s, err := u.needSession(ctx)
		if err != nil {
			return zero, err
		}
		result, err := call(ctx, s, func(ctx context.Context) (T, error) { return send(ctx, s) })
		if err == nil || upstreamError(err) != nil {
			return result, err
		}
		if cause := faultOf(err); cause != nil {
			u.opts.Logger.WarnContext(ctx, "a request to the upstream server failed", "prefix", u.opts.Prefix, "error", masked{cause})
			return zero, resources.Failf("%w", cause)
		}
		restarted := errors.Is(err, mcp.ErrSessionMissing)
		if restarted || errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, syscall.EPIPE) {
			s.end(err) // at once, so that the next request waits for a new connection
		}
		// After a restart, the upstream never saw the request. Any other is not
		// sent twice, as it may be what brought the upstream down.
		if restarted && !retried {
			continue
		}
		if !errors.Is(ctx.Err(), context.Canceled) {
			signal(s.stale) // find out whether it answers at all
		}
		if ctx.Err() != nil {
			return zero, ctx.Err()
		}
		u.opts.Logger.WarnContext(ctx, "a request to the upstream server failed", "prefix", u.opts.Prefix, "error", masked{err})
		return zero, errUnavailable
	}
}
