package lint

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkLoopControls finds a break or continue that is in no loop. The else of a
// loop is outside it, and so is a macro, block or call inside it.
//
//	{% if done %}{% break %}{% endif %}
func (l *linter) checkLoopControls() {
	if l.hasErrors {
		return // the loop's own tag may be what is broken
	}
	for n := range l.each(l.strayControls) {
		word := "break"
		if n.Kind == ast.Continue {
			word = "continue"
		}
		l.findings.Add(diag.Error, diag.LoopControlOutsideLoop, n.Span, "`%s` is not in a `for` loop", word)
	}
}
