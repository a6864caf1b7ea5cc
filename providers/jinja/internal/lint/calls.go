package lint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Call is a place where a file may call a macro.
type Call struct {
	Owner, Name string // as in owner.name(). Name is the macro's own, not an alias
	Template    string // the one that it is imported from, if that is known
	Local       bool   // the file defines it
	Argument    string // the first, if that is a string
	Line        int
}

// MaxCalls is how many calls of one file are looked at.
const MaxCalls = 10_000

// Calls returns the calls that may be of macros, up to [MaxCalls].
func (f *File) Calls() (calls []Call) {
	lines := lexer.NewLocator(f.Source)
	for _, n := range f.calls {
		if len(calls) == MaxCalls {
			return calls
		}
		callee := f.Child(n, ast.InCallee)
		call := Call{Name: strings.Clone(f.Text(callee))}
		call.Line, _ = lines.Locate(callee.Start)
		if argument := f.Child(n, ast.InArgs); argument != nil && argument.End-argument.Start < 200 {
			value, _ := f.StringValue(argument)
			call.Argument = strings.Clone(value)
		}
		if callee.Kind == ast.GetAttr && f.Node(callee.First).Kind == ast.Name {
			call.Owner = strings.Clone(f.Text(f.Node(callee.First)))
		} else if callee.Kind != ast.Name {
			continue
		}
		if f.trace(&call) {
			calls = append(calls, call)
		}
	}
	if f.dialect.Macros == nil {
		return calls
	}
	// dbt renders a string such as post_hook="{{ grant() }}" once more.
	for i := range f.Nodes {
		if n := &f.Nodes[i]; n.Flags&ast.IsString != 0 && len(calls) < MaxCalls {
			line, _ := lines.Locate(n.Start)
			calls = append(calls, CallsInString(f.Text(n), line)...)
		}
	}
	return calls
}

// trace fills in where the file gets a call's name from. It reports false if the
// name is only a variable.
func (f *File) trace(call *Call) bool {
	bindings := f.bindings[cmp.Or(call.Owner, call.Name)]
	for _, b := range bindings[:min(len(bindings), 8)] {
		if names := f.mayName(b.from); len(names) > 0 {
			call.Template, call.Name = strings.Clone(names[0]), cmp.Or(strings.Clone(b.member), call.Name)
			return true
		}
		if b.node.Kind == ast.Macro {
			call.Local = true
			return call.Owner == ""
		}
	}
	return bindings == nil
}

var callInString = regexp.MustCompile(`(?:(\w+)\.)?(\w+)\s*\(`)

// CallsInString returns the calls in a string that is a template, and starts on that line.
func CallsInString(text string, line int) (calls []Call) {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
		return nil
	}
	for part := range strings.Lines(text) {
		for _, match := range callInString.FindAllStringSubmatch(part, MaxCalls-len(calls)) {
			calls = append(calls, Call{Owner: strings.Clone(match[1]), Name: strings.Clone(match[2]), Line: line})
		}
		line++
	}
	return calls
}

// A Definition is a macro, or a tag that defines one.
type Definition struct {
	Name, Signature string
	Line            int
}

// Definitions returns the macros at any depth, in source order.
func (f *File) Definitions() (defined []Definition) {
	lines := lexer.NewLocator(f.Source)
	nodes := slices.Concat(f.macros, f.definingTags)
	slices.SortFunc(nodes, func(a, b *ast.Node) int { return cmp.Compare(a.Start, b.Start) })
	for _, n := range nodes {
		name, holder := f.Text(n), n
		if n.Kind == ast.CustomTag {
			name, holder = f.definedName(n), f.Child(n, ast.InArgs)
		}
		var parameters []string
		for child := range f.Children(cmp.Or(holder, n)) {
			if child.Kind == ast.Param || child.Field == ast.InArgs || child.Field == ast.InKwargs {
				parameters = append(parameters, f.source(child))
			}
		}
		line, _ := lines.Locate(n.Start)
		defined = append(defined, Definition{name, "(" + strings.Join(parameters, ", ") + ")", line})
	}
	return defined
}
