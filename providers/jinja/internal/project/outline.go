package project

import (
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/templates"
)

// Outline returns what a template defines, needs and refers to.
func (s *Snapshot) Outline(name string) (templates.Outline, error) {
	p, err := s.parseTemplate(name, s.limits())
	if err != nil {
		return templates.Outline{}, err
	}
	outline := templates.Outline{Dialect: p.dialect.Name}
	if p.dialect.Language != "" {
		return outline, nil
	}
	tree := p.file
	tree.Summarize()
	for _, reference := range tree.Module.References {
		switch reference.Kind {
		case ast.Include:
			outline.Includes = append(outline.Includes, reference.Name)
		case ast.Import:
			outline.Imports = append(outline.Imports, reference.Name)
		}
	}
	outline.Includes, outline.Imports = withoutRepeats(outline.Includes), withoutRepeats(outline.Imports)
	lines := lexer.NewLocator(tree.Source)
	tree.Walk(tree.Node(ast.Root), func(n *ast.Node) bool {
		switch {
		case n.Kind == ast.Extends && outline.Extends == nil:
			parent := extendsText(tree.Tree, n)
			outline.Extends = &parent
		case n.Kind == ast.Block:
			outline.Blocks = append(outline.Blocks, tree.Text(n))
		case n.Kind == ast.Macro:
			line, _ := lines.Locate(n.Start)
			outline.Macros = append(outline.Macros, templates.Macro{Name: tree.Text(n), Signature: signature(tree.Tree, n), Line: line})
		}
		return true
	})
	outline.Variables = slices.DeleteFunc(lint.Variables(tree.Tree), func(variable string) bool { return s.isGlobal(name, p.dialect, variable) })
	outline.UsedBy = s.usersOf(name, p)
	if cut := s.unseen(); cut != "" {
		outline.UsedByNote = "used_by may lack some: " + cut
	}
	return outline, nil
}

// extendsText returns the name that an extends gives, or its expression in braces.
func extendsText(tree *ast.Tree, extends *ast.Node) string {
	target := tree.Child(extends, ast.InTemplate)
	if name, ok := tree.StringValue(target); ok {
		return name
	}
	return "{{ " + tree.Source[target.Start:target.End] + " }}"
}

// signature returns a macro's parameters as they are written, in parentheses.
func signature(tree *ast.Tree, macro *ast.Node) string {
	var parameters []string
	for n := range tree.Children(macro) {
		if n.Kind == ast.Param {
			parameters = append(parameters, tree.Source[n.Start:n.End])
		}
	}
	return "(" + strings.Join(parameters, ", ") + ")"
}

// isGlobal reports whether a template has a name without its caller passing it.
func (s *Snapshot) isGlobal(from string, d *dialect.Dialect, name string) bool {
	if s.vocabulary(d).names.Functions.Has(name) || slices.Contains(d.Variables, name) || slices.Contains(lint.Gettext, name) {
		return true
	}
	if d.Macros != nil {
		index := s.macroIndex(d.Macros)
		return index.byName[name] != nil || index.lookUp(from, "", name).Known
	}
	return d != dialect.Plain && lint.Has(s.pythonIndex(d).globals, name)
}

// usersOf returns the templates that refer to one, sorted. Where macros are
// global, to call one is to refer to its file.
func (s *Snapshot) usersOf(name string, p *parsed) []string {
	users := slices.Clone(s.referrersOf(name))
	if p.dialect.Macros != nil {
		index := s.templateIndex()
		for _, other := range index.paths {
			module := index.modules[other]
			calls := func(macro *lint.Macro) bool {
				return lint.Has(module.Called, macro.Name) || lint.Has(module.Members, macro.Name)
			}
			if other != name && slices.ContainsFunc(p.file.Module.Macros, calls) {
				users = append(users, other)
			}
		}
	}
	return sortedSet(users)
}

func withoutRepeats(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
