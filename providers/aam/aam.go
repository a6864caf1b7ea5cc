// Package aam serves a workspace of AAM, the agent package manager, from the
// files that the tool writes. Mount [Workspace.Routes] under "aam://" to get
// the nine resources of AAM's own server.
//
// Every read sees the disk as it is now, and none writes. A missing file gives
// defaults, an empty list or null. A broken one gives an error with its name,
// line and cause, and only in the resources that need it.
package aam

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/manifest"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/providers/registries"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust a [Workspace]. A zero field has its default.
type Options struct {
	// Home is the folder whose .aam holds the global config and the clones of
	// sources. The default is the user's home folder.
	Home string
	// CheckRegistries reports whether each file:// registry is a folder. It is
	// off by default, since it lets a project's config probe the server's disk.
	CheckRegistries bool
	// MaxFileBytes limits the size of one file. The default is 8 MiB.
	MaxFileBytes int64
	// MaxDepth limits the nesting of YAML. The default is 1,000 levels.
	MaxDepth int
	// MaxItems limits the keys and list items in one file, each of which takes
	// up to 500 bytes while it is parsed. The default is 500,000.
	MaxItems int
	// MaxExpandedBytes limits what YAML aliases may expand a file to. The
	// default is 12 MiB.
	MaxExpandedBytes int64
	// Mask names further keys to mask, and keys to leave alone.
	Mask *mask.Options
}

// A Workspace is an AAM project. It is the source for the groups packages and
// registries, and is safe for concurrent use.
type Workspace struct {
	dir, home       string // home is "" if there is none
	checkRegistries bool
	maxFileBytes    int64
	limits          yamljson.Limits
	mask            *mask.Options

	trees     *cache[*yamljson.Value]
	locks     *cache[*parsedLock]
	installed *cache[*packages.Package]
}

var _ interface {
	packages.Namer
	packages.Watcher
	packages.NameWatcher
	registries.Watcher
} = (*Workspace)(nil)

// New returns the workspace of the project in dir, which need not exist yet.
// Parent folders are not searched. A nil opts gives the defaults.
func New(dir string, opts *Options) *Workspace {
	o := *cmp.Or(opts, &Options{})
	if o.Home == "" {
		o.Home, _ = os.UserHomeDir() // A service may have none, and then has no global config.
	}
	if o.Home != "" {
		o.Home = absolute(o.Home)
	}
	return &Workspace{
		dir:             absolute(dir),
		home:            o.Home,
		trees:           newCache[*yamljson.Value](),
		locks:           newCache[*parsedLock](),
		installed:       newCache[*packages.Package](),
		checkRegistries: o.CheckRegistries,
		mask:            o.Mask,
		maxFileBytes:    cmp.Or(max(o.MaxFileBytes, 0), confine.DefaultLimit),
		limits: yamljson.Limits{
			MaxItems: cmp.Or(max(o.MaxItems, 0), 500_000),
			MaxDepth: cmp.Or(max(o.MaxDepth, 0), 1000),
			MaxBytes: cmp.Or(max(o.MaxExpandedBytes, 0), 12<<20),
		},
	}
}

func absolute(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

// Exists reports whether the project uses AAM: it has an aam.yaml or an .aam folder.
func (w *Workspace) Exists() bool {
	return slices.ContainsFunc([]string{manifestFile, ".aam"}, func(name string) bool {
		_, err := os.Lstat(w.inProject(name))
		return err == nil
	})
}

// Routes returns the routes of the four groups, and those named "sources",
// "source", "source-candidates" and "init-status".
func (w *Workspace) Routes() []resources.Route {
	// These two groups mask by the default rules, and take no options.
	fixedShapes := slices.Concat(packages.Routes(w), registries.Routes(w))
	if w.mask != nil && len(w.mask.SecretKeys) > 0 {
		fixedShapes = mask.Routes(w.mask, fixedShapes...)
	}
	routes := slices.Concat(
		config.Routes(w.shownConfig, &config.Options{Watch: w.watchConfig, Mask: w.mask}),
		fixedShapes,
		manifest.Routes(w.shownManifest, &manifest.Options{Watch: w.watchManifest, Mask: w.mask}),
		mask.Routes(w.mask, append(w.sourceRoutes(), w.statusRoute())...),
	)
	for i := range routes {
		routes[i].Title = "AAM: " + routes[i].Title // A client may show them beside another tool's.
	}
	return routes
}
