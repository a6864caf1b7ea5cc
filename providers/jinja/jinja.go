// Package jinja serves the reference of Jinja 3.1's builtins, and the syntax
// trees and diagnostics of the Jinja templates in a folder. It needs no Python.
//
// A [Workspace] is a source for the groups builtins and templates, and
// [Workspace.Routes] gives both. Templates are parsed, never rendered.
package jinja

import (
	"cmp"
	"slices"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// Options configures a [Workspace]. A field left at zero has its default.
type Options struct {
	// Endings are those of the files to serve, compared without case. A syntax
	// tree holds a file's text, so name only templates. The default is .j2,
	// .jinja, .jinja2, .html, .htm, .xml and .sql.
	Endings []string

	// Filters, Tests and Functions are the application's own. They are served
	// beside Jinja's, or in place of those with the same name, and the linter
	// knows them. Only Name is required. Calls are checked against Signature if
	// it has the form that [builtins.Doc] gives.
	Filters, Tests, Functions []builtins.Doc

	// Tags are the application's own, such as dbt's "test". Such a tag may hold
	// anything, and has a body if "end" and its name follows.
	Tags []string

	MaxFileBytes   int64 // default 8 MiB
	MaxDepth       int   // of blocks, brackets and chained operators; default 1,000, at most 3,000
	MaxDiagnostics int   // of each severity, for one file; default 10,000
}

// A Workspace is a folder of templates. It is safe for concurrent use.
type Workspace struct {
	dir          string
	endings      []string
	maxFileBytes int64
	parsing      parser.Options
	reference    func() reference
}

var (
	_ builtins.Source   = (*Workspace)(nil)
	_ templates.Source  = (*Workspace)(nil)
	_ templates.Watcher = (*Workspace)(nil)
)

// New returns the workspace in dir, which need not exist yet. Nil options give
// the defaults. Hidden files, and files outside dir, are never served.
func New(dir string, opts *Options) *Workspace {
	opts = cmp.Or(opts, &Options{})
	w := &Workspace{
		dir:          dir,
		endings:      slices.Clone(opts.Endings),
		maxFileBytes: opts.MaxFileBytes,
		parsing: parser.Options{
			Tags:        slices.Clone(opts.Tags),
			MaxDepth:    opts.MaxDepth,
			MaxFindings: cmp.Or(max(0, opts.MaxDiagnostics), 10_000),
		},
		reference: newReference(opts),
	}
	if len(w.endings) == 0 {
		w.endings = []string{".j2", ".jinja", ".jinja2", ".html", ".htm", ".xml", ".sql"}
	}
	return w
}

// Routes returns the routes of the groups builtins and templates.
func (w *Workspace) Routes() []resources.Route {
	return append(builtins.Routes(w), templates.Routes(w)...)
}
