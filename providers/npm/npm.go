// Package npm serves a Node project from its package.json, package-lock.json
// and .npmrc files. Add [Project.Routes] under "npm://".
//
// It does not run npm or a package's scripts, use the network or write. Every
// read sees the disk as it is now. A missing file gives an empty answer, and a
// broken one an error with its name, line and cause.
package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"sync/atomic"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

const manifestFile = "package.json"

// Options adjust a [Project]. A zero field has its default.
type Options struct {
	// Home is the folder of the user's .npmrc. By default that file is the one
	// that npm_config_userconfig names, or else the one in the user's home folder.
	Home string
	// MaxFileBytes limits the size of one file. The default is 64 MiB.
	MaxFileBytes int64
}

// A Project is a folder with a package.json file. It is a source for the
// packages config, manifest, packages and registries, and is safe for
// concurrent use.
type Project struct {
	folder   *kit.Folder
	userRC   string // "" if the user has no home folder
	lastLock atomic.Pointer[lock]
}

// New returns the project in dir, which need not exist yet. Parent folders are
// not searched. Nil opts give the defaults.
func New(dir string, opts *Options) *Project {
	opts = cmp.Or(opts, &Options{})
	return &Project{
		folder: kit.NewFolder(dir, &kit.FolderOptions{MaxFileBytes: cmp.Or(max(opts.MaxFileBytes, 0), 64<<20)}),
		userRC: userRCPath(opts.Home),
	}
}

// Routes returns the routes for config, manifest, packages/installed,
// packages/{+name} and registries.
func (p *Project) Routes() []resources.Route { return project.Routes("npm", p) }

// HasLibraries returns true, which makes p a [packages.LibrarySource].
func (p *Project) HasLibraries() bool { return true }

// Manifest returns package.json as it is, or nil if there is none.
func (p *Project) Manifest(ctx context.Context) (any, error) {
	text, found, err := project.ReadOptional(ctx, p.folder, manifestFile)
	if !found {
		return nil, err
	}
	if err := decode(manifestFile, text, &struct{}{}); err != nil {
		return nil, err
	}
	return json.RawMessage(text), nil
}

// WatchManifest watches package.json.
func (p *Project) WatchManifest(ctx context.Context, changed func()) error {
	return p.folder.WatchFunc(ctx, watch.Fixed(manifestFile), changed)
}

// WatchPackages watches the lock files and, unless name is "", the package.json
// of that package.
func (p *Project) WatchPackages(ctx context.Context, name string, changed func()) error {
	return p.folder.WatchFunc(ctx, func() []string {
		names := slices.Concat(lockFiles, otherLockFiles)
		if name == "" {
			return names
		}
		lock, err := p.readLock(ctx)
		if err != nil {
			return names // Until the lock file is mended, nothing else matters.
		}
		if copies := lock.find(name); len(copies) > 0 {
			names = append(names, path.Join(copies[0].dir, manifestFile))
		}
		return names
	}, changed)
}

// WatchConfig watches the project's and the user's .npmrc.
func (p *Project) WatchConfig(ctx context.Context, changed func()) error {
	err := p.folder.WatchFunc(ctx, watch.Fixed(rcFile), changed)
	if err != nil || p.userRC == "" {
		return err
	}
	return watch.Paths(ctx, watch.Fixed(p.userRC), changed)
}

// WatchRegistries watches the project's and the user's .npmrc.
func (p *Project) WatchRegistries(ctx context.Context, changed func()) error {
	return p.WatchConfig(ctx, changed)
}
