package air

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// watcher watches the config, whatever would move the root, and the names
// that more gives.
func (p *Project) watcher(more func(*workspace) []string) func(context.Context, *resources.Request, func()) error {
	paths := func(ctx context.Context) []string {
		var paths []string
		root := findRoot(p.dir)
		for dir := range ancestors(p.dir) {
			// The way to the config leads through .air, so that is covered too.
			paths = append(paths, filepath.Join(dir, configFile), filepath.Join(dir, oldConfigFile))
			if realPath(dir) == root {
				break
			}
		}
		// An error means no project, which the paths so far will see appear.
		_, _ = inProject(ctx, p, func(w *workspace) (struct{}, error) {
			for _, name := range more(w) {
				paths = append(paths, w.abs(name))
			}
			return struct{}{}, nil
		})
		return paths
	}
	return func(ctx context.Context, _ *resources.Request, changed func()) error {
		return watch.Paths(ctx, func() []string { return paths(ctx) }, changed)
	}
}

// watchList announces that the project came or went, or has a new name.
func (p *Project) watchList(ctx context.Context, req *resources.Request, changed func()) error {
	type listed struct {
		exists bool
		name   string
	}
	var mu sync.Mutex
	var last listed
	refresh := func() (isNew bool) {
		mu.Lock()
		defer mu.Unlock()
		now := listed{exists: p.Exists()}
		if cfg, err := inProject(ctx, p, (*workspace).config); err == nil {
			now.name = cfg.Name
		}
		isNew, last = now != last, now
		return isNew
	}
	refresh()
	onChange := func() {
		if refresh() {
			changed()
		}
	}
	err := p.watcher(noMorePaths)(ctx, req, onChange)
	onChange() // It may have changed before the watch was in place.
	return err
}

func noMorePaths(*workspace) []string { return nil }

// taskPaths adds the listed tasks to their folder, as they may be links.
func taskPaths(w *workspace) []string {
	names := []string{tasksDir}
	newest, _ := w.newestNames(recentTasks)
	for _, t := range newest {
		names = append(names, tasksDir+"/"+t.name)
	}
	return names
}

func contextPaths(w *workspace) []string { return append(taskPaths(w), contextDir) }

// statusPaths adds all that validation looks for.
func statusPaths(w *workspace) []string {
	names := append(taskPaths(w), reposDir)
	needed := slices.Concat(reviewFiles, reviewFolders)
	links, _ := w.files.ReadDir(reposDir)
	for _, link := range links {
		needed = append(needed, path.Join(reposDir, link.Name()))
	}
	for _, name := range needed {
		// Only its existence matters. Watching a name inside it, which need
		// not exist, leaves out the changes to a folder's contents.
		names = append(names, path.Join(name, ".exists"))
	}
	return names
}
