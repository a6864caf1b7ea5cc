package resources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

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
