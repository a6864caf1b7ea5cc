package project

import (
	"sort"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/templates"
)

// The secrets of a file are what a read of the whole file would mask. A report
// is made from the true text, so that its spans and findings are true, and then
// hides what it took from those places.
type secrets struct {
	text   string
	places []redact.Span
	masks  int // made so far
}

func (s *Snapshot) secretsOf(name, text string) *secrets {
	return &secrets{text: text, places: s.project.opts.Mask.Spans(name, text)}
}

// within returns the places that overlap a span.
func (s *secrets) within(span lexer.Span) []redact.Span {
	first := sort.Search(len(s.places), func(i int) bool { return s.places[i].End > int(span.Start) })
	last := sort.Search(len(s.places), func(i int) bool { return s.places[i].Start >= int(span.End) })
	return s.places[first:max(first, last)]
}

// shown masks a value that was taken from a span.
func (s *secrets) shown(value string, from lexer.Span) string {
	if len(s.places) == 0 || from.Start == from.End {
		return value
	}
	places := s.within(from)
	if len(places) == 0 {
		return value
	}
	s.masks += len(places)
	// A string's value is found inside its quotes, unless it has escapes.
	offset := strings.Index(s.text[from.Start:from.End], value)
	if offset < 0 {
		return redact.Mask
	}
	var masked strings.Builder
	at, end := int(from.Start)+offset, int(from.Start)+offset+len(value)
	for _, place := range places {
		masked.WriteString(s.text[at:max(at, min(place.Start, end))] + redact.Mask)
		at = max(at, min(place.End, end))
		masked.WriteString(strings.Repeat("\n", strings.Count(s.text[min(max(place.Start, int(from.Start)), at):at], "\n")))
	}
	return masked.String() + s.text[at:end]
}

// hideIn masks lists of texts that were made of a tree's names and literals.
func (s *secrets) hideIn(tree *ast.Tree, lists ...[]string) {
	if len(s.places) == 0 {
		return
	}
	masks := s.masks
	names := map[string]bool{}
	var literals []string // each, and then its mask
	for i := range tree.Nodes {
		n := &tree.Nodes[i]
		if n.Text.Start == n.Text.End || len(s.within(n.Text)) == 0 {
			continue
		}
		names[tree.Text(n)] = true
		if n.Kind == ast.Literal {
			literals = append(literals, tree.Text(n), s.shown(tree.Text(n), n.Text))
		}
		if n.Flags&ast.IsString != 0 && len(tree.Text(n)) > 2 {
			value := lexer.Unquote(tree.Text(n))
			literals = append(literals, value, s.shown(value, n.Text))
		}
	}
	s.masks = masks
	replacer := strings.NewReplacer(literals...)
	for _, list := range lists {
		for i, text := range list {
			if list[i] = replacer.Replace(text); names[text] {
				list[i] = redact.Mask
			}
			if list[i] != text {
				s.masks++
			}
		}
	}
}

// hideInMessage withholds the message of a finding that may quote a secret.
func (s *secrets) hideInMessage(d *templates.Diagnostic) {
	const reach = 100 // past what a message can quote
	quoted := lexer.Span{Start: int32(d.Span.Start), End: int32(min(d.Span.End, d.Span.Start+reach))}
	if d.Code == string(diag.UnknownTag) {
		quoted.End = quoted.Start + reach // its span is only the tag's opener
	}
	if len(s.within(quoted)) > 0 {
		d.Message, d.Masked = "the details are masked, since they would quote a secret: "+redact.Mask, 1
	}
}
