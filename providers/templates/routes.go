package templates

import (
	"context"
	"errors"
	"io/fs"

	"github.com/mcpres/mcpres/resources"
)

// The names of the routes whose URIs stand for a template in [Allowed].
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
		ast.Watch, diagnostics.Watch = watchPath(w.WatchAST), watchPath(w.WatchDiagnostics)
	}
	if w, ok := src.(ProjectWatcher); ok {
		// One route is enough, since a client is told only that the list has changed.
		diagnostics.WatchList = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchList(ctx, changed)
		}
	}
	r := reports{src}
	routes := []resources.Route{resources.Typed(ast, r.ast), resources.Typed(diagnostics, r.diagnostics)}
	if outliner, ok := src.(Outliner); ok {
		routes = append(routes, outlineRoute(outliner, templates))
	}
	if isChecker {
		routes = append(routes, projectRoute(checker))
	}
	return routes
}

type allowedKey struct{}

// Allowed reports whether the client whose read ctx serves may see the template
// at path, as the Mux's Authorize says. A source asks before it names another
// template in a report, or tells what is in one. Outside a read it returns true.
func Allowed(ctx context.Context, path string) bool {
	allowed, ok := ctx.Value(allowedKey{}).(func(string) bool)
	return !ok || allowed(path)
}

// withAllowed makes [Allowed] ask about the template's resource in the named route.
func withAllowed(ctx context.Context, req *resources.Request, route string) context.Context {
	return context.WithValue(ctx, allowedKey{}, func(path string) bool {
		uri, err := req.URIFor(route, resources.Vars{"path": path})
		return err == nil && req.Allows(ctx, uri)
	})
}

func watchPath(watch func(context.Context, string, func()) error) func(context.Context, *resources.Request, func()) error {
	return func(ctx context.Context, req *resources.Request, changed func()) error {
		return notFound(watch(ctx, req.Var("path"), changed))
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
