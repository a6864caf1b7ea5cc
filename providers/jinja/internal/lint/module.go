package lint

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
)

// A Module is what other templates can know of one. It holds no part of the
// source, so it is cheap to keep. Its lists of names are sorted.
type Module struct {
	HasExtends bool
	Parent     string // what it extends, if that is one constant name

	References []Reference // in source order
	Computed   []Reference // those whose Name has a star for each part that is computed

	Blocks     []string
	SelfBlocks []string // those that it renders with self.name()
	Macros     []*Macro // those that it exports, in source order
	Exports    []string // the names that an importer can see
	Bound      []string // all that it binds, in any scope
	Imports    []Import
	Called     []string // the names that it calls but does not bind
	Members    []string // the x of each name.x that it uses

	// Partial says that it may have more blocks and exports than could be read.
	Partial bool
	Empty   bool // the file has only just been made
}

// A Reference is a template that another one names.
type Reference struct {
	Kind          ast.Kind // Extends, Include or Import
	Name          string
	SharesContext bool // the target sees the names of this template
}

// An Import binds Name to a template, or to a Member of it.
type Import struct{ Name, Template, Member string }

// A Macro is the name of one and how it can be called.
type Macro struct {
	Name string
	Signature
}

// Macro returns the exported macro of that name, if there is exactly one.
func (m *Module) Macro(name string) *Macro {
	var found *Macro
	for _, macro := range m.Macros {
		if macro.Name == name && found != nil {
			return nil
		}
		if macro.Name == name {
			found = macro
		}
	}
	return found
}

// Has reports whether one of a Module's sorted lists holds name.
func Has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// Summarize sets f.Module.
func (f *File) Summarize() {
	m := &Module{Partial: f.hasErrors, Empty: f.Source == ""}
	f.summarizeReferences(m)
	for _, n := range f.blocks {
		m.Blocks = append(m.Blocks, f.Text(n))
	}
	for _, n := range f.exported {
		m.Exports = append(m.Exports, f.Text(n))
		if n.Kind == ast.Macro && !broken(n) {
			m.Macros = append(m.Macros, f.describeMacro(n))
		}
	}
	for _, n := range f.definingTags {
		m.Macros = append(m.Macros, &Macro{f.definedName(n), Signature{Args: true, Kwargs: true}})
	}
	for name, bindings := range f.bindings {
		m.Bound = append(m.Bound, name)
		if b := bindings[0]; b.from != nil {
			m.Imports = append(m.Imports, Import{strings.Clone(name), strings.Clone(b.template), strings.Clone(b.member)})
		}
	}
	for _, n := range f.calls {
		callee := f.Child(n, ast.InCallee)
		if callee.Kind == ast.Name && f.bindings[f.Text(callee)] == nil {
			m.Called = append(m.Called, f.Text(callee))
		}
	}
	for _, n := range f.attributes {
		switch owner := f.Text(f.Node(n.First)); {
		case owner == "self":
			m.SelfBlocks = append(m.SelfBlocks, f.Text(n))
		case len(f.bindings[owner]) == 0 || f.bindings[owner][0].node.Kind == ast.Alias:
			m.Members = append(m.Members, f.Text(n))
		}
	}
	for _, list := range []*[]string{&m.Blocks, &m.SelfBlocks, &m.Exports, &m.Bound, &m.Called, &m.Members} {
		slices.Sort(*list)
		*list = detach(slices.Compact(*list))
	}
	f.Module = m
}

func (f *File) summarizeReferences(m *Module) {
	extends := 0
	for _, n := range f.references {
		target, names, constant := f.targets(n)
		kind := n.Kind
		if kind != ast.Extends && kind != ast.Include {
			kind = ast.Import
		}
		for _, name := range f.mayName(target) {
			reference := Reference{kind, strings.Clone(name), kind == ast.Extends || n.Flags&ast.WithContext != 0}
			if strings.Contains(name, "*") {
				m.Computed = append(m.Computed, reference)
			} else {
				m.References = append(m.References, reference)
			}
		}
		if kind == ast.Extends {
			extends++
			if constant && len(names) == 1 {
				m.Parent = strings.Clone(names[0])
			}
		}
	}
	m.HasExtends = extends > 0
	if extends > 1 {
		m.Parent = ""
	}
}

// definedName returns the name of the macro that a custom tag defines; see [dialect.GlobalMacros].
func (f *File) definedName(tag *ast.Node) string {
	name := f.Text(tag)
	for child := range f.Children(tag) {
		switch {
		case child.Field == ast.InArgs && child.Kind == ast.Call:
			name += "_" + f.Text(f.Node(child.First))
		case child.Field == ast.InArgs:
			name += "_" + f.Text(child)
		case child.Field == ast.InKwargs && f.Text(child) == "adapter":
			adapter, _ := f.StringValue(f.Node(child.First))
			name += "_" + adapter
		}
	}
	return strings.Clone(name)
}

// mayName returns the names that an expression may give, with a star for what is
// computed: "icons/*.svg" for "icons/" ~ name ~ ".svg". A call such as
// theme("a.html") is taken to find the template that it is given.
func (f *File) mayName(n *ast.Node) (names []string) {
	if n == nil {
		return nil
	}
	n = f.Ungroup(n)
	if name, ok := f.StringValue(n); ok {
		return []string{name}
	}
	one := func(field ast.Field) string {
		if names := f.mayName(f.Child(n, field)); len(names) == 1 {
			return names[0]
		}
		return "*"
	}
	switch op := f.Text(n); {
	case n.Kind == ast.Binary && (op == "~" || op == "+"):
		return []string{strings.ReplaceAll(one(ast.InLeft)+one(ast.InRight), "**", "*")}
	case n.Kind == ast.Binary && op == "%":
		return []string{strings.ReplaceAll(one(ast.InLeft), "%s", "*")}
	case n.Kind == ast.Call && f.Node(n.First).Kind == ast.Name:
		return []string{one(ast.InArgs)}
	case n.Kind == ast.Name:
		if b, ok := f.soleBinding(op); ok && b.value != nil {
			if name, ok := f.StringValue(b.value); ok {
				return []string{name}
			}
		}
	case n.Kind == ast.Binary, n.Kind == ast.Conditional, n.Kind == ast.ListLiteral, n.Kind == ast.TupleLiteral, n.Kind == ast.Filter && (op == "default" || op == "d"):
		for child := range f.Children(n) {
			if child.Field != ast.InTest {
				names = append(names, f.mayName(child)...)
			}
		}
		return names
	}
	return []string{"*"}
}

// describeMacro works out a macro's signature. Jinja lets a macro take more
// arguments, or a caller, only if its body uses varargs, kwargs or caller.
func (f *File) describeMacro(n *ast.Node) *Macro {
	macro := &Macro{Name: strings.Clone(f.Text(n))}
	for child := range f.Children(n) {
		if child.Kind == ast.Param {
			macro.Names = append(macro.Names, f.Text(child))
		}
	}
	macro.Names = detach(macro.Names)
	source := f.Source[n.Start:n.End]
	if !strings.Contains(source, "args") && !strings.Contains(source, "caller") {
		return macro
	}
	f.Walk(n, func(inner *ast.Node) bool {
		if inner.Kind == ast.Name {
			name := f.Text(inner)
			macro.Args = macro.Args || name == "varargs"
			macro.Kwargs = macro.Kwargs || name == "kwargs"
			macro.Caller = macro.Caller || name == "caller"
		}
		return true
	})
	return macro
}

// detach copies names into one new string, so that they do not keep the source alive.
func detach(names []string) []string {
	joined := strings.Clone(strings.Join(names, ""))
	copies := make([]string, len(names))
	for i, name := range names {
		copies[i], joined = joined[:len(name)], joined[len(name):]
	}
	return copies
}
