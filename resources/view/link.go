package view

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

// A linker writes the URIs of a resource's parts.
type linker struct {
	req      *resources.Request
	selector string
}

// offers reports whether key is a view key on this route, and not the route's own.
func (l linker) offers(key string) bool {
	route := l.req.Route
	if slices.Contains(route.QueryKeys, key) ||
		strings.Contains(route.Pattern, "?"+key+"=") || strings.Contains(route.Pattern, "&"+key+"=") {
		return false
	}
	if !strings.Contains(route.Pattern, key) {
		return true
	}
	pattern, err := router.Parse(route.Pattern)
	return err == nil && !slices.ContainsFunc(pattern.Vars(), func(v router.Var) bool { return v.Query && v.Name == key })
}

// link returns the URI of a span, such as app://log?bytes=1000-&rev=5f3a09c1.
//
// It never has lines. They have become offsets, so that no page has to count
// them again from the start.
func (l linker) link(s span, total int64, rev string) string {
	bytes := strconv.FormatInt(s.start, 10) + "-"
	if s.end < total {
		bytes += strconv.FormatInt(s.end-1, 10)
	}
	keys, revPrefix := keyBytes+"="+bytes, "&"+keyRev+"="
	if !l.offers(keyBytes) || !l.offers(keyRev) {
		keys, revPrefix = keyPart+"="+bytes, escape("@")
	}
	if rev != "" {
		keys += revPrefix + escape(rev)
	}
	if l.selector != "" {
		keys = keySelect + "=" + escape(l.selector) + "&" + keys
	}

	uri, fragment, hasFragment := strings.Cut(l.req.URI, "#")
	if strings.Contains(uri, "?") {
		uri += "&" + keys
	} else {
		uri += "?" + keys
	}
	if hasFragment {
		uri += "#" + fragment
	}
	return uri
}

// escape writes a query's value. In a resource's URI, "+" is not a space.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
