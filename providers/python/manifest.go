package python

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

type table = tomlfile.Table

// manifest returns pyproject.toml, or else Pipfile, or else the lines of requirements.txt.
func manifest(_ context.Context, p *deps.Project) (any, error) {
	for _, name := range []string{pyproject, pipfile} {
		if t, err := tomlfile.Read(p, filepath.Join(p.Dir, name)); t != nil || err != nil {
			return t, err
		}
	}
	lines, err := readRequirements(p, filepath.Join(p.Dir, requirementsFile))
	switch {
	case lines != nil:
		return table{"requirements": lines}, err
	case err == nil && p.Exists(filepath.Join(p.Dir, "setup.py")):
		return nil, fmt.Errorf("there is no %s, and setup.py is a program, which is not run: read it as a file", pyproject)
	}
	return nil, err
}

// readSelf returns the project in p.Root, with all that its manifests ask for.
func readSelf(p *deps.Project) (*dist, error) {
	file, err := tomlfile.Read(p, pyproject)
	if err != nil {
		return nil, err
	}
	project, poetry := tomlfile.Get[table](file, "project"), tomlfile.Get[table](file, "tool", "poetry")
	self := &dist{own: true, Package: deps.Package{
		Name: cmp.Or(normalize(field(file, "name")), "(this project)"), Version: field(file, "version"), Dir: ".",
	}}

	self.add(parseRequirements(tomlfile.Strings(project, "dependencies")), kind{})
	for extra, list := range sorted(project["optional-dependencies"]) {
		self.add(parseRequirements(tomlfile.Strings(list)), kind{extras: []string{normalize(extra)}})
	}
	for _, list := range sorted(file["dependency-groups"]) {
		self.add(parseRequirements(tomlfile.Strings(list)), kind{dev: true})
	}
	self.add(parseRequirements(tomlfile.Strings(file, "tool", "uv", "dev-dependencies")), kind{dev: true})

	// Beside the standard list, Poetry's own only says where packages come from.
	if project["dependencies"] == nil {
		self.add(tableRequirements(poetry["dependencies"]), kind{})
	}
	self.add(tableRequirements(poetry["dev-dependencies"]), kind{dev: true})
	for name, group := range sorted(poetry["group"]) {
		self.add(tableRequirements(tomlfile.Get[any](group, "dependencies")), kind{dev: name != "main"})
	}
	if len(self.requires) > 0 {
		return self, nil
	}

	pipenv, err := tomlfile.Read(p, pipfile)
	if pipenv != nil || err != nil {
		self.add(tableRequirements(pipenv["packages"]), kind{})
		self.add(tableRequirements(pipenv["dev-packages"]), kind{dev: true})
		return self, err
	}
	lines, err := readIncluded(p, requirementsFile)
	self.add(parseRequirements(lines), kind{})
	return self, err
}

// field returns a string of pyproject.toml, from the standard table or from Poetry's.
func field(file table, key string) string {
	return cmp.Or(tomlfile.Get[string](file, "project", key), tomlfile.Get[string](file, "tool", "poetry", key))
}

// tableRequirements reads requirements as Poetry and Pipenv write them: for each
// name a range, a table, or a list of tables for different platforms.
func tableRequirements(value any) []requirement {
	var list []requirement
	for name, value := range sorted(value) {
		choices := []any{value}
		switch several := value.(type) {
		case []any:
			choices = several
		case []table:
			choices = nil
			for _, choice := range several {
				choices = append(choices, choice)
			}
		}
		for _, choice := range choices {
			r := requirement{name: normalize(name), spec: cmp.Or(tomlfile.Get[string](choice), tomlfile.Get[string](choice, "version"))}
			r.asks = normalizeAll(tomlfile.Strings(choice, "extras"))
			r.setMarker(tomlfile.Get[string](choice, "markers"))
			r.conditional = r.conditional || tomlfile.Get[string](choice, "python") != "" || tomlfile.Get[string](choice, "platform") != ""
			r.optional = tomlfile.Get[bool](choice, "optional")
			if name != "python" {
				list = append(list, r)
			}
		}
	}
	return list
}

// sorted iterates over a table by its keys. Any other value is empty.
func sorted(value any) func(yield func(string, any) bool) {
	t, _ := value.(table)
	return func(yield func(string, any) bool) {
		for _, key := range slices.Sorted(maps.Keys(t)) {
			if !yield(key, t[key]) {
				return
			}
		}
	}
}
