package lint

import (
	"slices"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
)

// A File is a parsed template, with the nodes that the rules look at.
type File struct {
	*ast.Tree
	Module *Module // nil for a fragment

	hasErrors bool

	blocks, macros []*ast.Node
	references     []*ast.Node // Extends, Include, Import, FromImport, and tags that load a template
	applied        []*ast.Node // Filter and Test
	calls          []*ast.Node // Call and CallBlock
	attributes     []*ast.Node // GetAttr of a name
	loopAttributes []*ast.Node // those of them whose name is a loop's "loop"
	strayControls  []*ast.Node // Break and Continue outside any loop
	outerBlocks    []*ast.Node // blocks that are in no other, nor in a macro or a set
	superBlocks    []*ast.Node // other blocks that call super
	definingTags   []*ast.Node // custom tags that define a macro
	exported       []*ast.Node // the names and macros that an importer can see

	bindings map[string][]binding
	guarded  map[symbol]bool // the file tests that these exist

	dialect *dialect.Dialect
}

// A binding is a place where the file gives a name a value.
type binding struct {
	node     *ast.Node
	template string    // for an import of a constant target
	member   string    // for a name that is imported with "from"
	from     *ast.Node // for any import, what names the template
	value    *ast.Node // for {% set name = value %}
}

type symbol struct {
	kind builtins.Kind
	name string
}

// A place says what surrounds a node.
type place struct {
	block   *ast.Node // the innermost
	inLoop  bool      // break and continue work
	hasLoop bool      // the name "loop" is a loop's
	inValue bool      // what is printed goes to a macro's caller or a variable
	inScope bool      // what is assigned is not exported
}

// NewFile gathers what the rules need from a tree.
func NewFile(tree *ast.Tree, hasErrors bool, d *dialect.Dialect) *File {
	f := &File{Tree: tree, hasErrors: hasErrors, dialect: d}
	f.collect(tree.Node(ast.Root), place{})
	return f
}

func (f *File) collect(n *ast.Node, at place) {
	inner := at // the place of the body
	switch n.Kind {
	case ast.Filter:
		f.applied = append(f.applied, n)
	case ast.Test:
		f.applied = append(f.applied, n)
		f.noteGuard(n)
	case ast.Call:
		f.noteCall(n, at)
	case ast.GetAttr:
		f.noteAttribute(n, at)
	case ast.Break, ast.Continue:
		if !at.inLoop {
			f.strayControls = append(f.strayControls, n)
		}
	case ast.Extends, ast.Include, ast.Import, ast.FromImport:
		f.references = append(f.references, n)
		f.bindImports(n)
	case ast.Block:
		f.blocks = append(f.blocks, n)
		if at.block == nil && !at.inValue {
			f.outerBlocks = append(f.outerBlocks, n)
		}
		inner = place{block: n, inScope: true}
	case ast.Macro:
		f.macros = append(f.macros, n)
		f.bind(n, !at.inScope)
		inner.inLoop, inner.inScope, inner.inValue = false, true, true
	case ast.CallBlock:
		f.noteCall(n, at)
		inner.inLoop, inner.inScope = false, true
	case ast.Param:
		f.bind(n, false)
	case ast.For:
		f.bindAll(f.Child(n, ast.InTarget), false)
		inner.inLoop, inner.hasLoop, inner.inScope = true, true, true
	case ast.Set, ast.SetBlock:
		target := f.Child(n, ast.InTarget)
		f.bindAll(target, !at.inScope)
		if all := f.bindings[f.Text(target)]; target.Kind == ast.Name {
			all[len(all)-1].value = f.Child(n, ast.InValue)
		}
		inner.inScope, inner.inValue = true, true
	case ast.Assignment:
		f.bindAll(f.Child(n, ast.InTarget), false)
	case ast.With, ast.FilterBlock:
		inner.inScope = true
	case ast.CustomTag:
		f.noteCustomTag(n, at)
	}
	for id := n.First; id != ast.Nil; id = f.Nodes[id].Next {
		switch child := &f.Nodes[id]; {
		case child.Field == ast.InBody:
			f.collect(child, inner)
		case child.Field == ast.InCallArgs || child.Field == ast.InCallKwargs:
			f.bind(child, false)
			f.collect(child, at)
		case n.Kind != ast.CustomTag && child.Kind != ast.Name && child.Kind != ast.Literal:
			f.collect(child, at)
		}
	}
}

func (f *File) noteCall(n *ast.Node, at place) {
	f.calls = append(f.calls, n)
	callee := f.Child(n, ast.InCallee)
	if at.block != nil && callee.Kind == ast.Name && f.Text(callee) == "super" {
		f.superBlocks = append(f.superBlocks, at.block)
	}
}

func (f *File) noteAttribute(n *ast.Node, at place) {
	target := f.Node(n.First)
	if target.Kind != ast.Name {
		return
	}
	f.attributes = append(f.attributes, n)
	if at.hasLoop && f.Text(target) == "loop" {
		f.loopAttributes = append(f.loopAttributes, n)
	}
}

// noteCustomTag takes every name in the tag to be bound by it, as in dbt's
// {% test not_null(model, column) %} and Salt's {% import_yaml "a" as b %}.
func (f *File) noteCustomTag(n *ast.Node, at place) {
	for child := range f.Children(n) {
		if child.Field != ast.InBody {
			f.bindAll(child, !at.inScope)
		}
	}
	if rules := f.dialect.Macros; rules != nil && slices.Contains(rules.Tags, f.Name(n)) {
		f.definingTags = append(f.definingTags, n)
	}
	if slices.Contains(f.dialect.LoadingTags, f.Name(n)) && f.Child(n, ast.InArgs) != nil {
		f.references = append(f.references, n)
	}
}

// noteGuard notes `f is defined`, `"f" is filter` and their like.
func (f *File) noteGuard(test *ast.Node) {
	subject := f.Child(test, ast.InExpr)
	var guarded symbol
	switch name := f.Text(test); name {
	case "defined", "undefined", "callable":
		if subject.Kind == ast.Name || subject.Kind == ast.GetAttr {
			guarded = symbol{builtins.Function, f.Text(subject)}
		}
	case "filter", "test":
		guarded.kind = builtins.Kind(name)
		guarded.name, _ = f.StringValue(subject)
	}
	if guarded.name == "" {
		return
	}
	if f.guarded == nil {
		f.guarded = map[symbol]bool{}
	}
	f.guarded[guarded] = true
}

func (f *File) addBinding(name string, b binding) {
	if f.bindings == nil {
		f.bindings = map[string][]binding{}
	}
	f.bindings[name] = append(f.bindings[name], b)
}

func (f *File) bind(n *ast.Node, exported bool) {
	f.addBinding(f.Text(n), binding{node: n})
	if exported {
		f.exported = append(f.exported, n)
	}
}

func (f *File) bindAll(target *ast.Node, exported bool) {
	f.Walk(target, func(n *ast.Node) bool {
		if n.Kind == ast.Name || n.Kind == ast.Keyword {
			f.bind(n, exported)
		}
		return n.Kind != ast.GetAttr // which only changes a namespace
	})
}

func (f *File) bindImports(n *ast.Node) {
	from := f.Child(n, ast.InTemplate)
	template, _ := f.StringValue(from)
	for child := range f.Children(n) {
		switch child.Kind {
		case ast.Alias:
			f.addBinding(f.Text(child), binding{node: child, from: from, template: template})
		case ast.Imported:
			f.addBinding(f.Text(f.importedAs(child)), binding{node: child, from: from, template: template, member: f.Text(child)})
		}
	}
}

// importedAs returns the node with the name that an Imported has in this file.
func (f *File) importedAs(imported *ast.Node) *ast.Node {
	if imported.First != ast.Nil {
		return f.Node(imported.First)
	}
	return imported
}

// soleBinding returns the binding of a name that the file binds exactly once.
func (f *File) soleBinding(name string) (binding, bool) {
	if all := f.bindings[name]; len(all) == 1 && !broken(all[0].node) {
		return all[0], true
	}
	return binding{}, false
}

// targets returns the node that names the template of a reference, the names
// in it, and whether it holds nothing else.
func (f *File) targets(reference *ast.Node) (node *ast.Node, names []string, constant bool) {
	if reference.Kind != ast.CustomTag {
		names, constant = f.Targets(reference)
		return f.Child(reference, ast.InTemplate), names, constant
	}
	node = f.Child(reference, ast.InArgs)
	if name, ok := f.StringValue(node); ok {
		return node, []string{name}, true
	}
	return node, nil, false
}

func (f *File) source(n *ast.Node) string { return f.Source[n.Start:n.End] }
