package resources

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpres/mcpres/resources/internal/queue"
)

const (
	// listChangeInterval is the least time between two announcements. Each
	// makes every client list again, which is far dearer than a read.
	listChangeInterval = time.Second

	// maxWatchWait is how long a list waits for watches that are starting.
	maxWatchWait = 2 * time.Second
)

// listWatches runs each route's WatchList, once for each tenant, while some
// client would hear of a change.
type listWatches struct {
	mux     *Mux
	changes queue.Coalescer
	updates queue.Coalescer

	mu      sync.Mutex
	clients map[*listClient]bool
	updated chan struct{} // closed when the watches are as the clients need them; nil if they are
	stale   bool          // the clients or the routes have changed since update began

	running map[listWatchKey]*watch // only update uses it
}

type listClient struct {
	ctx     context.Context // for its values
	caller  caller
	tenants map[*group][]tenant // only update uses it
}

type listWatchKey struct {
	entry  *entry
	tenant string
}

func (l *listWatches) init(m *Mux) {
	l.mux = m
	l.changes.Run, l.changes.Pause = m.NotifyListChanged, listChangeInterval
	l.updates.Run = l.update
	l.clients = map[*listClient]bool{}
	l.running = map[listWatchKey]*watch{}
}

// join adds a client, until leave is called.
func (l *listWatches) join(ctx context.Context, c caller) (leave func()) {
	client := &listClient{ctx: context.WithoutCancel(ctx), caller: c}
	l.change(func() { l.clients[client] = true })
	return func() { l.change(func() { delete(l.clients, client) }) }
}

func (l *listWatches) routesChanged() { l.change(func() {}) }

func (l *listWatches) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hadClients := len(l.clients) > 0
	edit()
	if !l.mux.routes.watchesLists.Load() || !hadClients && len(l.clients) == 0 {
		return
	}
	l.stale = true
	if l.updated == nil {
		l.updated = make(chan struct{})
	}
	l.updates.Trigger()
}

// await returns when the watches are in place, so that no change falls between
// a list and its watch. It gives up on slow ones.
func (l *listWatches) await(ctx context.Context) {
	l.mu.Lock()
	updated := l.updated
	l.mu.Unlock()
	if updated == nil {
		return
	}
	select {
	case <-updated:
	case <-ctx.Done():
	case <-time.After(min(maxWatchWait, l.mux.opts.ReadTimeout/4)):
	}
}

// update starts the watches that the clients need, and stops the others.
func (l *listWatches) update() {
	l.mu.Lock()
	l.stale = false
	clients := slices.Collect(maps.Keys(l.clients))
	l.mu.Unlock()

	wanted := l.wanted(clients)
	for key, w := range l.running {
		if _, ok := wanted[key]; !ok {
			w.stop()
			delete(l.running, key)
		}
	}
	var started []*watch
	for key, t := range wanted {
		if w := l.running[key]; w == nil || w.failed() {
			l.running[key] = startWatch(context.Background(), key.entry.route.WatchList, key.entry.partialRequest(caller{}, Vars(t)), l.changes.Trigger)
			started = append(started, l.running[key])
		}
	}
	for _, w := range started {
		<-w.ready
		if w.err != nil {
			l.mux.log(context.Background(), slog.LevelError, "WatchList failed", w.err, "route", w.req.Route.Pattern)
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stale && l.updated != nil {
		close(l.updated)
		l.updated = nil
	}
}

func (l *listWatches) wanted(clients []*listClient) map[listWatchKey]tenant {
	wanted := map[listWatchKey]tenant{}
	for _, e := range l.mux.routes.all() {
		switch {
		case e.route.WatchList == nil || len(clients) == 0:
		case !e.hasTenants():
			wanted[listWatchKey{entry: e}] = nil
		default:
			for _, client := range clients {
				for _, t := range client.tenantsOf(e) {
					wanted[listWatchKey{e, t.key()}] = t
				}
			}
		}
	}
	return wanted
}

// tenantsOf asks the host once for each group, for as long as the client stays.
func (c *listClient) tenantsOf(e *entry) []tenant {
	if tenants, ok := c.tenants[e.group]; ok {
		return tenants
	}
	t := e.mux.limits.beginAtOnce(c.ctx)
	defer t.end()
	tenants, _ := guarded(t, &e.stuckLookups, func(ctx context.Context) ([]tenant, error) { // a list logs the failure
		return e.tenants(ctx, c.caller)
	})
	if c.tenants == nil {
		c.tenants = map[*group][]tenant{}
	}
	c.tenants[e.group] = tenants
	return tenants
}
