package aam

import (
	"context"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// watchConfig watches the global and the project's config file.
func (w *Workspace) watchConfig(ctx context.Context, changed func()) error {
	return watch.Paths(ctx, watch.Fixed(w.configPaths()...), changed)
}

// WatchRegistries watches the config files, which list the registries.
func (w *Workspace) WatchRegistries(ctx context.Context, changed func()) error {
	return w.watchConfig(ctx, changed)
}

// watchManifest watches the project's aam.yaml.
func (w *Workspace) watchManifest(ctx context.Context, changed func()) error {
	return folderAt(w.dir).Watch(ctx, watch.Fixed(manifestFile), changed)
}

// WatchPackages watches the lock file and the manifest of the named package,
// which need not be installed yet, or of every package if name is "".
func (w *Workspace) WatchPackages(ctx context.Context, name string, changed func()) error {
	return folderAt(w.dir).Watch(ctx, func() []string {
		paths := []string{lockFile}
		lock, err := w.lock(ctx)
		if err != nil {
			return paths // Until the lock file is mended, nothing else matters.
		}
		entries := lock.entries
		if name != "" {
			entries = nil
			if e := lock.find(name); e != nil {
				entries = []lockEntry{*e}
			}
		}
		for _, e := range entries {
			if file, err := e.manifest(); err == nil {
				paths = append(paths, packagesDir+"/"+file)
			}
		}
		return paths
	}, changed)
}

// WatchPackageNames watches the lock file, which says what is installed.
func (w *Workspace) WatchPackageNames(ctx context.Context, changed func()) error {
	return folderAt(w.dir).Watch(ctx, watch.Fixed(lockFile), changed)
}

func (w *Workspace) configPaths() []string {
	if w.home == "" {
		return []string{w.inProject(configFile)}
	}
	return []string{w.inProject(configFile), w.inHome(configFile)}
}

// maxWatchedFolders spares the system's watches. In a larger clone, an update
// is still noticed through .git.
const maxWatchedFolders = 1000

func (w *Workspace) watchSource(ctx context.Context, req *resources.Request, changed func()) error {
	id := req.Var(sourceVar)
	return watch.Paths(ctx, func() []string {
		paths := w.configPaths()
		c, _ := w.cloneOf(ctx, id) // Reads report the errors.
		if c == nil {
			return paths
		}
		in := func(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }
		paths = append(paths, in(".git"), in(".git/refs/heads"), in(".git/reftable"))
		if isInsidePath(c.Path) {
			paths = append(paths, in(c.Path))
		}
		_ = c.walk(ctx, func(f folder) bool {
			paths = append(paths, in(f.path))
			return len(paths) < maxWatchedFolders
		})
		return paths
	}, changed)
}
