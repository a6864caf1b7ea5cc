package resources

import (
	"strings"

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

	// outer is the same URI as another Mux on the server failed to match it.
	outer *matchResult
}

// match finds the route for a URI, checks the values, and works out the
// canonical spelling: "APP://users/007/" may become "app://users/7".
func (m *Mux) match(uri string) *matchResult {
	all := new(struct { // one allocation for the three
		found  matchResult
		req    Request
		values [4]router.Value
	})
	found := &all.found
	found.mux, found.rawURI = m, uri
	found.err = m.checkLength(uri)
	if found.err != nil {
		return found
	}
	e, values, err := m.routes.find(uri, all.values[:0])
	if err == ErrNotFound { //nolint:errorlint // find returns the sentinel itself
		if usual, ok := usualFileURI(uri); ok {
			e, values, err = m.routes.find(usual, all.values[:0])
		}
	}
	if err != nil {
		found.err = err
		return found
	}
	found.req = &all.req
	found.req.Route, found.req.values = &e.route, values
	found.err = e.finishMatch(found.req, uri)
	return found
}

func (m *Mux) checkLength(uri string) error {
	if len(uri) > m.opts.MaxURIBytes {
		return Invalidf("invalid URI: it is %d bytes long, over the limit of %d (MaxURIBytes)", len(uri), m.opts.MaxURIBytes)
	}
	return nil
}

// usualFileURI turns RFC 8089's other spellings of a local file, "file:/a" and
// "file://localhost/a", into "file:///a".
func usualFileURI(uri string) (string, bool) {
	for _, prefix := range [...]string{"file://localhost/", "file:/"} {
		if len(uri) >= len(prefix) && strings.EqualFold(uri[:len(prefix)], prefix) {
			path := uri[len(prefix):]
			return "file:///" + path, !strings.HasPrefix(path, "/")
		}
	}
	return "", false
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
	for i := range min(len(sent), len(usual), len([]string{"scheme:", "", "authority"})) {
		if strings.EqualFold(sent[i], usual[i]) {
			sent[i] = usual[i]
		}
	}
	if path := strings.Join(sent, "/"); unescape(path) == unescape(beforeQuery(canonical)) {
		return path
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
