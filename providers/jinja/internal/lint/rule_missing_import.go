package lint

import (
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkMissingImport finds a module that is used but not imported.
//
//	{{ forms.input() }}    where other templates have {% import 'forms.html' as forms %}
//
// The name could come from the render context, so the module that the others
// import must have the macro. A template that this one extends, or that
// includes it, may also have done the import.
func (l *linter) checkMissingImport(u use, owner string) {
	isKnown := l.guarded[symbol{builtins.Function, owner}] || l.env.Functions.Has(owner) ||
		owner == "loop" || owner == "self" || slices.Contains(l.env.Dialect.Variables, owner)
	if isKnown || l.env.Fragment {
		return
	}
	v := l.judge(symbol{builtins.Function, owner + "." + u.name}, func() verdict {
		if meant := l.nearestModule(owner, u.name); meant != "" {
			return verdict{advice: diag.DidYouMean(meant).String()}
		}
		template := l.env.Project.Provider(owner, u.name).Template
		return verdict{fine: template == "", advice: fmt.Sprintf("; other templates import it from %v", diag.Quote(template))}
	})
	if !v.fine && !l.env.Project.Registered(builtins.Function, owner).Known {
		l.findings.Add(diag.Warning, diag.MissingImport, u.span, "%v is not imported%s", diag.Quote(owner), v.advice)
	}
}

// nearestModule returns the file's own import that owner is a near miss of, if
// that module has the macro.
func (l *linter) nearestModule(owner, member string) string {
	best := ""
	for _, imported := range l.Module.Imports {
		if imported.Member != "" || near.Slip(owner, imported.Name) == "" {
			continue
		}
		module := l.importedModule(binding{template: imported.Template})
		if module != nil && module.Macro(member) != nil {
			best = max(best, imported.Name)
		}
	}
	return best
}
