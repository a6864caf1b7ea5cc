package templates

import (
	"context"
	"errors"
	"io/fs"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/allowed"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// The names of the routes whose URIs stand for a template in withAllowed.
const (
	diagnosticsName = "Template Diagnostics"
	outlineName     = "Template Outline"
)

// Routes returns the routes of the group: two, and one more for each of
// [Outliner] and [Checker] that src implements.
func Routes(src Source) []resources.Route {
	templates, checked := lister(src.Templates), lister(src.Templates)
	checker, isChecker := src.(Checker)
	if isChecker {
		checked = checker.Checked
	}
	ast := resources.Route{
		Pattern:     "template/{+path}/ast",
		Name:        "Template AST",
		Description: "A template's syntax tree, with its blocks, macros and includes.",
		MIMEType:    "application/json",
		List:        templates.list("AST"),
		Complete:    templates.complete,
	}
	diagnostics := resources.Route{
		Pattern:     "template/{+path}/diagnostics",
		Name:        diagnosticsName,
		Description: "A template's syntax errors and lint findings.",
		MIMEType:    "application/json",
		List:        checked.list("diagnostics"),
		Complete:    checked.complete,
	}
	if w, ok := src.(Watcher); ok {
		ast.Watch, diagnostics.Watch = watch(w, ASTTopic), watch(w, DiagnosticsTopic)
		// One route is enough, since a client is told only that the list has changed.
		diagnostics.WatchList = watch(w, ListTopic)
	}
	r := reports{src}
	routes := []resources.Route{typed(ast, r.ast), typed(diagnostics, r.diagnostics)}
	if outliner, ok := src.(Outliner); ok {
		routes = append(routes, outlineRoute(outliner, templates))
	}
	if isChecker {
		routes = append(routes, projectRoute(checker))
	}
	return routes
}

// A report is the answer of one of the routes.
type report interface{ masks() int }

type masksKey struct{}

// typed is resources.Typed that also tells the client how many masks a report has.
func typed[In any, Out report](route resources.Route, read func(context.Context, *resources.Request, In) (Out, error)) resources.Route {
	route = resources.Typed(route, func(ctx context.Context, req *resources.Request, in In) (Out, error) {
		out, err := read(ctx, req, in)
		*ctx.Value(masksKey{}).(*int) = out.masks()
		return out, err
	})
	encode := route.Read
	route.Read = func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		var masks int
		result, err := encode(context.WithValue(ctx, masksKey{}, &masks), req)
		mask.Mark(result, masks)
		return result, err
	}
	return route
}

// withAllowed lets the caller see the templates whose resource in the named route it may read.
func withAllowed(ctx context.Context, req *resources.Request, route string) context.Context {
	return allowed.With(ctx, func(path string) bool {
		uri, err := req.URIFor(route, resources.Vars{"path": path})
		return err == nil && req.Allows(ctx, uri)
	})
}

func watch(w Watcher, kind TopicKind) func(context.Context, *resources.Request, func()) error {
	return func(ctx context.Context, req *resources.Request, changed func()) error {
		return notFound(w.Watch(ctx, Topic{Kind: kind, Path: req.Var("path")}, changed))
	}
}

func notFound(err error) error {
	var shown *resources.Error
	if errors.Is(err, fs.ErrNotExist) && !errors.As(err, &shown) {
		return resources.ErrNotFound
	}
	return err
}

// A lister yields the paths that start with prefix.
type lister func(ctx context.Context, prefix string, yield func(path string) bool) error

func (l lister) list(report string) func(context.Context, *resources.Request, func(resources.Instance) bool) error {
	return func(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
		return l(ctx, "", func(path string) bool {
			return yield(resources.Instance{Vars: resources.Vars{"path": path}, Name: path + " " + report})
		})
	}
}

// maxCompletions bounds the paths that one completion, or one miss, looks at.
const maxCompletions = 10_000

func (l lister) complete(ctx context.Context, _ *resources.Request, _, prefix string) (paths []string, err error) {
	err = l(ctx, prefix, func(path string) bool {
		paths = append(paths, path)
		return len(paths) < maxCompletions
	})
	if err == nil && len(paths) == maxCompletions {
		err = resources.ErrMore
	}
	return paths, err
}

// reports serves the two reports that every source has.
type reports struct{ src Source }

type file struct{ Path string }

type astReport struct {
	Path string `json:"path"`
	AST
}

func (r astReport) masks() int { return r.Masked }

func (r reports) ast(ctx context.Context, req *resources.Request, in file) (astReport, error) {
	ast, err := r.src.AST(ctx, in.Path, req.MaxResultBytes())
	s := &ast.Stats
	s.Blocks, s.Macros, s.Includes = orEmpty(s.Blocks), orEmpty(s.Macros), orEmpty(s.Includes)
	return astReport{in.Path, ast}, notFound(err)
}

type diagnosticsReport struct {
	Path        string       `json:"path"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Summary     Summary      `json:"summary"`
}

func (r diagnosticsReport) masks() (count int) {
	for _, d := range r.Diagnostics {
		count += d.Masked
	}
	return count
}

// usualDiagnosticBytes is about what a diagnostic takes as JSON.
const usualDiagnosticBytes = 200

func (r reports) diagnostics(ctx context.Context, req *resources.Request, in file) (diagnosticsReport, error) {
	found, err := r.src.Diagnostics(withAllowed(ctx, req, diagnosticsName), in.Path)
	if err != nil {
		return diagnosticsReport{}, notFound(err)
	}
	report := diagnosticsReport{Path: in.Path, Diagnostics: orEmpty(found)}
	for _, d := range found {
		report.Summary.count(d.Severity)
	}
	return report, resources.Reserve(ctx, usualDiagnosticBytes*int64(len(found)))
}

// orEmpty makes JSON say [] and not null.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
