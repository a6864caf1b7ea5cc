package cargo

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// describe finds a crate's code, and returns what its Cargo.toml tells.
func describe(ctx context.Context, p *deps.Project, pkg *deps.Package) (deps.Details, error) {
	if pkg.Source == "" {
		if pkg.Dir == "" {
			return deps.Details{Note: "it is in a folder that no Cargo.toml of the repository leads to"}, nil
		}
		root, rootErr := tomlfile.Read(p, manifestFile)
		m, err := tomlfile.Read(p, filepath.Join(pkg.Dir, manifestFile))
		return details(pkg.Dir, &workspace{root: root}, &crate{manifest: m}), cmp.Or(err, rootErr)
	}

	s, err := readSettings(p)
	if err != nil {
		return deps.Details{}, err
	}
	at := s.replacement(p, pkg.Source)
	versioned := pkg.Name + "-" + pkg.Version
	// cargo vendor adds the version to a folder's name only if there are several.
	vendor := cmp.Or(at.directory, "vendor")
	dirs := []string{filepath.Join(vendor, versioned), filepath.Join(vendor, pkg.Name)}
	if at.directory == "" && isRegistry(pkg.Source) {
		dirs = append(unpacked(p, at.index, versioned), dirs...)
	}
	if at.directory == "" && !isRegistry(pkg.Source) {
		if d, err := describeCheckout(ctx, p, pkg); d.Dir != "" || err != nil {
			return d, err
		}
	}
	for _, dir := range dirs {
		if !p.Exists(dir) {
			continue
		}
		m, err := tomlfile.Read(p, filepath.Join(dir, manifestFile))
		if tomlfile.Get[string](m, "package", "name") == pkg.Name || err != nil {
			return details(dir, &workspace{}, &crate{manifest: m}), err
		}
	}
	return deps.Details{}, nil
}

// store returns a folder of Cargo's downloads and the names in it.
func store(p *deps.Project, folder string) (dir string, names []string) {
	home := cargoHome(p)
	if home == "" {
		return "", nil
	}
	dir = filepath.Join(home, folder)
	p.AddStore(dir)
	entries, _ := p.ReadDir(dir) // Then the code is not on disk.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return dir, names
}

// unpacked returns where a registry's crate may be. Cargo names a registry's
// folder by its host, and a hash that differs between versions of Cargo.
func unpacked(p *deps.Project, index, versioned string) []string {
	hosts := []string{""} // for a registry on disk
	if u, err := url.Parse(strings.TrimPrefix(index, "sparse+")); err == nil {
		hosts[0] = u.Hostname()
	}
	if index == cratesIOIndex {
		hosts = append(hosts, "github.com")
	}
	all, names := store(p, "registry/src")
	var dirs []string
	for _, name := range names {
		if slices.Contains(hosts, withoutHash(name)) && filepath.Base(versioned) == versioned {
			dirs = append(dirs, filepath.Join(all, name, versioned))
		}
	}
	return dirs
}

func withoutHash(name string) string { return name[:max(strings.LastIndexByte(name, '-'), 0)] }

// describeCheckout is for a source such as "git+https://host/repository.git?branch=main#commit".
// Cargo keeps it in git/checkouts/repository-HASH/COMMIT, with the commit shortened.
func describeCheckout(ctx context.Context, p *deps.Project, pkg *deps.Package) (deps.Details, error) {
	u, err := url.Parse(strings.TrimPrefix(pkg.Source, "git+"))
	if err != nil {
		return deps.Details{}, nil
	}
	all, names := store(p, "git/checkouts")
	for _, name := range names {
		if !strings.EqualFold(withoutHash(name), strings.TrimSuffix(path.Base(u.Path), ".git")) {
			continue
		}
		commits, _ := p.ReadDir(filepath.Join(all, name))
		for _, commit := range commits {
			if !strings.HasPrefix(u.Fragment, commit.Name()) {
				continue
			}
			dir := filepath.Join(all, name, commit.Name())
			w, err := readWorkspace(ctx, p, dir)
			if err != nil {
				return deps.Details{}, err
			}
			for _, c := range w.crates {
				if field[string](w, c, "name") == pkg.Name {
					return details(filepath.Join(dir, c.dir), w, c), nil
				}
			}
			return deps.Details{Dir: dir, Note: "code is its whole repository"}, nil
		}
	}
	return deps.Details{}, nil
}

func details(dir string, w *workspace, c *crate) deps.Details {
	return deps.Details{
		Dir: dir, Version: field[string](w, c, "version"), Readme: tomlfile.Get[string](c.manifest, "package", "readme"),
		Description: strings.TrimSpace(field[string](w, c, "description")), License: field[string](w, c, "license"),
		Repository: field[string](w, c, "repository"), Homepage: field[string](w, c, "homepage"),
		Author:   strings.Join(tomlfile.Strings(field[any](w, c, "authors")), ", "),
		Keywords: tomlfile.Strings(field[any](w, c, "keywords")),
	}
}
