package npm

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

var (
	// lockFiles are in npm's order of preference.
	lockFiles = []string{"npm-shrinkwrap.json", "package-lock.json"}
	// otherLockFiles are those of other package managers, and are not read.
	otherLockFiles = []string{"yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"}
)

const modulesDir = "node_modules/"

// A lock is a parsed lock file. It does not change once it is made.
type lock struct {
	text      string
	byDir     map[string]*lockEntry // with the project itself at "", and links
	installed []*lockEntry          // without those, in the order of the list
}

// A lockEntry is one folder of the installed tree.
type lockEntry struct {
	Name       string    `json:"name"` // only if the folder does not tell it
	Version    string    `json:"version"`
	Resolved   looseText `json:"resolved"` // a URL, or the folder that a link leads to
	Integrity  string    `json:"integrity"`
	License    looseText `json:"license"`
	Deprecated looseText `json:"deprecated"`
	Link       bool      `json:"link"`
	Dev        bool      `json:"dev"`
	Optional   bool      `json:"optional"`
	Workspaces looseList `json:"workspaces"`

	Dependencies         versionRanges `json:"dependencies"`
	OptionalDependencies versionRanges `json:"optionalDependencies"`
	PeerDependencies     versionRanges `json:"peerDependencies"`
	DevDependencies      versionRanges `json:"devDependencies"`

	dir         string
	installedAs string // the name that code imports it by
	usage       packages.Usage
}

// readLock returns an empty lock if the project has no lock file. It reads the
// file each time, but parses it again only if its text has changed.
func (p *Project) readLock(ctx context.Context) (*lock, error) {
	for _, name := range lockFiles {
		text, found, err := project.ReadOptional(ctx, p.folder, name)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		if last := p.lastLock.Load(); last != nil && last.text == text {
			return last, nil
		}
		parsed, err := parseLock(name, text)
		p.lastLock.Store(parsed)
		return parsed, err
	}
	for _, name := range otherLockFiles {
		if _, err := p.folder.Stat(name); err == nil {
			return nil, unreadLockError{resources.Failf(
				"%s is not read: only npm's package-lock.json is. The manifest resource has the project's direct dependencies", name)}
		}
	}
	return &lock{}, nil
}

// An unreadLockError says that the project uses another package manager.
type unreadLockError struct{ error }

func (e unreadLockError) Unwrap() error { return e.error }

func parseLock(name, text string) (*lock, error) {
	var file struct {
		Name     string                `json:"name"`
		Version  int                   `json:"lockfileVersion"`
		Packages map[string]*lockEntry `json:"packages"`
	}
	if err := decode(name, text, &file); err != nil {
		return nil, err
	}
	if file.Version == 0 {
		return nil, resources.Failf("%s: line 1: there is no lockfileVersion; \"npm install\" writes the file again", name)
	}
	if file.Version != 2 && file.Version != 3 {
		line := lineAt(text, int64(strings.Index(text, `"lockfileVersion"`)+1))
		return nil, resources.Failf("%s: line %d: lockfileVersion is %d, but only 2 and 3 are read; \"npm install\" with npm 7 or later writes them",
			name, line, file.Version)
	}

	l := &lock{text: text, byDir: file.Packages}
	for dir, e := range l.byDir {
		if e == nil {
			delete(l.byDir, dir)
			continue
		}
		e.dir = dir
		e.installedAs = e.nameFromFolder()
		e.usage = packages.Usage{Dev: e.Dev, Optional: e.Optional}
		if dir != "" && !e.Link {
			l.installed = append(l.installed, e)
		}
	}
	if root := l.byDir[""]; root != nil {
		root.installedAs = cmp.Or(root.Name, file.Name, "(this project)")
	}
	l.nameLinkTargets()
	l.markOwnAndDirect()
	for _, e := range l.installed {
		if e.Name != "" && e.Name != e.installedAs {
			e.usage.ReplacedBy = strings.TrimSuffix(e.Name+"@"+e.Version, "@")
		}
		// The usual folder goes without saying.
		if e.dir != modulesDir+e.installedAs {
			e.usage.Path = e.dir
		}
	}
	slices.SortFunc(l.installed, func(a, b *lockEntry) int {
		if order := cmp.Compare(project.Rank(a.usage), project.Rank(b.usage)); order != 0 {
			return order
		}
		if order := strings.Compare(a.installedAs, b.installedAs); order != 0 {
			return order
		}
		return compareFolders(a, b)
	})
	return l, nil
}

// compareFolders puts the copy that is nearest to the project's root first.
func compareFolders(a, b *lockEntry) int {
	return cmp.Or(cmp.Compare(len(a.usage.Path), len(b.usage.Path)), strings.Compare(a.dir, b.dir))
}

// nameFromFolder gives "@types/node" for "node_modules/a/node_modules/@types/node".
// Outside node_modules, the entry's own name comes first.
func (e *lockEntry) nameFromFolder() string {
	if i := strings.LastIndex("/"+e.dir, "/"+modulesDir); i >= 0 {
		return e.dir[i+len(modulesDir):]
	}
	if e.Name != "" || e.dir == "" {
		return e.Name
	}
	parent, name := path.Split(e.dir)
	if scope := path.Base(parent); strings.HasPrefix(scope, "@") {
		return scope + "/" + name
	}
	return name
}

// nameLinkTargets gives a linked folder the name of its link, by which code
// imports it. Of several links, the first by name counts.
func (l *lock) nameLinkTargets() {
	named := map[*lockEntry]bool{}
	for _, link := range l.byDir {
		if !link.Link {
			continue
		}
		target := l.byDir[string(link.Resolved)]
		if target == nil || target.Link || target.dir == "" {
			continue
		}
		if !named[target] || link.installedAs < target.installedAs {
			target.installedAs = link.installedAs
		}
		named[target] = true
	}
}

// markOwnAndDirect marks the workspaces, and what they and the project ask for.
func (l *lock) markOwnAndDirect() {
	root := l.byDir[""]
	if root == nil {
		return
	}
	own := []*lockEntry{root}
	for _, e := range l.installed {
		if !strings.Contains(e.dir, modulesDir) && isWorkspace(root.Workspaces, e.dir) {
			e.usage.Workspace = true
			own = append(own, e)
		}
	}
	for _, e := range own {
		for name := range e.allRanges() {
			if found := l.resolve(e.dir, name); found != nil {
				found.usage.Direct = true
			}
		}
	}
}

// isWorkspace applies patterns such as "packages/*" and "!packages/old" in order.
func isWorkspace(patterns []string, dir string) bool {
	included := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		pattern = path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
		if matches, _ := doublestar.Match(pattern, dir); matches {
			included = !negated
		}
	}
	return included
}

// allRanges returns every kind of dependency of e, by name.
func (e *lockEntry) allRanges() map[string]string {
	var ranges map[string]string
	for _, kind := range []versionRanges{e.PeerDependencies, e.DevDependencies, e.Dependencies, e.OptionalDependencies} {
		ranges = kind.addTo(ranges)
	}
	return ranges
}

// resolve returns the package that code in dir gets when it imports name, or
// nil. As Node does, it looks in the node_modules of dir and of each folder
// above it: from "a/b", in "a/b/node_modules", "a/node_modules" and "node_modules".
func (l *lock) resolve(dir, name string) *lockEntry {
	for {
		if e := l.byDir[path.Join(dir, modulesDir, name)]; e != nil {
			if e.Link {
				return l.byDir[string(e.Resolved)]
			}
			return e
		}
		// The project's root is not above a folder such as "../lib".
		parent := path.Dir(dir)
		if parent == dir || path.Base(dir) == ".." {
			return nil
		}
		dir = parent
	}
}

// find returns the copies of one version of a package, nearest first. The name
// may end in "@" and a version. Otherwise the version is that of the first
// copy in the list.
func (l *lock) find(name string) []*lockEntry {
	first := slices.IndexFunc(l.installed, func(e *lockEntry) bool {
		suffix, ok := strings.CutPrefix(name, e.installedAs)
		return ok && (suffix == "" || suffix == "@"+e.Version)
	})
	if first < 0 {
		return nil
	}
	var copies []*lockEntry
	for _, e := range l.installed[first:] {
		if e.installedAs == l.installed[first].installedAs && e.Version == l.installed[first].Version {
			copies = append(copies, e)
		}
	}
	return copies
}
