package gomod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/mcpres/mcpres/providers/deps"
)

// A loader makes the graph of one workspace.
type loader struct {
	*deps.Project
	ws     *workspace
	cache  string                    // the module cache, or "" if its place is unknown
	vendor map[string]vendoredModule // by path; nil unless the go command would use vendor

	replacements []replacements // the first that has a module counts
	goMods       map[module.Version]*goMod
	requirements int // in goMods
	notes        []string
}

func readGraph(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
	env, _ := readEnv(p) // With a broken go env file, the defaults are the best guess.
	ws, err := readWorkspace(p, env)
	if err != nil {
		return nil, err
	}
	if ws.work == nil && len(ws.modules) == 0 {
		return nil, errors.New("there is no go.mod, and GOWORK does not name this go.work")
	}
	if len(ws.modules) == 0 {
		return nil, fmt.Errorf("%s uses no module; go work use adds one", p.Name(ws.workFile))
	}
	l := &loader{Project: p, ws: ws, cache: env["GOMODCACHE"], goMods: map[module.Version]*goMod{}}
	p.AddStore(l.cache)
	l.readReplacements()
	sums, err := readSums(p, ws)
	if err != nil {
		return nil, err
	}
	g := &deps.Graph{Fetch: "go mod download", SourceSuffix: ".go", Builtin: standardLibrary(p, env, ws)}
	if usesVendor(env, ws) {
		if l.vendor, err = readVendor(p, ws.work != nil); err != nil {
			return nil, err
		}
	}

	byPath := map[string]*deps.Package{}
	versions := l.buildList(ctx)
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		m := module.Version{Path: path, Version: versions[path]}
		with := l.replace(m)
		byPath[path] = &deps.Package{Name: path, Version: m.Version, Indirect: true, Checksum: sums[with.module], ReplacedBy: with.shown, Dir: l.codeDir(m)}
		g.Packages = append(g.Packages, byPath[path])
	}
	l.addEdges(g.Packages)
	if l.requirements > maxRequirements {
		return nil, errTooMany
	}
	l.addOwn(g, byPath)
	for _, pkg := range append(slices.Clone(g.Packages), cmp.Or(g.Self, &deps.Package{})) {
		for i := range pkg.Requires {
			pkg.Requires[i].To = byPath[pkg.Requires[i].Name]
		}
	}
	g.Note = strings.Join(l.notes, "; ")
	return g, ctx.Err()
}

// buildList returns the version of each module to list, by path. That is those
// which the project's go.mod files name: since Go 1.17, all that a build needs.
// With an older go.mod, it is all that the go command selects.
func (l *loader) buildList(ctx context.Context) map[string]string {
	named := map[string]string{}
	var members []*goMod
	for _, m := range l.ws.members() {
		members = append(members, summarize(m.file))
		for _, r := range m.file.Require {
			raise(named, r.Mod)
		}
	}
	isOld := slices.ContainsFunc(members, func(m *goMod) bool { return m.isOld })
	if l.ws.work != nil || isOld || !l.isTidy(named) {
		selected, unread := l.selectVersions(ctx, members)
		if isOld {
			// With no module cache, vendor alone knows the rest.
			for path, m := range l.vendor {
				raise(selected, module.Version{Path: path, Version: m.version})
			}
		}
		for path, version := range selected {
			if named[path] != "" || isOld {
				named[path] = version
			}
		}
		if unread > 0 && l.vendor == nil {
			l.notes = append(l.notes, fmt.Sprintf(
				"the build may use further modules or higher versions: %d dependencies' go.mod files could not be read (go mod download fetches them)", unread))
		}
	}
	for _, m := range l.ws.members() {
		delete(named, m.file.Module.Mod.Path)
	}
	return named
}

// isTidy reports whether no module asks for more than the version that is named.
func (l *loader) isTidy(named map[string]string) bool {
	for path, version := range named {
		for _, r := range l.goMod(module.Version{Path: path, Version: version}).requires {
			if have := named[r.Path]; have != "" && semver.Compare(r.Version, have) > 0 {
				return false
			}
		}
	}
	return true
}

// deprecatedModule starts the note of a module that is deprecated.
const deprecatedModule = "deprecated: "

// addEdges gives each dependency what its go.mod says.
func (l *loader) addEdges(all []*deps.Package) {
	goModOf := func(pkg *deps.Package) *goMod { return l.goMod(module.Version{Path: pkg.Name, Version: pkg.Version}) }
	unread := 0
	for _, pkg := range all {
		if goModOf(pkg).err != nil {
			unread++
		}
	}
	for _, pkg := range all {
		var notes []string
		file, others := goModOf(pkg), unread
		for _, r := range file.requires {
			pkg.Requires = append(pkg.Requires, deps.Edge{Name: r.Path, Range: r.Version})
		}
		if file.deprecated != "" {
			notes = append(notes, deprecatedModule+file.deprecated)
		}
		if file.err != nil {
			notes = append(notes, "its requirements are unknown: "+file.err.Error())
			others--
		}
		if others > 0 {
			notes = append(notes, fmt.Sprintf("required_by and why may be incomplete: %d of the other modules' go.mod files could not be read", others))
		}
		pkg.Note = strings.Join(notes, "; ")
	}
}

// addOwn adds the project's own modules. Only those of a go.work are listed.
func (l *loader) addOwn(g *deps.Graph, byPath map[string]*deps.Package) {
	for _, m := range l.ws.modules {
		pkg := &deps.Package{Name: fromRoot(l.Project, m.dir), Path: fromRoot(l.Project, m.dir), Workspace: true}
		if m.file == nil {
			pkg.Note = "this module was not read, so the list lacks its requirements: " + m.problem
		} else {
			pkg.Name, pkg.Dir = m.file.Module.Mod.Path, m.dir
			for _, r := range m.file.Require {
				pkg.Requires = append(pkg.Requires, deps.Edge{Name: r.Mod.Path, Range: r.Mod.Version, Indirect: r.Indirect})
			}
		}
		if l.ws.work == nil {
			g.Self = pkg
			return
		}
		byPath[pkg.Name] = pkg
		g.Packages = append(g.Packages, pkg)
	}
}

func fromRoot(p *deps.Project, dir string) string {
	if relative, err := filepath.Rel(p.Root, dir); err == nil {
		dir = relative
	}
	return filepath.ToSlash(dir)
}

// A source is where a module's files come from: a module or a folder.
type source struct {
	module module.Version
	dir    string
	shown  string // the right side of its replace directive, if it has one
}

// replacements are one file's replace directives, by their left sides.
type replacements map[module.Version]source

// readReplacements reads those of go.work, and then those of each go.mod.
func (l *loader) readReplacements() {
	inWork := map[string]bool{}
	if l.ws.work != nil {
		l.addReplacements(l.Root, l.ws.work.Replace)
		for _, r := range l.ws.work.Replace {
			inWork[r.Old.Path] = true
		}
	}
	first := replacements{}
	for _, m := range l.ws.members() {
		for old, with := range l.addReplacements(m.dir, m.file.Replace) {
			other, ok := first[old]
			if !ok {
				first[old] = with
			} else if !inWork[old.Path] && (other.module != with.module || other.dir != with.dir) {
				l.notes = append(l.notes, fmt.Sprintf("the go command refuses this workspace, since %s is replaced by both %s and %s", old, other.shown, with.shown))
			}
		}
	}
	slices.Sort(l.notes)
}

func (l *loader) addReplacements(dir string, directives []*modfile.Replace) replacements {
	byOld := replacements{}
	for _, r := range directives {
		with := source{module: r.New, shown: r.New.String()}
		if r.New.Version == "" {
			with = source{dir: join(dir, r.New.Path), shown: r.New.Path}
			if dir != l.Root && !filepath.IsAbs(r.New.Path) {
				with.shown = asDirective(fromRoot(l.Project, with.dir))
			}
		}
		byOld[r.Old] = with
	}
	l.replacements = append(l.replacements, byOld)
	return byOld
}

// asDirective spells a folder as go.mod does, so that it is not taken for a module.
func asDirective(dir string) string {
	if modfile.IsDirectoryPath(dir) {
		return dir
	}
	return "./" + dir
}

// replace returns where m's files come from. In one file, a replacement of its
// very version wins over one of all versions.
func (l *loader) replace(m module.Version) source {
	for _, byOld := range l.replacements {
		for _, old := range []module.Version{m, {Path: m.Path}} {
			if with, ok := byOld[old]; ok {
				return with
			}
		}
	}
	return source{module: m}
}

// codeDir returns where m's code should be, or "".
func (l *loader) codeDir(m module.Version) string {
	from := l.replace(m)
	switch {
	case l.vendor[m.Path].hasPackages && module.CheckImportPath(m.Path) == nil:
		return filepath.Join(l.Root, "vendor", m.Path)
	case from.dir != "":
		return from.dir
	}
	path, version, err := l.escape(from.module)
	if err != nil {
		return ""
	}
	return filepath.Join(l.cache, path+"@"+version)
}

// escape spells a module as the cache does. It refuses a name that would lead out.
func (l *loader) escape(m module.Version) (path, version string, err error) {
	if l.cache == "" {
		return "", "", errors.New("the place of the module cache is unknown; set GOMODCACHE")
	}
	if path, err = module.EscapePath(m.Path); err != nil {
		return "", "", err
	}
	version, err = module.EscapeVersion(m.Version)
	return path, version, err
}

// readSums returns the checksums of modules' contents from all of the
// workspace's sum files.
func readSums(p *deps.Project, ws *workspace) (map[module.Version]string, error) {
	var files []string
	if ws.work != nil && p.Exists(ws.workFile+".sum") {
		files = append(files, ws.workFile+".sum")
	}
	for _, m := range ws.members() {
		files = append(files, sumFile(m.goMod))
	}
	sums := map[module.Version]string{}
	for _, file := range files {
		if _, err := p.Read(file, func(text string) error { return parseSums(text, sums) }); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func parseSums(text string, sums map[module.Version]string) error {
	if err := checkSize(len(text), maxListBytes); err != nil {
		return err
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) != 3 {
			return fmt.Errorf("line %d: want a module, a version and a checksum, but there are %d fields", number, len(fields))
		}
		if !strings.HasSuffix(fields[1], "/go.mod") {
			sums[module.Version{Path: fields[0], Version: fields[1]}] = fields[2]
		}
	}
	return nil
}
