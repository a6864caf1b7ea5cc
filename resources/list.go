package resources

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
	"github.com/mcpres/mcpres/resources/internal/guard"
)

// A lister works out one caller's list entries, for the length of one request.
type lister struct {
	mux    *Mux
	turn   *turn
	caller caller

	pageSize int
	prefix   string // that the URIs must start with
	reserved int    // bytes of the budget that the host's own resources take
	quiet    bool   // the instances are only counted, so their failures are not logged

	plan []*routeList // under a budget, once it has been made
	err  error        // why the entries ended early
}

// A routeList is what one route adds to the lists.
type routeList struct {
	entry   *entry
	tenants []tenant // for which it is present
	shown   bool     // its template may be listed

	fixed     []listed // the resources that need no values but the base's
	instances []listed
	cut       bool // it has more instances than these
	failed    bool // it may have
}

// A listed is a resource and its place in the list.
type listed struct {
	*mcp.Resource
	at cursor.Position
}

// eachRoute yields f's result for each entry, in order. Slow routes run side by
// side, so that they share the request's deadline.
func eachRoute[T any](l *lister, entries []*entry, f func(context.Context, *entry) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		patience := min(50*time.Millisecond, l.mux.opts.ReadTimeout/20)
		for value, err := range guard.Each(l.turn, patience, entries, f) {
			if err != nil {
				l.err = l.turn.explain()
				return
			}
			if !yield(value) {
				return
			}
		}
	}
}

// routes returns the entries, from a pattern on, that could have a URI with the
// prefix and that keep accepts.
func (l *lister) routes(from string, keep func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(l.mux.routes.from(from)), func(e *entry) bool {
		return !keep(e) || !e.mayStartWith(l.prefix)
	})
}

// mayStartWith reports whether some URI of the route could start with prefix.
// "app://{tenant}/notes/{id}" may start with "app://acme/no", but not with
// "app://acme/files". Where it cannot tell, it says yes.
func (e *entry) mayStartWith(prefix string) bool {
	if prefix == "" || !e.isTemplate {
		return strings.HasPrefix(e.fixedURI, prefix)
	}
	segments, wanted := strings.Split(e.route.Pattern, "/"), strings.Split(prefix, "/")
	for i, want := range wanted {
		if i == len(segments) {
			return false
		}
		literal, rest, hasVariable := strings.Cut(segments[i], "{")
		isStart := i == len(wanted)-1 && strings.HasPrefix(literal, want)
		fits := want == literal || hasVariable && strings.HasPrefix(want, literal)
		if !isStart && !fits {
			return false
		}
		if strings.ContainsAny(rest, "+#") || strings.HasSuffix(segments[i], "{") { // it may span segments
			return true
		}
	}
	return true
}

// hasResources reports whether a route may add to resources/list.
func (e *entry) hasResources() bool {
	return e.fixedURI != "" || e.route.List != nil || e.hasTenants()
}

// begin returns all of a route's list but its instances.
func (l *lister) begin(ctx context.Context, e *entry) *routeList {
	ask := func(ctx context.Context) (*routeList, error) { return l.askHooks(ctx, e) }
	if e.route.Present == nil && l.mux.opts.Authorize == nil && !e.hasTenants() {
		list, _ := ask(ctx) // none of the host's code runs, so it cannot fail
		return list
	}
	t := l.turn.within(ctx, l.mux.opts.ReadTimeout)
	defer t.end()
	list, err := guarded(t, &e.stuckLookups, ask)
	if err != nil {
		l.logFailure(ctx, e, err)
		return &routeList{entry: e, failed: true}
	}
	return list
}

func (l *lister) askHooks(ctx context.Context, e *entry) (*routeList, error) {
	tenants, err := e.tenants(ctx, l.caller)
	if err != nil {
		return nil, err
	}
	list := &routeList{entry: e}
	for _, t := range tenants {
		if !e.isPresent(ctx, l.caller, t) {
			continue
		}
		list.tenants = append(list.tenants, t)
		if !e.isComplete(Vars(t)) {
			continue
		}
		req, err := e.instanceRequest(l.caller, Vars(t))
		if err == nil && strings.HasPrefix(req.URI, l.prefix) && l.mux.allows(ctx, req) {
			at := cursor.Position{Pattern: e.route.Pattern, Tenant: t.key(), URI: req.URI}
			list.fixed = append(list.fixed, listed{e.fixedResource(req.URI), at})
		}
	}
	present := len(list.tenants) > 0 || len(tenants) == 0 && e.isPresent(ctx, l.caller, nil)
	list.shown = e.isTemplate && present && l.mux.allows(ctx, e.partialRequest(l.caller, nil))
	return list, nil
}

func (l *lister) logFailure(ctx context.Context, e *entry, err error) {
	if wanted := ctx.Err() == nil || l.turn.timedOut(); wanted && !l.quiet {
		l.mux.logger().ErrorContext(ctx, "List failed", "route", e.route.Pattern, "error", err)
	}
}

// resources yields the resources after a position that the caller may see.
func (l *lister) resources(after cursor.Position) iter.Seq2[cursor.Position, *mcp.Resource] {
	if l.mux.opts.View.Budget > 0 {
		return l.plannedResources(after)
	}
	return func(yield func(cursor.Position, *mcp.Resource) bool) {
		lists := eachRoute(l, l.routes(after.Pattern, (*entry).hasResources), func(ctx context.Context, e *entry) []listed {
			var resume cursor.Position
			if e.route.Pattern == after.Pattern {
				resume = after
			}
			list := l.begin(ctx, e)
			l.addInstances(ctx, list, resume, instanceLimits{page: l.pageSize + 1})
			return list.after(resume)
		})
		for list := range lists {
			for _, r := range list {
				if !yield(r.at, r.Resource) {
					return
				}
			}
		}
	}
}

// after returns the route's resources that follow a position. Those of each
// tenant are in the order of their URIs, but resumable instances come last, as
// they were yielded.
func (list *routeList) after(at cursor.Position) []listed {
	order := func(a, b cursor.Position) int {
		if a.Count > 0 || b.Count > 0 {
			return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Count, b.Count))
		}
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.URI, b.URI))
	}
	all := slices.Concat(list.fixed, list.instances)
	slices.SortStableFunc(all, func(a, b listed) int { return order(a.at, b.at) })
	all = slices.CompactFunc(all, func(a, b listed) bool { return a.URI == b.URI })
	return slices.DeleteFunc(all, func(r listed) bool { return order(r.at, at) <= 0 })
}

// maxCountTime is how long a list of templates waits to learn whether a route's
// instances are cut.
const maxCountTime = 5 * time.Second

// templates yields the templates after a position that the caller may see.
func (l *lister) templates(after cursor.Position) iter.Seq2[cursor.Position, *mcp.ResourceTemplate] {
	return func(yield func(cursor.Position, *mcp.ResourceTemplate) bool) {
		wanted := func(e *entry) bool { return e.isTemplate && e.route.Pattern > after.Pattern }
		var lists iter.Seq[*routeList]
		if l.mux.opts.View.Budget > 0 {
			lists = slices.Values(l.makePlan())
		} else {
			counter := *l
			counter.quiet = true
			lists = eachRoute(l, l.routes(after.Pattern, wanted), func(ctx context.Context, e *entry) *routeList {
				list := l.begin(ctx, e)
				if list.shown {
					counter.addInstances(ctx, list, cursor.Position{}, instanceLimits{})
				}
				return list
			})
		}
		for list := range lists {
			if list.shown && wanted(list.entry) && !yield(cursor.Position{Pattern: list.entry.route.Pattern}, list.template()) {
				return
			}
		}
	}
}
