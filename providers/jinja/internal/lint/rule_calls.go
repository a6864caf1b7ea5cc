package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// Gettext are the functions of the i18n extension.
var Gettext = []string{"_", "gettext", "ngettext", "pgettext", "npgettext"}

// implicit are those, and the functions of certain scopes.
var implicit = append([]string{"caller", "super", "loop"}, Gettext...)

// checkCalls finds what each call refers to, and holds the call to it.
//
//	{{ url_fro('home') }}    unknown function `url_fro`; did you mean `url_for`?
//
// A called name may come from the render context, so one that is not a meant
// miss is only info.
func (l *linter) checkCalls() {
	for n := range l.each(l.calls) {
		callee := l.Child(n, ast.InCallee)
		u := use{"function", l.Text(callee), n, n.Span}
		if n.Kind == ast.CallBlock {
			u.span = callee.Span
		}
		switch {
		case callee.Kind == ast.Name:
			l.checkCallOfName(u)
		case callee.Kind == ast.GetAttr && l.Node(callee.First).Kind == ast.Name:
			l.checkCallOfMember(u, l.Text(l.Node(callee.First)))
		}
	}
}

func (l *linter) checkCallOfName(u use) {
	if l.bindings[u.name] != nil {
		if macro := l.boundMacro(u.name); macro != nil {
			l.checkMacroCall(u, macro)
		}
		return
	}
	s := symbol{builtins.Function, u.name}
	if l.guarded[s] || slices.Contains(implicit, u.name) {
		return
	}
	if l.env.Dialect.Macros != nil {
		l.checkGlobalCall(u, "")
		return
	}
	if b, ok := l.env.Functions.entries[u.name]; ok {
		l.checkArguments(u, b)
		return
	}
	if v := l.judge(s, func() verdict { return l.judgeFunction(u.name) }); !v.fine {
		l.findings.Add(v.severity, v.code, u.span, "unknown %v%s", u, v.advice)
	}
}

func (l *linter) checkCallOfMember(u use, owner string) {
	switch {
	case l.bindings[owner] != nil:
		l.checkModuleCall(u, owner)
	case l.env.Dialect.Macros == nil:
		l.checkMissingImport(u, owner)
	case owner == "adapter":
		l.checkDispatch(u)
	default:
		l.checkGlobalCall(u, owner)
	}
}

func (l *linter) judgeFunction(name string) verdict {
	provider := l.env.Project.Provider(name, "")
	if provider.Inherited {
		return verdict{fine: true}
	}
	registered := l.env.Project.Registered(builtins.Function, name)
	if registered.Known {
		return verdict{fine: true}
	}
	if provider.Template != "" {
		return verdict{severity: diag.Warning, code: diag.MissingImport,
			advice: fmt.Sprintf("; other templates import it from %v", diag.Quote(provider.Template))}
	}
	meant := l.nearestFunction(name)
	// The project's names are less certain than the dialect's, so a name that
	// other templates call too is not taken for a slip of one.
	if meant == "" {
		if called := l.env.Project.Called(name); !called.Known {
			meant = cmp.Or(registered.Nearest, called.Nearest)
		}
	}
	return unknownFunction(meant)
}

func unknownFunction(meant string) verdict {
	if meant == "" {
		return verdict{severity: diag.Info, code: diag.UnknownFunction, advice: "; the application may supply it"}
	}
	return verdict{severity: diag.Warning, code: diag.UnknownFunction, advice: diag.DidYouMean(meant).String()}
}

// nearestFunction looks for a near miss among the catalog's functions and the
// file's own macros, imports and parameters.
func (l *linter) nearestFunction(name string) string {
	if l.callable == nil {
		for bound, bindings := range l.bindings {
			if kind := bindings[0].node.Kind; kind == ast.Macro || kind == ast.Imported || kind == ast.Param {
				l.callable = append(l.callable, bound)
			}
		}
		slices.Sort(l.callable)
		l.callable = slices.Concat(l.callable, l.env.Functions.names, implicit)
	}
	return near.Slip(name, l.callable...)
}
