package lint

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

var loopAttributes = strings.Fields("index index0 revindex revindex0 first last length cycle depth depth0 previtem nextitem changed")

// checkLoopAttributes finds attributes that a loop's "loop" lacks.
//
//	{% for a in b %}{{ loop.frist }}{% endfor %}
//
// Jinja takes them for undefined, which hides the mistake.
func (l *linter) checkLoopAttributes() {
	if l.bindings["loop"] != nil {
		return
	}
	for n := range l.each(l.loopAttributes) {
		if name := l.Text(n); !slices.Contains(loopAttributes, name) {
			l.findings.Add(diag.Warning, diag.UnknownLoopAttribute, n.Span, "`loop` has no attribute %v%v",
				diag.Quote(name), diag.DidYouMean(diag.Guess(name, loopAttributes)))
		}
	}
}
