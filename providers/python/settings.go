package python

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
	"github.com/mcpres/mcpres/providers/registries"
)

const pypi = "https://pypi.org/simple"

// tools have the settings of their files, and their registries in the order of search.
var tools = map[string]struct {
	settings   func(*deps.Project) (table, error)
	registries func(*deps.Project, table) ([]registries.Registry, error)
}{
	"uv":     {uvSettings, uvRegistries},
	"poetry": {poetrySettings, poetryRegistries},
	"pip":    {pipSettings, pipRegistries},
}

// config returns the settings of the project's tool, and the variables that win over them.
func config(_ context.Context, p *deps.Project) (any, error) {
	name := toolOf(p)
	settings, err := tools[name].settings(p)
	if err != nil {
		return nil, err
	}
	variables := table{}
	for key, value := range p.Variables(strings.ToUpper(name) + "_") {
		variables[key] = value
	}
	all := table{name: settings, "environment": variables}
	hideCredentials(all)
	return all, nil
}

// hideCredentials masks what only these tools' rules show to be a registry's user or secret.
func hideCredentials(t table) {
	for key, value := range t {
		name := strings.ReplaceAll(strings.ToLower(key), "_", "-")
		if strings.HasSuffix(name, "username") || strings.Contains(name, "http-basic") || strings.Contains(name, "pypi-token") {
			t[key] = redact.Mask
		} else if inner, ok := value.(table); ok {
			hideCredentials(inner)
		}
	}
}

func listRegistries(_ context.Context, p *deps.Project) ([]registries.Registry, error) {
	tool := tools[toolOf(p)]
	settings, err := tool.settings(p)
	if err != nil {
		return nil, err
	}
	return tool.registries(p, settings)
}

func appendRegistries(list []registries.Registry, name, kind string, urls ...string) []registries.Registry {
	for _, url := range urls {
		list = append(list, registries.Registry{Name: name, URL: url, Type: kind, Default: name == "default"})
	}
	return list
}

// userFolder returns a path below the folder that a variable names, or else below
// one in the home folder, or "".
func userFolder(p *deps.Project, variable, inHome string, below ...string) string {
	dir := cmp.Or(p.Getenv(variable), expandHome(p, "~/"+inHome))
	if dir == "" {
		return ""
	}
	return filepath.Join(append([]string{dir}, below...)...)
}

// expandHome returns "" for a path in the home folder if the user has none.
func expandHome(p *deps.Project, path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	switch {
	case !ok:
		return path
	case p.Home == "":
		return ""
	}
	return filepath.Join(p.Home, rest)
}

// userConfig returns the path of a file among the user's settings.
func userConfig(p *deps.Project, below ...string) string {
	if runtime.GOOS == "windows" {
		return userFolder(p, "APPDATA", "AppData/Roaming", below...)
	}
	return userFolder(p, "XDG_CONFIG_HOME", ".config", below...)
}

// systemConfigs returns the paths of a file among the machine's settings.
func systemConfigs(p *deps.Project, name string) []string {
	var files []string
	for _, dir := range filepath.SplitList(cmp.Or(p.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		files = append(files, filepath.Join(dir, name))
	}
	return files
}

func readUserTable(p *deps.Project, file, shownName string) (t table, err error) {
	t = table{}
	_, err = p.ReadUser(file, shownName, func(text string) (err error) {
		t, err = tomlfile.Parse(p.Context(), text)
		return err
	})
	return t, err
}
