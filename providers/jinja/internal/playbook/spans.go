package playbook

import (
	"strings"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Text is a YAML file, in which it finds the places of fragments.
type Text struct {
	src   string
	lines []int // the offset of each

	// The last string that was placed, and the offset of each byte of its value.
	node    *yamljson.Node
	offsets []int32

	// The last position that was looked up. Strings come in order, so the next
	// search on a long line starts here.
	line, column, offset int
}

// NewText returns the Text of a file.
func NewText(src string) *Text {
	t := &Text{src: src, lines: []int{lexer.Origin(src)}}
	for i, r := range src {
		isBreak := r == '\n' || r == '\r' && !strings.HasPrefix(src[i:], "\r\n") || r == '\u0085' || r == '\u2028' || r == '\u2029'
		if isBreak {
			t.lines = append(t.lines, i+utf8.RuneLen(r))
		}
	}
	return t
}

// Line returns an empty span at the start of a line, counted from 1.
func (t *Text) Line(line int) lexer.Span {
	start := int32(t.lines[max(0, min(line, len(t.lines))-1)])
	return lexer.Span{Start: start, End: start}
}

// Span turns a span of a fragment's Source into one of the file.
func (t *Text) Span(f Fragment, span lexer.Span) lexer.Span {
	if t.node != f.node {
		t.node, t.offsets = f.node, t.align(f.node)
	}
	size := len(f.node.Value)
	start := min(max(int(span.Start)-f.prefix, 0), size)
	end := min(max(int(span.End)-f.prefix, 0), size)
	if end <= start {
		return lexer.Span{Start: t.offsets[start], End: t.offsets[start]}
	}
	return lexer.Span{Start: t.offsets[start], End: min(t.offsets[end-1]+1, int32(len(t.src)))}
}

// align returns the offset in the file of each byte of a string's value, and of
// its end. YAML gives only where the string starts. The two texts differ in
// quotes, escapes and white space, so it steps through both together.
func (t *Text) align(n *yamljson.Node) []int32 {
	src, value := t.src, n.Value
	at := t.valueStart(n)
	offsets := make([]int32, 0, len(value)+1)
	for i := 0; i < len(value); {
		_, size := utf8.DecodeRuneInString(value[i:])
		blank := isSpace(value[i])
		for at < len(src) && (isSpace(src[at]) && !blank || isEscapedBreak(n, src[at:])) {
			at++
		}
		width := size
		switch rest := src[at:]; {
		case n.Style&yamljson.DoubleQuotedStyle != 0 && len(rest) > 1 && rest[0] == '\\':
			width = 2 + map[byte]int{'x': 2, 'u': 4, 'U': 8}[rest[1]]
		case n.Style&yamljson.SingleQuotedStyle != 0 && value[i] == '\'':
			width = 2
		case blank && (rest == "" || !isSpace(rest[0])):
			width = 0
		}
		for k := range size {
			offsets = append(offsets, int32(min(at+k, len(src))))
		}
		i, at = i+size, min(at+width, len(src))
	}
	return append(offsets, int32(at))
}

func isEscapedBreak(n *yamljson.Node, rest string) bool {
	return n.Style&yamljson.DoubleQuotedStyle != 0 && (strings.HasPrefix(rest, "\\\n") || strings.HasPrefix(rest, "\\\r"))
}

// valueStart returns the offset after a string's anchor, tag and opening mark.
func (t *Text) valueStart(n *yamljson.Node) int {
	if t.line != n.Line || t.column > n.Column {
		t.line, t.column, t.offset = n.Line, 1, int(t.Line(n.Line).Start)
	}
	for ; t.column < n.Column; t.column++ {
		_, size := utf8.DecodeRuneInString(t.src[t.offset:])
		t.offset += size
	}
	rest := t.src[t.offset:]
	for strings.HasPrefix(rest, "&") || strings.HasPrefix(rest, "!") {
		rest = strings.TrimLeft(from(rest, " \t\r\n"), " \t\r\n")
	}
	switch {
	case n.Style&(yamljson.LiteralStyle|yamljson.FoldedStyle) != 0:
		rest = from(rest, "\r\n")
	case n.Style&(yamljson.SingleQuotedStyle|yamljson.DoubleQuotedStyle) != 0 && rest != "":
		rest = rest[1:]
	}
	return len(t.src) - len(rest)
}

// from returns text from the first of the characters on, or "".
func from(text, chars string) string {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return text[i:]
	}
	return ""
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
