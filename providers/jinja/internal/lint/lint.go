// Package lint finds the mistakes in a Jinja template that are not of syntax.
//
// A false alarm costs more than a missed finding. An error is certain to fail, a
// warning is very likely a mistake, and what the files cannot settle is info. So
// a name that is bound anywhere in a file is known everywhere in it, and nothing
// is said about a tag that has a syntax error or the arguments of a custom tag.
package lint

import (
	"context"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// An Environment is what one template can refer to.
type Environment struct {
	Path    string
	Dialect *dialect.Dialect
	*Names
	Project Project

	// Closed says that the application is known, so a name that is not is a mistake.
	Closed bool

	// Answers is what the project says of the dialect's Answers, or nil.
	Answers *Answers

	// Fragment says that the source is a string in some other file, so the rules
	// about a whole template do not apply.
	Fragment bool
}

// Names are the names that a dialect and the project's settings make known.
type Names struct{ Filters, Tests, Functions Catalog }

// Of returns the catalog of a kind.
func (n *Names) Of(kind builtins.Kind) *Catalog {
	switch kind {
	case builtins.Filter:
		return &n.Filters
	case builtins.Test:
		return &n.Tests
	}
	return &n.Functions
}

// Each rule is in a file of its own, whose name starts with "rule_".
var (
	expressionRules = []func(*linter){
		(*linter).checkFiltersAndTests,
		(*linter).checkNamesInStrings,
		(*linter).checkCalls,
		(*linter).checkLoopAttributes,
		(*linter).checkLoopControls,
		(*linter).checkAnswers,
	}
	templateRules = []func(*linter){
		(*linter).checkExtendsPlace,
		(*linter).checkExtendsCycle,
		(*linter).checkDuplicates,
		(*linter).checkUnusedMacros,
		(*linter).checkTargets,
		(*linter).checkImportedNames,
		(*linter).checkBlockNames,
		(*linter).checkOutputOutsideBlocks,
		(*linter).checkStyle,
	}
)

// Check adds what the rules find to the syntax errors of a file. It stops early
// if ctx ends.
func Check(ctx context.Context, file *File, env Environment, findings *diag.List) {
	l := linter{File: file, ctx: ctx, env: env, findings: findings}
	for _, rule := range expressionRules {
		rule(&l)
	}
	if env.Fragment {
		return
	}
	for _, rule := range templateRules {
		rule(&l)
	}
}

type linter struct {
	*File
	ctx      context.Context
	env      Environment
	findings *diag.List

	lines     *lexer.Locator // made on first use
	callable  []string       // see nearestFunction
	searches  int            // see maySearch
	verdicts  map[symbol]verdict
	described map[string]*Macro // the macros of the file that it calls
}

// each yields the nodes that have no syntax error, until the context ends.
func (l *linter) each(nodes []*ast.Node) func(yield func(*ast.Node) bool) {
	return func(yield func(*ast.Node) bool) {
		for _, n := range nodes {
			if l.ctx.Err() != nil || !broken(n) && !yield(n) {
				return
			}
		}
	}
}

func (l *linter) line(n *ast.Node) int {
	if l.lines == nil {
		l.lines = lexer.NewLocator(l.Source)
	}
	line, _ := l.lines.Locate(n.Start)
	return line
}

// A verdict is what to say about a name that is not in the catalog.
type verdict struct {
	fine     bool
	severity diag.Severity
	code     diag.Code
	advice   string // it ends the message
}

// judge returns decide's verdict on a name. It asks only once, since the search
// for a near miss is slow and a file may use one name many times.
func (l *linter) judge(name symbol, decide func() verdict) verdict {
	v, ok := l.verdicts[name]
	if ok {
		return v
	}
	if l.verdicts == nil {
		l.verdicts = map[symbol]verdict{}
	}
	if !l.maySearch() {
		return verdict{fine: true}
	}
	if v = decide(); !v.fine {
		l.searched()
	}
	l.verdicts[name] = v
	return v
}

// maxSearches bounds the searches for a near miss in one file. Each may look at
// all the names of a project, so their time would otherwise be quadratic.
const maxSearches = 200

func (l *linter) maySearch() bool { return l.searches < maxSearches }

func (l *linter) searched() {
	if l.searches++; l.searches == maxSearches {
		end := int32(len(l.Source))
		l.findings.Add(diag.Info, diag.TooManyFindings, lexer.Span{Start: end, End: end},
			"after %d unknown names, further ones get no suggestion, and may not be reported", maxSearches)
	}
}

// suggest returns the known name that name is a near miss of, or "".
func (l *linter) suggest(name string, known []string) string {
	if !l.maySearch() {
		return ""
	}
	l.searched()
	return near.Slip(name, known...)
}

func broken(n *ast.Node) bool { return n.Flags&ast.Broken != 0 }
