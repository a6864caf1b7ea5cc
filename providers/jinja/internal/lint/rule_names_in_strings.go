package lint

import (
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
)

// A namedArgument says which argument of a filter names another filter or a test.
type namedArgument struct {
	kind     builtins.Kind
	position int
}

var namedArguments = map[string]namedArgument{
	"map":        {builtins.Filter, 0},
	"select":     {builtins.Test, 0},
	"reject":     {builtins.Test, 0},
	"selectattr": {builtins.Test, 1},
	"rejectattr": {builtins.Test, 1},
}

// checkNamesInStrings finds unknown filters and tests that a string names.
//
//	{{ names|map('uper') }}    {{ numbers|select('od') }}
func (l *linter) checkNamesInStrings() {
	for n := range l.each(l.applied) {
		named, ok := namedArguments[l.Text(n)]
		if !ok || n.Kind != ast.Filter {
			continue
		}
		argument := l.positional(n, named.position)
		if argument == nil {
			continue
		}
		if name, ok := l.StringValue(argument); ok && !l.env.Of(named.kind).Has(name) {
			l.reportUnknown(symbol{named.kind, name}, argument.Span)
		}
	}
}

// positional returns a call's argument at a position, or nil.
func (f *File) positional(call *ast.Node, position int) *ast.Node {
	for child := range f.Children(call) {
		if child.Field != ast.InArgs {
			continue
		}
		if position == 0 {
			return child
		}
		position--
	}
	return nil
}
