// Package deps tells a model what a project depends on, at which version and
// why, and serves the dependencies' code.
//
// A [Format] reads one package manager's files and makes a [Graph]. This package
// answers from any graph: it finds projects, keeps what was read until a file
// changes, watches those files, and masks secrets. Packages gomod, npm, python
// and cargo are formats.
//
// No read uses the network, runs a project's code or writes.
package deps

import (
	"context"

	"github.com/mcpres/mcpres/providers/registries"
)

// A Format reads the files of one package manager. Title, Manifest and Graph
// are required.
//
// Its functions look at files and variables only through the [Project] that
// they are given, since what they return is kept until one of those changes.
// Clients see their errors, with secrets masked.
type Format struct {
	// Title names the tool in lists, as in "Go".
	Title string

	// Markers are the names of the files that make a folder a project. A format
	// with none describes one thing that is not on disk, such as a running program.
	Markers []string

	// InstallFolders name the folders in which the tool installs packages inside
	// a project, such as "Pods". A package in one is served although git ignores
	// it. The default is node_modules, site-packages and vendor.
	InstallFolders []string

	// Root returns the folder of the workspace that p.Dir is a member of, or else
	// p.Dir. It looks with [Project.Above]. The other functions get it as p.Root.
	Root func(ctx context.Context, p *Project) (string, error)

	// Manifest returns the manifest in p.Dir, as a value that encoding/json can
	// encode, or nil if there is none.
	Manifest func(ctx context.Context, p *Project) (any, error)

	// Config returns the tool's settings, as a value that encoding/json can encode.
	Config func(ctx context.Context, p *Project) (any, error)

	// Registries returns the places that packages are fetched from.
	Registries func(ctx context.Context, p *Project) ([]registries.Registry, error)

	// Graph returns the packages of the whole workspace. Its members share the
	// result, so p.Dir is p.Root. Dependencies with nothing locked or installed
	// are an error that says so, and never an empty graph.
	Graph func(ctx context.Context, p *Project) (*Graph, error)

	// Describe returns what only a package's own files tell. It may read the
	// stores that Graph named, and must not change pkg. An error becomes a note
	// beside what it returns. Without Describe, the code is in [Package.Dir].
	Describe func(ctx context.Context, p *Project, pkg *Package) (Details, error)

	// Normalize returns one spelling for all that name the same package. Without
	// it, names match exactly.
	Normalize func(name string) string
}

// A Graph is a project's packages, and who requires which.
type Graph struct {
	// Self is the project itself, which is not listed. It is nil if the project
	// is nothing but the Packages that are marked Workspace.
	Self *Package

	// Packages are sorted for the list, but the versions of one name keep their
	// order. One version may come several times, if it is in several folders.
	Packages []*Package

	// Builtin is the language's own library. It is not listed, but its code is served.
	Builtin *Package

	// SourceSuffix, such as ".go", serves the files of Self that end in it, so
	// that documentation can link to them.
	SourceSuffix string

	// Fetch is the command that puts the packages' code on disk, as in "npm ci".
	Fetch string

	// Note says what the graph lacks, and why.
	Note string
}

// A Package is one version of a package. Only Name is required.
type Package struct {
	Name     string // as the project's code knows it
	Version  string // bare, with no prefix or suffix of the lock file's
	Checksum string
	License  string
	Note     string // such as that it is deprecated

	// Source is where it is fetched from. The list omits it if FromRegistry is set.
	Source       string
	FromRegistry bool

	// ReplacedBy is the package or folder that is used under this name. If Name
	// is an alias, RealName finds the package too.
	ReplacedBy string
	RealName   string

	// Workspace marks one of the project's own packages.
	Workspace bool

	// Dev and Optional are worked out from the edges. Set them where a lock file
	// knows more than its edges show.
	Dev, Optional bool

	// Indirect says that the tool itself calls it so. It is not shown if the
	// package is direct.
	Indirect bool

	// Dir is where the package's code should be, absolute or from the project's
	// Root. Path is shown to clients: the folder from Root, where it is worth telling.
	Dir, Path string

	Requires []Edge
}

// An Edge is a requirement of one package on another. A package is direct if
// Self or a Workspace package has an edge to it that is not Indirect.
type Edge struct {
	Name  string   // as it is asked for
	Range string   // the version or range that is asked for
	To    *Package // nil if nothing in the graph meets it

	Dev      bool // only development needs it
	Optional bool // an install may leave it out
	Peer     bool // the package's user must supply it
	Indirect bool // a manifest lists it for another package's sake
}

// Details are what a package's own files tell. All are optional.
type Details struct {
	// Dir is the folder of the package's code, absolute or from the project's
	// Root, or "" if it is not on disk. It is served only if it is in the
	// repository or in a store.
	Dir string

	// Only, if Dir is shared with other packages, names the entries of Dir that
	// are this package's.
	Only []string

	// Version is the one on disk. Clients are told if it is not the locked one.
	Version string

	// Readme and Types are files, by their paths from Dir. By default the readme
	// is found by its name, as the changelog is.
	Readme, Types string

	Description, Author, License, Repository, Homepage string

	Keywords []string
	Note     string
}
