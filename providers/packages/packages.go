// Package packages serves a package manager's installed packages, at the
// patterns "packages/installed" and "packages/{name}".
//
// A source fills in the fields that it has. In the JSON, an optional string
// that is empty is null, and a nil list or map is empty. Secrets are masked as
// in package config. For a programming language's libraries, see package deps.
package packages

import "context"

// A Source provides the installed packages. What it returns is not modified.
type Source interface {
	// Packages returns every installed package, in a stable order.
	Packages(ctx context.Context) ([]Summary, error)
	// Package describes one, or returns resources.ErrNotFound.
	Package(ctx context.Context, name string) (*Package, error)
}

// A Namer is a Source that supplies the names for lists and completion. Use it
// if that is faster than Packages, or if a name is spelled differently in a URI.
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

// A NameWatcher is a Source with a cheap way to learn that a package came or
// went. Without it, a [Watcher]'s list is watched whenever a client is connected.
type NameWatcher interface {
	// WatchPackageNames sets up and returns. Until ctx ends, it calls changed
	// whenever the set of names may have changed.
	WatchPackageNames(ctx context.Context, changed func()) error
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
