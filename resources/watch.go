package resources

import (
	"context"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/queue"
)

// A topic is one resource that has subscribers, under any spellings.
type topic struct {
	caller    string // whose it is, if the route has WatchPerCaller
	id        string
	key       topicKey
	changes   queue.Coalescer
	inProcess Notifier // caches and waiting reads

	// Guarded by subscriptions.mu.
	subs    map[*subscription]bool
	readers int // of inProcess
	watch   *watch
}

type topicKey struct {
	route *Route
	uri   string
}

// changed tells caches first, so that subscribers read no stale copy.
func (t *topic) changed() {
	t.inProcess.Notify(nil)
	t.changes.Trigger()
}

// announce tells subscribers of a change. subs is read under the lock. They
// are those of the topic with that id, or of any if it is "".
func (s *subscriptions) announce(subs iter.Seq[*subscription], topicID string) {
	type audience struct {
		server *mcp.Server
		rawURI string
	}
	audiences := map[audience]bool{}
	s.mu.Lock()
	for sub := range subs {
		audiences[audience{sub.conn.server, sub.rawURI}] = true
	}
	s.mu.Unlock()
	for a := range audiences {
		s.announceOn(a.server, a.rawURI, topicID)
	}
}

// A watch is one call of a route's Watch or WatchList.
type watch struct {
	req  *Request
	stop context.CancelFunc

	ready chan struct{} // closed when the call has returned
	err   error
}

// startWatch calls setUp, which may be nil, in the background. The watch has the
// values of ctx, and lasts until it is stopped.
func startWatch(ctx context.Context, setUp func(context.Context, *Request, func()) error, req *Request, changed func()) *watch {
	ctx, stop := context.WithCancel(withRequest(context.WithoutCancel(ctx), req))
	w := &watch{req: req, stop: stop, ready: make(chan struct{})}
	if setUp == nil {
		close(w.ready)
		return w
	}
	go func() {
		defer close(w.ready)
		e := req.Route.entry
		t := e.mux.limits.beginAtOnce(ctx)
		defer t.end()
		_, err := guarded(t, &e.stuckLookups, func(context.Context) (struct{}, error) {
			// The deadline is for setting up. The watch itself lasts as long as ctx.
			return struct{}{}, setUp(ctx, req, func() {
				if ctx.Err() == nil {
					changed()
				}
			})
		})
		if ctx.Err() == nil { // otherwise its subscribers have left or moved
			w.err = err
		}
		if err != nil {
			stop()
		}
	}()
	return w
}

func (w *watch) failed() bool { return isClosed(w.ready) && w.err != nil }

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// watch has changed called at each change to a resource until ctx ends, before
// subscribers are told. It returns once changes are sure to be heard, or wait ends.
func (s *subscriptions) watch(ctx, wait context.Context, req *Request, changed func()) error {
	s.mu.Lock()
	t := s.topicFor(wait, req)
	t.readers++
	w := t.watch
	s.mu.Unlock()

	t.inProcess.WatchVars(ctx, nil, changed)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		t.readers--
		s.dropIfUnused(t)
	})
	select {
	case <-w.ready:
		return w.err
	case <-wait.Done():
		return wait.Err()
	}
}
