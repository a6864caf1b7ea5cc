package resources

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Notifier lets a group announce changes by its variables' values, without
// knowing its base or its Mux. Use its Watch method as [Route.Watch] or
// [Route.WatchList], on any number of routes. The zero Notifier is ready, and safe for concurrent use.
type Notifier struct {
	count atomic.Int64

	mu     sync.Mutex
	groups map[string]*watchers // by the names of their variables
}

// watchers are those that have the same variables.
type watchers struct {
	all     map[*watcher]bool
	byValue map[[2]string]map[*watcher]bool // by name and text
	names   Vars                            // those of any one of them
}

type watcher struct {
	vars    Vars
	changed func()
}

// Notify announces a change to each watched resource, unless one of its values
// differs from the one in vars. With the routes "users" and "users/{id}",
// Vars{"id": "7"} reaches users and users/7, and nil reaches all. Give the
// values as [Request.Vars] does.
//
// It never waits for a client, and costs almost nothing while nobody listens.
func (n *Notifier) Notify(vars Vars) {
	if n.count.Load() == 0 {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, ws := range n.groups {
		// Look only at those with one of the values.
		narrowest := ws.all
		for name, text := range vars {
			same := ws.byValue[[2]string{name, text}]
			if _, has := ws.names[name]; has && len(same) < len(narrowest) {
				narrowest = same
			}
		}
		for w := range narrowest {
			if agree(vars, w.vars) {
				w.changed()
			}
		}
	}
}

// Watched reports whether anybody is listening. It is for a caller who would
// have work to do to find out what has changed.
func (n *Notifier) Watched() bool { return n.count.Load() > 0 }

// WatchVars has changed, which must not block, called for each [Notifier.Notify]
// that agrees with vars, until ctx ends. It is for code that has no request.
func (n *Notifier) WatchVars(ctx context.Context, vars Vars, changed func()) {
	w := &watcher{vars: maps.Clone(vars), changed: changed}
	names := strings.Join(slices.Sorted(maps.Keys(vars)), ",")
	n.add(names, w)
	context.AfterFunc(ctx, func() { n.remove(names, w) })
}

// Watch implements [Route.Watch].
func (n *Notifier) Watch(ctx context.Context, req *Request, changed func()) error {
	var vars Vars
	if req != nil && req.Route != nil {
		vars = req.Vars()
	}
	n.WatchVars(ctx, vars, changed)
	return nil
}

func (n *Notifier) add(names string, w *watcher) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.groups == nil {
		n.groups = map[string]*watchers{}
	}
	ws := n.groups[names]
	if ws == nil {
		ws = &watchers{map[*watcher]bool{}, map[[2]string]map[*watcher]bool{}, w.vars}
		n.groups[names] = ws
	}
	ws.all[w] = true
	for name, text := range w.vars {
		key := [2]string{name, text}
		if ws.byValue[key] == nil {
			ws.byValue[key] = map[*watcher]bool{}
		}
		ws.byValue[key][w] = true
	}
	n.count.Add(1)
}

func (n *Notifier) remove(names string, w *watcher) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ws := n.groups[names]
	for name, text := range w.vars {
		key := [2]string{name, text}
		delete(ws.byValue[key], w)
		if len(ws.byValue[key]) == 0 {
			delete(ws.byValue, key)
		}
	}
	delete(ws.all, w)
	if len(ws.all) == 0 {
		delete(n.groups, names)
	}
	n.count.Add(-1)
}
