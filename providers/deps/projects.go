package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

const (
	// maxNamed is the most projects that one message names.
	maxNamed = 10

	// missTime is how long a miss looks for the package in other projects.
	missTime = 3 * time.Second

	// maxNearFolders is how many folders are searched for a project that nobody named.
	maxNearFolders = 1000

	// foundTime is how long Found may take, as on a slow disk.
	foundTime = 2 * time.Second
)

// othersFolders hold copies of others' projects, and samples.
var othersFolders = []string{"node_modules", "vendor", "testdata"}

// served returns the served folder, free of links.
func (s *Provider) served() string {
	if dir, err := filepath.EvalSymlinks(s.dir); err == nil {
		return dir
	}
	return s.dir
}

func (s *Provider) home() string {
	if s.opts.Home != "" {
		return s.opts.Home
	}
	home, _ := os.UserHomeDir() // A service may have none.
	return home
}

// repository returns the top of the git repository that has dir, or "". One that
// has the whole home folder keeps dotfiles, and is no project's.
func (s *Provider) repository(dir string) string {
	for top := range s.upToHome(dir) {
		if exists(filepath.Join(top, ".git")) {
			return top
		}
	}
	return ""
}

// upToHome yields dir and the folders above it, but stops below the home folder.
func (s *Provider) upToHome(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		home, _ := filepath.EvalSymlinks(s.home())
		for above := range upFrom(dir) {
			if above != dir && home != "" && within(above, home) || !yield(above) {
				return
			}
		}
	}
}

func (s *Provider) isProject(dir string) bool {
	return slices.ContainsFunc(s.format.Markers, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// enclosing returns the folder of the project that the served folder is in, or "".
func (s *Provider) enclosing() string {
	for dir := range s.upToHome(s.served()) {
		if s.isProject(dir) || len(s.format.Markers) == 0 {
			return dir
		}
		if exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return ""
}

// Found reports whether the served folder is in a project or has one below it.
// It is quick even in a huge folder, where it looks at the nearest 1,000 folders.
func (s *Provider) Found(ctx context.Context) bool {
	if s.enclosing() != "" {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, foundTime)
	defer cancel()
	return len(s.nearProjects(ctx, 1)) > 0
}

// nearProjects returns at most so many projects from the folders that are nearest
// below the served one.
func (s *Provider) nearProjects(ctx context.Context, most int) (folders []string) {
	s.walk(ctx, maxNearFolders, func(folder string, isProject bool) bool {
		if isProject {
			folders = append(folders, folder)
		}
		return len(folders) < most
	})
	return folders
}

// walk visits the served folder and those below it, nearest first, until visit
// returns false, ctx ends, or it has visited the most that it may.
func (s *Provider) walk(ctx context.Context, most int, visit func(folder string, isProject bool) bool) {
	root, err := confine.Folder{Dir: s.dir, Policy: policy.Options(s.opts.Policy)}.Open(ctx)
	if err != nil {
		return // A missing folder has no projects.
	}
	defer root.Close()
	isMarker := func(name string) bool { return slices.Contains(s.format.Markers, name) }
	queue := []string{"."}
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		dir, err := root.OpenDir(ctx, queue[i])
		if err != nil {
			continue // It hides no other.
		}
		isProject := len(slices.Collect(dir.Select(isMarker))) > 0
		for e := range dir.Folders() {
			if len(queue) == most {
				break
			}
			if !slices.Contains(othersFolders, e.Name()) {
				queue = append(queue, e.Path)
			}
		}
		dir.Close()
		if !visit(queue[i], isProject) {
			break
		}
	}
}

// Projects returns the projects' folders, nearest first, or those that it had found
// when ctx ended. The one that the served folder is in is ".".
func (s *Provider) Projects(ctx context.Context) []string {
	var folders []string
	if s.enclosing() != "" {
		folders = append(folders, ".")
	}
	if len(s.format.Markers) == 0 {
		return folders
	}
	s.walk(ctx, math.MaxInt, func(folder string, isProject bool) bool {
		if isProject && folder != "." {
			folders = append(folders, folder)
		}
		return true
	})
	return folders
}

// These are the errors for a request that is not about any one project.
var (
	errNoProject = errors.New("no project")
	errNotOne    = errors.New("no one project")
)

// dirOf returns the folder of the project that ?project= names. Without that key
// it is the enclosing project, or else the only one that is near.
func (s *Provider) dirOf(ctx context.Context, folder string) (string, error) {
	if folder = path.Clean(folder); folder != "." {
		files := kit.NewFolder(s.dir, &kit.FolderOptions{Policy: s.opts.Policy})
		for _, marker := range s.format.Markers {
			if _, err := files.Stat(path.Join(folder, marker)); err == nil && fs.ValidPath(folder) {
				return filepath.EvalSymlinks(filepath.Join(s.dir, folder))
			}
		}
		return "", errNotOne
	}
	if dir := s.enclosing(); dir != "" {
		return dir, nil
	}
	switch below := s.nearProjects(ctx, 2); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case len(below) == 0:
		return "", errNoProject
	case len(below) == 1:
		return filepath.Join(s.served(), below[0]), nil
	}
	return "", errNotOne
}

// dirOrServed is dirOf, but gives the served folder if there is no project at all.
// The user's settings hold there too.
func (s *Provider) dirOrServed(ctx context.Context, folder string) (string, error) {
	dir, err := s.dirOf(ctx, folder)
	if errors.Is(err, errNoProject) {
		return s.served(), nil
	}
	return dir, err
}

// project returns the project in dir, with its Root, and the record of finding that.
func (s *Provider) project(ctx context.Context, dir string) (p *Project, search *record, err error) {
	served := s.served()
	ofServed := s.repository(served)
	bound := func(top string) *record {
		repository := ofServed
		if repository == "" {
			repository = s.repository(top)
		}
		if repository != "" {
			return &record{reach: reach{folders: []string{repository}}}
		}
		return &record{reach: reach{folders: []string{served, top}}}
	}
	p = &Project{Dir: dir, Root: dir, Home: s.home(), provider: s, record: bound(dir)}
	if s.format.Root == nil {
		return p, p.record, nil
	}
	root, found, err := keep(ctx, p, "root", s.format.Root)
	if found == nil {
		return nil, p.record, err
	}
	if err != nil {
		return nil, found.record, err
	}
	p.Root = p.abs(root)
	if within(p.Root, dir) {
		p.record = bound(p.Root)
	}
	return p, found.record, nil
}

// graph returns the index of p's workspace, and a Project that may read the
// stores that the format named. The Project is nil only if ctx has ended.
func (s *Provider) graph(ctx context.Context, p *Project) (*index, *Project, error) {
	whole := *p
	whole.Dir = p.Root
	x, read, err := keep(ctx, &whole, "graph", func(ctx context.Context, p *Project) (*index, error) {
		g, err := s.format.Graph(ctx, p)
		if err != nil {
			return nil, err
		}
		return newIndex(g, s.normalize), nil
	})
	if read != nil {
		read.Dir = p.Dir
	}
	return x, read, err
}

func (s *Provider) normalize(name string) string {
	if s.format.Normalize == nil {
		return name
	}
	return s.format.Normalize(name)
}

// openFolder returns the project that ?project=folder means, and its index. The
// project may come with an error.
func (s *Provider) openFolder(ctx context.Context, folder string) (*Project, *index, error) {
	dir, err := s.dirOf(ctx, folder)
	if err != nil {
		return nil, nil, err
	}
	p, _, err := s.project(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	x, p, err := s.graph(ctx, p)
	return p, x, err
}

func (s *Provider) open(ctx context.Context, req *resources.Request) (*Project, *index, error) {
	p, x, err := s.openFolder(ctx, req.Var(projectKey))
	return p, x, s.explain(ctx, req, err)
}

// Open returns the project that req asks for with ?project=, and its graph, for
// a route of a format's own. The graph is shared, and the Project is for [Keep].
func (s *Provider) Open(ctx context.Context, req *resources.Request) (*Project, *Graph, error) {
	p, x, err := s.open(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	return p, x.Graph, nil
}

// explain tells a client that asked for no one project which there are. Other
// errors stay as they are.
func (s *Provider) explain(ctx context.Context, req *resources.Request, err error) error {
	if !errors.Is(err, errNoProject) && !errors.Is(err, errNotOne) {
		return err
	}
	markers := strings.Join(s.format.Markers, " or ")
	uris := sameIn(ctx, req, s.Projects(ctx))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(uris) == 0 {
		return resources.Failf("there is no %s in the served folder, above it or below it", markers)
	}
	if folder := req.Var(projectKey); folder != "" {
		return resources.Invalidf("project %.100q is not a served folder with a %s; read %s", folder, markers, nameSome(uris))
	}
	return resources.Invalidf("the served folder has no %s, but projects below it do; read %s", markers, nameSome(uris))
}

// sameIn returns the URI of the resource of req in each project where the caller may see it.
func sameIn(ctx context.Context, req *resources.Request, folders []string) []string {
	var uris []string
	for _, folder := range folders {
		if uri := uriFor(req, req.Route.Name, folder, req.Vars()); uri != "" && req.Allows(ctx, uri) {
			uris = append(uris, uri)
		}
	}
	return uris
}

func nameSome(uris []string) string {
	if len(uris) > maxNamed {
		return fmt.Sprintf("%s and %d more (see the resource projects)", strings.Join(uris[:maxNamed], " , "), len(uris)-maxNamed)
	}
	return strings.Join(uris, " , ")
}

// uriFor returns the URI of a resource in the project of folder, or "" if no URI
// can spell it. It may change vars.
func uriFor(req *resources.Request, route, folder string, vars resources.Vars) string {
	delete(vars, projectKey)
	if folder != "" && folder != "." {
		vars[projectKey] = folder
	}
	uri, _ := req.URIFor(route, vars)
	return uri
}

// Miss returns the error for a request that found nothing in its project. It
// names the same resource in the other projects whose graphs has accepts.
func (s *Provider) Miss(ctx context.Context, req *resources.Request, has func(*Graph) bool) error {
	return s.miss(ctx, req, func(x *index, _ *Project) bool { return has(x.Graph) })
}

// miss also returns why the project of req cannot be read, if it cannot.
func (s *Provider) miss(ctx context.Context, req *resources.Request, has func(*index, *Project) bool) error {
	p, x, cause := s.open(ctx, req)
	if cause != nil && (ctx.Err() != nil || req.Var(projectKey) != "") {
		return cause
	}
	having, unread := s.projectsWith(ctx, has, p)
	var said []string
	if uris := sameIn(ctx, req, having); len(uris) > 0 {
		said = append(said, "other projects have it: "+nameSome(uris))
		if errors.Is(cause, resources.ErrInvalid) {
			cause = nil // It names every project.
		}
	}
	if cause != nil {
		if len(said) == 0 {
			return cause
		}
		return resources.Failf("%s; %s", cause, said[0])
	}
	if x != nil && x.Note != "" {
		said = append(said, x.Note)
	}
	if uris := sameIn(ctx, req, unread); len(uris) > 0 {
		said = append(said, "these were broken or took too long, and were not searched: "+nameSome(uris))
	}
	if len(said) == 0 {
		return resources.ErrNotFound
	}
	return resources.NotFoundf("this project has no such package; %s", joinNotes(said...))
}

// projectsWith returns the projects that have a package, and those of which that
// is unknown. It names one folder of each workspace, and none of that of asked.
func (s *Provider) projectsWith(ctx context.Context, has func(*index, *Project) bool, asked *Project) (having, unread []string) {
	folders := s.Projects(ctx)
	limited, cancel := context.WithTimeout(ctx, missTime)
	defer cancel()
	seen := map[string]bool{}
	if asked != nil {
		seen[asked.Root] = true
	}
	for _, folder := range folders {
		p, _, err := s.project(limited, s.dirOfListed(folder))
		if err == nil && seen[p.Root] {
			continue
		}
		var x *index
		if err == nil {
			seen[p.Root] = true
			x, _, err = s.graph(limited, p)
		}
		if err != nil {
			unread = append(unread, folder)
		} else if has(x, p) {
			having = append(having, folder)
		}
	}
	return having, unread
}

// dirOfListed is dirOf for one of the folders that s listed itself.
func (s *Provider) dirOfListed(folder string) string {
	if folder == "." {
		return s.enclosing()
	}
	return filepath.Join(s.served(), folder)
}

type projectJSON struct {
	Folder   string `json:"folder"`
	Packages string `json:"packages"`
}

func (s *Provider) readProjects(ctx context.Context, req *resources.Request, _ struct{}) ([]projectJSON, error) {
	list := []projectJSON{}
	for _, folder := range s.Projects(ctx) {
		if uri := uriFor(req, listRoute, folder, resources.Vars{}); req.Allows(ctx, uri) {
			list = append(list, projectJSON{folder, uri})
		}
	}
	return list, ctx.Err()
}
