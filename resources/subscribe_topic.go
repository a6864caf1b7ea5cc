package resources

import (
	"context"
	"iter"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/queue"
)

// A topic is one resource that has subscribers, under any spellings.
type topic struct {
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

func newTopic(owner *subscriptions, key topicKey) *topic {
	t := &topic{key: key, subs: map[*subscription]bool{}}
	t.changes.Pause = owner.mux.opts.NotifyInterval
	t.changes.Run = func() { owner.announce(maps.Keys(t.subs)) }
	return t
}

// changed tells caches first, so that subscribers read no stale copy.
func (t *topic) changed() {
	t.inProcess.Notify(nil)
	t.changes.Trigger()
}

// announce tells subscribers of a change. subs is read under the lock.
func (s *subscriptions) announce(subs iter.Seq[*subscription]) {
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
		s.announceOn(a.server, a.rawURI)
	}
}

// A watch is one call of a route's Watch or WatchList.
type watch struct {
	req  *Request
	stop context.CancelFunc

	ready chan struct{} // closed when the call has returned
	err   error
}

// startWatch calls setUp, which may be nil, in the background.
func startWatch(setUp func(context.Context, *Request, func()) error, req *Request, changed func()) *watch {
	ctx, stop := context.WithCancel(withRequest(context.Background(), req))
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
