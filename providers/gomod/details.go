package gomod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/packages"
	"github.com/mcpres/mcpres/resources"
)

// Package describes the listed module with the given path, which may end in
// "@" and its version. Its requirements and licence come from the module cache,
// or from the folder that replaces it. A note says what could not be found.
func (p *Project) Package(ctx context.Context, name string) (*packages.Package, error) {
	ws, list, err := p.buildList(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list, func(m *listedModule) bool { return isNamed(m.Summary, name) })
	if i < 0 {
		return nil, resources.ErrNotFound
	}
	m := list[i]
	pkg := &packages.Package{Name: m.Name, Version: m.Version, Checksum: m.Checksum, Usage: m.Usage}
	files := p.moduleFiles(ctx)

	var notes []string
	if err := files.describe(ctx, m, pkg); err != nil {
		notes = append(notes, err.Error())
	}
	var unread int
	pkg.RequiredBy, unread = files.dependents(ctx, m, ws, list)
	if unread > 0 {
		notes = append(notes, fmt.Sprintf("required_by may be incomplete: %d of the other modules' go.mod files could not be read", unread))
	}
	pkg.Note = strings.Join(notes, "; ")
	return pkg, ctx.Err()
}

func isNamed(s packages.Summary, name string) bool {
	return name == s.Name || name == s.Name+"@"+s.Version
}

// moduleFiles reads the files of the modules that a project requires.
type moduleFiles struct {
	project *kit.Folder
	cache   *kit.Folder // nil if its place is unknown
}

func (p *Project) moduleFiles(ctx context.Context) moduleFiles {
	files := moduleFiles{project: p.folder}
	env, _ := readEnv(ctx) // With a broken go env file, the default cache is the best guess.
	if dir := env["GOMODCACHE"]; dir != "" {
		files.cache = kit.NewFolder(dir, p.folderOpts)
	}
	return files
}

// A location is where one module's files are.
type location struct {
	folder *kit.Folder
	dir    string // the module's content
	goMod  string // The cache often has this without the content.
}

var errNotCached = errors.New("it is not in the module cache (go mod download puts it there)")

func (f moduleFiles) find(m *listedModule) (location, error) {
	switch {
	case m.dir != "":
		return location{folder: f.project, dir: m.dir, goMod: path.Join(m.dir, "go.mod")}, nil
	case m.cached.Path == "":
		return location{}, errors.New("its files are not in the project's folder")
	case f.cache == nil:
		return location{}, errNotCached
	}
	escapedPath, err := module.EscapePath(m.cached.Path)
	if err != nil {
		return location{}, err
	}
	escapedVersion, err := module.EscapeVersion(m.cached.Version)
	return location{
		folder: f.cache,
		dir:    escapedPath + "@" + escapedVersion,
		goMod:  "cache/download/" + escapedPath + "/@v/" + escapedVersion + ".mod",
	}, err
}

func (f moduleFiles) readGoMod(ctx context.Context, m *listedModule) (*modfile.File, error) {
	at, err := f.find(m)
	if err != nil {
		return nil, err
	}
	text, err := at.folder.ReadText(ctx, at.goMod)
	if errors.Is(err, fs.ErrNotExist) && m.dir == "" {
		return nil, errNotCached
	}
	if err != nil {
		return nil, err
	}
	// The go command is as lenient with the go.mod of a dependency.
	file, err := modfile.ParseLax(at.goMod, []byte(text), nil)
	if err != nil {
		return nil, syntaxError(at.goMod, err)
	}
	return file, nil
}

// describe fills in pkg from m's own files. The error says what is left unknown.
func (f moduleFiles) describe(ctx context.Context, m *listedModule, pkg *packages.Package) error {
	file, err := f.readGoMod(ctx, m)
	if err != nil {
		return fmt.Errorf("its requirements and licence are unknown: %w", err)
	}
	pkg.Dependencies = map[string]string{}
	for _, r := range file.Require {
		pkg.Dependencies[r.Mod.Path] = r.Mod.Version
	}
	if file.Module != nil && file.Module.Deprecated != "" {
		pkg.Description = "Deprecated: " + file.Module.Deprecated
	}

	at, err := f.find(m)
	if err == nil {
		pkg.License, err = readLicense(ctx, at.folder, at.dir)
	}
	if errors.Is(err, fs.ErrNotExist) && m.dir == "" {
		err = errNotCached
	}
	if err != nil {
		return fmt.Errorf("its licence is unknown: %w", err)
	}
	return nil
}

// dependents returns the modules whose go.mod requires target, and how many
// modules could not be asked.
func (f moduleFiles) dependents(ctx context.Context, target *listedModule, ws *workspace, list []*listedModule) (found []packages.Dependent, unread int) {
	addIfRequires := func(name, version string, file *modfile.File) {
		i := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == target.Name })
		if i >= 0 {
			found = append(found, packages.Dependent{Name: name, Version: version, Requires: file.Require[i].Mod.Version})
		}
	}
	// Without go.work, the project's own module is not in the list.
	if ws.work == nil {
		own := ws.modules[0].file
		addIfRequires(own.Module.Mod.Path, "", own)
	}
	for _, m := range list {
		if m == target || ctx.Err() != nil {
			continue
		}
		file, err := f.readGoMod(ctx, m)
		if err != nil {
			unread++
			continue
		}
		addIfRequires(m.Name, m.Version, file)
	}
	return found, unread
}
