package ast

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// MinNodeBytes is less than the JSON of any tree takes for each of its Nodes,
// so a parse can stop as soon as its tree is sure to be too large.
const MinNodeBytes = 20

// UsualNodeBytes is about what the JSON of a real template takes for each node.
const UsualNodeBytes = 110

// JSON encodes the tree, whose source must be valid UTF-8. It gives up as soon
// as the encoding is longer than maxBytes. shown turns the value of a name,
// text or literal, and the span that it comes from, into what to write.
//
// It does not use encoding/json, which cannot stop early, and would need a
// second tree several times the size of this one.
func (t *Tree) JSON(maxBytes int, shown func(value string, from lexer.Span) string) (data []byte, ok bool) {
	e := encoder{tree: t, lines: lexer.NewLocator(t.Source), limit: maxBytes, shown: shown}
	e.buf = make([]byte, 0, max(0, min(len(t.Source)+UsualNodeBytes*len(t.Nodes), maxBytes))+1024)
	e.node(t.Node(Root))
	if e.full() {
		return nil, false
	}
	return e.buf, true
}

type encoder struct {
	tree  *Tree
	lines *lexer.Locator
	buf   []byte
	limit int
	shown func(value string, from lexer.Span) string
}

func (e *encoder) full() bool   { return len(e.buf) > e.limit }
func (e *encoder) raw(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) int(prefix string, n int) {
	e.buf = strconv.AppendInt(append(e.buf, prefix...), int64(n), 10)
}

func (e *encoder) node(n *Node) {
	if n == nil || e.full() {
		e.raw("null")
		return
	}
	layout := &layouts[n.Kind]
	e.raw("{")
	if !n.Kind.IsRecord() {
		line, column := e.lines.Locate(n.Start)
		e.raw(`"type":"`)
		e.raw(layout.name)
		e.int(`","span":{"start":`, int(n.Start))
		e.int(`,"end":`, int(n.End))
		e.int(`,"line":`, line)
		e.int(`,"column":`, column)
		e.raw("}")
	}
	for _, m := range layout.members {
		if m.shape != asFlag && n.Flags&m.flag != m.flag || m.shape == asOptional && e.tree.Child(n, m.field) == nil {
			continue
		}
		e.separate()
		e.raw(`"`)
		e.raw(m.key)
		e.raw(`":`)
		e.member(n, m)
	}
	e.raw("}")
}

// separate writes a comma, unless an object or array has just begun.
func (e *encoder) separate() {
	if last := e.buf[len(e.buf)-1]; last != '{' && last != '[' {
		e.raw(",")
	}
}

func (e *encoder) member(n *Node, m member) {
	t := e.tree
	switch m.shape {
	case asNode, asOptional:
		e.node(t.Child(n, m.field))
	case asList:
		e.raw("[")
		for id := n.First; id != Nil && !e.full(); id = t.Nodes[id].Next {
			if child := t.Node(id); child.Field == m.field {
				e.separate()
				e.node(child)
			}
		}
		e.raw("]")
	case asAlias:
		if child := t.Child(n, m.field); child != nil {
			e.string(e.shown(t.Name(child), child.Text))
		} else {
			e.raw("null")
		}
	case asFlag:
		e.buf = strconv.AppendBool(e.buf, n.Flags&m.flag != 0)
	case asName:
		e.string(e.shown(t.Name(n), n.Text))
	case asText:
		e.string(e.shown(t.Text(n), n.Text))
	case asOperator:
		if op := t.Text(n); len(op) > len("not") && strings.HasPrefix(op, "not") {
			e.string("not in") // whatever space is between the words
		} else {
			e.string(op)
		}
	case asLiteral:
		e.literal(n)
	}
}

func (e *encoder) literal(n *Node) {
	switch {
	case n.Flags&IsString != 0:
		e.string(e.shown(lexer.Unquote(e.tree.Text(n)), n.Text))
	case n.Flags&IsNumber != 0:
		number := lexer.Decimal(e.tree.Text(n))
		if masked := e.shown(number, n.Text); masked != number {
			e.string(masked)
		} else {
			e.raw(number)
		}
	case n.Flags&(IsTrue|IsFalse) != 0:
		e.buf = strconv.AppendBool(e.buf, n.Flags&IsTrue != 0)
	default:
		e.raw("null")
	}
}

func (e *encoder) string(s string) {
	const hex = "0123456789abcdef"
	e.buf = append(slices.Grow(e.buf, len(s)+2), '"')
	done := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		if e.full() {
			return
		}
		e.raw(s[done:i])
		done = i + 1
		if short := strings.IndexByte("\n\"\\\r\t", c); short >= 0 {
			e.buf = append(e.buf, '\\', `n"\rt`[short])
		} else {
			e.buf = append(e.buf, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	e.raw(s[done:])
	e.raw(`"`)
}
