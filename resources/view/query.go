package view

import (
	"math"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

const (
	keySelect = "select"
	keyLines  = "lines"
	keyBytes  = "bytes"
	keyRev    = "rev"

	// keyPart is bytes and rev in one, as in _part=1000-@5f3a09c1. It is what
	// next uses on a route that declares either of those keys itself.
	keyPart = "_part"
)

var allKeys = []string{keySelect, keyLines, keyBytes, keyRev, keyPart}

// toTheEnd is the end of a range such as "10-".
const toTheEnd = math.MaxInt64

// A span is a range of bytes, from 0, without its end.
type span struct{ start, end int64 }

func (s span) size() int64 { return s.end - s.start }

// A lineRange is the lines from first to last, from 1, or else the tail.
type lineRange struct {
	first, last int64
	tail        int64 // if not 0, that many lines from the end
}

// A query holds the view keys of a request. An absent one is "" or nil.
type query struct {
	selector string
	lines    *lineRange
	bytes    *span
	rev      string
}

func (q query) isEmpty() bool { return q == query{} }

func parseQuery(mux viewseam.Read) (query, error) {
	var q query
	selector, ok := mux.Key(keySelect)
	if ok && selector == "" {
		return q, resources.Invalidf("select is empty: %s", selectExample)
	}
	q.selector = selector

	if value, ok := mux.Key(keyLines); ok {
		lines, ok := parseLines(value)
		if !ok {
			return q, resources.Invalidf("lines=%.40q is not a range of lines, which count from 1: "+
				"write lines=10-20, lines=10- (to the end), lines=7 or lines=-20 (the last 20)", value)
		}
		q.lines = &lines
	}

	value, hasBytes := mux.Key(keyBytes)
	rev, hasRev := mux.Key(keyRev)
	if part, ok := mux.Key(keyPart); ok {
		if hasBytes || hasRev {
			return q, resources.Invalidf("%s cannot be used with bytes or rev", keyPart)
		}
		value, rev, hasRev = strings.Cut(part, "@")
		hasBytes = true
	}
	if hasRev && (!hasBytes || rev == "") {
		return q, resources.Invalidf("rev goes with bytes, as in bytes=1000-&rev=5f3a09c1: take both from the URI that a cut reply gives")
	}
	if hasRev && q.lines != nil {
		// The offsets in a next URI are in the whole content. Within the lines, they would give the wrong text.
		return q, resources.Invalidf("lines cannot be added to the URI that a cut reply gives: read that as it is, or drop its bytes and rev")
	}
	if hasBytes {
		bytes, ok := parseBytes(value)
		if !ok {
			return q, resources.Invalidf("bytes=%.40q is not a range of bytes, which count from 0: "+
				"write bytes=0-999 or bytes=1000- (to the end)", value)
		}
		q.bytes, q.rev = &bytes, rev
	}
	return q, nil
}

// parseLines reads "10-20", "10-", "7" or "-20".
func parseLines(value string) (lineRange, bool) {
	if count, isTail := strings.CutPrefix(value, "-"); isTail {
		n, ok := parseNumber(count)
		return lineRange{tail: n}, ok && n > 0
	}
	if !strings.Contains(value, "-") {
		value += "-" + value
	}
	first, last, ok := parseRange(value)
	return lineRange{first: first, last: last}, ok && first > 0
}

// parseBytes reads "0-999" or "1000-".
func parseBytes(value string) (span, bool) {
	first, last, ok := parseRange(value)
	if last == toTheEnd {
		return span{first, toTheEnd}, ok
	}
	return span{first, last + 1}, ok
}

func parseRange(value string) (first, last int64, ok bool) {
	from, to, hasDash := strings.Cut(value, "-")
	first, ok = parseNumber(from)
	if !ok || !hasDash {
		return 0, 0, false
	}
	if to == "" {
		return first, toTheEnd, true
	}
	last, ok = parseNumber(to)
	return first, last, ok && first <= last
}

// parseNumber takes only digits. A number that overflows is past any end, and
// so becomes the largest there is.
func parseNumber(digits string) (int64, bool) {
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n, true
}
