package lint

import (
	"slices"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkDuplicates finds a block or a macro that is defined twice. Jinja refuses
// the block; the second macro silently replaces the first.
//
// Macros count only within one body, so each branch of an if may have its own.
func (l *linter) checkDuplicates() {
	if len(l.blocks) > 1 {
		l.reportRepeats(l.blocks, diag.Error, diag.DuplicateBlock, "block")
	}
	if !slices.ContainsFunc(l.macros, func(n *ast.Node) bool { return len(l.bindings[l.Text(n)]) > 1 }) {
		return
	}
	l.Walk(l.Node(ast.Root), func(parent *ast.Node) bool {
		for _, field := range []ast.Field{ast.InBody, ast.InElse} {
			var macros []*ast.Node
			for n := range l.Children(parent) {
				if n.Kind == ast.Macro && n.Field == field {
					macros = append(macros, n)
				}
			}
			l.reportRepeats(macros, diag.Warning, diag.DuplicateMacro, "macro")
		}
		return true
	})
}

func (l *linter) reportRepeats(nodes []*ast.Node, severity diag.Severity, code diag.Code, what string) {
	firsts := map[string]*ast.Node{}
	for n := range l.each(nodes) {
		name := l.Text(n)
		if first := firsts[name]; first != nil {
			l.findings.Add(severity, code, n.Span, "%s %v is already defined on line %d", what, diag.Quote(name), l.line(first))
		} else {
			firsts[name] = n
		}
	}
}
