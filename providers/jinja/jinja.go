// Package jinja serves the reference of Jinja 3.1's builtins, and the syntax
// trees, outlines and diagnostics of the Jinja templates in a folder. It needs no
// Python. It recognizes the applications that extend Jinja, such as Ansible, dbt
// and Flask, and finds the mistakes that span files.
//
// A [Workspace] is a source for the groups builtins and templates, and
// [Workspace.Routes] gives both. Templates are parsed, never rendered.
package jinja

import (
	"cmp"
	"slices"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/project"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// Options configures a [Workspace]. A field left at zero has its default.
type Options struct {
	// Endings are those of the files to serve, compared without case. A syntax
	// tree holds a file's text, so name only templates. The default is .j2,
	// .jinja, .jinja2, .html, .htm, .xml and .sql, and what the dialects in use
	// and the project's settings add. A file with one of the last four is
	// checked only if something shows it to be Jinja, such as any of the
	// fields from Filters to Dialect.
	Endings []string

	// Filters, Tests and Functions are the application's own. They are served
	// beside Jinja's, or in place of those with the same name, and the linter
	// knows them. Only Name is required. Calls are checked against Signature if
	// it has the form that [builtins.Doc] gives.
	Filters, Tests, Functions []builtins.Doc

	// Tags are the application's own, such as dbt's "test". Such a tag may hold
	// anything, and has a body if "end" and its name follows.
	Tags []string

	// Dialect is the dialect of every template: one of [DialectNames], or the
	// name of one of Dialects. By default it is detected for each file.
	Dialect string

	// Dialects are further dialects. They are tried before the built-in ones.
	Dialects []Dialect

	Policy kit.Policy    // which files are served
	Mask   *mask.Options // of trees, outlines and messages

	MaxFileBytes   int64 // default 8 MiB
	MaxDepth       int   // of blocks, brackets and chained operators; default 1,000, at most 3,000
	MaxDiagnostics int   // of each severity, for one file; default 10,000
}

// A Workspace is a folder of templates. It is safe for concurrent use.
type Workspace struct {
	project *project.Project
}

var (
	_ builtins.Source    = (*Workspace)(nil)
	_ templates.Source   = (*Workspace)(nil)
	_ templates.Watcher  = (*Workspace)(nil)
	_ templates.Outliner = (*Workspace)(nil)
	_ templates.Checker  = (*Workspace)(nil)
)

// New returns the workspace in dir, which need not exist yet. A relative dir is
// taken from the working directory of now. Nil options give the defaults. Files
// outside dir are never served.
func New(dir string, opts *Options) *Workspace {
	opts = cmp.Or(opts, &Options{})
	var dialects []*dialect.Dialect
	for _, d := range opts.Dialects {
		dialects = append(dialects, d.describe())
	}
	return &Workspace{project: project.New(dir, project.Options{
		Endings:      slices.Clone(opts.Endings),
		Dialect:      opts.Dialect,
		Dialects:     dialects,
		Entries:      entries(opts.Filters, opts.Tests, opts.Functions),
		Tags:         slices.Clone(opts.Tags),
		Policy:       policy.Options(opts.Policy),
		Mask:         (*redact.Redactor)(opts.Mask),
		MaxFileBytes: opts.MaxFileBytes,
		MaxDepth:     opts.MaxDepth,
		MaxFindings:  cmp.Or(max(0, opts.MaxDiagnostics), 10_000),
	})}
}

// Routes returns the routes of the groups builtins and templates.
func (w *Workspace) Routes() []resources.Route {
	routes := builtins.Routes(w)
	for i := range routes {
		routes[i].Present = nil // Jinja has all three kinds, and to ask would walk the folder.
	}
	return append(routes, templates.Routes(w)...)
}
