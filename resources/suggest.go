package resources

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mcpres/mcpres/internal/editdist"
)

// A miss must stay cheap, so suggestions look only so far.
const (
	maxSuggestions     = 5
	suggestTimeout     = time.Second
	suggestRoutes      = 250    // on each side of the URI, in the order of patterns
	suggestInstances   = 10_000 // of the route that matched
	maxLiteralDistance = 2
)

// candidates maps a URI to its distance from the one that was asked for.
type candidates map[string]int

// suggest returns near URIs that the caller may see. It does not know whether
// the target is missing or denied, so the two look alike.
func (t *target) suggest(ctx context.Context, token *auth.TokenInfo) []string {
	ctx, cancel := context.WithTimeout(ctx, suggestTimeout)
	defer cancel()
	all := candidates{}
	for ; t != nil; t = t.passed {
		all.addRoutes(ctx, token, t)
		if t.err != nil {
			continue
		}
		// A failure here must not hide the real error, and is met again in lists.
		found, _ := guarded(ctx, t.mux, func(ctx context.Context) (candidates, error) { return t.nearInstances(ctx, token) })
		maps.Copy(all, found)
	}
	uris := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(all[a], all[b]), cmp.Compare(a, b))
	})
	return uris[:min(len(uris), maxSuggestions)]
}

// addRoutes looks for a slip in a route's literal text.
func (c candidates) addRoutes(ctx context.Context, token *auth.TokenInfo, t *target) {
	m, uri := t.mux, t.spelling
	routed := t.err == nil && m.allows(ctx, t.req.Route.entry.request(token, nil))
	lowered := strings.ToLower(uri)
	all := m.all()
	at, _ := slices.BinarySearchFunc(all, uri, (*entry).comparePattern)
	for _, e := range all[max(0, at-suggestRoutes):min(len(all), at+suggestRoutes)] {
		candidate := e.bare
		if candidate == "" && !routed {
			candidate = e.withLiterals(uri)
		}
		distance := editdist.Distance(lowered, strings.ToLower(candidate), maxLiteralDistance)
		if distance > maxLiteralDistance {
			continue
		}
		req, err := m.Lookup(candidate)
		if err != nil || req.Route != &e.route || t.err == nil && req.URI == t.req.URI {
			continue
		}
		if req.Token = token; m.listed(ctx, e) && m.allows(ctx, req) {
			c[req.URI] = distance
		}
	}
}

// withLiterals returns uri with the pattern's wholly literal segments in place
// of its own, or "" if they have different numbers of segments.
func (e *entry) withLiterals(uri string) string {
	pattern, _, _ := strings.Cut(e.route.Pattern, "{?")
	head, tail, spans := strings.Cut(pattern, "{+")
	if have, want := strings.Count(uri, "/"), strings.Count(pattern, "/"); have < want || have > want && !spans {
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

// nearInstances looks for a slip in the values, among those that the route can
// enumerate.
func (t *target) nearInstances(ctx context.Context, token *auth.TokenInfo) (candidates, error) {
	e := t.req.Route.entry
	asked, last := e.varsOf(t.req.values), ""
	for _, v := range e.vars {
		if v.Query && v.Optional {
			delete(asked, v.Name)
		} else if asked[v.Name] != "" {
			last = v.Name
		}
	}
	if last == "" || e.route.List == nil && e.route.Complete == nil || !t.mux.listed(ctx, e) {
		return nil, nil
	}

	found, scanned := candidates{}, 0
	consider := func(vars Vars) bool {
		if distance, ok := varsDistance(asked, vars); ok {
			if req, err := e.instance(token, vars); err == nil && t.mux.allows(ctx, req) {
				found[req.URI] = distance
			}
		}
		scanned++
		return scanned < suggestInstances
	}
	if e.route.Complete == nil {
		err := e.list(ctx, e.request(token, nil), func(in Instance) bool { return consider(in.Vars) })
		return found, err
	}
	vars := maps.Clone(asked)
	delete(vars, last)
	folder := asked[last][:strings.LastIndexByte(asked[last], '/')+1]
	values, err := e.route.Complete(ctx, e.request(token, vars), last, folder)
	for _, vars[last] = range values {
		if !consider(vars) {
			break
		}
	}
	return found, err
}

// varsDistance reports how far apart two different sets of values are, if each
// value is a likely slip for the other, or a fair part of it.
func varsDistance(asked, vars Vars) (int, bool) {
	total, same := 0, true
	for name, text := range asked {
		same = same && text == vars[name]
		a, b := strings.ToLower(text), strings.ToLower(vars[name])
		limit := min(max(2, len(a[strings.LastIndexByte(a, '/')+1:])/3), 6)
		distance := editdist.Distance(a, b, limit)
		if part := min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)); distance > limit && !part {
			return 0, false
		}
		total += distance
	}
	return total, !same
}
