package view

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

const (
	keySelect = "select"
	keyLines  = "lines"
	keyBytes  = "bytes"
	keyRev    = "rev"
	keySince  = "since"
	keyUntil  = "until"
	keyWait   = "wait"

	// keyPart is bytes and rev in one, as in _part=1000-@5f3a09c1. It is what
	// next uses on a route that declares either of those keys itself.
	keyPart = "_part"

	// keyJoin says that a program will join the pages. They need no note, so
	// even a blob can be cut.
	keyJoin = "_join"
)

var allKeys = []viewseam.Key{
	{Name: keySelect, Help: "for JSON, a JSONPath such as $.stats, $.items[0:5].name or $.items[?@.size>100]; gives an array of what it matches"},
	{Name: keyLines, Help: "for text, lines from 1, inclusive: 10-20, 10- (to the end), 7, or -20 (the last 20)", Numeric: true},
	{Name: keyBytes, Help: "bytes from 0, inclusive: 0-999, or 1000- (to the end)"},
	{Name: keySince, Help: `to see what changes: first "now", which gives a rev; later that rev, which gives a diff`},
	{Name: keyUntil, Help: "for JSON, a JSONPath such as $.matches[0] or $.jobs[?@.state=='done']; waits until it matches, then gives the resource"},
	{Name: keyWait, Help: "the most seconds to wait: with since, for a change; with until, for a match (default 20)", Numeric: true},
	{Name: keyRev}, {Name: keyPart}, {Name: keyJoin},
}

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
	selector *selector
	lines    *lineRange
	since    revision
	until    *selector
	wait     time.Duration
	bytes    *span
	rev      string
	join     bool
}

func (q query) narrows() bool { return q.selector != nil || q.lines != nil || q.bytes != nil }

func (q query) followsChanges() bool { return q.since != "" || q.until != nil }

func parseQuery(keys viewseam.Read) (q query, err error) {
	if value, ok := keys.Key(keySelect); ok {
		if q.selector, err = parseSelector(keySelect, value); err != nil {
			return q, err
		}
	}
	if value, ok := keys.Key(keyLines); ok {
		lines, ok := parseLines(value)
		if !ok {
			return q, resources.Invalidf("lines=%.40q is not a range of lines, which count from 1: "+
				"write lines=10-20, lines=10- (to the end), lines=7 or lines=-20 (the last 20)", value)
		}
		q.lines = &lines
	}
	if err := q.parseChangeKeys(keys); err != nil {
		return q, err
	}
	_, q.join = keys.Key(keyJoin)
	err = q.parseByteKeys(keys)
	return q, err
}

func (q *query) parseChangeKeys(keys viewseam.Read) (err error) {
	if value, ok := keys.Key(keySince); ok {
		if q.since = revision(value); !q.since.isValid() {
			return resources.Invalidf("since=%.40q is not a revision: write since=now, and later the rev that it gives, as in since=5f3a09c17be2d640", value)
		}
	}
	if value, ok := keys.Key(keyUntil); ok {
		if q.since != "" {
			return resources.Invalidf("since and until cannot be used together: write since=now&wait=20 to wait for any change, or until=$.matches[0] for a match")
		}
		if q.until, err = parseSelector(keyUntil, value); err != nil {
			return err
		}
		q.wait = defaultWait
	}
	value, ok := keys.Key(keyWait)
	if !ok {
		return nil
	}
	if q.wait, ok = parseSeconds(value); !ok {
		return resources.Invalidf("wait=%.40q is not a number of seconds: write wait=20 or wait=0.5", value)
	}
	if !q.followsChanges() {
		return resources.Invalidf("wait goes with since or until, as in since=now&wait=20 or until=$.matches[0]&wait=20")
	}
	return nil
}

func (q *query) parseByteKeys(keys viewseam.Read) error {
	value, hasBytes := keys.Key(keyBytes)
	rev, hasRev := keys.Key(keyRev)
	if part, ok := keys.Key(keyPart); ok {
		if hasBytes || hasRev {
			return resources.Invalidf("%s cannot be used with bytes or rev", keyPart)
		}
		value, rev, hasRev = strings.Cut(part, "@")
		hasBytes = true
	}
	switch {
	case hasRev && (!hasBytes || rev == ""):
		return resources.Invalidf("rev goes with bytes, as in bytes=1000-&rev=5f3a09c1: take both from the URI that a cut reply gives")
	case hasRev && q.lines != nil && !q.followsChanges():
		// The offsets in a next URI are in the whole content. Within the lines, they would give the wrong text.
		return resources.Invalidf("lines cannot be added to the URI that a cut reply gives: read that as it is, or drop its bytes and rev")
	case hasBytes && !hasRev && q.since != "":
		return resources.Invalidf("since cannot follow a range of bytes: narrow it with select or lines, as in lines=-20&since=now")
	case !hasBytes:
		return nil
	}
	bytes, ok := parseBytes(value)
	if !ok {
		return resources.Invalidf("bytes=%.40q is not a range of bytes, which count from 0: "+
			"write bytes=0-999 or bytes=1000- (to the end)", value)
	}
	q.bytes, q.rev = &bytes, rev
	if hasRev {
		q.wait = 0 // it reads on in an answer that has come
	}
	return nil
}

// parseSeconds reads "20" or "0.5".
func parseSeconds(value string) (time.Duration, bool) {
	const most = 365 * 24 * 60 * 60 // past any deadline, and short of an overflow
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || strings.Trim(value, "0123456789.") != "" {
		return 0, false
	}
	return time.Duration(min(seconds, most) * float64(time.Second)), true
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
