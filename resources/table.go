package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpres/mcpres/resources/internal/binding"
	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/router"
)

// A table holds the routes of a Mux. Matching takes no lock.
type table struct {
	matcher Matcher

	mu        sync.RWMutex
	byPattern map[string]*entry
	sorted    atomic.Pointer[[]*entry] // nil until it is needed after a change

	listsVary    atomic.Bool // some route's list entries may depend on the caller
	hasScopes    atomic.Bool // some route has had Scopes
	watchesLists atomic.Bool // some route has had a WatchList
}

func (t *table) insert(g *group, entries []*entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, e := range entries {
		if err := t.put(e); err != nil {
			for _, added := range entries[:i] {
				t.drop(added)
			}
			return err
		}
	}
	g.added.Store(true)
	return nil
}

func (t *table) put(e *entry) error {
	if t.byPattern[e.route.Pattern] != nil {
		return fmt.Errorf(`pattern "%s" is added twice`, e.route.Pattern)
	}
	if err := t.matcher.Add(e.pattern, &e.route); err != nil {
		return err
	}
	t.byPattern[e.route.Pattern] = e
	t.sorted.Store(nil)
	if e.route.List != nil || e.route.Present != nil || len(e.route.Scopes) > 0 {
		t.listsVary.Store(true)
	}
	if len(e.route.Scopes) > 0 {
		t.hasScopes.Store(true)
	}
	if e.route.WatchList != nil {
		t.watchesLists.Store(true)
	}
	return nil
}

// remove reports whether any of the patterns had a route.
func (t *table) remove(patterns []string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := len(t.byPattern)
	for _, pattern := range patterns {
		if e := t.byPattern[pattern]; e != nil {
			t.drop(e)
		}
	}
	return len(t.byPattern) < before
}

func (t *table) drop(e *entry) {
	t.matcher.Remove(e.pattern)
	delete(t.byPattern, e.route.Pattern)
	t.sorted.Store(nil)
	e.removed.Store(true)
}

// find returns the entry for a URI, and its values.
func (t *table) find(uri string) (e *entry, values router.Values, err error) {
	defer func() {
		if p := recover(); p != nil { // in a host's Matcher
			e, err = nil, guard.PanicError(p)
		}
	}()
	route, values, err := t.matcher.Match(uri, nil)
	if err == nil && !route.entry.group.added.Load() {
		// An Add is half done, and may yet fail. Wait for it.
		t.mu.RLock()
		defer t.mu.RUnlock()
		route, values, err = t.matcher.Match(uri, nil)
	}
	switch {
	case err == nil:
		return route.entry, values, nil
	case errors.Is(err, router.ErrNoMatch):
		return nil, nil, ErrNotFound
	}
	return nil, nil, Invalidf("%w", err)
}

// get returns the entry that has a pattern, or nil.
func (t *table) get(pattern string) *entry {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byPattern[pattern]
}

// all returns the entries sorted by pattern, which every replica agrees on.
func (t *table) all() []*entry {
	if sorted := t.sorted.Load(); sorted != nil {
		return *sorted
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	sorted := slices.SortedFunc(maps.Values(t.byPattern), func(a, b *entry) int { return a.comparePattern(b.route.Pattern) })
	t.sorted.Store(&sorted)
	return sorted
}

// from returns the entries whose pattern is not before the given one.
func (t *table) from(pattern string) []*entry {
	all := t.all()
	i, _ := slices.BinarySearchFunc(all, pattern, (*entry).comparePattern)
	return all[i:]
}

// A group is the routes of one call of Add.
type group struct {
	base   string
	vars   []string // the names of the base's variables
	byName map[string]*entry
	added  atomic.Bool // the matcher took them all
}

var (
	expression   = regexp.MustCompile(`\{[^}]*\}`)
	variableName = regexp.MustCompile(`[{,][+#./;?&]?([\w.%]+)`)
)

func newGroup(base string) *group {
	g := &group{base: base, byName: map[string]*entry{}}
	for _, text := range expression.FindAllString(base, -1) {
		for _, found := range variableName.FindAllStringSubmatch(text, -1) {
			g.vars = append(g.vars, found[1])
		}
	}
	return g
}

// A tenant is values for the variables of a base. It is empty for a base that
// has none.
type tenant Vars

// tenantIn returns those of vars that are the base's.
func (g *group) tenantIn(vars Vars) tenant {
	var t tenant
	for _, name := range g.vars {
		if text := vars[name]; text != "" {
			if t == nil {
				t = tenant{}
			}
			t[name] = text
		}
	}
	return t
}

// with returns vars together with the tenant's values. Those of vars win.
func (t tenant) with(vars Vars) Vars {
	if len(t) == 0 {
		return vars
	}
	all := Vars(maps.Clone(t))
	maps.Copy(all, vars)
	return all
}

// key returns a text that identifies the tenant, and by which tenants sort.
func (t tenant) key() string {
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&key, "%s=%q", name, t[name])
	}
	return key.String()
}

// hasTenants reports whether the host says which values of the base to list.
func (e *entry) hasTenants() bool { return len(e.group.vars) > 0 && e.mux.opts.Tenants != nil }

// tenants returns the values of the base that a caller's lists cover, in order.
// Where the host does not say, it returns one empty tenant.
func (e *entry) tenants(ctx context.Context, c caller) ([]tenant, error) {
	if !e.hasTenants() {
		return []tenant{nil}, nil
	}
	req := e.partialRequest(c, nil)
	all, err := e.mux.opts.Tenants(withRequest(ctx, req), req)
	if err != nil {
		return nil, fmt.Errorf("in Tenants: %w", err)
	}
	byKey := map[string]tenant{}
	for _, vars := range all {
		if t := e.group.tenantIn(vars); len(t) > 0 {
			byKey[t.key()] = t
		}
	}
	tenants := make([]tenant, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		tenants = append(tenants, byKey[key])
	}
	return tenants, nil
}

// sibling returns the route of a name in e's group, or else under e's base.
func (e *entry) sibling(name string) *entry {
	if name == e.route.Name {
		return e
	}
	if found := e.group.byName[name]; found != nil && !found.removed.Load() {
		return found
	}
	for _, other := range e.mux.routes.all() {
		if other.route.Name == name && other.group.base == e.group.base {
			return other
		}
	}
	return nil
}

// An entry is a route as a Mux holds it.
type entry struct {
	route Route
	mux   *Mux
	group *group

	pattern    *router.Pattern
	vars       []router.Var
	queryKeys  []queryKey
	binder     *binding.Binder // nil unless the route is Typed
	isTemplate bool            // the pattern has variables
	fixedURI   string          // the URI with no values; "" if the pattern needs some

	handler Handler // Read with its middleware

	removed      atomic.Bool
	schemas      schemas
	stuckReads   guard.Stuck
	stuckLookups guard.Stuck // all its other functions
}

func newEntry(m *Mux, g *group, route Route) (*entry, error) {
	route.Pattern = g.base + route.Pattern
	route.ParsesURI = route.ParsesURI || isFromSDK(route.Read)
	if err := checkRoute(&route); err != nil {
		return nil, fmt.Errorf("route %q: %w", route.Pattern, err)
	}
	pattern, err := router.Parse(route.Pattern)
	if err != nil {
		return nil, err
	}
	e := &entry{route: route, mux: m, group: g, pattern: pattern, vars: pattern.Vars()}
	e.route.entry = e
	e.isTemplate = len(e.vars) > 0
	if route.binder != nil {
		e.binder, err = route.binder.Fit(e.vars, g.vars)
		if err != nil {
			return nil, fmt.Errorf("route %q: %w", route.Pattern, err)
		}
	}
	e.queryKeys = e.findQueryKeys()
	if e.isComplete(nil) {
		e.fixedURI, err = pattern.URI(nil)
		if err != nil {
			return nil, err
		}
	}
	e.handler = wrap(route.Read, slices.Concat(m.opts.Middleware, route.Middleware))
	if g.byName[route.Name] == nil {
		g.byName[route.Name] = e
	}
	return e, nil
}

// scopeName is the scope-token of RFC 6749.
var scopeName = regexp.MustCompile(`^[!#-\[\]-~]+$`)

func checkRoute(r *Route) error {
	switch scope := r.Cacheable.CacheScope; {
	case r.err != nil:
		return r.err
	case r.Name == "":
		return errors.New("it has no Name")
	case r.Read == nil:
		return errors.New("it has no Read")
	case scope != "" && scope != scopePrivate && scope != scopePublic:
		return fmt.Errorf("its cache scope is %q; want %q or %q", scope, scopePrivate, scopePublic)
	case slices.ContainsFunc(r.Scopes, func(s string) bool { return !scopeName.MatchString(s) }):
		return fmt.Errorf("its Scopes are %q; want one in each, with no space or quote", r.Scopes)
	case r.Cacheable.TTLMs < 0:
		return errors.New("its cache TTL is negative")
	}
	return nil
}

func (e *entry) variable(name string) (router.Var, bool) {
	for _, v := range e.vars {
		if v.Name == name {
			return v, true
		}
	}
	return router.Var{}, false
}

// isComplete reports whether vars has every value that the pattern needs.
func (e *entry) isComplete(vars Vars) bool {
	return !slices.ContainsFunc(e.vars, func(v router.Var) bool { return !v.Optional && vars[v.Name] == "" })
}

func listSeparator(v router.Var) string {
	if v.Query {
		return ","
	}
	return "/"
}

// values turns vars into the router's form. An empty optional segment or list
// is absent, and a name that the pattern lacks is dropped.
func (e *entry) values(vars Vars) router.Values {
	values := make(router.Values, 0, len(vars))
	for _, v := range e.vars {
		switch text, ok := vars[v.Name]; {
		case !ok, text == "" && (v.List || !v.Query):
		case v.List:
			for item := range strings.SplitSeq(text, listSeparator(v)) {
				values = append(values, router.Value{Name: v.Name, Text: item})
			}
		default:
			values = append(values, router.Value{Name: v.Name, Text: text})
		}
	}
	return values
}

// varsOf is the inverse of values.
func (e *entry) varsOf(values router.Values) Vars {
	vars := Vars{}
	for _, v := range e.vars {
		switch all := values.All(v.Name); {
		case all == nil:
		case v.List:
			vars[v.Name] = strings.Join(all, listSeparator(v))
		default:
			vars[v.Name] = all[0]
		}
	}
	return vars
}

func (e *entry) uri(vars Vars) (string, error) {
	for name := range vars {
		if _, ok := e.variable(name); !ok {
			return "", fmt.Errorf("pattern %q has no variable %q", e.route.Pattern, name)
		}
	}
	return e.pattern.URI(e.values(vars))
}

// partialRequest returns a request that has only some of the values, or none.
func (e *entry) partialRequest(c caller, vars Vars) *Request {
	req := &Request{Route: &e.route, values: e.values(vars)}
	req.setCaller(c)
	if !e.isTemplate {
		req.URI = e.fixedURI
	}
	return req
}

// instanceRequest returns the request that a client would make for vars.
func (e *entry) instanceRequest(c caller, vars Vars) (*Request, error) {
	uri, err := e.uri(vars)
	if err != nil {
		return nil, err
	}
	req, err := e.mux.Lookup(uri)
	if err != nil {
		return nil, err
	}
	if req.Route != &e.route {
		return nil, fmt.Errorf("%s belongs to the route %q", uri, req.Route.Pattern)
	}
	req.setCaller(c)
	return req, nil
}

func (e *entry) comparePattern(pattern string) int { return cmp.Compare(e.route.Pattern, pattern) }
