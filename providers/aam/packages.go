package aam

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

// Packages returns the lock file's packages in its order. One whose manifest
// is missing or broken has no artifacts; [Workspace.Package] says why.
func (w *Workspace) Packages(ctx context.Context) ([]packages.Summary, error) {
	lock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	if len(lock.entries) == 0 {
		return nil, nil
	}
	project, err := folderAt(w.dir).Open(ctx)
	if err != nil {
		return nil, forClient(err)
	}
	defer project.Close()
	// Looking from the packages folder saves walking down to it for every manifest.
	folder := project
	if name, err := project.Resolve(packagesDir); err == nil {
		if opened, err := folderAt(w.inProject(name)).Open(ctx); err == nil {
			defer opened.Close()
			folder = opened
		}
	}
	list := make([]packages.Summary, len(lock.entries))
	for i, e := range lock.entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name, err := e.manifest()
		if err != nil {
			return nil, err
		}
		list[i] = packages.Summary{Name: e.name, Version: e.version, Origin: e.origin, Checksum: e.checksum}
		f := w.inFolder(folder, packagesDir+"/", name)
		if f.err != nil || folder == project { // It may be a link to another part of the project.
			f = w.inFolder(project, "", f.name)
		}
		pkg, err := load(ctx, w, w.installed, f, manifestDecoder(f.name))
		if isUnusable(err) {
			continue
		} else if err != nil {
			return nil, forClient(err)
		}
		list[i].Artifacts = map[string]int{}
		for kind, artifacts := range pkg.Artifacts {
			list[i].Artifacts[kind] = len(artifacts)
		}
	}
	return list, nil
}

// isUnusable tells a fault of the file from one of the moment, such as running
// out of descriptors, which must not pass for a package with no artifacts.
func isUnusable(err error) bool {
	faults := []error{fs.ErrNotExist, fs.ErrPermission, confine.ErrOutside, confine.ErrLoop, confine.ErrNotRegular, confine.ErrTooLarge}
	return errors.As(err, new(*fileError)) || errors.As(err, new(*policy.Refusal)) ||
		slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
}

// Package describes an installed package. A scoped one is named @scope/name or
// scope--name. The result's maps and slices are shared, and must not be changed.
func (w *Workspace) Package(ctx context.Context, name string) (*packages.Package, error) {
	lock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	e := lock.find(name)
	if e == nil {
		return nil, resources.ErrNotFound
	}
	file, err := e.manifest()
	if err != nil {
		return nil, err
	}
	file = packagesDir + "/" + file
	shared, err := loadFromProject(ctx, w, w.installed, file, manifestDecoder(file))
	if isMissing(err) {
		// Not wrapped: the package exists, so this is not a miss.
		return nil, resources.Failf("%s: file does not exist, but %s lists the package; install it again", file, lockFile)
	} else if err != nil {
		return nil, forClient(err)
	}
	pkg := *shared
	pkg.InstalledVersion, pkg.Origin = e.version, e.origin
	return &pkg, nil
}

// PackageNames returns the installed packages' names, as scope--name wherever
// that leads back to the same package. It reads the lock file only.
func (w *Workspace) PackageNames(ctx context.Context) ([]string, error) {
	lock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for i := range lock.entries {
		e := &lock.entries[i]
		for _, name := range [...]string{folderOf(e.name), e.name} {
			if isPackageName(e.name) && lock.find(name) == e {
				names = append(names, name)
				break
			}
		}
	}
	return names, nil
}
