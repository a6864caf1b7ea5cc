package cargo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

const lockFile = "Cargo.lock"

type lock struct {
	Version  int
	Package  []lockedPackage
	Metadata map[string]string // Version 1 has the checksums here.
}

type lockedPackage struct {
	Name, Version, Source, Checksum string

	// Each is "name", "name version" or "name version (source)": as much as tells it from others.
	Dependencies []string
}

func readGraph(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
	var file lock
	found, err := p.Read(lockFile, func(text string) error {
		if err := tomlfile.Decode(p.Context(), text, &file); err != nil {
			return err
		}
		switch {
		case file.Version > 4:
			return fmt.Errorf("version is %d, but only 1 to 4 are read", file.Version)
		case len(file.Package) == 0:
			return errors.New(`line 1: there is no [[package]]; "cargo generate-lockfile" writes the file again`)
		case slices.ContainsFunc(file.Package, func(pkg lockedPackage) bool { return pkg.Name == "" }):
			return errors.New("a package has no name")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	w, err := readWorkspace(ctx, p, ".")
	if err != nil {
		return nil, err
	}
	if !found {
		if w.broken == nil && !slices.ContainsFunc(w.crates, func(c *crate) bool { return w.requirements(c) != nil }) && len(w.crates) == 1 {
			return &deps.Graph{}, nil
		}
		return nil, errors.New(`there is no Cargo.lock: run "cargo fetch". The manifest has the ranges that the project asks for`)
	}

	graph := &deps.Graph{Packages: file.packages(), Fetch: "cargo fetch"}
	notes := w.broken
	local := map[string]*deps.Package{}
	for _, pkg := range graph.Packages {
		if pkg.Source == "" {
			local[pkg.Name], local[pkg.Name+" "+pkg.Version] = pkg, pkg
		}
	}
	for _, c := range w.crates {
		name := field[string](w, c, "name")
		pkg := cmp.Or(local[name+" "+field[string](w, c, "version")], local[name])
		switch {
		case pkg == nil && c.member:
			notes = append(notes, fmt.Sprintf("%s lacks the member %s", lockFile, name))
		case pkg != nil && pkg.Dir == "":
			pkg.Dir, pkg.Path, pkg.Workspace = c.dir, c.dir, c.member
			if !c.member {
				continue
			}
			var missing []string
			if pkg.Requires, missing = withManifest(pkg.Requires, w.requirements(c)); missing != nil {
				notes = append(notes, fmt.Sprintf("%s lacks %s, which %s asks for", lockFile, missing[0], name))
			}
			if c.dir == "." && w.root["workspace"] == nil {
				graph.Self, pkg.Workspace = pkg, false
			}
		}
	}
	graph.Packages = slices.DeleteFunc(graph.Packages, func(pkg *deps.Package) bool { return pkg == graph.Self })
	if len(notes) > 3 {
		notes = append(notes[:3], fmt.Sprintf("and %d more such faults", len(notes)-3))
	}
	graph.Note = strings.Join(notes, "; ")
	return graph, ctx.Err()
}

// packages gives each edge the locked version as its range, since the file has no ranges.
func (l *lock) packages() []*deps.Package {
	packages := make([]*deps.Package, len(l.Package))
	byID := make(map[string]*deps.Package, 3*len(l.Package))
	for i, locked := range l.Package {
		versioned := locked.Name + " " + locked.Version
		id := versioned + " (" + locked.Source + ")"
		packages[i] = &deps.Package{
			Name: locked.Name, Version: locked.Version, Checksum: cmp.Or(locked.Checksum, l.Metadata["checksum "+id]),
			Source: locked.Source, FromRegistry: isRegistry(locked.Source),
		}
		byID[locked.Name], byID[id] = packages[i], packages[i]
		// A package in a folder has no source to add.
		if byID[versioned] == nil || locked.Source == "" {
			byID[versioned] = packages[i]
		}
		// Where a git source is named as a dependency, it lacks the commit.
		if repository, _, ok := strings.Cut(locked.Source, "#"); ok {
			byID[versioned+" ("+repository+")"] = packages[i]
		}
	}
	for i, locked := range l.Package {
		packages[i].Requires = make([]deps.Edge, len(locked.Dependencies))
		for j, id := range locked.Dependencies {
			edge := &packages[i].Requires[j]
			edge.Name, _, _ = strings.Cut(id, " ")
			if edge.To = byID[id]; edge.To != nil {
				edge.Range = edge.To.Version
			}
		}
	}
	// Of one crate's versions, the file has the newest last.
	slices.Reverse(packages)
	return packages
}

func isRegistry(source string) bool {
	return strings.HasPrefix(source, "registry+") || strings.HasPrefix(source, "sparse+")
}

// withManifest returns a member's edges with the ranges and kinds of its manifest,
// and the names that the manifest has and the lock file lacks.
func withManifest(locked []deps.Edge, written []requirement) (edges []deps.Edge, missing []string) {
	const mostVersions = 20 // of one crate that a member requires
	versions := map[string][]*deps.Package{}
	for _, edge := range locked {
		if edge.To != nil && len(versions[edge.Name]) < mostVersions {
			versions[edge.Name] = append(versions[edge.Name], edge.To)
		}
	}
	explained := map[*deps.Package]bool{}
	for _, req := range written {
		best := -1
		for _, pkg := range versions[req.crate] {
			if score := fit(req, pkg); score >= best {
				best, req.To = score, pkg
			}
		}
		if req.To == nil {
			missing = append(missing, req.crate)
		}
		edges, explained[req.To] = append(edges, req.Edge), true
	}
	for _, edge := range locked {
		if !explained[edge.To] {
			edges = append(edges, edge)
		}
	}
	return edges, missing
}

// fit scores a version by how many of a range's first numbers it has. Versions
// that one lock file has of a crate differ in the first number that is not zero.
func fit(req requirement, pkg *deps.Package) int {
	if (req.dir != "") != (pkg.Source == "") {
		return 0
	}
	lowest, _, _ := strings.Cut(strings.TrimLeft(req.Range, "^~=> "), ",")
	asked, have := strings.SplitN(lowest, ".", 3), strings.SplitN(pkg.Version, ".", 3)
	same := 0
	for same < min(len(asked), len(have)) && asked[same] == have[same] {
		same++
	}
	return 1 + same
}
