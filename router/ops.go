package router

// Within a mixed or span segment, each variable takes as much as it can and
// gives back one byte at a time until the rest matches. For {a}-{b} on "x-y-z",
// a tries "x-y-z", "x-y-", then "x-y", which leaves "-" and b = "z".
//
// That is quadratic or worse if done naively. But each variable is started at
// ever earlier positions, and an end that failed once fails again. So a
// variable only tries the ends up to its previous start, and the whole match is
// linear in the length of the text.

import (
	"strings"
	"unicode/utf8"
)

// An opMatch is the state of one call of matchOps.
type opMatch struct {
	text     string             // the URI, cut where the match must end
	previous [maxCaptures]int32 // each variable's last start; 0 if it had none
}

// matchOps reports whether ops match all of l.uri[pos:end], and captures their
// variables from index captured on.
func (l *lookup) matchOps(ops []op, pos, end, captured int) bool {
	m := opMatch{text: l.uri[:end]}
	return m.run(l, ops, pos, captured)
}

func (m *opMatch) run(l *lookup, ops []op, pos, captured int) bool {
	for i := range ops {
		switch o := &ops[i]; o.kind {
		case opLiteral, opSlash:
			pos = o.skipLiteral(m.text, pos)
			if pos < 0 {
				return false
			}
		case opEmpty:
			l.capture(captured, pos, pos)
			captured++
		case opVar:
			return m.runVar(l, o, ops[i+1:], pos, captured)
		}
	}
	return pos == len(m.text)
}

// runVar tries the values of the variable o from the longest to the shortest,
// until the rest of the ops match what follows.
func (m *opMatch) runVar(l *lookup, o *op, rest []op, start, captured int) bool {
	text, isSegmentList := m.text, o.sep == "/"
	if isSegmentList && strings.HasPrefix(text[start:], "/") {
		return false
	}
	if previous := int(m.previous[captured]); previous > 0 {
		if start >= previous {
			return false
		}
		text = text[:previous]
	}
	m.previous[captured] = int32(start)
	for end := o.longest(text, start); end > start; end = stepBack(text, end) {
		if isSegmentList && text[end-1] == '/' {
			continue
		}
		if m.run(l, rest, end, captured+1) {
			l.capture(captured, start, end)
			return true
		}
	}
	return false
}

// longest returns where the longest value that starts at pos ends.
func (o *op) longest(text string, pos int) int {
	if o.spans && o.max == 0 && o.sep != "/" {
		return len(text)
	}
	for count := 0; pos < len(text); {
		raw := text[pos]
		if raw == o.stop || raw == '/' && (!o.spans || o.sep == "/" && text[pos-1] == '/') {
			break
		}
		c, next := byteAt(text, pos)
		if utf8.RuneStart(c) {
			count++
			if o.max > 0 && count > o.max {
				break
			}
		}
		pos = next
	}
	return pos
}

// skipLiteral returns the position after the literal, or -1 if it is not at pos.
func (o *op) skipLiteral(text string, pos int) int {
	for i := range len(o.text) {
		if pos == len(text) {
			return -1
		}
		escaped := text[pos] == '%'
		var c byte
		c, pos = byteAt(text, pos)
		if o.fold {
			c = lower(c)
		}
		switch {
		case c != o.text[i]:
			return -1
		case c == '/' && escaped == (o.kind == opSlash): // "/" and %2F are not the same.
			return -1
		case escaped && o.strict && inSegment[c]:
			return -1
		}
	}
	return pos
}
