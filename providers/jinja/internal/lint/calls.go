package lint

import (
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// implicit are the functions of certain scopes, and those of the i18n extension.
var implicit = []string{"caller", "super", "loop", "_", "gettext", "ngettext", "pgettext", "npgettext"}

// A use is a call of a filter, a test or a function.
type use struct {
	symbol
	what string
	node *ast.Node
	span lexer.Span // the name and the arguments
}

func (u use) String() string { return fmt.Sprintf("%s %v", u.what, diag.Quote(u.name)) }

func (l *linter) calls() {
	var visit func(n *ast.Node) bool
	visit = func(n *ast.Node) bool {
		switch {
		case n.Kind == ast.CustomTag:
			for child := range l.Children(n) {
				if child.Field == ast.InBody {
					l.Walk(child, visit)
				}
			}
			return false
		case broken(n):
		case n.Kind == ast.Filter:
			l.check(l.applied(n, "filter"), l.env.Filters, diag.UnknownFilter)
		case n.Kind == ast.Test:
			l.check(l.applied(n, "test"), l.env.Tests, diag.UnknownTest)
		case n.Kind == ast.Call || n.Kind == ast.CallBlock:
			l.function(n)
		}
		return true
	}
	l.Walk(l.Node(ast.Root), visit)
}

func (l *linter) applied(n *ast.Node, what string) use {
	return use{symbol{n.Kind, l.Name(n)}, what, n, lexer.Span{Start: n.Text.Start, End: n.End}}
}

func (l *linter) function(n *ast.Node) {
	callee := l.Child(n, ast.InCallee)
	if callee.Kind != ast.Name {
		return
	}
	u := use{symbol{ast.Call, l.Name(callee)}, "function", n, n.Span}
	if n.Kind == ast.CallBlock {
		u.span = callee.Span
	}
	if !l.vouched[u.symbol] && !slices.Contains(implicit, u.name) {
		l.check(u, l.env.Functions, diag.UnknownFunction)
	}
}

func (l *linter) check(u use, catalog *Catalog, unknown diag.Code) {
	b, ok := catalog.entries[u.name]
	if !ok {
		if !l.vouched[u.symbol] {
			l.findings.Add(diag.Warning, unknown, u.span, "unknown %v%v", u, diag.Suggestion{Name: u.name, Known: catalog.names})
		}
		return
	}
	if b.Deprecated != "" {
		l.findings.Add(diag.Warning, diag.DeprecatedUsage, u.span, "%v is deprecated: %s", u, b.Deprecated)
	}
	if len(b.Overloads) == 0 {
		return
	}
	// If no overload fits, the first that has room for the arguments is the one meant.
	args, meant := l.arguments(u), len(b.Overloads)-1
	for i, s := range slices.Backward(b.Overloads) {
		if l.fit(u, args, s, b, nil) {
			return
		}
		if args.positional <= len(s.Names) {
			meant = i
		}
	}
	l.fit(u, args, b.Overloads[meant], b, l.findings)
}

type arguments struct {
	subject     int // 1 for a filter or a test
	positional  int // with the subject
	star, stars bool
}

func (l *linter) arguments(u use) (a arguments) {
	if u.kind != ast.Call {
		a.subject, a.positional = 1, 1
	}
	for child := range l.Children(u.node) {
		switch child.Field {
		case ast.InArgs:
			a.positional++
		case ast.InDynArgs:
			a.star = true
		case ast.InDynKwargs:
			a.stars = true
		}
	}
	return a
}

// fit reports whether the arguments fit s. If findings is not nil, it says why not.
func (l *linter) fit(u use, a arguments, s Signature, b Builtin, findings *diag.List) bool {
	fits := true
	explain := func() bool {
		fits = false
		return findings != nil
	}
	if a.positional > max(len(s.Names), a.subject) && !s.Args && explain() {
		findings.Add(diag.Error, diag.WrongArgumentCount, u.span, "too many arguments for %v: it takes at most %d, and is given %d",
			u, max(0, len(s.Names)-a.subject), a.positional-a.subject)
	}
	given := make([]bool, len(s.Names))
	for keyword := range l.Children(u.node) {
		if keyword.Field != ast.InKwargs {
			continue
		}
		name := l.Name(keyword)
		i := slices.Index(s.Names, name)
		switch {
		case i >= 0 && !s.PositionalOnly:
			if (i < a.positional && !s.Args || given[i]) && explain() {
				findings.Add(diag.Error, diag.WrongArgumentCount, keyword.Span, "%v is given %v twice", u, diag.Quote(name))
			}
		case s.Kwargs || !explain():
			continue
		case s.PositionalOnly:
			findings.Add(diag.Error, diag.UnknownKwarg, keyword.Span, "%v takes no keywords; pass %v by position", u, diag.Quote(name))
		case b.Foreign[name] != "":
			findings.Add(diag.Warning, diag.UnknownKwarg, keyword.Span, "Jinja's %v has no parameter %v; that of %s does", u, diag.Quote(name), b.Foreign[name])
		default:
			suggestion := diag.Suggestion{Name: name, Known: s.Names[min(a.subject, len(s.Names)):]}
			findings.Add(diag.Error, diag.UnknownKwarg, keyword.Span, "%v has no parameter %v%v", u, diag.Quote(name), suggestion)
			i = slices.Index(s.Names, suggestion.Nearest()) // so that a typo is one finding
		}
		if i >= 0 {
			given[i] = true
		}
	}
	for i := a.positional; i < s.Required && !a.star && !a.stars; i++ {
		if !given[i] && explain() {
			findings.Add(diag.Error, diag.MissingRequiredArgument, u.span, "%v needs the argument %v", u, diag.Quote(s.Names[i]))
		}
	}
	return fits
}
