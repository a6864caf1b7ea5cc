package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// Outline returns what a template defines, needs and refers to.
func (s *Snapshot) Outline(name string) (templates.Outline, error) {
	p, err := s.parseForOutline(name)
	if err != nil {
		return templates.Outline{}, err
	}
	if p.dialect.NotJinja != "" {
		return templates.Outline{}, notJinja(name, p.dialect, "outline")
	}
	file := p.file
	file.Summarize()
	outline := templates.Outline{Dialect: p.dialect.Name}
	for _, reference := range file.Module.References {
		switch reference.Kind {
		case ast.Include:
			outline.Includes = append(outline.Includes, reference.Name)
		case ast.Import:
			outline.Imports = append(outline.Imports, reference.Name)
		}
	}
	outline.Includes, outline.Imports = withoutRepeats(outline.Includes), withoutRepeats(outline.Imports)
	var parents []string
	file.Walk(file.Node(ast.Root), func(n *ast.Node) bool {
		switch n.Kind {
		case ast.Extends:
			parents = append(parents, extendsText(file.Tree, n))
		case ast.Block:
			outline.Blocks = append(outline.Blocks, file.Text(n))
		}
		return true
	})
	isGlobal := func(variable string) bool { return s.isGlobal(name, p.dialect, variable) }
	outline.Variables = slices.DeleteFunc(lint.Variables(file.Tree), isGlobal)
	needed, unseen := lint.Context(name, file, s.loader(name, file))
	outline.Context = slices.DeleteFunc(needed, isGlobal)

	defined := file.Definitions()
	u := s.usesOf(name, p.dialect, defined)
	outline.UsedBy, outline.UsedByNote = sortedSet(u.users), note("used_by may lack some: ", u.doubts)

	secrets := s.secretsOf(name, file.Source)
	var names, signatures []string
	for _, macro := range defined {
		names, signatures = append(names, macro.Name), append(signatures, macro.Signature)
	}
	secrets.hideIn(file.Tree, parents, names, signatures, unseen, outline.Blocks, outline.Includes, outline.Imports, outline.Variables, outline.Context)
	for i, macro := range defined {
		outline.Macros = append(outline.Macros, templates.Macro{Name: names[i], Signature: signatures[i], Line: macro.Line, Calls: u.calls[macro.Name]})
	}
	if len(parents) > 0 {
		outline.Extends = &parents[0]
	}
	for i, target := range unseen {
		unseen[i] = describeTarget(target)
	}
	outline.ContextNote = note("context may lack what these need, since they were not read: ", unseen)
	// The notes quote other files too.
	for _, text := range []*string{&outline.ContextNote, &outline.UsedByNote} {
		var masks int
		*text, masks = s.project.opts.Mask.File("", *text)
		secrets.masks += masks
	}
	outline.Masked = secrets.masks
	return outline, nil
}

// maxOutlineNodes bounds a tree that is held while the rest of the project is read.
const maxOutlineNodes = 500_000

func (s *Snapshot) parseForOutline(name string) (*reading, error) {
	limits := s.limits()
	limits.MaxNodes = maxOutlineNodes
	p, err := s.parseTemplate(name, limits)
	if errors.Is(err, parser.ErrTooLarge) {
		err = resources.Failf("%s: the syntax tree has more than the limit of %d nodes for an outline; the diagnostics can still be read", name, maxOutlineNodes)
	}
	return p, err
}

func describeTarget(name string) string {
	if strings.Trim(name, "*") == "" {
		return "a computed name"
	}
	return "`" + name + "`"
}

// note joins the first few reasons, or returns "" if there are none.
func note(start string, reasons []string) string {
	const most = 5
	if len(reasons) > most {
		reasons = append(reasons[:most:most], fmt.Sprintf("and %d more", len(reasons)-most))
	}
	if len(reasons) == 0 {
		return ""
	}
	return start + strings.Join(reasons, "; ")
}

// loader parses each template that a render of the first one reaches, once.
func (s *Snapshot) loader(first string, file *lint.File) lint.Loader {
	files := map[string]*lint.File{first: file}
	return func(from, name string) (string, *lint.File) {
		target := s.resolve(from, name).Path
		if _, ok := files[target]; !ok && target != "" && s.isAllowed(target) {
			files[target] = nil
			if p, err := s.parseForOutline(target); err == nil {
				files[target] = p.file
			}
		}
		return target, files[target]
	}
}

// extendsText returns the name that an extends gives, or its expression in braces.
func extendsText(tree *ast.Tree, extends *ast.Node) string {
	target := tree.Child(extends, ast.InTemplate)
	if name, ok := tree.StringValue(target); ok {
		return name
	}
	return "{{ " + tree.Source[target.Start:target.End] + " }}"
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

func withoutRepeats(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
