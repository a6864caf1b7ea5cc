package jinja

import (
	"slices"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Dialect is Jinja as one application uses it. Only Name is required.
type Dialect struct {
	Name string

	// Markers give the dialect away. Each is a path such as "site.toml", or "*"
	// and an ending. The templates under a folder that has one get the dialect,
	// unless another dialect's marker is nearer.
	Markers []string

	// Filters, Tests, Functions and Tags are as in [Options].
	Filters, Tests, Functions []builtins.Doc
	Tags                      []string

	Endings []string // of its templates, besides the default ones
	Roots   []string // the names of the folders that its loader starts in, such as "templates"
	Syntax  Syntax
}

// A Syntax holds a dialect's delimiters, which Jinja calls block_start_string
// and so on. An empty field has Jinja's default. The three starts must differ.
type Syntax struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatementPrefix        string
	LineCommentPrefix          string
}

// DialectNames returns the names of the built-in dialects, sorted. The one
// named "none" is plain Jinja.
func DialectNames() []string {
	names := []string{dialect.Plain.Name}
	for _, d := range dialect.Applications {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	return names
}

func (d Dialect) describe() *dialect.Dialect {
	described := &dialect.Dialect{
		Name:    d.Name,
		Endings: slices.Clone(d.Endings),
		Syntax:  lexer.Syntax(d.Syntax),
		Tags:    map[string]string{},
		Loader:  dialect.Loader{Roots: slices.Clone(d.Roots), RootsOnly: true},
		Plugins: dialect.AnyPython,
		Entries: entries(d.Filters, d.Tests, d.Functions),
	}
	for _, marker := range d.Markers {
		described.Markers = append(described.Markers, dialect.Marker{Name: marker, Claims: []string{"**"}})
	}
	for _, tag := range d.Tags {
		described.Tags[tag] = ""
	}
	return described
}

// entries never returns nil, which would stand for a built-in dialect's names.
func entries(filters, tests, functions []builtins.Doc) []dialect.Entry {
	all := []dialect.Entry{}
	add := func(kind builtins.Kind, docs []builtins.Doc) {
		for _, doc := range docs {
			all = append(all, dialect.Entry{Kind: kind, Doc: doc})
		}
	}
	add(builtins.Filter, filters)
	add(builtins.Test, tests)
	add(builtins.Function, functions)
	return all
}
