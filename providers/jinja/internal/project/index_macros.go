package project

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

// A macroIndex has the macros of a dialect in which they are global. A
// repository can hold several projects of such a dialect, and a project the
// packages that it has installed.
type macroIndex struct {
	rules       *dialect.GlobalMacros
	byFolder    map[string]*macroSet // "" is for files that are in no project
	byName      map[string]*macroSet // projects of one name are merged
	all         macroSet
	dispatched  []string // sorted: each x for which there is an adapter__x
	nearLookups memo[string, lint.Lookup]
}

// A macroSet has nil for a macro that is defined more than once.
type macroSet struct {
	macros  map[string]*lint.Macro
	partial bool // one of its files could not be read
	names   once[[]string]
	nearest memo[string, string]
}

func (set *macroSet) add(module *lint.Module) {
	if set.macros == nil {
		set.macros = map[string]*lint.Macro{}
	}
	if module == nil {
		set.partial = true
		return
	}
	set.partial = set.partial || module.Partial
	for _, macro := range module.Macros {
		_, repeated := set.macros[macro.Name]
		set.macros[macro.Name] = macro
		if repeated {
			set.macros[macro.Name] = nil
		}
	}
}

func (set *macroSet) lookUp(name string) lint.GlobalMacro {
	if macro, ok := set.macros[name]; ok {
		return lint.GlobalMacro{Lookup: lint.Lookup{Known: true}, Macro: macro}
	}
	nearest := set.nearest.get(name, func() string {
		return lookUp(set.names.get(func() []string { return slices.Sorted(maps.Keys(set.macros)) }), name).Nearest
	})
	return lint.GlobalMacro{Lookup: lint.Lookup{Nearest: nearest, Partial: set.partial}}
}

func (s *Snapshot) macroIndex(rules *dialect.GlobalMacros) *macroIndex {
	return s.macros.get(rules, func() *macroIndex {
		index := &macroIndex{rules: rules, byFolder: map[string]*macroSet{"": {}}, byName: map[string]*macroSet{}}
		index.add(s, s.files())
		if installed := s.installedFolders(rules); len(installed) > 0 {
			// Git usually ignores them, so only this look at the folder has them.
			f := s.project.folder
			f.Own = slices.Concat(f.Own, installed)
			_, _ = withFolder(s.ctx, s.project, f, s.allows, func(inner *Snapshot) (bool, error) { // without them, their macros are unknown
				for _, dir := range installed {
					index.add(inner, inner.filesUnder(dir))
				}
				return true, nil
			})
		}
		for name := range index.all.macros {
			if _, general, ok := strings.Cut(name, "__"); ok {
				index.dispatched = append(index.dispatched, general)
			}
		}
		index.dispatched = sortedSet(index.dispatched)
		return index
	})
}

// add adds the projects among files, and their macros.
func (index *macroIndex) add(s *Snapshot, files []string) {
	names := map[string]string{} // of the projects, by folder
	var sources []string
	for _, file := range files {
		if dir, base := split(file); base == index.rules.ProjectFile {
			names[dir] = s.projectName(file)
			index.byFolder[dir], index.byName[names[dir]] = &macroSet{}, cmp.Or(index.byName[names[dir]], &macroSet{})
		} else if strings.HasSuffix(file, index.rules.Ending) {
			sources = append(sources, file)
		}
	}
	for i, module := range mapParallel(s.ctx, sources, s.indexedModule) {
		dir := index.projectOf(sources[i])
		index.all.add(module)
		index.byFolder[dir].add(module)
		if name, ok := names[dir]; ok {
			index.byName[name].add(module)
		}
	}
}

// installedFolders returns the folders of installed packages that the walk has not entered.
func (s *Snapshot) installedFolders(rules *dialect.GlobalMacros) (folders []string) {
	for _, file := range s.files() {
		dir, base := split(file)
		for _, packages := range rules.Packages {
			if name := join(dir, packages); base == rules.ProjectFile && s.folder(name).isEmpty() && s.refusal(name+"/any") != nil {
				folders = append(folders, name)
			}
		}
	}
	return folders
}

func (s *Snapshot) filesUnder(dir string) (files []string) {
	_ = s.root.Walk(s.ctx, dir+"/", func(e confine.Entry) error { // only the context can fail it
		if !e.IsDir() {
			files = append(files, e.Path)
		}
		return nil
	})
	return files
}

func (s *Snapshot) projectName(file string) string {
	name, _ := derive(s, file, resultKey{what: "project name"}, func(text string, _ *questions) (string, error) {
		project, err := yamljson.ParseStrings(s.ctx, strings.TrimPrefix(text, lexer.BOM), yamljson.Limits{})
		if err != nil || project.Get("name") == nil {
			return "", nil // without a name, it is only not a namespace
		}
		return strings.Clone(project.Get("name").Text), nil
	})
	return name
}

// projectOf returns the folder of the nearest project that holds a file, or "".
func (index *macroIndex) projectOf(file string) string {
	for dir := range ancestors(file) {
		if index.byFolder[dir] != nil {
			return dir
		}
	}
	return ""
}

// lookUp finds the macro that a file means. Without a namespace that is its own
// project's, or else the application's. A macro of any other project counts as
// known, since that project may be an adapter.
func (index *macroIndex) lookUp(from, namespace, name string) lint.GlobalMacro {
	if namespace != "" && namespace != index.rules.Namespace {
		if set := index.byName[namespace]; set != nil {
			return set.lookUp(name)
		}
		return lint.GlobalMacro{NoNamespace: true}
	}
	sets := []*macroSet{index.byFolder[index.projectOf(from)], index.byName[index.rules.Namespace]}
	if namespace != "" {
		sets = sets[1:]
	}
	for _, set := range sets {
		if set == nil {
			continue
		}
		if _, ok := set.macros[name]; ok {
			return set.lookUp(name)
		}
	}
	found := index.all.lookUp(name)
	found.Macro = nil
	return found
}

func (index *macroIndex) lookUpDispatched(name string) lint.Lookup {
	return index.nearLookups.get(name, func() lint.Lookup { return lookUp(index.dispatched, name) })
}
