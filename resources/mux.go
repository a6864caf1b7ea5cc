package resources

import (
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Mux holds routes and serves them. It is safe for concurrent use, serves any
// number of servers at once, and takes and drops routes while serving.
type Mux struct {
	opts   Options
	routes table
	limits limits

	mounts      mountSet
	subs        subscriptions
	listWatches listWatches
}

// NewMux returns a Mux with no routes. Nil options give the defaults.
func NewMux(opts *Options) *Mux {
	m := &Mux{opts: opts.withDefaults()}
	m.routes.matcher = m.opts.Matcher
	m.routes.byPattern = map[string]*entry{}
	m.mounts.byServer = map[weak.Pointer[mcp.Server]]weak.Pointer[mount]{}
	m.limits.init(&m.opts)
	m.subs.init(m)
	m.listWatches.init(m)
	return m
}

// Add adds a group: all of the routes or, if it fails, none. Each pattern is
// appended to base, such as "app://" or "app://v1/"; with base "" it is the
// whole URI. A base may have variables: see [Options.Tenants].
//
// The order in which routes are added does not matter: a URI goes to the most
// specific one.
func (m *Mux) Add(base string, routes ...Route) error {
	g := newGroup(base)
	entries := make([]*entry, len(routes))
	for i, route := range routes {
		e, err := newEntry(m, g, route)
		if err != nil {
			return err
		}
		entries[i] = e
	}
	if err := m.routes.insert(g, entries); err != nil {
		return err
	}
	if len(entries) > 0 {
		m.routesChanged()
	}
	return nil
}

// Remove drops the routes that have the given patterns, base included. It
// ignores patterns that no route has. Subscribers are told, and their
// subscriptions resume if such a route is added again.
func (m *Mux) Remove(patterns ...string) {
	if m.routes.remove(patterns) {
		m.routesChanged()
	}
}

func (m *Mux) routesChanged() {
	m.subs.routesChanged()
	m.listWatches.routesChanged()
	m.NotifyListChanged()
}

// Lookup finds the route for a URI, with its values and canonical spelling. It
// neither authorizes nor reads. The error is [ErrNotFound] or wraps [ErrInvalid].
func (m *Mux) Lookup(uri string) (*Request, error) {
	found := m.match(uri)
	if found.err != nil {
		return nil, found.err
	}
	return found.req, nil
}
