package cargo

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
	"github.com/mcpres/mcpres/providers/registries"
)

const (
	cratesIO      = "crates-io"
	cratesIOIndex = "sparse+https://index.crates.io/"
	// cratesIOSource is what a lock file calls it, whatever the protocol.
	cratesIOSource = "registry+https://github.com/rust-lang/crates.io-index"
)

// cargoHome returns the folder of the user's settings and downloads, or "".
func cargoHome(p *deps.Project) string {
	if dir := p.Getenv("CARGO_HOME"); dir != "" || p.Home == "" {
		return dir
	}
	return filepath.Join(p.Home, ".cargo")
}

// settings are Cargo's config files, merged. Its credentials file is never read.
type settings struct {
	table
	directories map[string]string // of vendored sources, by name; absolute
}

// readSettings merges the user's file and those from the top folder down to p.Dir.
func readSettings(p *deps.Project) (*settings, error) {
	s := &settings{table{}, map[string]string{}}
	// Of the two names, Cargo takes the older.
	names := []string{"config", "config.toml"}
	add := func(folder string, isUsers bool) error {
		for _, name := range names {
			parse := func(text string) error {
				t, err := tomlfile.Parse(p.Context(), text)
				s.merge(p, t, filepath.Dir(folder), isUsers)
				return err
			}
			var found bool
			var err error
			if isUsers {
				found, err = p.ReadUser(filepath.Join(folder, name), "the user's Cargo "+name, parse)
			} else if file := filepath.Join(folder, name); p.Exists(file) {
				found, err = p.Read(file, parse)
			}
			if found || err != nil {
				return err
			}
		}
		return nil
	}

	home := cargoHome(p)
	if home != "" {
		if err := add(home, true); err != nil {
			return nil, err
		}
	}
	var folders []string
	for _, name := range names {
		for file := range p.Above(filepath.Join(".cargo", name)) {
			folders = append(folders, filepath.Dir(file))
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return len(a) - len(b) })
	for _, folder := range slices.Compact(folders) {
		if folder == filepath.Clean(home) {
			continue
		}
		if err := add(folder, false); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// merge adds one file, whose paths start at base.
func (s *settings) merge(p *deps.Project, file table, base string, isUsers bool) {
	for name, source := range tomlfile.Get[table](file, "source") {
		dir := tomlfile.Get[string](source, "directory")
		if dir == "" {
			continue
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(base, dir)
		}
		if s.directories[name] = dir; isUsers {
			p.Allow(dir)
		}
	}
	tomlfile.Merge(s.table, file, func(base, over []any) []any { return append(base, over...) })
}

// config returns the settings, and the variables that win over them.
func config(_ context.Context, p *deps.Project) (any, error) {
	s, err := readSettings(p)
	if err != nil {
		return nil, err
	}
	return table{"cargo": s.table, "environment": maps.Collect(p.Variables("CARGO_"))}, nil
}

// indexes returns the URL of each registry but crates.io, by its name.
func (s *settings) indexes(p *deps.Project) map[string]string {
	urls := map[string]string{}
	names := map[string]string{} // as a variable spells them
	for name, registry := range tomlfile.Get[table](s.table, "registries") {
		names[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = name
		if url := tomlfile.Get[string](registry, "index"); url != "" {
			urls[name] = url
		}
	}
	const prefix = "CARGO_REGISTRIES_"
	for key, url := range p.Variables(prefix) {
		if name, ok := strings.CutSuffix(key[len(prefix):], "_INDEX"); ok {
			urls[cmp.Or(names[name], strings.ToLower(strings.ReplaceAll(name, "_", "-")))] = url
		}
	}
	return urls
}

// A place is where packages are really taken from: an index, or a folder.
type place struct{ name, index, directory string }

// replacement follows replace-with from the source that a lock file names.
func (s *settings) replacement(p *deps.Project, locked string) place {
	sources := tomlfile.Get[table](s.table, "source")
	locked, _, _ = strings.Cut(locked, "#")
	at := place{index: strings.TrimPrefix(locked, "registry+")}
	if locked == cratesIOSource {
		at = place{name: cratesIO, index: cratesIOIndex}
	}
	repository, _, _ := strings.Cut(strings.TrimPrefix(locked, "git+"), "?")
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if at.name == "" && (tomlfile.Get[string](sources[name], "registry") == at.index || tomlfile.Get[string](sources[name], "git") == repository) {
			at.name = name
		}
	}
	indexes := s.indexes(p)
	for range 10 { // Replacements may go in a circle.
		next := tomlfile.Get[string](sources, at.name, "replace-with")
		if next == "" {
			break
		}
		index := cmp.Or(tomlfile.Get[string](sources, next, "registry"), tomlfile.Get[string](sources, next, "local-registry"), indexes[next])
		at = place{next, index, s.directories[next]}
	}
	return at
}

// listRegistries returns crates.io, or what replaces it, and then the others by name.
func listRegistries(_ context.Context, p *deps.Project) ([]registries.Registry, error) {
	s, err := readSettings(p)
	if err != nil {
		return nil, err
	}
	at := s.replacement(p, cratesIOSource)
	list := []registries.Registry{{Name: at.name, URL: at.index, Type: "cargo", Default: true}}
	if at.directory != "" {
		list[0].URL, list[0].Type = tomlfile.Get[string](s.table, "source", at.name, "directory"), "directory"
	}
	indexes := s.indexes(p)
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		if name != at.name {
			list = append(list, registries.Registry{Name: name, URL: indexes[name], Type: "cargo"})
		}
	}
	return list, nil
}
