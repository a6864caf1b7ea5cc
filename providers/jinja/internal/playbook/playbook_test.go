package playbook_test

import (
	"testing"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
)

// FuzzSpans checks that every part of every fragment has a place in the file.
func FuzzSpans(f *testing.F) {
	f.Add("- a: \"é\\u00e9 \\\n  {{ b }}\"\n  when: &x c ==\n    'd''e'\n")
	f.Add("\uFEFF- a: |+\r\n    {{ b }}\r\n\r\n  that: [ '{% c %}', *x ]")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		tasks, _ := playbook.Read(t.Context(), text)
		fragments, invalid := tasks.Fragments, tasks.Invalid
		file := playbook.NewText(text)
		if invalid != nil && int(file.Line(invalid.Line).Start) > len(text) {
			t.Errorf("%+v is past the end", invalid)
		}
		for _, fragment := range fragments {
			for start := range int32(len(fragment.Source)) {
				span := file.Span(fragment, lexer.Span{Start: start, End: start + 3})
				if span.Start < 0 || span.End < span.Start || int(span.End) > len(text) {
					t.Fatalf("%q at %d spans %v", fragment.Source, start, span)
				}
			}
		}
	})
}
