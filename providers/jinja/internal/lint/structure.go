package lint

import (
	"slices"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// isFiller reports whether n is a comment or blank text.
func (l *linter) isFiller(n *ast.Node) bool {
	return n.Kind == ast.Comment || n.Kind == ast.Text && lexer.IsBlank(l.Text(n))
}

func (l *linter) extends() {
	var first *ast.Node
	preceded := false
	for n := range l.Children(l.Node(ast.Root)) {
		switch {
		case broken(n):
		case n.Kind != ast.Extends:
			preceded = preceded || !l.isFiller(n)
		case first != nil:
			l.findings.Add(diag.Warning, diag.MultipleExtends, n.Span, "a template can extend only one other, and this one does on line %d", l.line(first))
		default:
			first = n
			if preceded {
				l.findings.Add(diag.Warning, diag.ExtendsNotFirst, n.Span, "`extends` should come first; any output before it is printed ahead of the parent template")
			}
		}
	}
}

func (l *linter) duplicates(nodes []*ast.Node, severity diag.Severity, code diag.Code, what string) {
	lines := map[string]int{}
	for _, n := range nodes {
		switch name := l.Name(n); {
		case broken(n):
		case lines[name] == 0:
			lines[name] = l.line(n)
		default:
			l.findings.Add(severity, code, n.Span, "%s %v is already defined on line %d", what, diag.Quote(name), lines[name])
		}
	}
}

func (l *linter) unusedMacros() {
	if len(l.macros) == 0 || !l.prints() {
		return
	}
	used := map[string]bool{}
	l.Walk(l.Node(ast.Root), func(n *ast.Node) bool {
		if n.Kind == ast.Name { // passing a macro on is a use too
			used[l.Text(n)] = true
		}
		return true
	})
	for _, n := range l.macros {
		if !used[l.Name(n)] {
			l.findings.Add(diag.Warning, diag.UnusedMacro, n.Span, "macro %v is never called in this file", diag.Quote(l.Name(n)))
		}
	}
}

// prints reports whether the file does more than define things for others.
func (l *linter) prints() (prints bool) {
	l.Walk(l.Node(ast.Root), func(n *ast.Node) bool {
		switch n.Kind {
		case ast.Template, ast.If, ast.For, ast.With, ast.Autoescape:
			return !prints
		case ast.Text, ast.Raw:
			prints = prints || !lexer.IsBlank(l.Text(n))
		case ast.Output, ast.Print, ast.Block, ast.Extends, ast.Include, ast.CallBlock, ast.FilterBlock, ast.Trans:
			prints = true
		}
		return false
	})
	return prints
}

func (l *linter) missingTemplates() {
	if l.env.Exists == nil {
		return
	}
	for _, n := range l.references {
		if n.Flags&(ast.IgnoreMissing|ast.Broken) != 0 {
			continue
		}
		names, constant := l.Targets(n)
		if !constant || len(names) == 0 || slices.ContainsFunc(names, l.env.Exists) {
			continue
		}
		others := ""
		if len(names) > 1 {
			others = ", nor is any other in the list"
		}
		l.findings.Add(diag.Warning, diag.MissingTemplate, l.Child(n, ast.InTemplate).Span, "template %v is not under the root%s", diag.Quote(names[0]), others)
	}
}
