package lint

import (
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// checkFiltersAndTests finds filters and tests that nothing supplies.
//
//	{{ name|uper }}    unknown filter `uper`; did you mean `upper`?
func (l *linter) checkFiltersAndTests() {
	for n := range l.each(l.applied) {
		kind := builtins.Filter
		if n.Kind == ast.Test {
			kind = builtins.Test
		}
		u := use{string(kind), l.Name(n), n, lexer.Span{Start: n.Text.Start, End: n.End}}
		if b, ok := l.env.Of(kind).entries[u.name]; ok {
			l.checkArguments(u, b)
		} else {
			l.reportUnknown(symbol{kind, u.name}, u.span)
		}
	}
}

// reportUnknown reports a filter or test that is not in the catalog, unless the
// project supplies it.
func (l *linter) reportUnknown(s symbol, span lexer.Span) {
	if v := l.judge(s, func() verdict { return l.judgeUnknown(s) }); !v.fine {
		l.findings.Add(v.severity, v.code, span, "unknown %s %v%s", s.kind, diag.Quote(s.name), v.advice)
	}
}

func (l *linter) judgeUnknown(s symbol) verdict {
	catalog := l.env.Of(s.kind)
	collection, short := "", s.name
	if dot := strings.LastIndexByte(s.name, '.'); dot >= 0 && l.env.Dialect.Collections {
		collection, short = s.name[:dot], s.name[dot+1:]
	}
	meant := near.Slip(s.name, catalog.names...)
	// A collection can pass a name on to another, so the short name is enough.
	if l.guarded[s] || catalog.Has(short) && meant == "" {
		return verdict{fine: true}
	}
	registered := l.env.Project.Registered(s.kind, short)
	if registered.Known {
		return verdict{fine: true}
	}
	v := verdict{severity: diag.Warning, code: diag.UnknownFilter}
	if s.kind == builtins.Test {
		v.code = diag.UnknownTest
	}
	switch {
	case s.kind == builtins.Filter && l.env.Closed && l.env.Tests.Has(s.name):
		v.advice = "; it is a test, which is applied with `is`"
	case meant != "":
		v.advice = diag.DidYouMean(meant).String()
	case registered.Nearest != "":
		v.advice = diag.DidYouMean(strings.TrimSuffix(s.name, short) + registered.Nearest).String()
	case collection != "" && collection != "ansible.builtin":
		v.severity, v.advice = diag.Info, "; its collection is not in the project"
	case registered.Partial:
		v.severity, v.advice = diag.Info, "; the project's Python may register it"
	case !l.env.Closed:
		v.severity, v.advice = diag.Info, "; the application may supply it"
	}
	return v
}
