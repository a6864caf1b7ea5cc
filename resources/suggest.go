package resources

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpres/mcpres/internal/near"
)

// A miss must stay cheap, so suggestions look only so far.
const (
	maxSuggestions     = 5
	suggestTimeout     = time.Second
	suggestRoutes      = 250    // on each side of the URI, in the order of patterns
	suggestInstances   = 10_000 // of the route that matched
	suggestSlashes     = 16     // that might be escaped
	maxLiteralDistance = 2
)

// candidates maps a URI or a key to its distance from the one that was asked for.
type candidates map[string]int

func (c candidates) nearestFirst() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int {
		return cmp.Or(cmp.Compare(c[a], c[b]), cmp.Compare(a, b))
	})
}

// suggest returns near URIs for one that was not found. It does not know
// whether that is missing or denied, so the two look alike.
//
// Each search has a map of its own, since it may run on after its time is up.
// A failure here must not hide the real error, and is met again in lists.
func (found *matchResult) suggest(t *turn, c caller) []string {
	t = t.within(t.Context, suggestTimeout)
	defer t.end()
	all := candidates{}
	for miss := found; miss != nil; miss = miss.outer {
		nearby, _ := guarded(t, &miss.mux.limits.stuck, func(ctx context.Context) (candidates, error) {
			return miss.nearRoutes(ctx, c), nil
		})
		maps.Copy(all, nearby)
		if miss.err == nil {
			nearby, _ = guarded(t, &miss.req.Route.entry.stuckLookups, func(ctx context.Context) (candidates, error) {
				return miss.nearInstances(ctx, c)
			})
			maps.Copy(all, nearby)
		}
	}
	uris := all.nearestFirst()
	return uris[:min(len(uris), maxSuggestions)]
}

// nearRoutes looks for a slip in a route's literal text, or for slashes that
// should have been escaped.
func (found *matchResult) nearRoutes(ctx context.Context, c caller) candidates {
	m, uri, nearby := found.mux, found.rawURI, candidates{}
	routed := found.err == nil && m.sees(ctx, found.req.Route.entry.partialRequest(c, nil))
	all := m.routes.all()
	at, _ := slices.BinarySearchFunc(all, uri, (*entry).comparePattern)
	for _, e := range all[max(0, at-suggestRoutes):min(len(all), at+suggestRoutes)] {
		candidate := e.fixedURI
		if candidate == "" && (!routed || e.isFixedForTenant()) {
			candidate = e.withLiterals(uri)
		}
		if gap := len(uri) - len(candidate); max(gap, -gap) > maxLiteralDistance*utf8.UTFMax {
			continue
		}
		distance, ok := near.Distance(uri, candidate)
		if !ok || distance > maxLiteralDistance {
			continue
		}
		if req := found.suggestible(ctx, c, candidate); req != nil && req.Route == &e.route {
			nearby[req.URI] = distance
		}
	}
	if !routed {
		for _, uri := range found.withEscapedSlashes(ctx, c) {
			nearby[uri] = maxLiteralDistance + 1
		}
	}
	return nearby
}

// isFixedForTenant reports whether the pattern needs no values but the base's.
func (e *entry) isFixedForTenant() bool {
	vars := Vars{}
	for _, name := range e.group.vars {
		vars[name] = name
	}
	return e.isComplete(vars)
}

// suggestible returns the request for a candidate, if it is another URI and the
// caller may be told of it.
//
// Its values are the caller's own words, and nobody checks that they name
// something. So they are not authorized either: otherwise a suggestion would
// tell a missing instance from a denied one.
func (found *matchResult) suggestible(ctx context.Context, c caller, candidate string) *Request {
	req, err := found.mux.Lookup(candidate)
	if err != nil || found.err == nil && req.URI == found.req.URI || ctx.Err() != nil {
		return nil
	}
	e := req.Route.entry
	req.setCaller(c)
	subject := req
	if !e.isFixedForTenant() {
		subject = e.partialRequest(c, Vars(req.tenant()))
	}
	if !found.mux.sees(ctx, subject) || !e.isPresent(ctx, c, req.tenant()) {
		return nil
	}
	return req
}

// withEscapedSlashes returns the URIs that match once the fewest neighbouring
// slashes are escaped: "app://packages/@a/b" gives "app://packages/%40a%2Fb".
func (found *matchResult) withEscapedSlashes(ctx context.Context, c caller) []string {
	end := strings.IndexAny(found.rawURI+"?", "?#")
	path, query := found.rawURI[:end], found.rawURI[end:]
	start := 0
	if i := strings.Index(path, "://"); i >= 0 {
		start = i + len("://")
	}
	segments := strings.Split(strings.TrimSuffix(path[start:], "/"), "/")
	if len(segments) > suggestSlashes {
		return nil
	}
	var uris []string
	for count := 2; count <= len(segments) && uris == nil; count++ {
		for i := 0; i+count <= len(segments); i++ {
			joined := slices.Concat(segments[:i], []string{strings.Join(segments[i:i+count], "%2F")}, segments[i+count:])
			req := found.suggestible(ctx, c, path[:start]+strings.Join(joined, "/")+query)
			// A tenant's name is no likely place for a slash.
			if req != nil && !strings.Contains(req.tenant().key(), "/") {
				uris = append(uris, req.URI)
			}
		}
	}
	return uris
}

// withLiterals returns uri with the pattern's wholly literal segments in place
// of its own, or "" if they have different numbers of segments. For the pattern
// "app://users/{id}/posts", "app://user/7/post" gives "app://users/7/posts".
func (e *entry) withLiterals(uri string) string {
	pattern, _, _ := strings.Cut(e.route.Pattern, "{?")
	head, tail, spans := strings.Cut(pattern, "{+")
	have, want := strings.Count(uri, "/"), strings.Count(pattern, "/")
	if have < want || have > want && !spans {
		return ""
	}
	segments := strings.Split(uri, "/")
	before := strings.Count(head, "/")
	extra := len(segments) - 1 - before - strings.Count(tail, "/")
	for i, literal := range strings.Split(pattern, "/") {
		if i > before {
			i += extra
		}
		if !strings.ContainsAny(literal, "{}") {
			segments[i] = literal
		}
	}
	return strings.Join(segments, "/")
}

// nearInstances looks for a slip in the values of the route that matched.
func (found *matchResult) nearInstances(ctx context.Context, c caller) (candidates, error) {
	e, t := found.req.Route.entry, found.req.tenant()
	asked, last := found.req.Vars(), ""
	for _, v := range e.vars {
		if v.Query && v.Optional || e.hasTenants() && t[v.Name] != "" {
			delete(asked, v.Name)
		} else if asked[v.Name] != "" {
			last = v.Name
		}
	}
	if !e.hasTenants() && e.route.Suggest == nil && t[last] != "" {
		t = nil // the route lists the base's values itself
	}
	canEnumerate := last != "" && (e.route.List != nil || e.route.Complete != nil)
	if e.route.Suggest == nil && !canEnumerate || e.partialRequest(c, nil).checkScopes() != nil || !e.isPresent(ctx, c, t) {
		return nil, nil
	}

	nearby := candidates{}
	add := func(vars Vars, distance int) {
		req, err := e.instanceRequest(c, t.with(vars))
		if err == nil && req.URI != found.req.URI && ctx.Err() == nil && found.mux.allows(ctx, req) {
			nearby[req.URI] = distance
		}
	}
	if e.route.Suggest != nil {
		req := *found.req
		req.setCaller(c)
		all, err := e.route.Suggest(withRequest(ctx, &req), &req)
		for rank, vars := range all {
			add(vars, rank)
		}
		return nearby, err
	}

	scanned := 0
	consider := func(vars Vars) bool {
		if distance, ok := varsDistance(asked, vars); ok {
			add(vars, distance)
		}
		scanned++
		return scanned < suggestInstances
	}
	if e.route.Complete == nil {
		err := e.list(ctx, e.partialRequest(c, Vars(t)), func(in Instance) bool { return consider(in.Vars) })
		return nearby, err
	}
	vars := maps.Clone(asked)
	delete(vars, last)
	req := e.partialRequest(c, t.with(vars))
	folder := asked[last][:strings.LastIndexByte(asked[last], '/')+1]
	values, err := e.route.Complete(withRequest(ctx, req), req, last, folder)
	for _, value := range values {
		vars[last] = value
		if !consider(vars) {
			break
		}
	}
	return nearby, err
}

// varsDistance reports how far apart two different sets of values are, if each
// value is near the other.
func varsDistance(asked, vars Vars) (int, bool) {
	total, same := 0, true
	for name, text := range asked {
		same = same && text == vars[name]
		distance, ok := near.Distance(text, vars[name])
		if !ok {
			return 0, false
		}
		total += distance
	}
	return total, !same
}
