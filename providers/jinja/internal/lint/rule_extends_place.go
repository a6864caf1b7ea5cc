package lint

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkExtendsPlace finds an extends that follows output, or another extends.
//
//	<p>{% extends 'base.html' %}
//
// Statements that print nothing, such as set and import, may come first. So may
// a lone call, which is usually made for its effect.
func (l *linter) checkExtendsPlace() {
	first := l.topLevelExtends()
	if first == nil {
		return
	}
	l.findOutput(l.Node(ast.Root).First, func(n *ast.Node) bool {
		if n.Kind == ast.Output && l.Node(n.First).Kind == ast.Call {
			return true
		}
		if n.Kind != ast.Extends {
			l.findings.Add(diag.Warning, diag.ExtendsNotFirst, first.Span, "`extends` should come first; any output before it is printed ahead of the parent template")
		}
		return false
	})
	for n := range l.Children(l.Node(ast.Root)) {
		if n.Kind == ast.Extends && n != first && !broken(n) {
			l.findings.Add(diag.Warning, diag.MultipleExtends, n.Span, "a template can extend only one other, and this one does on line %d", l.line(first))
		}
	}
}

// topLevelExtends returns the first extends that is under no condition, or nil.
func (l *linter) topLevelExtends() *ast.Node {
	if !l.Module.HasExtends {
		return nil
	}
	for n := range l.Children(l.Node(ast.Root)) {
		if n.Kind == ast.Extends && !broken(n) {
			return n
		}
	}
	return nil
}
