package python

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// A pylockFile is the standard lock file, of PEP 751.
type pylockFile struct {
	LockVersion   string   `toml:"lock-version"`
	DefaultGroups []string `toml:"default-groups"`
	Packages      []pylockPackage
}

type pylockPackage struct {
	Name, Version, Marker, Index string
	Dependencies                 []struct{ Name, Version string }
	Directory                    struct{ Path string }
	Sdist, Archive               struct {
		URL, Path string
		Hashes    struct{ SHA256 string }
	}
	VCS struct {
		URL, Path string
		Commit    string `toml:"commit-id"`
	}
}

func readPylock(p *deps.Project, self *dist, text string) (*resolution, error) {
	var file pylockFile
	if err := decodeLock(p, text, &file); err != nil {
		return nil, err
	}
	switch major := release(file.LockVersion); {
	case len(major) == 0:
		return nil, errors.New("line 1: there is no lock-version")
	case major[0] != 1:
		return nil, fmt.Errorf("lock-version is %d, but only 1 is read", major[0])
	}

	// Most tools leave out who requires what. The installed packages know.
	installed := map[string]*dist{}
	hasEdges := slices.ContainsFunc(file.Packages, func(pkg pylockPackage) bool { return pkg.Dependencies != nil })
	if !hasEdges {
		if env, err := readEnvironment(p, self); err == nil {
			for _, d := range env.dists {
				installed[d.Name+" "+d.Version] = d
			}
		}
	}
	defaults := map[string]bool{}
	for _, group := range file.DefaultGroups {
		defaults[group] = true
	}
	r := &resolution{self: self}
	unknown := 0
	for _, pkg := range file.Packages {
		d := pkg.dist(defaults)
		if d.Dir == "." {
			continue
		}
		if same := installed[d.Name+" "+d.Version]; same != nil {
			d.requires = same.requires
			delete(installed, d.Name+" "+d.Version)
		} else if !hasEdges {
			unknown++
		}
		r.dists = append(r.dists, d)
	}
	if unknown > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s does not say what a package requires, and %d are not installed, so why and required_by may lack some", pylock, unknown))
	}
	return r, r.resolveByName(p.Context())
}

var groupInMarker = regexp.MustCompile(`["']([^"']+)["'] in (dependency_groups|extras)`)

func (pkg *pylockPackage) dist(defaultGroups map[string]bool) *dist {
	d := &dist{Package: deps.Package{
		Name: normalize(pkg.Name), Version: pkg.Version, Note: onlyWhere(pkg.Marker),
		Source: cmp.Or(pkg.Index, pkg.Archive.URL, pkg.Archive.Path), FromRegistry: pkg.Index != "",
	}}
	if hash := cmp.Or(pkg.Sdist.Hashes.SHA256, pkg.Archive.Hashes.SHA256); hash != "" {
		d.Checksum = "sha256:" + hash
	}
	if repository := cmp.Or(pkg.VCS.URL, pkg.VCS.Path); repository != "" {
		d.Source = repository + "#" + pkg.VCS.Commit
	}
	d.setFolder(pkg.Directory.Path)
	for _, req := range pkg.Dependencies {
		d.requires = append(d.requires, requirement{name: normalize(req.Name), spec: req.Version})
	}

	if strings.Contains(pkg.Marker, " in ") {
		var byDefault, forExtra, forGroup bool
		for _, m := range groupInMarker.FindAllStringSubmatch(pkg.Marker, -1) {
			forExtra = forExtra || m[2] == "extras"
			forGroup = forGroup || m[2] != "extras"
			byDefault = byDefault || m[2] != "extras" && defaultGroups[m[1]]
		}
		d.Optional = forExtra && !byDefault
		d.Dev = forGroup && !forExtra && !byDefault
	}
	return d
}
