package resources

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpres/mcpres/resources/internal/viewseam"
	"github.com/mcpres/mcpres/router"
)

// A matchResult is a URI that has been matched, with or without success.
//
// If a route matched but refuses the URI, it has both a request and an error.
// That error must not give away a route that the caller may not see.
type matchResult struct {
	mux    *Mux
	rawURI string   // as the client wrote it
	req    *Request // nil if no route matched
	err    error
	denied atomic.Bool // by Authorize, which only observers are told

	// outer is the same URI as another Mux on the server failed to match it.
	outer *matchResult
}

// match finds the route for a URI, checks the values, and works out the
// canonical spelling: "APP://users/007/" may become "app://users/7".
func (m *Mux) match(uri string) *matchResult {
	found := &matchResult{mux: m, rawURI: uri, err: m.checkLength(uri)}
	if found.err != nil {
		return found
	}
	e, values, err := m.routes.find(uri)
	if err != nil {
		found.err = err
		return found
	}
	found.req = &Request{Route: &e.route, values: values}
	found.err = e.finishMatch(found.req, uri)
	return found
}

func (m *Mux) checkLength(uri string) error {
	if len(uri) > m.opts.MaxURIBytes {
		return Invalidf("invalid URI: it is %d bytes long, over the limit of %d (MaxURIBytes)", len(uri), m.opts.MaxURIBytes)
	}
	return nil
}

// finishMatch checks a request's values, and sets its URI and its view keys.
func (e *entry) finishMatch(req *Request, rawURI string) error {
	err := e.checkValues(req.values)
	if err != nil {
		return err
	}
	var rest string
	req.viewKeys, rest, err = e.readQuery(rawURI)
	if err != nil {
		return err
	}
	if e.binder != nil {
		e.binder.Normalize(req.values)
	}
	if len(req.values) == 0 && e.fixedURI != "" {
		req.URI = e.fixedURI
	} else if req.URI, err = e.pattern.URI(req.values); err != nil {
		return Invalidf("invalid URI: %w", err)
	}
	if e.route.ParsesURI {
		req.sentURI = sentPath(rawURI, req.URI) + rest
	}
	return nil
}

// sentPath returns the canonical URI up to its query, with the client's escapes.
// What the router forgives, such as "APP:" or a last slash, is left canonical.
func sentPath(rawURI, canonical string) string {
	sent, usual := strings.Split(beforeQuery(rawURI), "/"), strings.Split(beforeQuery(canonical), "/")
	if len(sent) > 1 && sent[len(sent)-1] == "" && usual[len(usual)-1] != "" {
		sent = sent[:len(sent)-1]
	}
	const caseless = 3 // the scheme, the nothing between "//", and the authority
	for i := range min(len(sent), len(usual), caseless) {
		if strings.EqualFold(sent[i], usual[i]) {
			sent[i] = usual[i]
		}
	}
	if path := strings.Join(sent, "/"); unescape(path) == unescape(beforeQuery(canonical)) {
		return strings.ReplaceAll(path, " ", "%20")
	}
	return beforeQuery(canonical)
}

func beforeQuery(uri string) string {
	if i := strings.IndexAny(uri, "?#"); i >= 0 {
		return uri[:i]
	}
	return uri
}

// checkValues refuses what is unsafe in a file name, since handlers often make
// one from a path variable.
func (e *entry) checkValues(values router.Values) error {
	if e.route.AllowDotDot {
		return nil
	}
	for _, v := range values {
		if !unsafeInPath(v.Text) {
			continue
		}
		if variable, _ := e.variable(v.Name); !variable.Query {
			return Invalidf(`invalid URI: variable %q: want no ".." element and no NUL`, v.Name)
		}
	}
	return nil
}

func unsafeInPath(text string) bool {
	if strings.IndexByte(text, 0) >= 0 {
		return true
	}
	if !strings.Contains(text, "..") {
		return false
	}
	for element := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if element == ".." {
			return true
		}
	}
	return false
}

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
