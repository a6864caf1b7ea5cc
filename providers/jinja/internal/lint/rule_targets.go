package lint

import (
	"slices"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkTargets finds an extends, include or import whose template the loader
// will not find.
//
//	{% include 'haeder.html' %}    is not under the root; did you mean `header.html`?
//
// Of a list, one is enough.
func (l *linter) checkTargets() {
	missing := map[string]bool{}
	for n := range l.each(l.references) {
		node, names, constant := l.targets(n)
		if n.Flags&ast.IgnoreMissing != 0 || !constant || len(names) == 0 || !l.maySearch() {
			continue
		}
		if slices.ContainsFunc(names, func(name string) bool { return l.env.Project.Resolve(l.env.Path, name).Status == Found }) {
			continue
		}
		if !missing[names[0]] {
			missing[names[0]] = true
			l.searched()
		}
		name, others := diag.Quote(names[0]), ""
		if len(names) > 1 {
			others = ", nor is any other in the list"
		}
		switch target := l.env.Project.Resolve(l.env.Path, names[0]); target.Status {
		case OnlyRelative:
			l.findings.Add(diag.Warning, diag.RelativeTemplate, node.Span,
				"template %v is found only from this file's folder, and the loader starts at the template root%v", name, diag.DidYouMean(target.Nearest))
		case Unsettled:
			l.findings.Add(diag.Info, diag.MissingTemplate, node.Span,
				"template %v is not under the root%s; something outside the project may supply it", name, others)
		default:
			l.findings.Add(diag.Warning, diag.MissingTemplate, node.Span,
				"template %v is not under the root%s%v", name, others, diag.DidYouMean(target.Nearest))
		}
	}
}
