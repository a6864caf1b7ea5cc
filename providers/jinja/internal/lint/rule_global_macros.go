package lint

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkGlobalCall checks a call in a dialect whose macros need no import. The
// namespace is a project's name, or "".
//
//	{{ cents('price') }}    {{ dbt_utils.star(ref('orders')) }}
//
// A project's macro comes before the application's function of the same name.
func (l *linter) checkGlobalCall(u use, namespace string) {
	own := l.env.Dialect.Macros.Namespace
	if namespace != own && slices.Contains(l.env.Dialect.Variables, namespace) {
		return
	}
	found := l.env.Project.GlobalMacro(namespace, u.name)
	if found.Macro != nil {
		l.checkMacroCall(u, found.Macro)
	}
	if found.Known || found.NoNamespace && namespace != own {
		return
	}
	name := u.name
	if namespace != "" {
		u.name = namespace + "." + name
	}
	if b, ok := l.env.Functions.entries[u.name]; ok {
		l.checkArguments(u, b)
		return
	}
	v := l.judge(symbol{builtins.Function, u.name}, func() verdict {
		// The version of a macro for one adapter is named like default__name.
		if _, general, ok := strings.Cut(name, "__"); ok && found.Nearest == "" && l.env.Functions.Has(general) {
			return verdict{fine: true}
		}
		near := l.nearestFunction(u.name)
		if found.Nearest != "" {
			near = strings.TrimSuffix(u.name, name) + found.Nearest
		}
		if near == "" && namespace != "" && namespace != own && !found.Partial {
			return verdict{severity: diag.Warning, code: diag.UnknownFunction, advice: "; that project has no such macro"}
		}
		return unknownFunction(near)
	})
	if !v.fine {
		l.findings.Add(v.severity, v.code, u.span, "unknown %v%s", u, v.advice)
	}
}
