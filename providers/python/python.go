// Package python serves a Python project that is installed with uv, Poetry or
// pip. Add the routes of [New] under "python://".
//
// # Packages
//
// Versions come from the first of uv.lock, poetry.lock and pylock.toml, or else
// from the virtual environment. Names match as PEP 503 says. A dependency group is
// "dev", an extra of the project's is "optional", and "checksum" is that of the
// source archive. Where uv.lock has no range, "requires" has the locked version.
//
// A lock file may have a version for each platform. The plain name gives the one
// that is installed, or else the newest.
//
// # The environment
//
// A package's code is its own entries of site-packages, and its readme is its
// METADATA. The environment is .venv, venv, env or .env in the project, or where
// the project's tool keeps it: UV_PROJECT_ENVIRONMENT for uv, its own cache or
// VIRTUAL_ENV for Poetry, and VIRTUAL_ENV or a .venv above the project for pip.
//
// # Settings
//
// The manifest is pyproject.toml, or else Pipfile, or else the lines of
// requirements.txt. The config has the merged files of the project's tool (uv.toml
// or [tool.uv], Poetry's config.toml and poetry.toml, or pip.conf), and under
// "environment" the variables that win over them. A registry's type is "pypi",
// "flat" for find-links, or "explicit" if only packages that name it use it.
//
// # Limits
//
// A lock file may have 500,000 keys and array items, any other TOML file 50,000,
// and a requirements file 256 KiB without its comments and hashes.
package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/members"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// New returns the provider for the project that dir is in, and for those below
// it. Nil opts give the defaults, but MaxFileBytes is 64 MiB, since a lock file
// lists each wheel of each package.
func New(dir string, opts *deps.Options) *deps.Provider {
	options := *cmp.Or(opts, &deps.Options{})
	options.MaxFileBytes = cmp.Or(max(options.MaxFileBytes, 0), 64<<20)
	return deps.New(&deps.Format{
		Title:      "Python",
		Markers:    []string{pyproject, uvLock, poetryLock, pylock, requirementsFile, pipfile, "setup.py"},
		Root:       findRoot,
		Manifest:   manifest,
		Config:     config,
		Registries: listRegistries,
		Graph:      readGraph,
		Describe:   describe,
		Normalize:  normalize,
	}, dir, &options)
}

const (
	pyproject        = "pyproject.toml"
	requirementsFile = "requirements.txt"
	pipfile          = "Pipfile"

	uvLock     = "uv.lock"
	poetryLock = "poetry.lock"
	pylock     = "pylock.toml"
)

// A format is a kind of lock file. One that is not read has no function.
type format struct {
	lock, fetch string
	read        func(p *deps.Project, self *dist, text string) (*resolution, error)
}

// formats are in order of preference.
var formats = []format{
	{uvLock, "uv sync", readUVLock},
	{poetryLock, "poetry install", readPoetryLock},
	{pylock, "uv pip sync pylock.toml", readPylock},
	{"pdm.lock", "pdm install", nil},
	{"Pipfile.lock", "pipenv sync", nil},
}

func readGraph(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
	present := slices.DeleteFunc(slices.Clone(formats), func(f format) bool { return !p.Exists(f.lock) })
	chosen := format{fetch: installCommand(p)}
	if len(present) > 0 {
		chosen = present[0]
	}
	var notes []string
	for _, f := range present {
		if f.lock != chosen.lock || f.read == nil {
			notes = append(notes, f.lock+" is not read")
		}
	}

	// Only uv.lock has the project itself, and so can do without the manifest.
	self, err := readSelf(p)
	if err != nil && chosen.lock != uvLock {
		return nil, err
	}
	var r *resolution
	if chosen.read != nil {
		_, err = p.Read(chosen.lock, func(text string) (err error) {
			r, err = chosen.read(p, self, text)
			if err == nil && slices.ContainsFunc(r.dists, func(d *dist) bool { return d.Name == "" }) {
				return errors.New("a package has no name")
			}
			return err
		})
	} else if r, err = readEnvironment(p, self); errors.Is(err, errNoEnvironment) {
		cause := "there is no lock file"
		if len(notes) > 0 {
			cause = notes[0]
		}
		err = fmt.Errorf("%s, and %w: run %q. The manifest has the ranges that the project asks for", cause, err, chosen.fetch)
	}
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, fmt.Errorf("%s was removed while it was read", chosen.lock)
	}

	r.putInstalledFirst(p)
	graph, err := r.graph(ctx)
	if err != nil {
		return nil, err
	}
	if missing := r.unlocked(self); len(missing) > 0 {
		notes = append(notes, fmt.Sprintf("the project also asks for %s", strings.Join(missing, ", ")))
	}
	graph.Fetch, graph.Note = chosen.fetch, strings.Join(append(r.notes, notes...), "; ")
	return graph, nil
}

// toolOf returns "uv", "poetry" or "pip".
func toolOf(p *deps.Project) string {
	project, _ := tomlfile.Read(p, pyproject) // The resources that need it report a broken one.
	for _, tool := range []string{"uv", "poetry"} {
		if p.Exists(tool + ".lock") {
			return tool
		}
	}
	for _, tool := range []string{"uv", "poetry"} {
		if p.Exists(tool+".toml") || tomlfile.Get[any](project, "tool", tool) != nil {
			return tool
		}
	}
	return "pip"
}

func installCommand(p *deps.Project) string {
	switch tool := toolOf(p); {
	case tool == "uv":
		return "uv sync"
	case tool == "poetry":
		return "poetry install"
	case p.Exists(requirementsFile):
		return "pip install -r " + requirementsFile
	}
	return "pip install -e ."
}

// findRoot returns the folder of the uv workspace that p.Dir is a member of. A
// folder such as docs, with only a list of requirements, is part of the project above.
func findRoot(_ context.Context, p *deps.Project) (string, error) {
	root := p.Dir
	loose := !slices.ContainsFunc([]string{pyproject, uvLock, poetryLock, pylock, pipfile, "setup.py"}, p.Exists) && !hasOwnEnvironment(p)
	for file := range p.Above(pyproject) {
		dir := filepath.Dir(file)
		if loose && p.Exists(dir) {
			root, loose = dir, false
		}
		project, err := tomlfile.Read(p, file)
		if err != nil && dir != root && !p.Exists(uvLock) && !p.Exists(poetryLock) {
			return "", err
		}
		workspace := tomlfile.Get[tomlfile.Table](project, "tool", "uv", "workspace")
		if workspace == nil {
			continue
		}
		globs := tomlfile.Strings(workspace, "members")
		for _, glob := range tomlfile.Strings(workspace, "exclude") {
			globs = append(globs, "!"+glob)
		}
		patterns, err := members.Parse(globs)
		if err != nil {
			return "", fmt.Errorf("%s: %w", p.Name(file), err)
		}
		if member, err := filepath.Rel(dir, root); err == nil && patterns.Match(filepath.ToSlash(member)) {
			return dir, nil
		}
		break
	}
	return root, nil
}
