package python

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
	"github.com/mcpres/mcpres/providers/registries"
)

// poetryFolder returns one of Poetry's folders, by where it is on Linux and on macOS.
func poetryFolder(p *deps.Project, variable, linux, mac string) string {
	switch {
	case runtime.GOOS == "darwin":
		return expandHome(p, "~/"+mac+"/pypoetry")
	case runtime.GOOS == "windows" && linux == ".cache":
		return userFolder(p, "LOCALAPPDATA", "AppData/Local", "pypoetry", "Cache")
	case runtime.GOOS == "windows":
		return userConfig(p, "pypoetry")
	}
	return userFolder(p, variable, linux, "pypoetry")
}

func poetryUserSettings(p *deps.Project) (table, error) {
	dir := cmp.Or(p.Getenv("POETRY_CONFIG_DIR"), poetryFolder(p, "XDG_CONFIG_HOME", ".config", "Library/Application Support"))
	if dir == "" {
		return table{}, nil
	}
	return readUserTable(p, filepath.Join(dir, "config.toml"), "Poetry's config.toml")
}

func poetrySettings(p *deps.Project) (table, error) {
	merged, userErr := poetryUserSettings(p)
	project, err := tomlfile.Read(p, "poetry.toml")
	if err = cmp.Or(userErr, err); err != nil {
		return nil, err
	}
	tomlfile.Merge(merged, project, func(_, over []any) []any { return over })
	return merged, nil
}

func poetryRegistries(p *deps.Project, _ table) ([]registries.Registry, error) {
	project, err := tomlfile.Read(p, pyproject)
	var primary, others []registries.Registry
	namesPyPI := false
	for _, source := range tomlfile.Get[[]any](project, "tool", "poetry", "source") {
		r := registries.Registry{Name: tomlfile.Get[string](source, "name"), URL: cmp.Or(tomlfile.Get[string](source, "url"), pypi), Type: "pypi"}
		namesPyPI = namesPyPI || strings.EqualFold(r.Name, "pypi")
		switch priority := tomlfile.Get[string](source, "priority"); {
		case priority == "explicit":
			r.Type = priority
			others = append(others, r)
		case priority == "supplemental" || priority == "secondary" || tomlfile.Get[bool](source, "secondary"):
			others = append(others, r)
		default:
			r.Default = len(primary) == 0
			primary = append(primary, r)
		}
	}
	// Any primary source turns PyPI off.
	if len(primary) == 0 && !namesPyPI {
		primary = appendRegistries(nil, "default", "pypi", pypi)
	}
	return append(primary, others...), err
}
