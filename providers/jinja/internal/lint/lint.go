// Package lint finds the mistakes in a Jinja template that are not of syntax.
//
// A false alarm costs more than a missed finding. So a name that is bound
// anywhere in a file is known everywhere in it, and nothing is said about a tag
// that has a syntax error or about the arguments of a custom tag.
package lint

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// An Environment is what a template can refer to.
type Environment struct {
	Filters, Tests, Functions *Catalog

	// Exists reports whether a template can be loaded by that name. If it is
	// nil, all can.
	Exists func(name string) bool
}

// Check adds what the rules find to the syntax errors of tree.
func Check(tree *ast.Tree, env Environment, findings *diag.List) {
	l := linter{Tree: tree, env: env, findings: findings, lines: lexer.NewLocator(tree.Source)}
	sound := findings.Count(diag.Error) == 0
	l.collect()
	l.extends()
	l.duplicates(l.blocks, diag.Error, diag.DuplicateBlock, "block")
	l.duplicates(l.macros, diag.Warning, diag.DuplicateMacro, "macro")
	if sound { // or a use may be in what the parser skipped
		l.unusedMacros()
	}
	l.missingTemplates()
	l.calls()
	l.style()
}

type linter struct {
	*ast.Tree
	env      Environment
	findings *diag.List
	lines    *lexer.Locator
	index
}

func (l *linter) line(n *ast.Node) int {
	line, _ := l.lines.Locate(n.Start)
	return line
}

func broken(n *ast.Node) bool { return n.Flags&ast.Broken != 0 }
