package python

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

type uvFile struct {
	Version  int
	Package  []uvPackage
	Manifest struct {
		Members []string
		// These are of a workspace's root that is not a package.
		Requirements     []uvRequirement
		DependencyGroups map[string][]uvRequirement `toml:"dependency-groups"`
	}
}

type uvPackage struct {
	Name, Version string
	Source        uvSource
	Markers       []string `toml:"resolution-markers"`
	Sdist         struct{ Hash string }

	Dependencies []uvRequirement
	Optional     map[string][]uvRequirement `toml:"optional-dependencies"`
	Dev          map[string][]uvRequirement `toml:"dev-dependencies"`

	// Metadata has the ranges, for a package that is not from a registry.
	Metadata struct {
		RequiresDist []uvRequirement            `toml:"requires-dist"`
		RequiresDev  map[string][]uvRequirement `toml:"requires-dev"`
	}
}

type uvSource struct{ Registry, Git, URL, Path, Directory, Editable, Virtual string }

type uvRequirement struct {
	Name, Specifier string
	Extra, Extras   []string

	// These are given if the file has several packages of that name.
	Version string
	Source  uvSource
}

func readUVLock(p *deps.Project, _ *dist, text string) (*resolution, error) {
	var file uvFile
	if err := decodeLock(p, text, &file); err != nil {
		return nil, err
	}
	switch file.Version {
	case 0:
		return nil, errors.New(`line 1: there is no version; "uv lock" writes the file again`)
	case 1:
	default:
		return nil, fmt.Errorf("line 1: version is %d, but only 1 is read", file.Version)
	}

	r := &resolution{}
	members := map[string]bool{}
	for _, name := range file.Manifest.Members {
		members[name] = true
	}
	byID := map[uvID]*dist{}
	dists := make([]*dist, len(file.Package))
	for i, pkg := range file.Package {
		d := pkg.dist()
		dists[i], byID[uvID{name: pkg.Name}], byID[uvID{pkg.Name, pkg.Version, pkg.Source}] = d, d, d
		if d.own = d.Dir == "." || d.Dir != "" && members[pkg.Name]; d.Dir == "." && len(members) < 2 {
			r.self = d
			continue
		}
		d.Workspace = d.own
		r.dists = append(r.dists, d)
	}

	// The root's own requirements have no versions, so they are found by their ranges.
	if root := &file.Manifest; r.self == nil && len(root.Requirements)+len(root.DependencyGroups) > 0 {
		r.self = &dist{own: true, Package: deps.Package{Name: "(this project)", Dir: "."}}
		for _, req := range slices.Concat(root.Requirements, flatten(root.DependencyGroups)) {
			r.self.add([]requirement{{name: req.Name, spec: req.Specifier, asks: req.Extras}}, kind{dev: true})
		}
		if err := r.resolveByName(p.Context()); err != nil {
			return nil, err
		}
	}
	for i, pkg := range file.Package {
		ranges := rangesOf(pkg.Metadata.RequiresDist)
		dists[i].add(resolveUV(pkg.Dependencies, ranges, byID), kind{})
		for _, extra := range slices.Sorted(maps.Keys(pkg.Optional)) {
			dists[i].add(resolveUV(pkg.Optional[extra], ranges, byID), kind{extras: []string{extra}})
		}
		if dists[i].own {
			dists[i].add(resolveUV(flatten(pkg.Dev), rangesOf(flatten(pkg.Metadata.RequiresDev)), byID), kind{dev: true})
		}
	}
	return r, nil
}

type uvID struct {
	name, version string
	source        uvSource
}

func (pkg *uvPackage) dist() *dist {
	s := pkg.Source
	d := &dist{Package: deps.Package{
		Name: pkg.Name, Version: pkg.Version, Checksum: pkg.Sdist.Hash,
		Source: cmp.Or(s.Registry, s.Git, s.URL, s.Path), FromRegistry: s.Registry != "",
		Note: onlyWhere(strings.Join(pkg.Markers, " or ")),
	}}
	d.setFolder(cmp.Or(s.Editable, s.Virtual, s.Directory))
	return d
}

// resolveUV gives a requirement with no range the locked version as its range.
func resolveUV(list []uvRequirement, ranges map[string]string, byID map[uvID]*dist) []requirement {
	resolved := make([]requirement, len(list))
	for i, req := range list {
		spec, known := ranges[req.Name]
		resolved[i] = requirement{name: req.Name, spec: spec, asks: req.Extra}
		if to := cmp.Or(byID[uvID{req.Name, req.Version, req.Source}], byID[uvID{name: req.Name}]); to != nil {
			resolved[i].to = []*dist{to}
			if !known {
				resolved[i].spec = to.Version
			}
		}
	}
	return resolved
}

// rangesOf has each package's range, or those for different platforms and extras.
func rangesOf(list []uvRequirement) map[string]string {
	const most = 5
	all := map[string][]string{}
	for _, req := range list {
		if spec := cmp.Or(req.Specifier, "*"); len(all[req.Name]) < most && !slices.Contains(all[req.Name], spec) {
			all[req.Name] = append(all[req.Name], spec)
		}
	}
	ranges := make(map[string]string, len(all))
	for name, specs := range all {
		ranges[name] = strings.Join(specs, " or ")
	}
	return ranges
}

func flatten(groups map[string][]uvRequirement) []uvRequirement {
	var list []uvRequirement
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		list = append(list, groups[name]...)
	}
	return list
}
