package resources

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/resources/internal/viewseam"
	"github.com/mcpres/mcpres/router"
)

// A queryKey is a key that a route's pattern has.
type queryKey struct {
	name string
	many bool // it may be repeated
}

// readQuery looks at the parts of a URI that the router ignores, and refuses
// what nobody would read. It returns the view's keys, and the query and the
// fragment without them.
func (e *entry) readQuery(uri string) (viewKeys router.Values, rest string, err error) {
	uri, fragment, hasFragment := strings.Cut(uri, "#")
	if hasFragment && !e.route.ParsesURI && !strings.Contains(e.route.Pattern, "#") {
		return nil, "", Invalidf(`invalid URI: this resource takes no fragment; write "#" as %%23 if it is part of a name or a value`)
	}
	_, query, _ := strings.Cut(uri, "?")
	var seen, kept []string
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(field, "=")
		name = unescape(name)
		key, isOwn := e.queryKey(name)
		isView := !isOwn && slices.ContainsFunc(e.mux.opts.View.Keys, func(key viewseam.Key) bool { return key.Name == name })
		switch {
		case !isOwn && !isView && !e.route.ParsesURI:
			return nil, "", Invalidf("invalid URI: unknown query key %q; %s", name, e.validKeys())
		case slices.Contains(seen, name):
			return nil, "", Invalidf("invalid URI: query key %q is repeated, but takes one value", name)
		case isView || isOwn && !key.many:
			seen = append(seen, name)
		}
		if isView {
			viewKeys = append(viewKeys, router.Value{Name: name, Text: unescape(value)})
		} else {
			kept = append(kept, field)
		}
	}
	if len(kept) > 0 {
		rest = "?" + strings.Join(kept, "&")
	}
	if hasFragment {
		rest += "#" + fragment
	}
	return viewKeys, rest, nil
}

func (e *entry) queryKey(name string) (queryKey, bool) {
	for _, key := range e.queryKeys {
		if key.name == name {
			return key, true
		}
	}
	return queryKey{}, false
}

// unescape decodes a piece of a URI. As in the router, "+" is a plus.
func unescape(text string) string {
	decoded, _ := url.PathUnescape(text) // the router has refused bad escapes
	return cmp.Or(decoded, text)
}

func (e *entry) validKeys() string {
	var names []string
	for _, key := range e.queryKeys {
		names = append(names, key.name)
	}
	for _, key := range e.mux.opts.View.Keys {
		if !strings.HasPrefix(key.Name, "_") && !slices.Contains(names, key.Name) {
			names = append(names, key.Name)
		}
	}
	if len(names) == 0 {
		return "this resource takes none"
	}
	return "this resource takes " + strings.Join(names, ", ")
}

// optionalKeys matches the expressions that hold a pattern's optional keys.
var optionalKeys = regexp.MustCompile(`\{[?&][^}]*\}`)

// findQueryKeys returns the keys of the entry's pattern: those that are written
// out, as in "?q={text}", and then the optional ones.
func (e *entry) findQueryKeys() []queryKey {
	many := func(name string) bool {
		v, _ := e.variable(name)
		return v.List || e.binder != nil && e.binder.TakesMany(name)
	}
	var keys []queryKey
	pattern, _, _ := strings.Cut(e.route.Pattern, "#")
	if start := strings.IndexByte(pattern, '?'); start > 0 {
		written := optionalKeys.ReplaceAllString(pattern[start-1:], "")
		for _, field := range strings.Split(strings.Replace(written, "?", "&", 1), "&")[1:] {
			name, value, _ := strings.Cut(strings.TrimSuffix(field, "{"), "=")
			keys = append(keys, queryKey{unescape(name), many(strings.Trim(value, "{+*}"))})
		}
	}
	for _, v := range e.vars {
		if v.Query && v.Optional {
			keys = append(keys, queryKey{unescape(v.Name), many(v.Name)})
		}
	}
	return keys
}

// withQueryKeys returns a pattern that also has the given optional keys.
func withQueryKeys(pattern string, keys []string) string {
	if len(keys) == 0 {
		return pattern
	}
	end := len(pattern)
	if i := strings.IndexByte(pattern, '#'); i >= 0 {
		end = len(strings.TrimSuffix(pattern[:i], "{"))
	}
	operator := "{?"
	if strings.Contains(pattern[:end], "?") {
		operator = "{&"
	}
	return pattern[:end] + operator + strings.Join(keys, ",") + "}" + pattern[end:]
}

// setQueryKey returns uri with a key set to the values, in place of any that it had.
func setQueryKey(uri, name string, values ...string) string {
	uri, fragment, hasFragment := strings.Cut(uri, "#")
	path, query, _ := strings.Cut(uri, "?")
	fields := slices.DeleteFunc(strings.Split(query, "&"), func(field string) bool {
		key, _, _ := strings.Cut(field, "=")
		return key == "" || unescape(key) == name
	})
	for _, value := range values {
		fields = append(fields, strings.ReplaceAll(url.QueryEscape(name)+"="+url.QueryEscape(value), "+", "%20"))
	}
	uri = path + "?" + strings.Join(fields, "&")
	if hasFragment {
		uri += "#" + fragment
	}
	return uri
}
