package npm

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

const (
	modulesDir = "node_modules/"
	maxPath    = 1024 // bytes; real ones stay under 400
	maxDepth   = 100  // folders
)

var errLongPath = fmt.Errorf("a package's folder has a longer path than the limit of %d bytes or of %d folders", maxPath, maxDepth)

func isTooLong(dir string) bool { return len(dir) > maxPath || strings.Count(dir, "/") > maxDepth }

// A tree is the folders of an install, by their paths from the project's root,
// which is "". It is what package-lock.json records.
type tree map[string]*folder

type folder struct {
	requirements
	Name        string    `json:"name"` // only if the path does not tell it
	Version     string    `json:"version"`
	Resolved    looseText `json:"resolved"` // a URL, or the folder that a link leads to
	Integrity   string    `json:"integrity"`
	License     looseText `json:"license"`
	Deprecated  looseText `json:"deprecated"`
	Link        bool      `json:"link"`
	Dev         bool      `json:"dev"`
	Optional    bool      `json:"optional"`
	DevOptional bool      `json:"devOptional"`
	Workspaces  looseList `json:"workspaces"`

	note string
}

// graph joins the folders as Node does. isMember tells the workspace's own.
func (t tree) graph(ctx context.Context, isMember func(dir string) bool) (*deps.Graph, error) {
	// Of several copies, the one nearest to the root is listed first.
	dirs := sortedKeys(t)
	if slices.ContainsFunc(dirs, isTooLong) {
		return nil, errLongPath
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return strings.Count(a, modulesDir) - strings.Count(b, modulesDir) })

	graph := &deps.Graph{}
	byDir := map[string]*deps.Package{}
	for _, dir := range dirs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		switch f := t[dir]; {
		case dir == "":
			graph.Self = ownPackage(".", &manifest{Name: looseText(f.Name), Version: looseText(f.Version)})
			byDir[dir] = graph.Self
		case !f.Link:
			byDir[dir] = f.asPackage(dir)
			byDir[dir].Workspace = !isInstalled(dir) && isMember(dir)
			graph.Packages = append(graph.Packages, byDir[dir])
		}
	}

	modules, aliases := t.modules(dirs, byDir)
	for dir, pkg := range byDir {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var visible []map[string]*deps.Package
		for above := range foldersAbove(dir) {
			if m := modules[above]; m != nil {
				visible = append(visible, m)
			}
		}
		pkg.Requires = t[dir].edges(!isInstalled(dir))
		for i, edge := range pkg.Requires {
			for _, m := range visible {
				if pkg.Requires[i].To = m[edge.Name]; pkg.Requires[i].To != nil {
					break
				}
			}
		}
	}
	return graph, addAliases(graph, aliases)
}

// An alias is a name by which a link leads to an installed package of another name.
type alias struct {
	name   string
	target *deps.Package
}

// addAliases makes a package for each, and drops a target that nothing requires by its own name.
func addAliases(graph *deps.Graph, aliases []alias) error {
	if len(aliases) == 0 {
		return nil
	}
	made := map[alias]*deps.Package{}
	unused := map[*deps.Package]bool{}
	edges := 0
	for _, a := range aliases {
		if made[a] != nil {
			continue
		}
		if edges += len(a.target.Requires); edges > maxEdges {
			return errManyEdges
		}
		pkg := *a.target
		pkg.Name = a.name
		setRealName(&pkg, a.target.Name)
		made[a], unused[a.target] = &pkg, true
		graph.Packages = append(graph.Packages, &pkg)
	}
	for _, pkg := range append([]*deps.Package{graph.Self}, graph.Packages...) {
		for i, edge := range pkg.Requires {
			pkg.Requires[i].To = cmp.Or(made[alias{edge.Name, edge.To}], edge.To)
			delete(unused, pkg.Requires[i].To)
		}
	}
	graph.Packages = slices.DeleteFunc(graph.Packages, func(pkg *deps.Package) bool { return unused[pkg] })
	return nil
}

// modules returns the packages in each folder's node_modules, by name. It gives
// a linked folder the name of its first link, by which code imports it.
func (t tree) modules(dirs []string, byDir map[string]*deps.Package) (modules map[string]map[string]*deps.Package, aliases []alias) {
	modules = map[string]map[string]*deps.Package{}
	named := map[*deps.Package]bool{}
	for _, dir := range dirs {
		owner, name, ok := cutModules(dir)
		pkg := byDir[dir]
		if target := string(t[dir].Resolved); t[dir].Link {
			pkg = byDir[target]
			switch {
			case pkg == nil || target == "" || named[pkg]:
			case !isInstalled(target):
				pkg.Name, named[pkg] = name, true
			case name != pkg.Name:
				aliases = append(aliases, alias{name, pkg})
			}
		}
		if ok && pkg != nil {
			if modules[owner] == nil {
				modules[owner] = map[string]*deps.Package{}
			}
			modules[owner][name] = pkg
		}
	}
	return modules, aliases
}

func (f *folder) asPackage(dir string) *deps.Package {
	pkg := &deps.Package{
		Name: nameOfFolder(dir), Version: f.Version, Checksum: f.Integrity, License: string(f.License),
		Dev: f.Dev, Optional: f.Optional || f.DevOptional, Dir: dir, Note: joinNotes(deprecation(string(f.Deprecated)), f.note),
	}
	setSource(pkg, string(f.Resolved))
	if isInstalled(dir) {
		setRealName(pkg, f.Name)
	} else {
		pkg.Name = cmp.Or(f.Name, pkg.Name)
	}
	if dir != modulesDir+pkg.Name { // The usual folder goes without saying.
		pkg.Path = dir
	}
	return pkg
}

// setSource knows the URL of a registry's tarball by its "/-/".
func setSource(pkg *deps.Package, url string) {
	pkg.Source, pkg.FromRegistry = url, strings.Contains(url, "/-/")
}

// setRealName marks pkg as an alias, if it is one.
func setRealName(pkg *deps.Package, name string) {
	if name != "" && name != pkg.Name {
		pkg.RealName, pkg.ReplacedBy = name, strings.TrimSuffix(name+"@"+pkg.Version, "@")
	}
}

func deprecation(reason string) string {
	if reason == "" {
		return ""
	}
	return "deprecated: " + reason
}

// cutModules gives "a" and "@types/node" for "a/node_modules/@types/node".
func cutModules(dir string) (owner, name string, found bool) {
	if i := strings.LastIndex(dir, "/"+modulesDir); i >= 0 {
		return dir[:i], dir[i+1+len(modulesDir):], true
	}
	name, found = strings.CutPrefix(dir, modulesDir)
	return "", name, found
}

func isInstalled(dir string) bool {
	_, _, found := cutModules(dir)
	return found
}

func nameOfFolder(dir string) string {
	if _, name, found := cutModules(dir); found {
		return name
	}
	if scope := path.Base(path.Dir(dir)); strings.HasPrefix(scope, "@") {
		return scope + "/" + path.Base(dir)
	}
	return path.Base(dir)
}

// foldersAbove gives those whose node_modules Node searches: for "a/b" they are
// "a/b", "a" and "". The project's root is not above a folder such as "../lib".
func foldersAbove(dir string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for d := dir; yield(d) && d != "" && path.Base(d) != ".."; {
			d = d[:max(strings.LastIndexByte(d, '/'), 0)]
		}
	}
}
