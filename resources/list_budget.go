package resources

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
)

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

// makePlan decides what is listed under a budget. Every fixed resource is, and
// the templates share the room that is left for their instances.
func (l *lister) makePlan() []*routeList {
	if l.plan != nil {
		return l.plan
	}
	room := l.mux.pageBytes(1) - l.reserved
	entries := l.routes("", func(*entry) bool { return true })
	l.plan = slices.AppendSeq([]*routeList{}, eachRoute(l, entries, func(ctx context.Context, e *entry) *routeList {
		list := l.begin(ctx, e)
		l.addInstances(ctx, list, cursor.Position{}, instanceLimits{bytes: max(room, 1)})
		return list
	}))

	left := room
	sizes := make([][]int, len(l.plan))
	for i, list := range l.plan {
		if list.entry.hasTenants() {
			list.takeTurns()
		}
		seen := map[string]bool{}
		for _, r := range list.fixed {
			left -= cursor.Size(r.Resource)
			seen[r.URI] = true
		}
		list.instances = slices.DeleteFunc(list.instances, func(r listed) bool {
			repeat := seen[r.URI]
			seen[r.URI] = true
			return repeat
		})
		for _, r := range list.instances {
			sizes[i] = append(sizes[i], cursor.Size(r.Resource))
		}
	}
	for i, count := range cursor.Share(max(left, 0), sizes) {
		if list := l.plan[i]; count < len(list.instances) {
			list.instances, list.cut = list.instances[:count], true
		}
	}
	return l.plan
}

// takeTurns orders a route's resources so that cutting their end is fair to its
// tenants: first the first of each, then the second. A resource that is fixed
// but for its tenant counts as an instance, as there may be any number of them.
func (list *routeList) takeTurns() {
	all := slices.Concat(list.fixed, list.instances)
	counts := map[string]int{}
	for i := range all {
		counts[all[i].at.Tenant]++
		all[i].at.Count = counts[all[i].at.Tenant]
	}
	slices.SortStableFunc(all, func(a, b listed) int { return cmp.Compare(a.at.Count, b.at.Count) })
	list.fixed, list.instances = nil, all
}

// plannedResources yields the plan's resources, the fixed ones first. Their
// positions are counts, since the whole plan is made again for each page.
func (l *lister) plannedResources(after cursor.Position) iter.Seq2[cursor.Position, *mcp.Resource] {
	return func(yield func(cursor.Position, *mcp.Resource) bool) {
		var fixed, instances []listed
		for _, list := range l.makePlan() {
			fixed = append(fixed, list.fixed...)
			instances = append(instances, list.instances...)
		}
		for i, r := range slices.Concat(fixed, instances) {
			if i >= after.Count && !yield(cursor.Position{URI: r.URI, Count: i + 1}, r.Resource) {
				return
			}
		}
	}
}

// fits takes room for an entry. A page has at least one entry, whatever the
// budget, as long as that is within the limit of a result.
func (m *Mux) fits(room *cursor.Room, entry any) bool {
	return room.Take(entry) || room.Hopeless() && m.opts.View.Budget > 0 && cursor.Size(entry) < m.opts.MaxResultBytes/3
}

// nextCursor returns the cursor for a page that ends at last, because the entry
// at unfit did not fit.
func nextCursor(room *cursor.Room, method string, last, unfit cursor.Position) (string, error) {
	if room.Hopeless() {
		return "", Failf("the list entry of %q is over the limit of a result (MaxResultBytes)", cmp.Or(unfit.Pattern, unfit.URI))
	}
	return cursor.List{Method: method, Position: last}.Encode(), nil
}
