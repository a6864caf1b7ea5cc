package deps

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/providers/registries"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust a [Provider]. A zero field has its default.
type Options struct {
	// Home stands in for the user's home folder, where a tool's settings are.
	Home string

	// MaxFileBytes limits the size of one file that a format reads. The default
	// is 32 MiB.
	MaxFileBytes int64

	// Policy loosens the rules for which folders are projects, and for which of
	// the project's own files are served as code.
	Policy kit.Policy

	// Mask adjusts the masking of secrets.
	Mask *mask.Options
}

// A Provider serves the projects of one format in one folder. It is safe for
// concurrent use.
type Provider struct {
	format *Format
	dir    string
	opts   Options

	results parsed.Cache[*result]
	watches watches
}

// New serves the project that the folder dir is in, and those below it. The
// folder need not exist yet. Nil opts give the defaults.
func New(format *Format, dir string, opts *Options) *Provider {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	s := &Provider{format: format, dir: dir, opts: *cmp.Or(opts, &Options{})}
	s.opts.MaxFileBytes = cmp.Or(max(s.opts.MaxFileBytes, 0), 32<<20)
	s.results.Size = (*result).size
	s.watches.byKey = map[string]*sharedWatch{}
	return s
}

const (
	projectKey = "project"

	listRoute = "installed-packages"
	codeRoute = "code"
)

// Routes returns the routes for manifest, packages/installed, packages/{+name},
// code/{+path} and projects, and for config and registries if the format has them.
func (s *Provider) Routes() []resources.Route {
	routes := []resources.Route{
		settingsRoute(s, s.format.Manifest, resources.Route{
			Pattern:     "manifest",
			Name:        "manifest",
			Title:       "Project manifest",
			Description: "The project's own manifest, or null if it has none.",
		}),
		resources.Typed(resources.Route{
			Pattern:        "packages/installed" + s.query(),
			Name:           listRoute,
			Title:          "Installed packages",
			Description:    "Every package that the project depends on, with its version and checksum. A flag such as direct is present only when true.",
			Watch:          s.watchGraph,
			WatchPerCaller: true,
		}, s.readList),
		resources.Typed(s.Watched(resources.Route{
			Pattern:     "packages/{+name}" + s.query(),
			Name:        "package",
			Title:       "Installed package",
			Description: "One package: its version, licence and dependencies, why it is there, and the URI of its code.",
			List:        s.listPackages,
			Suggest:     s.suggest,
			Watch:       s.watchPackage,
			WatchList:   s.watchNames,
		}), s.readPackage),
	}
	if s.format.Config != nil {
		routes = append(routes, settingsRoute(s, s.format.Config, resources.Route{
			Pattern:     "config",
			Name:        "config",
			Title:       "Configuration",
			Description: "The configuration in effect, with secrets masked.",
		}))
	}
	if s.format.Registries != nil {
		routes = append(routes, settingsRoute(s, s.registries, resources.Route{
			Pattern:     "registries",
			Name:        "registries",
			Title:       "Registries",
			Description: "The configured package registries, in order.",
		}))
	}
	if len(s.format.Markers) > 0 {
		routes = append(routes, resources.Typed(resources.Route{
			Pattern:     "projects",
			Name:        "projects",
			Title:       "Projects",
			Description: "The folders that the other resources take as ?project=. It passes over ignored folders, vendor and testdata.",
			Watch:       s.watchProjects,
		}, s.readProjects))
	}
	routes = mask.Routes(s.opts.Mask, routes...)
	if len(s.format.Markers) > 0 {
		routes = append(routes, s.codeRoute()) // It masks each file by its kind.
	}
	for i := range routes {
		// A client may show the routes beside another tool's.
		routes[i].Title = s.format.Title + ": " + routes[i].Title
		if strings.HasSuffix(routes[i].Pattern, "{?project}") {
			routes[i].Complete = s.complete
		}
	}
	return routes
}

func (s *Provider) query() string {
	if len(s.format.Markers) == 0 {
		return ""
	}
	return "{?" + projectKey + "}"
}

// settingsRoute serves what read returns.
func settingsRoute[T any](s *Provider, read func(context.Context, *Project) (T, error), route resources.Route) resources.Route {
	route.Pattern += s.query()
	route.WatchPerCaller = true
	route.Watch = s.watchKind(route.Name, func(ctx context.Context, p *Project) []string {
		_, found, _ := keep(ctx, p, route.Name, read) // A read reports the error.
		return pathsOf(found)
	})
	return resources.Typed(route, func(ctx context.Context, req *resources.Request, _ struct{}) (T, error) {
		var value T
		dir, err := s.dirOrServed(ctx, req.Var(projectKey))
		if err != nil {
			return value, s.explain(ctx, req, err)
		}
		p, _, err := s.project(ctx, dir)
		if err != nil {
			return value, err
		}
		value, found, err := keep(ctx, p, route.Name, read)
		if err != nil {
			return value, err
		}
		return value, resources.Reserve(ctx, found.bytes)
	})
}

func (s *Provider) registries(ctx context.Context, p *Project) ([]registries.Registry, error) {
	list, err := s.format.Registries(ctx, p)
	return append([]registries.Registry{}, list...), err
}

// names returns the names of a project's packages. A project that cannot be read
// has none, and its packages/installed says why.
func (s *Provider) names(ctx context.Context, folder string) []string {
	_, x, err := s.openFolder(ctx, folder)
	if err != nil {
		return nil
	}
	return x.names()
}

func (s *Provider) listPackages(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
	for _, name := range s.names(ctx, ".") {
		if !yield(resources.Instance{Vars: resources.Vars{"name": name}, Title: "Package " + name}) {
			break
		}
	}
	return ctx.Err()
}

// complete offers the projects' folders, and the packages of the chosen project.
func (s *Provider) complete(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
	var values []string
	if name == projectKey {
		values = s.Projects(ctx)
	} else {
		values = s.names(ctx, req.Var(projectKey))
	}
	prefix = strings.ToLower(prefix)
	return slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(strings.ToLower(value), prefix) }), ctx.Err()
}

func (s *Provider) suggest(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
	var all []resources.Vars
	for _, name := range near.Names(req.Var("name"), slices.Values(s.names(ctx, req.Var(projectKey))), maxNamed) {
		vars := req.Vars()
		vars["name"] = name
		all = append(all, vars)
	}
	return all, ctx.Err()
}
