package view

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

const joinField = keyJoin + "=1"

// A linker writes the URIs of a resource's parts.
type linker struct {
	uri   string
	mux   viewseam.Read
	query query
}

// offers reports whether key is a view key on this route, and not the route's own.
func (l linker) offers(key string) bool { return !l.mux.RouteHas(key) }

// link returns the URI of a span, such as app://log?bytes=1000-&rev=5f3a09c1.
//
// Lines have become offsets, so that no page has to count them again from the
// start. They stay only where they say what since or until looks at.
func (l linker) link(s span, total int64, rev string) string {
	q := l.query
	fields := q.contentKeys(q.followsChanges())
	if q.since != "" {
		fields = append(fields, keySince+"="+string(q.since))
	}
	if q.until != nil {
		fields = append(fields, keyUntil+"="+escape(q.until.text))
	}
	if q.join {
		fields = append(fields, joinField)
	}
	return withQuery(l.uri, append(fields, l.rangeFields(s, total, rev))...)
}

// rangeFields returns bytes and rev, or what stands in for them on this route.
func (l linker) rangeFields(s span, total int64, rev string) string {
	key, revPrefix := keyBytes, "&"+keyRev+"="
	if !l.offers(keyBytes) || !l.offers(keyRev) {
		key, revPrefix = keyPart, escape("@")
	}
	fields := key + "=" + strconv.FormatInt(s.start, 10) + "-"
	if s.end < total {
		fields += strconv.FormatInt(s.end-1, 10)
	}
	if rev != "" {
		fields += revPrefix + escape(rev)
	}
	return fields
}

// contentKeys returns select, and lines if asked, as fields of a query.
func (q query) contentKeys(withLines bool) []string {
	var fields []string
	if q.selector != nil {
		fields = append(fields, keySelect+"="+escape(q.selector.text))
	}
	if q.lines != nil && withLines {
		fields = append(fields, keyLines+"="+q.lines.String())
	}
	return fields
}

func (l lineRange) String() string {
	if l.tail > 0 {
		return "-" + strconv.FormatInt(l.tail, 10)
	}
	if l.last == toTheEnd {
		return strconv.FormatInt(l.first, 10) + "-"
	}
	return strconv.FormatInt(l.first, 10) + "-" + strconv.FormatInt(l.last, 10)
}

// withQuery adds fields, such as "lines=7", to the query of a URI.
func withQuery(uri string, fields ...string) string {
	uri, fragment, hasFragment := strings.Cut(uri, "#")
	separator := "?"
	if strings.Contains(uri, "?") {
		separator = "&"
	}
	uri += separator + strings.Join(fields, "&")
	if hasFragment {
		uri += "#" + fragment
	}
	return uri
}

// escape writes a query's value. In a resource's URI, "+" is not a space.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
