package deps

import (
	"context"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// maxWatchedFolders is how many of the nearest folders are watched for new projects.
const maxWatchedFolders = 2000

// A startFunc sets up a watch, which calls changed until ctx ends.
type startFunc func(ctx context.Context, changed func()) error

// watches lets all who watch the same thing share one watch of files.
type watches struct {
	mu    sync.Mutex
	byKey map[string]*sharedWatch
}

type sharedWatch struct {
	notifier resources.Notifier
	start    func() error // once
	stop     context.CancelFunc
	users    int
}

func (all *watches) join(ctx context.Context, key string, start startFunc, changed func()) error {
	all.mu.Lock()
	w := all.byKey[key]
	if w == nil {
		shared, stop := context.WithCancel(context.Background())
		w = &sharedWatch{stop: stop}
		w.start = sync.OnceValue(func() error { return start(shared, func() { w.notifier.Notify(nil) }) })
		all.byKey[key] = w
	}
	w.users++
	all.mu.Unlock()

	context.AfterFunc(ctx, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if w.users--; w.users == 0 {
			w.stop()
			delete(all.byKey, key)
		}
	})
	w.notifier.WatchVars(ctx, nil, changed)
	return w.start()
}

// A pathsFunc returns the files that one kind of answer comes from.
type pathsFunc func(context.Context, *Project) []string

// watchKind returns the Watch function for one kind of answer.
func (s *Provider) watchKind(kind string, inProject pathsFunc) func(context.Context, *resources.Request, func()) error {
	return func(ctx context.Context, req *resources.Request, changed func()) error {
		folder := path.Clean(req.Var(projectKey))
		return s.watches.join(ctx, kind+"\x00"+folder, func(ctx context.Context, changed func()) error {
			return watch.Paths(ctx, func() []string { return s.pathsIn(ctx, folder, inProject) }, changed)
		}, changed)
	}
}

// pathsIn adds the files that decide which project a folder means.
func (s *Provider) pathsIn(ctx context.Context, folder string, inProject pathsFunc) []string {
	if !fs.ValidPath(folder) {
		return nil
	}
	var paths []string
	for _, marker := range s.format.Markers {
		paths = append(paths, filepath.Join(s.dir, folder, marker))
	}
	dir, err := s.dirOrServed(ctx, folder)
	if err != nil {
		return paths
	}
	p, search, err := s.project(ctx, dir)
	paths = append(paths, search.paths()...)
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

func (s *Provider) watchGraph(ctx context.Context, req *resources.Request, changed func()) error {
	return s.watchKind("graph", s.graphPaths)(ctx, req, changed)
}

// watchPackage watches the files that describe a package.
func (s *Provider) watchPackage(ctx context.Context, req *resources.Request, changed func()) error {
	return watch.Paths(ctx, func() []string {
		p, x, err := s.openFolder(ctx, req.Var(projectKey))
		if err != nil {
			return nil
		}
		copies := x.find(req.Var("name"), p)
		if copies == nil {
			return nil
		}
		_, read, _ := p.describe(ctx, x.Graph, copies[0].Package)
		return pathsOf(read)
	}, changed)
}

// Watched returns a route of a format's own with its changes announced: those of
// the graph, and those that the route's Watch reports. That is given the request's
// ?project=, and is called anew for each graph, which may put a package in
// another folder.
func (s *Provider) Watched(route resources.Route) resources.Route {
	watchOwn := route.Watch
	route.WatchPerCaller = true // Otherwise a watch is not told the project.
	route.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
		return s.watches.join(ctx, req.URI, func(ctx context.Context, changed func()) error {
			var mu sync.Mutex
			stop := func() {}
			renew := func() error {
				mu.Lock()
				defer mu.Unlock()
				stop()
				own, cancel := context.WithCancel(ctx)
				stop = cancel
				return watchOwn(own, req, changed)
			}
			err := s.watchGraph(ctx, req, func() {
				go func() {
					_ = renew() // It fails only if the watch has ended.
					changed()
				}()
			})
			if err != nil {
				return err
			}
			return renew()
		}, changed)
	}
	return route
}

// watchNames announces only a change of names: a new version leaves the list of
// resources as it was.
func (s *Provider) watchNames(ctx context.Context, _ *resources.Request, changed func()) error {
	return watchList(ctx, changed, func() (list, paths []string) {
		return s.names(ctx, "."), s.pathsIn(ctx, ".", s.graphPaths)
	})
}

func (s *Provider) watchProjects(ctx context.Context, _ *resources.Request, changed func()) error {
	return watchList(ctx, changed, func() (list, paths []string) {
		s.walk(ctx, math.MaxInt, func(folder string, isProject bool) bool {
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
