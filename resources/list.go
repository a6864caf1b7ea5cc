package resources

// There is one way to list. Each route makes a routeList for the caller. Under
// a budget, their instances are cut to share one page. listPage then takes the
// entries that follow a cursor.

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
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
	locked    bool // the caller lacks its scopes
}

// A listed is a resource and its place in the list.
type listed struct {
	*mcp.Resource
	at cursor.Position
}

// newLister waits for a request's turn. Call the end method of that.
func (m *Mux) newLister(ctx context.Context, session *mcp.ServerSession, extra *mcp.RequestExtra) (*lister, error) {
	t, err := m.limits.begin(ctx, session)
	return &lister{mux: m, turn: t, caller: callerOf(ctx, extra), pageSize: m.opts.PageSize}, err
}

// eachRoute yields f's result for each entry, in order. Slow routes run side by
// side, so that they share the request's deadline.
func eachRoute[T any](l *lister, entries []*entry, f func(context.Context, *entry) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		patience := min(50*time.Millisecond, l.mux.opts.ReadTimeout/20)
		for value, err := range guard.Each(l.turn.Context, patience, entries, f) {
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
	template := e.partialRequest(l.caller, nil)
	list := &routeList{entry: e, locked: template.checkScopes() != nil}
	for _, t := range tenants {
		if !e.isPresent(ctx, l.caller, t) {
			continue
		}
		list.tenants = append(list.tenants, t)
		if !e.isComplete(Vars(t)) {
			continue
		}
		req, err := e.instanceRequest(l.caller, Vars(t))
		if err == nil && strings.HasPrefix(req.URI, l.prefix) && l.mux.sees(ctx, req) {
			at := cursor.Position{Pattern: e.route.Pattern, Tenant: t.key(), URI: req.URI}
			list.fixed = append(list.fixed, listed{e.fixedResource(req.URI), at})
		}
	}
	present := len(list.tenants) > 0 || len(tenants) == 0 && e.isPresent(ctx, l.caller, nil)
	list.shown = e.isTemplate && present && l.mux.sees(ctx, template)
	return list, nil
}

func (l *lister) logFailure(ctx context.Context, e *entry, err error) {
	if wanted := ctx.Err() == nil || l.turn.timedOut(); wanted && !l.quiet {
		l.mux.log(ctx, slog.LevelError, "List failed", err, "route", e.route.Pattern)
	}
}

// lists yields the lists of the wanted routes, from a position on.
func (l *lister) lists(from cursor.Position, wanted func(*entry) bool, limits instanceLimits) iter.Seq[*routeList] {
	gather := func(from cursor.Position, wanted func(*entry) bool, limits instanceLimits) iter.Seq[*routeList] {
		return eachRoute(l, l.routes(from.Pattern, wanted), func(ctx context.Context, e *entry) *routeList {
			list := l.begin(ctx, e)
			l.addInstances(ctx, list, from, limits)
			return list
		})
	}
	if l.mux.opts.View.Budget == 0 {
		return gather(from, wanted, limits)
	}
	if l.plan == nil { // a route's share depends on all the others
		room := max(l.mux.pageBytes(1)-l.reserved, 1)
		all := gather(cursor.Position{}, func(*entry) bool { return true }, instanceLimits{bytes: room})
		l.plan = slices.AppendSeq([]*routeList{}, all)
		shareRoom(l.plan, room)
	}
	return slices.Values(slices.DeleteFunc(slices.Clone(l.plan), func(list *routeList) bool {
		return !wanted(list.entry) || list.entry.route.Pattern < from.Pattern
	}))
}

// templates yields the templates after a position that the caller may see.
func (l *lister) templates(after cursor.Position) iter.Seq2[cursor.Position, *mcp.ResourceTemplate] {
	return func(yield func(cursor.Position, *mcp.ResourceTemplate) bool) {
		wanted := func(e *entry) bool { return e.isTemplate && e.route.Pattern > after.Pattern }
		for list := range l.lists(after, wanted, instanceLimits{countOnly: true}) {
			if list.shown && !yield(cursor.Position{Pattern: list.entry.route.Pattern}, list.template()) {
				return
			}
		}
	}
}

// resources yields the resources after a position that the caller may see.
func (l *lister) resources(after cursor.Position) iter.Seq2[cursor.Position, *mcp.Resource] {
	return func(yield func(cursor.Position, *mcp.Resource) bool) {
		round := func(after cursor.Position, pick func(*routeList) []listed) bool {
			for list := range l.lists(after, (*entry).hasResources, instanceLimits{page: l.pageSize + 1}) {
				for _, r := range following(pick(list), after) {
					r.at.Late = after.Late
					if !yield(r.at, r.Resource) {
						return false
					}
				}
			}
			return true
		}
		fixed := func(list *routeList) []listed { return list.fixed }
		instances := func(list *routeList) []listed { return list.instances }
		switch {
		case l.mux.opts.View.Budget == 0:
			round(after, func(list *routeList) []listed { return slices.Concat(list.fixed, list.instances) })
		case after.Late:
			round(after, instances)
		case round(after, fixed): // a model may read only the first page, so these come first
			round(cursor.Position{Late: true}, instances)
		}
	}
}

// following returns those of one route's resources that follow a position. Each
// tenant's are in the order of their URIs, but resumable instances come last, as
// they were yielded.
func following(all []listed, at cursor.Position) []listed {
	order := func(a, b cursor.Position) int {
		inTenant := cmp.Compare(a.URI, b.URI)
		if a.Count > 0 || b.Count > 0 {
			inTenant = cmp.Compare(a.Count, b.Count)
		}
		return cmp.Or(cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Tenant, b.Tenant), inTenant)
	}
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b listed) int { return order(a.at, b.at) })
	all = slices.CompactFunc(all, func(a, b listed) bool { return a.URI == b.URI })
	return slices.DeleteFunc(all, func(r listed) bool { return order(r.at, at) <= 0 })
}

// envelopeBytes is room for what surrounds the entries of a page: its keys,
// cache hints, cursor and _meta.
const envelopeBytes = 400

// pageBytes returns how many bytes the entries of one page may take. A tool's
// page is sent more than once, which copies says.
func (m *Mux) pageBytes(copies float64) int {
	limit := m.opts.MaxResultBytes
	if budget := m.opts.View.Budget; budget > 0 {
		limit = min(limit, budget-min(envelopeBytes, budget/4))
	}
	return int(float64(limit) / copies)
}

// A listRoom is what one page of a list can hold.
type listRoom struct {
	method         string // whose cursor goes on
	entries, bytes int
	shared         bool // the page has the host's entries, so it can do without ours
}

// listPage returns the entries that fit a page, and the cursor of the next.
func listPage[T any](l *lister, room listRoom, entries iter.Seq2[cursor.Position, T]) (items []T, next string, err error) {
	var places []cursor.Position
	items, more, _ := fit(room.entries, room.bytes, func(yield func(T, int) bool) {
		for at, item := range entries {
			places = append(places, at)
			if !yield(item, cursor.Size(item)-len(",")) {
				return
			}
		}
	}, func(int) (int, error) { return 0, nil }) // pageBytes leaves room for a cursor
	if len(items) == 0 {
		return items, "", l.err
	}
	// fit takes the first entry, whatever its size.
	switch size := cursor.Size(items[0]); {
	case room.shared && (room.entries <= 0 || size > room.bytes):
		return nil, cursor.List{Method: room.method}.Encode(), nil
	case size > max(room.bytes, l.mux.opts.MaxResultBytes/3):
		return nil, "", Failf("the list entry of %q is over the limit of a result (MaxResultBytes)", places[0].Pattern)
	case more:
		return items, cursor.List{Method: room.method, Position: places[len(items)-1]}.Encode(), nil
	}
	return items, "", l.err
}
