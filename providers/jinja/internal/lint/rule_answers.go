package lint

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// Answers are the attributes of the only variable that a template is given.
type Answers struct {
	Keys    []string // sorted
	Partial bool     // a hook may add more
}

// alwaysAnswered are what cookiecutter adds, and the methods of a mapping.
var alwaysAnswered = strings.Fields("_checkout _output_dir _repo_dir _template __setitem__ copy get items keys pop setdefault update values")

// checkAnswers finds what a cookiecutter template needs and is not given. Unlike
// most applications, cookiecutter fails on an undefined name.
//
//	{{ cookiecutter.nmae }}    ${{ matrix.os }}
func (l *linter) checkAnswers() {
	if l.env.Answers == nil || l.hasErrors {
		return
	}
	owner, unbound := l.env.Dialect.Answers, Variables(l.Tree)
	excused := map[string]bool{} // by their source
	l.Walk(l.Node(ast.Root), func(n *ast.Node) bool {
		switch name := l.Text(n); {
		case n.Kind == ast.Call && l.Node(n.First).Kind == ast.Name: // which is for checkCalls
			excused[l.source(l.Node(n.First))] = true
		case n.Kind == ast.Test && (name == "defined" || name == "undefined"), n.Kind == ast.Filter && (name == "default" || name == "d"):
			if subject := l.Child(n, ast.InExpr); subject != nil {
				excused[l.source(subject)] = true
			}
		case n.Kind == ast.Name && name != owner && Has(unbound, name) && l.bindings[name] == nil && !excused[name]:
			l.reportVariable(n, name)
		case (n.Kind == ast.GetAttr || n.Kind == ast.GetItem) && l.source(l.Node(n.First)) == owner && !excused[l.source(n)]:
			l.checkAnswer(n)
		}
		return n.Kind != ast.CustomTag && l.ctx.Err() == nil
	})
}

func (l *linter) reportVariable(n *ast.Node, name string) {
	v := l.judge(symbol{"variable", name}, func() verdict {
		if l.env.Functions.Has(name) || l.env.Project.Provider(name, "").Inherited || l.env.Project.Registered(builtins.Function, name).Known {
			return verdict{fine: true}
		}
		owner := l.env.Dialect.Answers
		if Has(l.env.Answers.Keys, name) {
			return verdict{severity: diag.Warning, advice: diag.DidYouMean(owner + "." + name).String()}
		}
		if near.Slip(name, owner) != "" {
			return verdict{severity: diag.Warning, advice: diag.DidYouMean(owner).String()}
		}
		return verdict{severity: warningIf(l.env.Closed), advice: "; if it is meant for another tool, put it in `{% raw %}`"}
	})
	if !v.fine {
		l.findings.Add(v.severity, diag.UnknownVariable, n.Span, "%v is not defined%s", diag.Quote(name), v.advice)
	}
}

func (l *linter) checkAnswer(n *ast.Node) {
	key, constant := l.Text(n), true
	if n.Kind == ast.GetItem {
		key, constant = l.StringValue(l.Child(n, ast.InIndex))
	}
	answers, owner := l.env.Answers, l.env.Dialect.Answers
	if !constant || Has(answers.Keys, key) || slices.Contains(alwaysAnswered, key) || l.bindings[owner] != nil {
		return
	}
	meant := l.suggest(key, answers.Keys)
	l.findings.Add(warningIf(meant != "" || !answers.Partial), diag.UnknownVariable, n.Span, "%s.json has no key %v%v", owner, diag.Quote(key), diag.DidYouMean(meant))
}

func warningIf(likely bool) diag.Severity {
	if likely {
		return diag.Warning
	}
	return diag.Info
}
