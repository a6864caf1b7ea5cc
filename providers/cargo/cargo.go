// Package cargo serves a Rust project from its Cargo.toml, Cargo.lock and Cargo's
// settings. Add the routes of [New] under "cargo://".
//
// Cargo.lock has no ranges, so "requires" has the locked version, except for the
// workspace's own crates. "optional" is what only a feature of theirs brings in.
//
// A crate's code is in the folder that replaces its source, as "cargo vendor" sets
// up, or else in Cargo's downloads or checkouts, or else in vendor/.
//
// The config has the user's config.toml, merged with each .cargo/config.toml from
// the top folder down, and under "environment" the variables that win over them.
// Cargo's credentials file is never read.
//
// Cargo.lock may have 500,000 keys and array items, and any other file 50,000.
package cargo

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// New returns the provider for the project that dir is in, and for those below
// it. Nil opts give the defaults.
func New(dir string, opts *deps.Options) *deps.Provider {
	return deps.New(&deps.Format{
		Title:      "Cargo",
		Markers:    []string{manifestFile},
		Root:       findRoot,
		Manifest:   manifest,
		Config:     config,
		Registries: listRegistries,
		Graph:      readGraph,
		Describe:   describe,
		// Code says serde_json for serde-json too, and crates.io takes them as one name.
		Normalize: func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") },
	}, dir, opts)
}

const manifestFile = "Cargo.toml"

type table = tomlfile.Table

func manifest(_ context.Context, p *deps.Project) (any, error) {
	return tomlfile.Read(p, filepath.Join(p.Dir, manifestFile))
}
