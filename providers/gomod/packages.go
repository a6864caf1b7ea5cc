package gomod

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/packages"
)

// A listedModule is an entry of packages/installed, with where its files are.
// At most one of dir and cached is set.
type listedModule struct {
	packages.Summary
	dir    string         // a folder inside the project
	cached module.Version // a module in the module cache
}

// Packages returns each requirement: the direct ones first, and then by name.
// In a workspace, the workspace's own modules come before them, and each has
// the version that the go command selects, as far as the module cache can tell.
func (p *Project) Packages(ctx context.Context) ([]packages.Summary, error) {
	_, list, err := p.buildList(ctx)
	summaries := make([]packages.Summary, len(list))
	for i, m := range list {
		summaries[i] = m.Summary
	}
	return summaries, err
}

// PackageNames returns the path of each module that [Project.Packages] lists.
// It reads only go.work and the project's go.mod files.
func (p *Project) PackageNames(ctx context.Context) ([]string, error) {
	ws, err := p.readWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	byPath := ws.requirements()
	ws.addOwn(byPath)
	var names []string
	for _, m := range inListOrder(byPath) {
		// A workspace module that was not read has no path, and so no URI.
		if m.dir != "" || !m.Usage.Workspace {
			names = append(names, m.Name)
		}
	}
	return names, nil
}

func (p *Project) buildList(ctx context.Context) (*workspace, []*listedModule, error) {
	ws, err := p.readWorkspace(ctx)
	if err != nil {
		return nil, nil, err
	}
	sums, err := p.readSums(ctx, ws)
	if err != nil {
		return nil, nil, err
	}

	byPath := ws.requirements()
	replacements := p.replacements(ws)
	var selected map[string]string
	unread := 0
	if ws.work != nil {
		selected, unread = selectVersions(ctx, ws, p.moduleFiles(ctx), replacements)
	}
	for _, m := range byPath {
		m.Version = cmp.Or(selected[m.Name], m.Version)
		m.locate(replacements)
		m.Checksum = sums[m.cached]
	}
	ws.addOwn(byPath)
	list := inListOrder(byPath)
	if unread > 0 {
		// The list has no place of its own for a note, so the first module has it.
		note := fmt.Sprintf("the workspace may use higher versions than are listed: %d dependencies' go.mod files could not be read", unread)
		list[0].Note = strings.TrimPrefix(list[0].Note+"; "+note, "; ")
	}
	return ws, list, ctx.Err()
}

func inListOrder(byPath map[string]*listedModule) []*listedModule {
	return slices.SortedFunc(maps.Values(byPath), func(a, b *listedModule) int { return compareSummaries(a.Summary, b.Summary) })
}

func compareSummaries(a, b packages.Summary) int {
	return cmp.Or(cmp.Compare(project.Rank(a.Usage), project.Rank(b.Usage)), cmp.Compare(a.Name, b.Name))
}

// requirements merges the require lines of the workspace's modules, by path.
func (ws *workspace) requirements() map[string]*listedModule {
	byPath := map[string]*listedModule{}
	for _, file := range ws.goMods() {
		for _, r := range file.Require {
			m := byPath[r.Mod.Path]
			if m == nil {
				m = &listedModule{Summary: packages.Summary{Name: r.Mod.Path}}
				byPath[r.Mod.Path] = m
			}
			if semver.Compare(r.Mod.Version, m.Version) > 0 {
				m.Version = r.Mod.Version
			}
			m.Usage.Direct = m.Usage.Direct || !r.Indirect
			m.Usage.Indirect = !m.Usage.Direct
		}
	}
	return byPath
}

// addOwn adds the modules of go.work, in place of any requirement on them.
func (ws *workspace) addOwn(byPath map[string]*listedModule) {
	if ws.work == nil {
		return
	}
	for _, own := range ws.modules {
		m := &listedModule{Summary: packages.Summary{Usage: packages.Usage{Workspace: true, Path: own.dir}}}
		if own.file == nil {
			m.Name = own.dir
			m.Note = "this module was not read, so the list lacks its requirements: " + own.problem
		} else {
			m.Name, m.dir = own.file.Module.Mod.Path, own.dir
		}
		byPath[m.Name] = m
	}
}

// A replacement is the right side of a replace directive.
type replacement struct {
	module.Version        // with no version if it is a folder
	dir            string // the folder, if it is inside the project
}

// replacements returns the replace directives by their left sides. A module
// that go.work replaces is not replaced by any go.mod.
func (p *Project) replacements(ws *workspace) map[module.Version]replacement {
	byOld := map[module.Version]replacement{}
	inWork := map[string]bool{}
	add := func(from string, r *modfile.Replace) {
		with := replacement{Version: r.New}
		if r.New.Version == "" {
			dir, inside := p.relativeDir(from, r.New.Path)
			if inside {
				with.dir = dir
			}
			if from != "." {
				with.Path = asDirective(dir)
			}
		}
		byOld[r.Old] = with
	}
	if ws.work != nil {
		for _, r := range ws.work.Replace {
			add(".", r)
			inWork[r.Old.Path] = true
		}
	}
	for _, own := range ws.modules {
		if own.file == nil {
			continue
		}
		for _, r := range own.file.Replace {
			if !inWork[r.Old.Path] {
				add(own.dir, r)
			}
		}
	}
	return byOld
}

// asDirective spells a folder as go.mod does, so that it is not taken for a module.
func asDirective(dir string) string {
	if modfile.IsDirectoryPath(dir) {
		return dir
	}
	return "./" + dir
}

// locate works out where m's files are. A replacement of its very version wins
// over one of all versions.
func (m *listedModule) locate(replacements map[module.Version]replacement) {
	required := module.Version{Path: m.Name, Version: m.Version}
	with, replaced := replacements[required]
	if !replaced {
		with, replaced = replacements[module.Version{Path: m.Name}]
	}
	if !replaced {
		m.cached = required
		return
	}
	m.Usage.ReplacedBy = with.String()
	m.dir = with.dir
	if with.Version.Version != "" {
		m.cached = with.Version
	}
}
