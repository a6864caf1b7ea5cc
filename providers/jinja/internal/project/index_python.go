package project

import (
	"slices"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/pysource"
)

// A pythonIndex is what the project's code gives to the templates of a dialect.
// Its lists are sorted.
type pythonIndex struct {
	usesJinja bool
	names     map[builtins.Kind][]string // the functions include what is passed to a render
	globals   []string
	partial   map[builtins.Kind]bool
	tags      []string
	roots     []string
	syntaxes  []lexer.Syntax

	lookups memo[[2]string, lint.Lookup]
}

func (s *Snapshot) pythonIndex(d *dialect.Dialect) *pythonIndex {
	if slices.Equal(d.Plugins, dialect.AnyPython) {
		d = dialect.Plain // so that these dialects share one index
	}
	return s.python.get(d, func() *pythonIndex {
		index := &pythonIndex{names: map[builtins.Kind][]string{}, partial: map[builtins.Kind]bool{}}
		if d.Plugins == nil {
			return index
		}
		// An Ansible task can set the delimiters of the template that it renders.
		sources := slices.DeleteFunc(slices.Clone(s.files()), func(name string) bool {
			return !dialect.MatchAny(d.Plugins, name) && !dialect.MatchAny(d.Tasks, name)
		})
		for _, facts := range mapParallel(s.ctx, sources, s.pythonFacts) {
			if facts != nil {
				index.add(facts)
			}
		}
		for kind, names := range index.names {
			index.names[kind] = sortedSet(names)
		}
		index.globals, index.tags, index.roots = sortedSet(index.globals), sortedSet(index.tags), sortedSet(index.roots)
		return index
	})
}

func (s *Snapshot) pythonFacts(name string) *pysource.Facts {
	if !hasEnding(name, yamlEndings) {
		defer s.release(name)
	}
	facts, _ := derive(s, name, resultKey{what: "python"}, func(text string, _ *questions) (*pysource.Facts, error) {
		facts := pysource.Scan(text)
		if facts != nil && hasEnding(name, yamlEndings) {
			facts = &pysource.Facts{Syntax: facts.Syntax}
		}
		return facts, nil
	})
	return facts
}

func (index *pythonIndex) add(facts *pysource.Facts) {
	const maxSyntaxes = 8
	index.usesJinja = index.usesJinja || facts.UsesJinja
	for kind, names := range facts.Names {
		index.names[kind] = append(index.names[kind], names...)
	}
	for _, kind := range facts.Partial {
		index.partial[kind] = true
	}
	index.names[builtins.Function] = append(index.names[builtins.Function], facts.Context...)
	index.globals = append(index.globals, facts.Names[builtins.Function]...)
	index.tags = append(index.tags, facts.Tags...)
	index.roots = append(index.roots, facts.Roots...)
	if !facts.Syntax.IsDefault() && !slices.Contains(index.syntaxes, facts.Syntax) && len(index.syntaxes) < maxSyntaxes {
		index.syntaxes = append(index.syntaxes, facts.Syntax)
	}
}

func (index *pythonIndex) lookUp(kind builtins.Kind, name string) lint.Lookup {
	return index.lookups.get([2]string{string(kind), name}, func() lint.Lookup {
		found := lookUp(index.names[kind], name)
		found.Partial = index.partial[kind]
		return found
	})
}

// lookUp looks for a name in a sorted list.
func lookUp(known []string, name string) lint.Lookup {
	if lint.Has(known, name) {
		return lint.Lookup{Known: true}
	}
	return lint.Lookup{Nearest: near.Slip(name, known...)}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
