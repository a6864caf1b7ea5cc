package project

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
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
		names := map[string]string{} // of the projects, by folder
		var sources []string
		for _, file := range s.filesAndPackages(rules) {
			if dir, base := split(file); base == rules.ProjectFile {
				names[dir] = s.projectName(file)
				index.byFolder[dir], index.byName[names[dir]] = &macroSet{}, &macroSet{}
			} else if strings.HasSuffix(file, rules.Ending) {
				sources = append(sources, file)
			}
		}
		for i, module := range mapParallel(s.ctx, sources, s.indexedModule) {
			dir := index.projectOf(sources[i])
			index.all.add(module)
			index.byFolder[dir].add(module)
			if dir != "" {
				index.byName[names[dir]].add(module)
			}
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

// filesAndPackages adds to the project's files those of installed packages,
// which git usually ignores.
func (s *Snapshot) filesAndPackages(rules *dialect.GlobalMacros) []string {
	files := slices.Clone(s.files())
	var addFolder func(dir string)
	addFolder = func(dir string) {
		for e := range s.folder(dir).endingIn("") {
			if !e.isDir {
				files = append(files, join(dir, e.name))
			} else if !e.isLink && s.ctx.Err() == nil {
				addFolder(join(dir, e.name))
			}
		}
	}
	for _, file := range s.files() {
		if dir, base := split(file); base == rules.ProjectFile {
			for _, packages := range rules.Packages {
				addFolder(join(dir, packages))
			}
		}
	}
	return sortedSet(files)
}

func (s *Snapshot) projectName(file string) string {
	name, _ := derive(s, file, resultKey{what: "project name"}, func(text string, _ *questions) (string, error) {
		var project struct{ Name string }
		_ = yaml.Unmarshal([]byte(text), &project) // without a name, it is only not a namespace
		return project.Name, nil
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
