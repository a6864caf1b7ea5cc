package python

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
	"github.com/mcpres/mcpres/providers/registries"
)

func overFirst(base, over []any) []any { return slices.Concat(over, base) }

func uvSettings(p *deps.Project) (table, error) {
	if file := p.Getenv("UV_CONFIG_FILE"); file != "" {
		return readUserTable(p, file, "UV_CONFIG_FILE")
	}
	merged := table{}
	if off := p.Getenv("UV_NO_CONFIG"); off == "1" || off == "true" {
		return merged, nil
	}
	for _, file := range append(systemConfigs(p, "uv/uv.toml"), "/etc/uv/uv.toml") {
		var err error
		if merged, err = readUserTable(p, file, "the machine's uv.toml"); err != nil {
			return nil, err
		}
		if len(merged) > 0 {
			break
		}
	}
	user, userErr := readUserTable(p, userConfig(p, "uv", "uv.toml"), "the user's uv.toml")
	project, err := tomlfile.Read(p, "uv.toml")
	if project == nil && err == nil {
		project, err = tomlfile.Read(p, pyproject)
		project = tomlfile.Get[table](project, "tool", "uv")
	}
	if err = cmp.Or(userErr, err); err != nil {
		return nil, err
	}
	tomlfile.Merge(merged, user, overFirst)
	tomlfile.Merge(merged, project, overFirst)
	return merged, nil
}

func uvRegistries(p *deps.Project, settings table) ([]registries.Registry, error) {
	// In a variable, an index may have its name in front.
	named := func(value string) table {
		if name, url, ok := strings.Cut(value, "="); ok && !strings.Contains(name, ":") {
			return table{"name": name, "url": url}
		}
		return table{"url": value}
	}
	var indexes []any
	for _, value := range strings.Fields(p.Getenv("UV_INDEX") + " " + p.Getenv("UV_EXTRA_INDEX_URL")) {
		indexes = append(indexes, named(value))
	}
	indexes = append(indexes, tomlfile.Get[[]any](settings, "index")...)
	if p.Dir != p.Root {
		member, err := tomlfile.Read(p, filepath.Join(p.Dir, pyproject))
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, tomlfile.Get[[]any](member, "tool", "uv", "index")...)
	}

	var list []registries.Registry
	last := tomlfile.Get[string](named(cmp.Or(p.Getenv("UV_DEFAULT_INDEX"), p.Getenv("UV_INDEX_URL"))), "url")
	for _, index := range indexes {
		name, url := cmp.Or(tomlfile.Get[string](index, "name"), "extra"), tomlfile.Get[string](index, "url")
		switch {
		case tomlfile.Get[bool](index, "default"):
			last = cmp.Or(last, url)
		case tomlfile.Get[bool](index, "explicit"):
			list = appendRegistries(list, name, "explicit", url)
		default:
			list = appendRegistries(list, name, "pypi", url)
		}
	}
	list = appendRegistries(list, "extra", "pypi", tomlfile.Strings(settings, "extra-index-url")...)
	if !tomlfile.Get[bool](settings, "no-index") {
		list = appendRegistries(list, "default", "pypi", cmp.Or(last, tomlfile.Get[string](settings, "index-url"), pypi))
	}
	links := strings.FieldsFunc(p.Getenv("UV_FIND_LINKS"), func(r rune) bool { return r == ',' })
	return appendRegistries(list, "find-links", "flat", append(links, tomlfile.Strings(settings, "find-links")...)...), nil
}
