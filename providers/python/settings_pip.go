package python

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
	"github.com/mcpres/mcpres/providers/registries"
)

// pipSettings returns the sections of the machine's, the user's and the environment's pip.conf.
func pipSettings(p *deps.Project) (table, error) {
	merged := table{}
	chosen := p.Getenv("PIP_CONFIG_FILE")
	if chosen == os.DevNull {
		return merged, nil
	}
	name := "pip.conf"
	if runtime.GOOS == "windows" {
		name = "pip.ini"
	}
	parse := func(text string) error { return parseINI(text, merged) }
	var first error
	read := func(shownName string, files ...string) {
		for _, file := range files {
			_, err := p.ReadUser(file, shownName, parse)
			first = cmp.Or(first, err)
		}
	}
	read("the machine's "+name, append(systemConfigs(p, "pip/"+name), "/etc/"+name)...)
	if chosen == "" {
		read("the user's "+name, expandHome(p, "~/.pip/"+name), userConfig(p, "pip", name), expandHome(p, "~/Library/Application Support/pip/"+name))
	}
	if environment := findEnvironment(p); environment != "" {
		_, err := p.Read(filepath.Join(environment, name), parse)
		first = cmp.Or(first, err)
	}
	read("PIP_CONFIG_FILE", chosen)
	return merged, first
}

const maxINILines = 10_000

// parseINI adds the sections of text to into. An indented line goes on with a value.
func parseINI(text string, into table) error {
	var section table
	var key string
	var value []string
	store := func() {
		if key != "" {
			section[key] = strings.TrimSpace(strings.Join(value, "\n"))
		}
		key, value = "", nil
	}
	number, keyIndent := 0, 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		if number++; number > maxINILines {
			return fmt.Errorf("more than the limit of %d lines", maxINILines)
		}
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' || content[0] == ';' {
			continue
		}
		indent, end := strings.Index(line, content[:1]), strings.IndexAny(content, "=:")
		switch {
		case key != "" && indent > keyIndent:
			value = append(value, content)
		case content[0] == '[' && strings.Contains(content, "]"):
			store()
			name := content[1:strings.LastIndex(content, "]")]
			if section = tomlfile.Get[table](into, name); section == nil {
				section = table{}
				into[name] = section
			}
		case section == nil || end < 1:
			return fmt.Errorf("line %d: want a [section], and then key = value", number)
		default:
			store()
			key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(content[:end])), "_", "-")
			value, keyIndent = []string{content[end+1:]}, indent
		}
	}
	store()
	return nil
}

func pipRegistries(p *deps.Project, settings table) ([]registries.Registry, error) {
	get := func(key string) string {
		variable := "PIP_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		return cmp.Or(p.Getenv(variable), tomlfile.Get[string](settings, "install", key), tomlfile.Get[string](settings, "global", key))
	}
	index, extra, links := cmp.Or(get("index-url"), pypi), strings.Fields(get("extra-index-url")), strings.Fields(get("find-links"))
	noIndex := strings.Contains(" 1 true yes on ", " "+strings.ToLower(get("no-index"))+" ")

	lines, err := readIncluded(p, filepath.Join(p.Dir, requirementsFile))
	for _, line := range lines {
		switch option, value := cutOption(line); option {
		case "-i", "--index-url":
			index, extra = value, nil
		case "--extra-index-url":
			extra = append(extra, value)
		case "-f", "--find-links":
			links = append(links, value)
		case "--no-index":
			noIndex = true
		}
	}
	pipenv, pipenvErr := tomlfile.Read(p, pipfile)
	for i, source := range tomlfile.Get[[]any](pipenv, "source") {
		if url := tomlfile.Get[string](source, "url"); i == 0 {
			index = url
		} else {
			extra = append(extra, url)
		}
	}

	var list []registries.Registry
	if !noIndex {
		list = appendRegistries(appendRegistries(nil, "default", "pypi", index), "extra", "pypi", extra...)
	}
	return appendRegistries(list, "find-links", "flat", links...), cmp.Or(err, pipenvErr)
}
