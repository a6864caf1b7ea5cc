package resources

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Notifier lets a group announce changes by its variables' values, without
// knowing its base or its Mux. Use its Watch method as [Route.Watch] or
// [Route.WatchList], on any number of routes. The zero Notifier is ready, and safe for concurrent use.
type Notifier struct {
	count atomic.Int64

	mu     sync.Mutex
	routes map[*Route]*watchers
}

// watchers are those of one route.
type watchers struct {
	all     map[*watcher]bool
	byValue map[[2]string]map[*watcher]bool // by name and text
	byName  map[string]int                  // how many have a value for the name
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
	for _, ws := range n.routes {
		// Look only at those with one of the values, if all have that variable.
		narrowest := ws.all
		for name, text := range vars {
			same := ws.byValue[[2]string{name, text}]
			if ws.byName[name] == len(ws.all) && len(same) < len(narrowest) {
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

// Watch implements [Route.Watch].
func (n *Notifier) Watch(ctx context.Context, req *Request, changed func()) error {
	w := &watcher{changed: changed}
	var route *Route
	if req != nil && req.Route != nil {
		route, w.vars = req.Route, req.Vars()
	}
	n.add(route, w)
	context.AfterFunc(ctx, func() { n.remove(route, w) })
	return nil
}

func (n *Notifier) add(route *Route, w *watcher) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.routes == nil {
		n.routes = map[*Route]*watchers{}
	}
	ws := n.routes[route]
	if ws == nil {
		ws = &watchers{map[*watcher]bool{}, map[[2]string]map[*watcher]bool{}, map[string]int{}}
		n.routes[route] = ws
	}
	ws.all[w] = true
	for name, text := range w.vars {
		key := [2]string{name, text}
		if ws.byValue[key] == nil {
			ws.byValue[key] = map[*watcher]bool{}
		}
		ws.byValue[key][w] = true
		ws.byName[name]++
	}
	n.count.Add(1)
}

func (n *Notifier) remove(route *Route, w *watcher) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ws := n.routes[route]
	for name, text := range w.vars {
		key := [2]string{name, text}
		delete(ws.byValue[key], w)
		if len(ws.byValue[key]) == 0 {
			delete(ws.byValue, key)
		}
		ws.byName[name]--
	}
	delete(ws.all, w)
	if len(ws.all) == 0 {
		delete(n.routes, route)
	}
	n.count.Add(-1)
}
