package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/mcpres/mcpres/providers/deps"
)

const manifestFile = "package.json"

// A manifest is a package.json file.
type manifest struct {
	requirements
	Name, Version, PackageManager                                looseText
	Description, Author, License, Licenses, Repository, Homepage looseText
	Main, Types, Typings                                         looseText
	Keywords, Workspaces                                         looseList
	Resolutions                                                  looseMap
	Exports                                                      json.RawMessage
}

// requirements are spelled alike in package.json and in package-lock.json.
type requirements struct {
	Dependencies         looseMap  `json:"dependencies"`
	DevDependencies      looseMap  `json:"devDependencies"`
	OptionalDependencies looseMap  `json:"optionalDependencies"`
	PeerDependencies     looseMap  `json:"peerDependencies"`
	PeerDependenciesMeta looseMeta `json:"peerDependenciesMeta"`
}

// edges returns the requirements by name, leading nowhere yet. Those for
// development count only in the project's own folders.
func (r *requirements) edges(withDev bool) []deps.Edge {
	var edges []deps.Edge
	for name, want := range r.OptionalDependencies {
		edges = append(edges, deps.Edge{Name: name, Range: want, Optional: true})
	}
	for name, want := range r.Dependencies {
		if _, ok := r.OptionalDependencies[name]; !ok {
			edges = append(edges, deps.Edge{Name: name, Range: want})
		}
	}
	if withDev {
		for name, want := range r.DevDependencies {
			edges = append(edges, deps.Edge{Name: name, Range: want, Dev: true})
		}
	}
	for name, want := range r.PeerDependencies {
		// An install takes a package's own choice of its peer, and only for development.
		_, dev := r.DevDependencies[name]
		edges = append(edges, deps.Edge{Name: name, Range: want, Peer: true, Dev: dev && withDev, Optional: r.PeerDependenciesMeta[name].Optional})
	}
	slices.SortStableFunc(edges, func(a, b deps.Edge) int { return cmp.Compare(a.Name, b.Name) })
	return edges
}

// readManifest returns an empty manifest if dir has none.
func readManifest(p *deps.Project, dir string) (m *manifest, found bool, err error) {
	m = &manifest{}
	found, err = p.Read(path.Join(dir, manifestFile), func(text string) error { return decode(text, m) })
	return m, found, err
}

// rawManifest keeps the order of keys, and every digit.
func rawManifest(_ context.Context, p *deps.Project) (any, error) {
	var raw any
	_, err := p.Read(path.Join(p.Dir, manifestFile), func(text string) error {
		raw = json.RawMessage(text)
		return decode(text, &struct{}{})
	})
	return raw, err
}

// ownPackage returns the package in one of the project's own folders, without
// edges. The project itself is in ".".
func ownPackage(dir string, m *manifest) *deps.Package {
	if dir == "." {
		return &deps.Package{Name: cmp.Or(string(m.Name), "(this project)"), Version: string(m.Version), Dir: dir}
	}
	name := cmp.Or(string(m.Name), nameOfFolder(dir))
	return &deps.Package{Name: name, Version: string(m.Version), Workspace: true, Dir: dir, Path: dir}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
