package deps

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// maxWatchedFolders is how many of the nearest folders are watched for new projects.
const maxWatchedFolders = 2000

// A sharedWatch is one watch of files for all of a route's subscribers.
type sharedWatch struct {
	paths    func(context.Context) []string
	notifier resources.Notifier

	mu    sync.Mutex
	users int
	stop  context.CancelFunc
}

func (w *sharedWatch) watch(ctx context.Context, req *resources.Request, changed func()) error {
	if err := w.notifier.Watch(ctx, req, changed); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.users == 0 {
		shared, stop := context.WithCancel(context.Background())
		err := watch.Paths(shared, func() []string { return w.paths(shared) }, func() { w.notifier.Notify(nil) })
		if err != nil {
			stop()
			return err
		}
		w.stop = stop
	}
	w.users++
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.users--; w.users == 0 {
			w.stop()
		}
	})
	return nil
}

type pathsFunc func(context.Context, *Project) []string

// inAllProjects returns the files that an answer comes from, in every project,
// since a watch is not told a subscriber's ?project=.
func (s *Provider) inAllProjects(inProject pathsFunc) func(context.Context) []string {
	return func(ctx context.Context) []string {
		paths := s.pathsIn(ctx, s.defaultDir(ctx), inProject)
		for _, folder := range s.Projects(ctx) {
			paths = append(paths, s.pathsIn(ctx, s.dirOfListed(folder), inProject)...)
		}
		slices.Sort(paths)
		return slices.Compact(paths)
	}
}

// defaultDir returns the folder of the default project, or of where one may appear.
func (s *Provider) defaultDir(ctx context.Context) string {
	if dir, err := s.dirOf(ctx, "."); err == nil {
		return dir
	}
	return s.served()
}

// pathsIn adds the files that decide which project dir is.
func (s *Provider) pathsIn(ctx context.Context, dir string, inProject pathsFunc) []string {
	p, search, err := s.project(ctx, dir)
	paths := search.paths()
	for _, marker := range s.format.Markers {
		paths = append(paths, filepath.Join(dir, marker), filepath.Join(s.dir, marker))
	}
	if err != nil {
		return paths // Until that is mended, nothing else matters.
	}
	return append(paths, inProject(ctx, p)...)
}

func pathsOf(p *Project) []string {
	if p == nil {
		return nil
	}
	return p.paths()
}

func (s *Provider) graphPaths(ctx context.Context, p *Project) []string {
	_, read, _ := s.graph(ctx, p) // A read reports the error.
	return pathsOf(read)
}

// packageFiles returns the files that describe the package of req.
func (s *Provider) packageFiles(ctx context.Context, req *resources.Request) []string {
	p, x, err := s.openFolder(ctx, ".")
	if err != nil {
		return nil
	}
	copies := x.find(req.Var("name"), p)
	if copies == nil {
		return nil
	}
	_, read, _ := p.describe(ctx, x.Graph, copies[0].Package)
	return pathsOf(read)
}

// Watch returns a route's Watch function. It watches the graph, and the files
// and folders whose absolute paths files returns.
func (s *Provider) Watch(files func(context.Context, *resources.Request) []string) func(context.Context, *resources.Request, func()) error {
	return func(ctx context.Context, req *resources.Request, changed func()) error {
		// A new graph may put a package in another folder.
		var mu sync.Mutex
		stop := func() {}
		renew := func() error {
			mu.Lock()
			defer mu.Unlock()
			stop()
			own, cancel := context.WithCancel(ctx)
			stop = cancel
			return watch.Paths(own, func() []string { return files(own, req) }, changed)
		}
		err := s.graphWatch.watch(ctx, req, func() {
			go func() {
				if renew() == nil {
					changed()
				}
			}()
		})
		if err != nil {
			return err
		}
		return renew()
	}
}

// watchNames announces only a change of names: a new version leaves the list of
// resources as it was.
func (s *Provider) watchNames(ctx context.Context, _ *resources.Request, changed func()) error {
	return watchList(ctx, changed, func() (list, paths []string) {
		return s.names(ctx, "."), s.pathsIn(ctx, s.defaultDir(ctx), s.graphPaths)
	})
}

func (s *Provider) watchProjects(ctx context.Context, _ *resources.Request, changed func()) error {
	return watchList(ctx, changed, func() (list, paths []string) {
		s.walk(ctx, func(folder string, isProject bool) bool {
			if isProject {
				list = append(list, folder)
			}
			if isProject || len(paths) < maxWatchedFolders {
				paths = append(paths, filepath.Join(s.dir, folder))
			}
			return true
		})
		return list, paths
	})
}

// watchList calls changed when the list that look returns is another. look also
// returns the files to watch.
func watchList(ctx context.Context, changed func(), look func() (list, paths []string)) error {
	var announced, latest []string
	first := true
	return watch.Paths(ctx, func() (paths []string) {
		latest, paths = look()
		if first {
			announced, first = latest, false
		}
		return paths
	}, func() {
		if !slices.Equal(latest, announced) {
			announced = latest
			changed()
		}
	})
}
