// Package packages serves a package manager's installed packages, at the
// patterns "packages/installed" and "packages/{name}".
//
// A source fills in the fields that it has. In the JSON, an optional string
// that is empty is null, and a nil list or map is empty, unless the source is a
// [LibrarySource]. Secrets are masked as in package config.
package packages

import "context"

// A Source provides the installed packages. What it returns is not modified.
type Source interface {
	// Packages returns every installed package, in a stable order.
	Packages(ctx context.Context) ([]Summary, error)
	// Package describes one, or returns resources.ErrNotFound.
	Package(ctx context.Context, name string) (*Package, error)
}

// A LibrarySource is a Source of a programming language's libraries, such as Go
// modules. Its JSON leaves out every empty field. Its pattern is
// "packages/{+name}", so the slashes in a name need no escaping.
type LibrarySource interface {
	// HasLibraries is called once, by [Routes]. If it returns false, the source
	// is served as any other.
	HasLibraries() bool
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
	Usage     Usage
	Note      string // optional: what the answer lacks, and why
}

// A Usage says how the project uses a package. The JSON has only the fields
// that are set.
type Usage struct {
	Direct    bool `json:"direct,omitempty"`    // the project itself asks for it
	Indirect  bool `json:"indirect,omitempty"`  // the manifest lists it for another package's sake
	Dev       bool `json:"dev,omitempty"`       // only development needs it
	Optional  bool `json:"optional,omitempty"`  // an install may leave it out
	Workspace bool `json:"workspace,omitempty"` // it is a part of the project

	Path       string `json:"path,omitempty"`        // its folder, from the project's
	ReplacedBy string `json:"replaced_by,omitempty"` // the package or folder that is used under this name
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

	// The JSON has the following only if they are set.

	Checksum         string
	Usage            Usage
	DevDependencies  map[string]string // needed only to develop the package
	PeerDependencies map[string]string // which the package's user must supply
	RequiredBy       []Dependent
	OtherVersions    []string // that are also installed
	Note             string   // what the answer lacks, and why
}

// A Dependent is a package, or the project itself, that requires another.
type Dependent struct {
	Name     string `json:"name"`
	Version  string `json:"version,omitempty"`
	Requires string `json:"requires"` // the version or range that it asks for
}

// An Artifact is one thing that a package provides.
type Artifact struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description"`
}
