package lint

import (
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// checkDispatch finds a dbt dispatch that no macro answers.
//
//	{{ adapter.dispatch('conact')(fields) }}    there is default__concat
//
// An adapter that is installed elsewhere may answer it, so one that is not a
// near miss is only info.
func (l *linter) checkDispatch(u use) {
	argument := l.positional(u.node, 0)
	if u.name != "dispatch" || argument == nil {
		return
	}
	name, ok := l.StringValue(argument)
	if !ok || l.env.Functions.Has(name) {
		return
	}
	found := l.env.Project.Dispatched(name)
	if found.Known {
		return
	}
	severity := diag.Info
	if found.Nearest != "" {
		severity = diag.Warning
	}
	l.findings.Add(severity, diag.UnknownDispatch, argument.Span, "no macro is named %v, nor likewise for an adapter%v",
		diag.Quote("default__"+name), diag.DidYouMean(found.Nearest))
}
