package lint

import "github.com/mcpres/mcpres/providers/jinja/internal/ast"

// An index is what the rules need to know about the whole file.
type index struct {
	blocks, macros, references []*ast.Node
	// vouched holds the names that the file binds, or checks for before use.
	vouched map[symbol]bool
}

type symbol struct {
	kind ast.Kind // Call, Filter or Test
	name string
}

func (l *linter) collect() {
	l.vouched = map[symbol]bool{}
	l.Walk(l.Node(ast.Root), func(n *ast.Node) bool {
		switch n.Kind {
		case ast.Block:
			l.blocks = append(l.blocks, n)
		case ast.Macro:
			l.macros = append(l.macros, n)
			l.bind(n)
		case ast.Extends, ast.Include, ast.Import, ast.FromImport:
			l.references = append(l.references, n)
		case ast.Param, ast.Alias:
			l.bind(n)
		case ast.Imported:
			if n.First == ast.Nil {
				l.bind(n)
			}
		case ast.For, ast.Set, ast.SetBlock, ast.Assignment:
			l.bindAll(l.Child(n, ast.InTarget))
		case ast.CallBlock, ast.CustomTag:
			l.bindParameters(n)
		case ast.Test:
			l.guard(n)
		}
		return true
	})
}

func (l *linter) bind(n *ast.Node) { l.vouched[symbol{ast.Call, l.Name(n)}] = true }

func (l *linter) bindAll(target *ast.Node) {
	l.Walk(target, func(n *ast.Node) bool {
		if n.Kind == ast.Name || n.Kind == ast.Keyword {
			l.bind(n)
		}
		return true
	})
}

// bindParameters takes every name in a custom tag for a parameter, as it is in
// dbt's {% test not_null(model, column) %}.
func (l *linter) bindParameters(n *ast.Node) {
	for child := range l.Children(n) {
		switch {
		case child.Field == ast.InCallArgs || child.Field == ast.InCallKwargs:
			l.bind(child)
		case n.Kind == ast.CustomTag && child.Field != ast.InBody:
			l.bindAll(child)
		}
	}
}

// guard notes `f is defined`, `"f" is filter` and their like.
func (l *linter) guard(test *ast.Node) {
	subject := l.Child(test, ast.InExpr)
	kind := ast.Filter
	switch l.Name(test) {
	case "defined", "undefined", "callable":
		if subject.Kind == ast.Name {
			l.bind(subject)
		}
	case "test":
		kind = ast.Test
		fallthrough
	case "filter":
		if name, ok := l.StringValue(subject); ok {
			l.vouched[symbol{kind, name}] = true
		}
	}
}
