package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/internal/jsonsize"
)

// A note tells the model that a reply was cut, and how to go on. For example:
//
//	[Cut. This is bytes 0-39511 of 195204 (lines 1-812 of 4120); bytes 39512-195203 are left out.
//	To go on, read file:///big.py?bytes=39512-&rev=5f3a09c1
//	Or ask for less, with a query key: select=$.key (a JSONPath, on JSON), ...]
type note struct {
	*pager
	form    noteForm
	outline string
	maxSize int // whatever the page, the note is no longer than this
}

// A small budget gets a shorter note, so that there is room for content.
type noteForm int

const (
	noNote noteForm = iota // next is still in the _meta
	nextOnly
	shortNote
	fullNote
)

// maxOutline is the most bytes that a note spends on the shape of JSON.
const maxOutline = 1500

// newNote returns the fullest note that leaves a quarter of the budget, or else
// one that leaves room for a character.
func (p *pager) newNote(budget int) *note {
	n := &note{pager: p, form: fullNote}
	if p.query.since != "" {
		n.form = nextOnly // no key narrows a diff
	}
	if p.budget == 0 {
		return n
	}
	// No page has longer numbers than an empty one at the very end.
	last := span{p.want.end, p.want.end}
	next := p.link(last, p.total, p.source.Revision)
	for ; n.form > noNote; n.form-- {
		n.maxSize = noteSize(n.compose(last, next, n.maxLines()))
		room := budget * 3 / 4
		if n.form == nextOnly {
			room = budget - jsonsize.MaxGrowth
		}
		if n.maxSize > room {
			continue
		}
		if n.form > nextOnly && p.hasOutline() {
			n.outline = outline(p.text, min(maxOutline, p.budget/4, room-n.maxSize), p.query.selector != nil)
			n.maxSize += jsonsize.Text(n.outline)
		}
		return n
	}
	n.maxSize = 0
	return n
}

// write returns the note for a page that holds the span.
func (n *note) write(s span, next string) string {
	var lines lineNumbers
	if n.text != "" {
		before, through := n.text[:s.start-n.offset], n.text[:s.end-n.offset]
		lines = lineNumbers{first: strings.Count(before, "\n") + 1, last: countLines(through), total: countLines(n.text)}
	}
	return n.compose(s, next, lines)
}

type lineNumbers struct{ first, last, total int }

func (n *note) maxLines() lineNumbers {
	total := countLines(n.text)
	return lineNumbers{total + 1, total, total}
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

func (n *note) compose(s span, next string, lines lineNumbers) string {
	switch n.form {
	case noNote:
		return ""
	case nextOnly:
		return "[Cut. Next: " + next + " ]"
	case shortNote:
		return fmt.Sprintf("[Cut at byte %d of %d. Next: %s\nOr use %s.%s]", s.end, n.total, next, strings.Join(n.keys(), ", "), n.outline)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "[Cut. This is bytes %d-%d of %d", s.start, s.end-1, n.total)
	if lines.total > 1 {
		fmt.Fprintf(&b, " (lines %d-%d of %d)", lines.first, lines.last, lines.total)
	}
	fmt.Fprintf(&b, "; bytes %d-%d are left out.\nTo go on, read %s\n", s.end, n.want.end-1, next)
	fmt.Fprintf(&b, "Or ask for less, with a query key: %s.%s]", strings.Join(n.examples(), ", "), n.outline)
	return b.String()
}

// keys returns the view keys that the route has.
func (n *note) keys() []string {
	var keys []string
	for _, key := range []string{keySelect, keyLines, keyBytes} {
		if n.offers(key) {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return []string{"the resource's own keys"}
	}
	return keys
}

var keyExamples = map[string]string{
	keySelect: "select=$.key (a JSONPath, on JSON)",
	keyLines:  "lines=10-20 or lines=-20 (the last 20, on text)",
	keyBytes:  "bytes=0-999",
}

func (n *note) examples() []string {
	examples := n.keys()
	for i, key := range examples {
		if example, ok := keyExamples[key]; ok {
			examples[i] = example
		}
	}
	return examples
}

// hasOutline reports whether the note describes the shape of JSON. That takes
// a few passes over it, so large JSON is described only on its first page.
func (p *pager) hasOutline() bool {
	const large = 1 << 20
	if len(p.text) > large && p.want.start > p.offset {
		return false
	}
	return isJSON(p.source.MIMEType) && json.Valid([]byte(p.text))
}
