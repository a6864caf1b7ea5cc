package npm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

// Packages returns each package of the lock file, once for each folder that it
// is installed in: workspaces first, then direct dependencies, then by name.
// It fails if the project has only the lock file of another package manager.
func (p *Project) Packages(ctx context.Context) ([]packages.Summary, error) {
	lock, err := p.readLock(ctx)
	if err != nil {
		return nil, err
	}
	list := make([]packages.Summary, len(lock.installed))
	for i, e := range lock.installed {
		list[i] = packages.Summary{Name: e.installedAs, Version: e.Version, Checksum: e.Integrity, Usage: e.usage}
		// The URL of a registry's tarball, which has "/-/", would only take up room.
		if !strings.Contains(string(e.Resolved), "/-/") {
			list[i].Origin.Source = string(e.Resolved)
		}
	}
	return list, nil
}

// PackageNames returns the name of each package of the lock file, once.
func (p *Project) PackageNames(ctx context.Context) ([]string, error) {
	lock, err := p.readLock(ctx)
	// Using yarn is no fault to log with each list. A read explains it.
	if errors.As(err, new(unreadLockError)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var names []string
	seen := make(map[string]bool, len(lock.installed))
	for _, e := range lock.installed {
		name := e.installedAs
		if name == "installed" { // Its plain URI is that of the list.
			name += "@" + e.Version
		}
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names, nil
}

// Package describes a package of the lock file. If several versions are
// installed, "name" is the first that [Project.Packages] lists, and
// "name@version" is any of them.
func (p *Project) Package(ctx context.Context, name string) (*packages.Package, error) {
	lock, err := p.readLock(ctx)
	if err != nil {
		return nil, err
	}
	copies := lock.find(name)
	if len(copies) == 0 {
		return nil, resources.ErrNotFound
	}
	e := copies[0]
	pkg := &packages.Package{
		Name:             e.installedAs,
		Version:          e.Version,
		License:          string(e.License),
		Origin:           packages.Origin{Source: string(e.Resolved)},
		Checksum:         e.Integrity,
		Usage:            e.usage,
		Dependencies:     e.OptionalDependencies.addTo(e.Dependencies.addTo(nil)),
		DevDependencies:  e.DevDependencies.addTo(nil),
		PeerDependencies: e.PeerDependencies.addTo(nil),
		RequiredBy:       lock.dependents(copies),
		OtherVersions:    lock.otherVersions(e),
	}
	// One copy that is needed in production is enough to make the package so.
	for _, other := range copies[1:] {
		pkg.Usage.Dev = pkg.Usage.Dev && other.Dev
		pkg.Usage.Optional = pkg.Usage.Optional && other.Optional
	}

	var notes []string
	if e.Deprecated != "" {
		notes = append(notes, "deprecated: "+string(e.Deprecated))
	}
	if err := p.describe(ctx, e, pkg); err != nil {
		notes = append(notes, "its description is unknown: "+err.Error())
	}
	if len(pkg.OtherVersions) > 0 {
		notes = append(notes, fmt.Sprintf("for another version, use a name such as %s@%s", pkg.Name, pkg.OtherVersions[0]))
	}
	pkg.Note = strings.Join(notes, "; ")
	return pkg, ctx.Err()
}

// describe adds what only the package's own package.json has.
func (p *Project) describe(ctx context.Context, e *lockEntry, pkg *packages.Package) error {
	if !filepath.IsLocal(e.dir) {
		return errors.New("it is outside the project's folder")
	}
	name := path.Join(e.dir, manifestFile)
	text, found, err := project.ReadOptional(ctx, p.folder, name)
	if err != nil {
		return err
	}
	if !found {
		return errors.New("it is in the lock file, but not on disk")
	}
	var own struct {
		Version, Description, Author, License, Licenses, Repository, Homepage looseText
		Keywords                                                              looseList
	}
	if err := decode(name, text, &own); err != nil {
		return err
	}
	if strings.TrimPrefix(string(own.Version), "v") != e.Version {
		pkg.InstalledVersion = string(own.Version)
	}
	pkg.Description = string(own.Description)
	pkg.Author = string(own.Author)
	pkg.License = cmp.Or(pkg.License, string(own.License), string(own.Licenses))
	pkg.Repository = string(own.Repository)
	pkg.Homepage = string(own.Homepage)
	pkg.Keywords = own.Keywords
	return nil
}

// dependents returns the project and the packages that import one of the copies.
func (l *lock) dependents(copies []*lockEntry) []packages.Dependent {
	name := copies[0].installedAs
	candidates := l.installed
	if root := l.byDir[""]; root != nil {
		candidates = append([]*lockEntry{root}, candidates...)
	}
	var found []packages.Dependent
	seen := map[packages.Dependent]bool{}
	for _, e := range candidates {
		if !e.mayRequire(name) {
			continue
		}
		versionRange, requires := e.allRanges()[name]
		if !requires || !slices.Contains(copies, l.resolve(e.dir, name)) {
			continue
		}
		dependent := packages.Dependent{Name: e.installedAs, Version: e.Version, Requires: versionRange}
		if !seen[dependent] {
			seen[dependent] = true
			found = append(found, dependent)
		}
	}
	return found
}

// mayRequire is a quick test that saves decoding most entries' dependencies.
func (e *lockEntry) mayRequire(name string) bool {
	for _, kind := range []versionRanges{e.Dependencies, e.OptionalDependencies, e.PeerDependencies, e.DevDependencies} {
		// A backslash may start an escape that spells the name in another way.
		if bytes.Contains(kind, []byte(name)) || bytes.ContainsRune(kind, '\\') {
			return true
		}
	}
	return false
}

func (l *lock) otherVersions(of *lockEntry) []string {
	var versions []string
	for _, e := range l.installed {
		if e.installedAs == of.installedAs && e.Version != of.Version && !slices.Contains(versions, e.Version) {
			versions = append(versions, e.Version)
		}
	}
	return versions
}
