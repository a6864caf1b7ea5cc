package resources

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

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
