package lint

import (
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A use is a call of a filter, a test, a function or a macro.
type use struct {
	what string // one of those four words
	name string
	node *ast.Node
	span lexer.Span // the name and the arguments
}

func (u use) String() string { return fmt.Sprintf("%s %v", u.what, diag.Quote(u.name)) }

// checkArguments holds a use to the signatures of what it calls.
//
//	{{ a|replace('x') }}       needs the argument `new`
//	{{ a|join(sep=',') }}      has no parameter `sep`
//	{{ range(1, 2, 3, 4) }}    too many arguments
func (l *linter) checkArguments(u use, b Builtin) {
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
	if u.what != "macro" && l.env.Project.Registered(builtins.Kind(u.what), u.name).Known {
		return // the application has its own version
	}
	l.fit(u, args, b.Overloads[meant], b, l.findings)
}

type arguments struct {
	subject     int // 1 for a filter or a test
	positional  int // with the subject
	star, stars bool
}

func (l *linter) arguments(u use) (a arguments) {
	if u.node.Kind == ast.Filter || u.node.Kind == ast.Test {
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
	fits, severity := true, diag.Error
	if b.MayDiffer {
		severity = diag.Warning
	}
	explain := func() bool {
		fits = false
		return findings != nil
	}
	if a.positional > max(len(s.Names), a.subject) && !s.Args && explain() {
		findings.Add(severity, diag.WrongArgumentCount, u.span, "too many arguments for %v: it takes at most %d, and is given %d",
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
			// A macro puts a repeated argument in its kwargs.
			repeated := (i < a.positional && !s.Args || given[i]) && (u.what != "macro" || !s.Kwargs)
			if repeated && explain() {
				findings.Add(severity, diag.WrongArgumentCount, keyword.Span, "%v is given %v twice", u, diag.Quote(name))
			}
		case s.Kwargs || s.Caller && name == "caller" || !explain():
			continue
		case s.PositionalOnly:
			findings.Add(severity, diag.UnknownKwarg, keyword.Span, "%v takes no keywords; pass %v by position", u, diag.Quote(name))
		case b.Foreign[name] != "":
			findings.Add(diag.Warning, diag.UnknownKwarg, keyword.Span, "Jinja's %v has no parameter %v; that of %s does", u, diag.Quote(name), b.Foreign[name])
		default:
			suggestion := diag.DidYouMean(l.suggest(name, s.Names[min(a.subject, len(s.Names)):]))
			findings.Add(severity, diag.UnknownKwarg, keyword.Span, "%v has no parameter %v%v", u, diag.Quote(name), suggestion)
			i = slices.Index(s.Names, string(suggestion)) // so that a typo is one finding
		}
		if i >= 0 {
			given[i] = true
		}
	}
	for i := a.positional; i < s.Required && !a.star && !a.stars; i++ {
		if !given[i] && explain() {
			findings.Add(severity, diag.MissingRequiredArgument, u.span, "%v needs the argument %v", u, diag.Quote(s.Names[i]))
		}
	}
	return fits
}
