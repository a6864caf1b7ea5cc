package lint

import (
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkUnusedMacros finds a macro of a page that no template uses, and no Python names.
//
//	{% macro row() %}...{% endmacro %}<table></table>
//
// A file that prints nothing is a library, whose users may be anywhere.
func (l *linter) checkUnusedMacros() {
	// After a syntax error, a use may be in what the parser skipped.
	if len(l.macros) == 0 || l.hasErrors || l.env.Dialect.Macros != nil {
		return
	}
	prints := false
	l.findOutput(l.Node(ast.Root).First, func(*ast.Node) bool {
		prints = true
		return false
	})
	if !prints {
		return
	}
	used := map[string]bool{}
	for i := range l.Nodes {
		if n := &l.Nodes[i]; n.Kind == ast.Name { // passing a macro on is a use too
			used[l.Text(n)] = true
		}
	}
	for n := range l.each(l.macros) {
		if name := l.Text(n); !used[name] && !l.env.Project.Mentioned(name) && !l.env.Project.Registered(builtins.Function, name).Known {
			l.findings.Add(diag.Warning, diag.UnusedMacro, n.Span, "macro %v is never called in this file", diag.Quote(name))
		}
	}
}
