package aam

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parselimit"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

// counts has the number of artifacts of each of artifactKinds.
type counts [4]int

// countsByDigest holds what the last list learnt from its manifests. Each list
// replaces it, so it takes a few dozen bytes for each installed package.
type countsByDigest map[digest]counts

// Packages returns the lock file's packages in its order. One whose manifest
// is missing or broken has no artifacts; [Workspace.Package] says why.
func (w *Workspace) Packages(ctx context.Context) ([]packages.Summary, error) {
	lock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	dir := w.openPackages()
	if dir != nil {
		defer dir.Close()
	}
	var known countsByDigest
	if last := w.lastCounts.Load(); last != nil {
		known = *last
	}
	seen := make(countsByDigest, len(lock.entries))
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
		data, err := w.readManifest(ctx, dir, name)
		if isUnusable(err) {
			continue
		} else if err != nil {
			return nil, forClient(err)
		}
		sum := sha256.Sum256(data)
		n, ok := known[sum]
		if !ok {
			if n, err = w.count(ctx, data); err != nil {
				return nil, err
			}
		}
		seen[sum], list[i].Artifacts = n, n.byKind()
	}
	w.lastCounts.Store(&seen)
	return list, nil
}

// openPackages opens the packages folder, or returns nil. Reading from there
// saves walking down to it for every manifest.
func (w *Workspace) openPackages() *confine.Root {
	project, err := confine.Open(w.dir)
	if err != nil {
		return nil
	}
	defer project.Close()
	inside, err := project.Stat(packagesDir)
	if err != nil {
		return nil
	}
	dir, err := confine.Open(w.inProject(packagesDir))
	if err != nil {
		return nil
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(inside, opened) {
		dir.Close()
		return nil
	}
	return dir
}

// readManifest reads a file in the packages folder; dir may be nil.
func (w *Workspace) readManifest(ctx context.Context, dir *confine.Root, name string) ([]byte, error) {
	if dir != nil {
		if data, err := dir.Read(ctx, name, min(w.maxFileBytes, parselimit.SmallFile)); err == nil {
			return data, nil
		}
	}
	// The file may be large, or the package a link to another part of the project.
	return w.read(ctx, packagesDir+"/"+name)
}

// isUnusable tells a fault of the file from one of the moment, such as running
// out of descriptors, which must not pass for a package with no artifacts.
func isUnusable(err error) bool {
	faults := []error{fs.ErrNotExist, fs.ErrPermission, confine.ErrOutside, confine.ErrLoop, confine.ErrNotRegular, confine.ErrTooLarge}
	return err != nil && slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
}

// count gives zeros for a broken manifest, and fails only if ctx has ended.
func (w *Workspace) count(ctx context.Context, data []byte) (counts, error) {
	var n counts
	if pkg, err := w.parseManifest(ctx, manifestFile, data); err == nil {
		for i, kind := range artifactKinds {
			n[i] = len(pkg.Artifacts[kind])
		}
	}
	return n, ctx.Err()
}

func (c counts) byKind() map[string]int {
	m := map[string]int{}
	for i, n := range c {
		if n > 0 {
			m[artifactKinds[i]] = n
		}
	}
	return m
}

// Package describes an installed package. A scoped one is named @scope/name or
// scope--name.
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
	data, err := w.read(ctx, file)
	if isMissing(err) {
		// Not wrapped: the package exists, so this is not a miss.
		return nil, resources.Failf("%s: file does not exist, but %s lists the package; install it again", file, lockFile)
	} else if err != nil {
		return nil, forClient(err)
	}
	pkg, err := w.parseManifest(ctx, file, data)
	if err != nil {
		return nil, forClient(err)
	}
	pkg.InstalledVersion, pkg.Origin = e.version, e.origin
	return pkg, nil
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
