package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
)

// instanceLimits say when enough of a route's instances have been gathered,
// short of its MaxInstances. A field at zero is no limit.
type instanceLimits struct {
	page  int // of instances that can be resumed
	bytes int // of one tenant's instances

	countOnly bool // it is only to learn whether they are cut
}

// maxCountTime is how long a list of templates waits to learn whether a route's
// instances are cut.
const maxCountTime = 5 * time.Second

// addInstances calls a route's List for each tenant, from a position on.
func (l *lister) addInstances(ctx context.Context, list *routeList, from cursor.Position, limits instanceLimits) {
	e := list.entry
	if e.route.List == nil || len(list.tenants) == 0 || list.locked || limits.countOnly && !list.shown {
		return
	}
	if from.Pattern != e.route.Pattern {
		from = cursor.Position{}
	}
	wait := l.mux.opts.ReadTimeout
	if l.quiet || limits.countOnly {
		wait = maxCountTime
	}
	t := l.turn.within(ctx, wait)
	defer t.end()
	tenants := list.tenants
	g, err := guarded(t, &e.stuckLookups, func(ctx context.Context) (*gatherer, error) {
		g := &gatherer{lister: l, entry: e, limits: limits}
		for _, t := range tenants {
			start := cursor.Position{Pattern: e.route.Pattern, Tenant: t.key()}
			if start.Tenant < from.Tenant || g.full {
				continue
			}
			if start.Tenant == from.Tenant && from.Count > 0 {
				start = from
			}
			if err := g.gather(ctx, t, start); err != nil {
				return nil, err
			}
		}
		return g, nil
	})
	if err != nil {
		if !limits.countOnly {
			l.logFailure(ctx, e, err)
		}
		list.failed = true
		return
	}
	list.instances, list.cut = g.instances, g.cut
}

// A gatherer collects the instances of one route.
type gatherer struct {
	*lister
	entry  *entry
	limits instanceLimits

	instances []listed
	cut       bool // some instance was left out
	full      bool // no more are wanted, of any tenant
}

// gather adds one tenant's instances that the caller may see.
func (g *gatherer) gather(ctx context.Context, t tenant, start cursor.Position) error {
	e, m := g.entry, g.mux
	most, count := cmp.Or(max(e.route.MaxInstances, 0), m.opts.MaxInstances), start.Count
	listReq := e.partialRequest(g.caller, Vars(t))
	listReq.after = string(start.Key)

	var unfit error
	bytes := 0
	err := e.list(ctx, listReq, func(in Instance) bool {
		req, err := e.instanceRequest(g.caller, in.Vars)
		if err != nil {
			unfit = err
			return true
		}
		if !strings.HasPrefix(req.URI, g.prefix) || !m.allows(ctx, req) {
			return true
		}
		if count >= most {
			g.cut = true
			return false
		}
		count++
		r := listed{e.instanceResource(req, in), cursor.Position{Pattern: start.Pattern, Tenant: start.Tenant, URI: req.URI}}
		if in.Key != "" {
			r.at.Key, r.at.Count = []byte(in.Key), count
		}
		if g.limits.bytes > 0 {
			bytes += cursor.Size(r.Resource)
			if bytes > g.limits.bytes {
				g.cut = true
				return false
			}
		}
		g.instances = append(g.instances, r)
		g.full = in.Key != "" && g.limits.page > 0 && len(g.instances) >= g.limits.page
		return !g.full
	})
	if errors.Is(err, ErrMore) {
		g.cut, err = true, nil
	}
	if unfit != nil && !g.quiet && !g.limits.countOnly {
		m.log(ctx, slog.LevelWarn, "an instance has no URI and is not listed", unfit, "route", e.route.Pattern)
	}
	return err
}

// shareRoom cuts instances to fit a page. Every fixed resource is listed, and the
// templates share the room that is left.
func shareRoom(lists []*routeList, room int) {
	left := room
	sizes := make([][]int, len(lists))
	for i, list := range lists {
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
		if list := lists[i]; count < len(list.instances) {
			list.instances, list.cut = list.instances[:count], true
		}
	}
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
	for i := range all {
		all[i].at.Tenant, all[i].at.Count = "", i+1
	}
	list.fixed, list.instances = nil, all
}

// list calls the route's List, and holds it to the rules: nothing more is
// taken once yield has said stop, or the context has ended. Each instance gets
// the request's values of the base.
func (e *entry) list(ctx context.Context, req *Request, yield func(Instance) bool) error {
	more, t := true, req.tenant()
	err := e.route.List(withRequest(ctx, req), req, func(in Instance) bool {
		in.Vars = t.with(in.Vars)
		more = more && ctx.Err() == nil && yield(in)
		return more
	})
	return cmp.Or(err, ctx.Err())
}

func (e *entry) fixedResource(uri string) *mcp.Resource {
	r := &e.route
	return &mcp.Resource{
		URI: uri, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIMEType,
		Size: r.Size, Annotations: r.Annotations, Icons: r.Icons, Meta: r.Meta,
	}
}

func (e *entry) instanceResource(req *Request, in Instance) *mcp.Resource {
	r := &mcp.Resource{
		URI: req.URI, Name: in.Name, Title: in.Title, Description: in.Description, MIMEType: cmp.Or(in.MIMEType, e.route.MIMEType),
		Size: in.Size, Annotations: cmp.Or(in.Annotations, e.route.Annotations), Icons: in.Icons, Meta: in.Meta,
	}
	if r.Name == "" {
		r.Name = req.defaultName()
	}
	if r.Icons == nil {
		r.Icons = e.route.Icons
	}
	if r.Meta == nil {
		r.Meta = e.route.Meta
	}
	return r
}

func (r *Request) defaultName() string {
	texts := make([]string, len(r.values))
	for i, v := range r.values {
		texts[i] = v.Text
	}
	return cmp.Or(strings.Join(texts, "/"), r.Route.Name)
}

// template returns the route's template. Its description says if the list of
// resources lacks some of its instances.
func (list *routeList) template() *mcp.ResourceTemplate {
	e := list.entry
	r := &e.route
	template := &mcp.ResourceTemplate{
		URITemplate: r.Pattern, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIMEType,
		Annotations: r.Annotations, Icons: r.Icons, Meta: e.schemas.meta(e),
	}
	var note string
	switch {
	case list.locked:
		note = "To list or read these takes a token with the scopes " + strings.Join(r.Scopes, " ") + "."
	case list.cut:
		note = fmt.Sprintf("The list of resources is cut: it has only %d of these. Complete the template or search to find the others.", len(list.instances))
		// A server that mounts this one learns from this that it has to search.
		template.Meta = withMeta(template.Meta, "mcpres/cut", true)
	case list.failed:
		note = "The list of resources may lack some of these."
	default:
		return template
	}
	template.Description = strings.TrimSpace(r.Description + " " + note)
	return template
}
