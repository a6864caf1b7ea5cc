// Package remote serves the resources of another MCP server, the upstream, on a
// [resources.Mux]: its lists, reads, completion and subscriptions.
//
// The upstream's templates and resources become ordinary routes, so the Mux's
// authorization, middleware, views and tools apply to them. Lists are answered
// from a copy, and never wait for the upstream. A connection that is lost is
// made again, and subscriptions then resume.
//
// All callers share one connection. No caller's token, header or _meta is sent
// over it; see [URL] for how a host can choose otherwise. A read does carry its
// trace, and the input that the upstream asked its caller for.
package remote

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// Options configures [Mount]. A field left at zero has its default.
type Options struct {
	// Prefix is put before each URI of the upstream. With "docs+", its
	// file:///a.md is served as docs+file:///a.md. By default URIs are served
	// as they are.
	Prefix string

	// Middleware wraps each read of the upstream, first outermost.
	Middleware []resources.Middleware

	// NoWait makes Mount return at once and connect in the background, so that
	// the host starts even if the upstream is down.
	NoWait bool

	// Refresh is how often the lists are fetched again when the upstream
	// announces no change. The default is one minute.
	Refresh time.Duration

	// Timeout limits connecting, subscribing and fetching the lists. Reads and
	// completion have the Mux's ReadTimeout. The default is 30 s.
	Timeout time.Duration

	// MaxRequests is how many reads and completions may wait for the upstream
	// at once. More are refused, so that a slow upstream cannot use up the
	// Mux's room for reads. The default is 32.
	MaxRequests int

	// MaxMessageBytes limits one message from the upstream. A larger reply fails
	// its request. The default is 16 MiB.
	MaxMessageBytes int

	// Logger is told when the connection is lost, of entries that cannot be
	// served, and of output that is no message. The default is [slog.Default].
	Logger *slog.Logger
}

// An Upstream is another server whose resources are mounted on a Mux.
type Upstream struct {
	mux     *resources.Mux
	connect ConnectFunc
	opts    Options

	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	slots   chan struct{} // holds one item for each waiting request
	needed  chan struct{} // a request is waiting for a connection
	catalog atomic.Pointer[catalog]

	mu            sync.Mutex
	session       *session      // the latest; nil if the last attempt failed
	attempted     chan struct{} // closed and replaced after each attempt to connect
	subscriptions map[string]*subscription

	// One goroutine at a time uses these: Mount, then keepConnected, then Close.
	added map[string]listing // the routes that are on the Mux
	era   era

	closeOnce sync.Once
}

// Mount connects to an upstream and serves its resources on mux until
// [Upstream.Close]. Nil options give the defaults.
//
// It fails if the upstream cannot be reached or listed before ctx ends, or if a
// pattern conflicts with a route that mux already has. Once Mount has returned,
// ctx has no effect.
func Mount(ctx context.Context, mux *resources.Mux, connect ConnectFunc, opts *Options) (*Upstream, error) {
	u := &Upstream{
		mux: mux, connect: connect, opts: opts.withDefaults(),
		needed: make(chan struct{}, 1), attempted: make(chan struct{}),
		subscriptions: map[string]*subscription{}, added: map[string]listing{},
	}
	if err := checkPrefix(u.opts.Prefix); err != nil {
		return nil, err
	}
	u.slots = make(chan struct{}, u.opts.MaxRequests)
	u.catalog.Store(&catalog{})
	// The values of ctx are left behind, as they may name a caller.
	u.ctx, u.cancel = context.WithCancel(context.Background())

	if !u.opts.NoWait {
		stop := context.AfterFunc(ctx, u.cancel)
		err := u.start()
		if !stop() {
			err = fmt.Errorf("mounting the upstream server: %w", ctx.Err())
		}
		if err != nil {
			if u.session != nil {
				u.session.close()
			}
			u.Close()
			return nil, err
		}
	}
	u.workers.Go(func() { u.keepConnected(u.session) })
	return u, nil
}

// start makes the first connection and adds the first routes.
func (u *Upstream) start() error {
	s, err := u.open()
	if err != nil {
		return err
	}
	lists, err := s.fetchLists(u.opts.Timeout)
	if err != nil {
		return err
	}
	if err := u.install(lists); err != nil {
		return fmt.Errorf("%w; mount the upstream server under a prefix", err)
	}
	return nil
}

// Close ends the connection and removes the upstream's routes from the Mux.
func (u *Upstream) Close() {
	u.closeOnce.Do(func() {
		u.mu.Lock() // so that no subscription starts a worker from here on
		u.cancel()
		u.mu.Unlock()
		u.workers.Wait()
		for pattern := range u.added {
			u.remove(pattern)
		}
	})
}

func (o *Options) withDefaults() Options {
	var opts Options
	if o != nil {
		opts = *o
	}
	opts.Middleware = slices.Clone(opts.Middleware)
	opts.Refresh = cmp.Or(max(opts.Refresh, 0), time.Minute)
	opts.Timeout = cmp.Or(max(opts.Timeout, 0), 30*time.Second)
	opts.MaxRequests = cmp.Or(max(opts.MaxRequests, 0), 32)
	opts.MaxMessageBytes = cmp.Or(max(opts.MaxMessageBytes, 0), mcp.DefaultMaxLineLength)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	return opts
}

// signal leaves a value in a channel of capacity one, unless it has one already.
func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// sleep waits for d, or until ctx ends or wake has a value.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
}
