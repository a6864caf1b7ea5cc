// Package gomod serves a Go project's modules from its go.mod, go.work and
// go.sum files, and from the module cache. Add [Project.Routes] under "go://".
// [BuildRoutes] serves the modules that the running program was built from.
//
// It does not run the go command, use the network or write. Every read sees the
// disk as it is now. A missing file gives an empty answer, and a broken one an
// error with its name, line and cause.
package gomod

import (
	"cmp"
	"context"
	"path"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust a [Project]. A zero field has its default.
type Options struct {
	// MaxFileBytes limits the size of one file. The default is 8 MiB.
	MaxFileBytes int64
}

// A Project is a folder with a go.mod or a go.work file. It is a source for the
// packages config, manifest, packages and registries, and is safe for
// concurrent use.
type Project struct {
	folder     *kit.Folder
	folderOpts *kit.FolderOptions
}

// New returns the project in dir, which need not exist yet. Parent folders are
// not searched. Nil opts give the defaults.
func New(dir string, opts *Options) *Project {
	folderOpts := &kit.FolderOptions{MaxFileBytes: cmp.Or(opts, &Options{}).MaxFileBytes}
	return &Project{folder: kit.NewFolder(dir, folderOpts), folderOpts: folderOpts}
}

// Routes returns the routes for config, manifest, packages/installed,
// packages/{+name} and registries.
func (p *Project) Routes() []resources.Route { return project.Routes("Go", p) }

// HasLibraries returns true, which makes p a [packages.LibrarySource].
func (p *Project) HasLibraries() bool { return true }

// WatchConfig watches the go env file.
func (p *Project) WatchConfig(ctx context.Context, changed func()) error {
	file := envFilePath()
	if file == "" {
		return nil
	}
	return watch.Paths(ctx, watch.Fixed(file), changed)
}

// WatchRegistries watches the go env file.
func (p *Project) WatchRegistries(ctx context.Context, changed func()) error {
	return p.WatchConfig(ctx, changed)
}

// WatchManifest watches go.work and each module's go.mod.
func (p *Project) WatchManifest(ctx context.Context, changed func()) error {
	return p.folder.WatchFunc(ctx, func() []string { return p.filesNamed(ctx, "go.mod") }, changed)
}

// WatchPackages watches what WatchManifest does, the sum files, and the go.mod
// of each folder that replaces a module. It does not watch the module cache.
func (p *Project) WatchPackages(ctx context.Context, _ string, changed func()) error {
	return p.folder.WatchFunc(ctx, func() []string {
		names := append(p.filesNamed(ctx, "go.mod", "go.sum"), workSumFile)
		_, list, _ := p.buildList(ctx) // A read reports the error.
		for _, m := range list {
			if m.dir != "" {
				names = append(names, path.Join(m.dir, "go.mod"))
			}
		}
		return names
	}, changed)
}

// filesNamed returns go.work, and the given files of each of the project's modules.
func (p *Project) filesNamed(ctx context.Context, baseNames ...string) []string {
	names := append([]string{workFile}, baseNames...)
	work, _ := p.readWork(ctx) // Until it is mended, nothing else matters.
	if work == nil {
		return names
	}
	for _, use := range work.Use {
		if dir, inside := p.relativeDir(".", use.Path); inside {
			for _, base := range baseNames {
				names = append(names, path.Join(dir, base))
			}
		}
	}
	return names
}
