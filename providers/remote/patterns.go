package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/router"
)

var (
	expression    = regexp.MustCompile(`\{[^}]*\}`)
	spanningStart = regexp.MustCompile(`\{[+/]`)
	queryStart    = regexp.MustCompile(`\{[?&#]|[?#]`)
	fragmentStart = regexp.MustCompile(`\{?#`)
	optionalKeys  = regexp.MustCompile(`\{[?&]([^}]*)\}`)
	requiredKey   = regexp.MustCompile(`[?&](\w+)=`)
	endsWithKeys  = regexp.MustCompile(`\{[?&][^}]*\}$`)

	// notLiteral matches an escape, or a character that a template may not hold.
	notLiteral = regexp.MustCompile("%[[:xdigit:]]{2}|[\\x00-\\x20\\x7F\"%'<>\\\\^`{|}]")
)

// checkPrefix makes sure that the prefix can be cut from a canonical URI again.
func checkPrefix(prefix string) error {
	sample := prefix + "scheme:path"
	if p, err := router.Parse(sample); err == nil && !strings.ContainsAny(prefix, "?#") {
		if uri, _ := p.URI(nil); uri == sample {
			return nil
		}
	}
	return fmt.Errorf("the prefix %q cannot start a URI; want one such as \"docs+\" or \"app://docs/\"", prefix)
}

// literalPattern returns the pattern that matches one URI, which may hold
// characters that it should have escaped.
func literalPattern(uri string) string {
	return notLiteral.ReplaceAllStringFunc(uri, func(found string) string {
		if len(found) > 1 {
			return found
		}
		return fmt.Sprintf("%%%02X", found[0])
	})
}

// cutAt cuts s before the first match of start. Without one, all is before.
func cutAt(s string, start *regexp.Regexp) (before, rest string) {
	if at := start.FindStringIndex(s); at != nil {
		return s[:at[0]], s[at[0]:]
	}
	return s, ""
}

// queryKeys returns a pattern's query keys, as they would be written in {?...}.
func queryKeys(pattern string) []string {
	var keys []string
	for _, m := range requiredKey.FindAllStringSubmatch(pattern, -1) {
		keys = append(keys, m[1])
	}
	for _, m := range optionalKeys.FindAllStringSubmatch(pattern, -1) {
		keys = append(keys, strings.Split(m[1], ",")...)
	}
	return keys
}

// withQueryOf returns pattern, with the query keys and the fragment of other as
// optional parts. For a/{x}{?f} and a/{y}{?f,g}, that is a/{x}{?f,g}.
func withQueryOf(pattern, other string) string {
	pattern, fragment := cutAt(pattern, fragmentStart)
	if fragment == "" && strings.Contains(other, "#") {
		fragment = "{#fragment}"
	}
	for _, key := range queryKeys(other) {
		same := func(k string) bool { return strings.TrimSuffix(k, "*") == strings.TrimSuffix(key, "*") }
		switch {
		case slices.ContainsFunc(queryKeys(pattern), same):
		case endsWithKeys.MatchString(pattern):
			pattern = strings.TrimSuffix(pattern, "}") + "," + key + "}"
		case strings.Contains(pattern, "?"):
			pattern += "{&" + key + "}"
		default:
			pattern += "{?" + key + "}"
		}
	}
	return pattern + fragment
}

// widen returns a simpler pattern that matches all that the given one does. Each
// segment that has variables becomes one variable, and {+rest} takes over where
// one spans segments: x://{a}{b}/f/{+c}/{+d}?q={q} gives x://{part1}/f/{+rest}{?q}.
func widen(pattern string) string {
	path, _ := cutAt(pattern, queryStart)
	scheme, path, _ := strings.Cut(path, ":")
	path, spanning := cutAt(path, spanningStart)
	segments := strings.Split(path, "/")
	count := 0
	for i, segment := range segments {
		switch {
		case !expression.MatchString(segment):
			segments[i] = literalPattern(segment)
		case spanning != "" && i == len(segments)-1:
			segments[i] = "" // it is a part of the rest
		default:
			count++
			segments[i] = fmt.Sprintf("{part%d}", count)
		}
	}
	wider := scheme + ":" + strings.Join(segments, "/")
	if spanning != "" {
		wider += "{+rest}"
	}
	return withQueryOf(wider, pattern)
}

// samples returns a pattern's longest and shortest kinds of URI, in that order.
func samples(p *router.Pattern) []string {
	const text = "~/~" // one value for {x}, and two segments for {+x}
	var longest, shortest router.Values
	for _, v := range p.Vars() {
		value := router.Value{Name: v.Name, Text: text}
		longest = append(longest, value)
		if v.List {
			longest = append(longest, value)
		}
		if !v.Optional {
			shortest = append(shortest, router.Value{Name: v.Name, Text: "~"})
		}
	}
	var uris []string
	for _, values := range []router.Values{longest, shortest} {
		if uri, err := p.URI(values); err == nil {
			uris = append(uris, uri)
		}
	}
	return uris
}

func treeOf(p *router.Pattern) *router.Tree[struct{}] {
	var tree router.Tree[struct{}]
	_ = tree.Add(p, struct{}{}) // it has nothing to conflict with
	return &tree
}

// covers reports whether p matches the URIs of other, judging by samples.
func covers(p, other *router.Pattern) bool {
	alone := treeOf(p)
	uris := samples(other)
	return len(uris) > 0 && !slices.ContainsFunc(uris, func(uri string) bool {
		_, _, err := alone.Match(uri, nil)
		return err != nil
	})
}
