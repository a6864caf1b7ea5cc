package lint

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkOutputOutsideBlocks finds output in a child that is in none of its
// blocks. Jinja drops it.
//
//	{% extends 'base.html' %}<p>Never shown</p>
//
// What stands between two blocks is one finding.
func (l *linter) checkOutputOutsideBlocks() {
	extends := l.topLevelExtends()
	if extends == nil || l.hasErrors {
		return
	}
	reported := false
	l.findOutput(extends.Next, func(n *ast.Node) bool {
		switch {
		case n.Kind == ast.Block:
			reported = false
		case !reported && (n.Kind == ast.Text || n.Kind == ast.Raw || n.Kind == ast.Output || n.Kind == ast.Trans):
			reported = true
			span, text := n.Span, l.Source[n.Start:n.End]
			span.Start += int32(len(text) - len(strings.TrimLeft(text, " \t\r\n")))
			span.End = span.Start + int32(len(strings.Trim(text, " \t\r\n")))
			l.findings.Add(diag.Warning, diag.OutputOutsideBlock, span, "this is never shown: a template that extends another prints only its blocks")
		}
		return true
	})
}
