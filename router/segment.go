package router

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The kinds of segment, most specific first.
type segmentKind uint8

const (
	literalSegment  segmentKind = iota // users
	mixedSegment                       // {date}.txt
	variableSegment                    // {id}
	spanSegment                        // {+path}/ast: the whole rest of the form
)

// A segment is one step down the tree.
type segment struct {
	kind segmentKind
	key  string // the decoded text of a literal; otherwise the shape
	hash uint32

	// For mixed and span segments:
	ops      []op
	captures int
	rank     []int // the greater is tried first
	mask     literalMask
}

func (s *segment) isEmpty() bool { return s.kind == literalSegment && s.key == "" }

// cutSegments cuts a form at its slashes, but keeps the rest of it in one segment
// from a span on. "a/{x}/{+p}/ast" gives "a", "{x}" and "{+p}/ast".
func cutSegments(ops []op) []*segment {
	var segments []*segment
	for {
		end := segmentEnd(ops)
		if slices.ContainsFunc(ops[:end], func(o op) bool { return o.spans }) {
			return append(segments, newSpan(ops))
		}
		segments = append(segments, newSegment(ops[:end]))
		switch {
		case end == len(ops):
			return segments
		case end > 0 && ops[end-1].kind == opGap:
			return append(segments, newSpan(ops[end+1:]))
		}
		ops = ops[end+1:]
	}
}

func segmentEnd(ops []op) int {
	if i := slices.IndexFunc(ops, func(o op) bool { return o.kind == opSlash }); i >= 0 {
		return i
	}
	return len(ops)
}

func newSegment(ops []op) *segment {
	if n := len(ops); n > 0 && ops[n-1].kind == opGap {
		ops = ops[:n-1]
	}
	switch {
	case !slices.ContainsFunc(ops, func(o op) bool { return o.captures() }):
		return newLiteral(literalText(ops))
	case len(ops) == 1 && ops[0].max == 0:
		return &segment{kind: variableSegment}
	}
	return newDynamic(mixedSegment, ops, []int{literalLen(ops)})
}

func newLiteral(text string) *segment {
	return &segment{kind: literalSegment, key: text, hash: hashText(0, text)}
}

// newSpan makes a span segment. Spans rank by the amount of literal text before
// the spanning variable, then by that after it, then by the remaining segments
// from left to right.
func newSpan(ops []op) *segment {
	at := slices.IndexFunc(ops, func(o op) bool { return o.spans })
	rank := []int{literalLen(ops[:max(at, 0)]), literalLen(ops[at+1:])}
	rest := ops
	if at < 0 { // an absent {/x*}, and the slash after it
		rank[1]++
	} else if end := segmentEnd(ops); end < len(ops) {
		rest = ops[end+1:]
	} else {
		return newDynamic(spanSegment, ops, rank)
	}
	for _, s := range cutSegments(rest) {
		switch s.kind {
		case literalSegment:
			rank = append(rank, math.MaxInt)
		case mixedSegment:
			rank = append(rank, 1+s.rank[0])
		default:
			rank = append(rank, 0)
		}
	}
	return newDynamic(spanSegment, ops, rank)
}

// newDynamic makes a mixed or span segment. Its key leaves out the names of
// variables, so {a}.txt and {b}.txt lead to the same node.
func newDynamic(kind segmentKind, ops []op, rank []int) *segment {
	s := &segment{kind: kind, ops: ops, rank: rank}
	var shape strings.Builder
	for _, o := range ops {
		fmt.Fprintf(&shape, "%d%q%t%d,%d%t%t;", o.kind, o.text, o.strict, o.max, o.stop, o.spans, o.sep == "/")
		if o.captures() {
			s.captures++
		}
	}
	s.key = shape.String()
	s.mask, s.hash = newLiteralMask(ops)
	return s
}

func literalText(ops []op) string {
	var b strings.Builder
	for _, o := range ops {
		b.WriteString(o.text)
	}
	return b.String()
}

func literalLen(ops []op) int { return len(literalText(ops)) }
