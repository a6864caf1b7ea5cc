// Package packages serves a package manager's installed packages, at the
// patterns "packages/installed" and "packages/{name}".
//
// A source fills in the fields that it has. In the JSON, an optional string
// that is empty is null, and a nil list or map is empty. Secrets are masked as
// in package config.
package packages

import (
	"context"

	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// A Source provides the installed packages. What it returns is not modified.
type Source interface {
	// Packages returns every installed package, in a stable order.
	Packages(ctx context.Context) ([]Summary, error)
	// Package describes one, or returns [resources.ErrNotFound].
	Package(ctx context.Context, name string) (*Package, error)
}

// A Namer is a Source that names its packages for listing and completion,
// because it can do so faster than Packages or spells them differently in URIs.
type Namer interface {
	// PackageNames returns names that Package accepts, in a stable order.
	PackageNames(ctx context.Context) ([]string, error)
}

// A Watcher is a Source that announces changes.
type Watcher interface {
	// WatchPackages sets up and returns. Until ctx ends, it calls changed
	// whenever the named package, or the list if name is "", may have changed.
	WatchPackages(ctx context.Context, name string, changed func()) error
}

// A Summary is an entry in the list of installed packages.
type Summary struct {
	Name      string
	Version   string
	Origin    Origin
	Artifacts map[string]int // how many of each kind
	Checksum  string         // optional
}

// An Origin says where a package was installed from.
type Origin struct {
	Source string // such as a registry's name, or "local"
	Name   string // optional: the repository
	Commit string // optional: its commit
}

// A Package is all that is known of an installed package.
type Package struct {
	Name        string
	Version     string
	Description string

	Author, License, Repository, Homepage string // optional

	Keywords     []string
	Artifacts    map[string][]Artifact // by kind
	Dependencies map[string]string     // version constraints, by package
	Platforms    map[string]any        // settings in the tool's own schema, by platform

	InstalledVersion string // as recorded at installation; "" means Version
	Origin           Origin
}

// An Artifact is one thing that a package provides.
type Artifact struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description"`
}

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
			names, err := namesOf(ctx, src)
			if err != nil {
				return err
			}
			for _, name := range names {
				if name == "" || name == "installed" { // no URI leads to these
					continue
				}
				if !yield(resources.Instance{Vars: resources.Vars{"name": name}, Title: "Package " + name}) {
					break
				}
			}
			return nil
		},
	}
	if w, ok := src.(Watcher); ok {
		list.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
			return w.WatchPackages(ctx, req.Var("name"), changed)
		}
		one.Watch = list.Watch
	}
	return kit.MaskRoutes(nil,
		resources.Typed(list, func(ctx context.Context, _ *resources.Request, _ struct{}) ([]summaryJSON, error) {
			all, err := src.Packages(ctx)
			return summariesJSON(all), err
		}),
		resources.Typed(one, func(ctx context.Context, req *resources.Request, _ struct{}) (*packageJSON, error) {
			pkg, err := src.Package(ctx, req.Var("name"))
			if err != nil {
				return nil, err
			}
			if pkg == nil {
				return nil, resources.ErrNotFound
			}
			return newPackageJSON(pkg), nil
		}),
	)
}

func namesOf(ctx context.Context, src Source) ([]string, error) {
	if n, ok := src.(Namer); ok {
		return n.PackageNames(ctx)
	}
	all, err := src.Packages(ctx)
	names := make([]string, len(all))
	for i, pkg := range all {
		names[i] = pkg.Name
	}
	return names, err
}
