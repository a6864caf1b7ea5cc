package packages

import (
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// Routes returns the group's routes, named "installed-packages" and "package".
func Routes(src Source) []resources.Route {
	list := resources.Route{
		Pattern:     "packages/installed",
		Name:        "installed-packages",
		Title:       "Installed packages",
		Description: "Every installed package, with its version, origin and artifact counts.",
	}
	one := resources.Route{
		Pattern:     "packages/{name}",
		Name:        "package",
		Title:       "Installed package",
		Description: "An installed package's metadata, artifacts and dependencies.",
		List: func(ctx context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
			return listInstances(ctx, src, yield)
		},
	}
	if w, ok := src.(Watcher); ok {
		list.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
			return w.WatchPackages(ctx, req.Var("name"), changed)
		}
		one.Watch = list.Watch
	}
	one.WatchList = listWatcher(src)

	list = resources.Typed(list, func(ctx context.Context, _ *resources.Request, _ struct{}) ([]summaryJSON, error) {
		all, err := src.Packages(ctx)
		return summariesJSON(all), err
	})
	one = resources.Typed(one, func(ctx context.Context, req *resources.Request, _ struct{}) (*packageJSON, error) {
		pkg, err := src.Package(ctx, req.Var("name"))
		if err != nil {
			return nil, err
		}
		if pkg == nil {
			return nil, resources.ErrNotFound
		}
		return newPackageJSON(pkg), nil
	})
	return mask.Routes(nil, list, one)
}

func listInstances(ctx context.Context, src Source, yield func(resources.Instance) bool) error {
	names, err := packageNames(ctx, src)
	if err != nil {
		return err
	}
	for _, name := range names {
		// No URI leads to a package with one of these names.
		if name == "" || name == "installed" {
			continue
		}
		if !yield(resources.Instance{Vars: resources.Vars{"name": name}, Title: "Package " + name}) {
			break
		}
	}
	return nil
}

func packageNames(ctx context.Context, src Source) ([]string, error) {
	if namer, ok := src.(Namer); ok {
		return namer.PackageNames(ctx)
	}
	all, err := src.Packages(ctx)
	names := make([]string, len(all))
	for i, pkg := range all {
		names[i] = pkg.Name
	}
	return names, err
}
