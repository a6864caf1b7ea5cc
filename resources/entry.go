package resources

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpres/mcpres/resources/internal/binding"
	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/router"
)

// An entry is a route as a Mux holds it.
type entry struct {
	route Route
	mux   *Mux
	group *group

	pattern    *router.Pattern // with the route's QueryKeys
	vars       []router.Var
	queryKeys  []queryKey
	binder     *binding.Binder // nil unless the route is Typed
	isTemplate bool            // the listed pattern has variables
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
	pattern, err := router.Parse(withQueryKeys(route.Pattern, route.QueryKeys))
	if err != nil {
		return nil, err
	}
	e := &entry{route: route, mux: m, group: g, pattern: pattern, vars: pattern.Vars()}
	e.route.entry = e
	e.isTemplate = len(e.vars) > len(route.QueryKeys)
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
