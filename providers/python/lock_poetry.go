package python

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

type poetryFile struct {
	Package  []poetryPackage
	Metadata *struct {
		LockVersion string `toml:"lock-version"`
	}
}

type poetryPackage struct {
	Name, Version string
	Markers       any // one, or one for each group
	Files         []struct{ File, Hash string }
	Dependencies  table
	Extras        map[string][]string
	Source        struct {
		Type, URL string
		Commit    string `toml:"resolved_reference"`
	}
}

func readPoetryLock(p *deps.Project, self *dist, text string) (*resolution, error) {
	var file poetryFile
	if err := decodeLock(p, text, &file); err != nil {
		return nil, err
	}
	if file.Metadata == nil {
		return nil, errors.New(`line 1: there is no [metadata]; "poetry lock" writes the file again`)
	}
	if major := release(file.Metadata.LockVersion); len(major) > 0 && major[0] > 2 {
		return nil, fmt.Errorf("lock-version is %d, but only 1 and 2 are read", major[0])
	}
	r := &resolution{self: self}
	versions := map[string]int{}
	for _, pkg := range file.Package {
		versions[normalize(pkg.Name)]++
	}
	for _, pkg := range file.Package {
		d := pkg.dist()
		if marker, ok := pkg.Markers.(string); ok && versions[d.Name] > 1 {
			d.Note = onlyWhere(marker)
		}
		r.dists = append(r.dists, d)
	}
	return r, r.resolveByName(p.Context())
}

func (pkg *poetryPackage) dist() *dist {
	d := &dist{Package: deps.Package{Name: normalize(pkg.Name), Version: pkg.Version}}
	for _, file := range pkg.Files {
		if !strings.HasSuffix(file.File, ".whl") && !strings.HasSuffix(file.File, ".egg") && !strings.HasSuffix(file.File, ".exe") {
			d.Checksum = file.Hash
		}
	}
	switch s := pkg.Source; s.Type {
	case "directory":
		d.setFolder(s.URL)
	case "git":
		d.Source = s.URL + "#" + s.Commit
	default:
		d.Source, d.FromRegistry = s.URL, s.Type == "legacy"
	}

	d.requires = tableRequirements(pkg.Dependencies)
	// A marker does not always say which extra an optional requirement is for.
	var extrasOf map[string][]string
	for i, req := range d.requires {
		if req.optional && req.extras == nil {
			if extrasOf == nil {
				extrasOf = pkg.extrasByName()
			}
			d.requires[i].extras = extrasOf[req.name]
			delete(extrasOf, req.name)
		}
	}
	return d
}

// extrasByName returns the extras that ask for each package.
func (pkg *poetryPackage) extrasByName() map[string][]string {
	extras := map[string][]string{}
	for extra, lines := range pkg.Extras {
		for _, line := range lines {
			name := normalize(line[:strings.IndexAny(line+" ", " [(;")])
			extras[name] = append(extras[name], normalize(extra))
		}
	}
	return extras
}
