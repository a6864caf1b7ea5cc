package gomod

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// A goMod is what the graph needs of a module's go.mod.
type goMod struct {
	requires   []module.Version
	isOld      bool // from before Go 1.17, and so without its indirect requirements
	deprecated string
	err        error // why it was not read
}

func summarize(file *modfile.File) *goMod {
	m := &goMod{isOld: !isAtLeast(file.Go, "1.17")}
	for _, r := range file.Require {
		m.requires = append(m.requires, r.Mod)
	}
	if file.Module != nil {
		m.deprecated = file.Module.Deprecated
	}
	return m
}

func isAtLeast(line *modfile.Go, want string) bool {
	return line != nil && version.Compare("go"+line.Version, "go"+want) >= 0
}

// goMod returns the go.mod of a dependency, or of what replaces it.
func (l *loader) goMod(m module.Version) *goMod {
	if l.goMods[m] == nil && l.requirements > maxRequirements {
		return &goMod{err: errTooMany}
	}
	if l.goMods[m] == nil {
		file, err := l.readGoMod(l.replace(m))
		if err != nil {
			file = &goMod{err: err}
		}
		l.goMods[m] = file
		l.requirements += len(file.requires)
	}
	return l.goMods[m]
}

func (l *loader) readGoMod(from source) (summary *goMod, err error) {
	path, missing := filepath.Join(from.dir, "go.mod"), fmt.Errorf("%s has no go.mod", from.shown)
	if from.dir == "" {
		name, version, err := l.escape(from.module)
		if err != nil {
			return nil, err
		}
		// The cache often has this file without the module's code.
		path, missing = filepath.Join(l.cache, "cache/download", name, "@v", version+".mod"), errNotCached
	}
	found, err := l.Read(path, func(text string) error {
		// The go command is as lenient with the go.mod of a dependency.
		file, err := parseDirectives(text, modfile.ParseLax)
		if err == nil {
			summary = summarize(file)
		}
		return err
	})
	if !found && err == nil {
		err = missing
	}
	return summary, err
}

var (
	errNotCached = errors.New("its go.mod is not in the module cache")
	errTooMany   = fmt.Errorf("the dependencies' go.mod files have more than the limit of %d requirements", maxRequirements)
)

// raise records m, unless a higher version of it is there.
func raise(versions map[string]string, m module.Version) {
	if semver.Compare(m.Version, versions[m.Path]) > 0 {
		versions[m.Path] = m.Version
	}
}

// A selector works out the versions that the go command uses.
//
// One tidy go.mod names its selected versions, but a workspace's members do
// not. Say that member A names text v1, and member B names only image, whose
// own go.mod needs text v2. Then both are built with text v2.
type selector struct {
	*loader
	own      map[string]bool // the paths of the workspace's modules
	excluded map[module.Version]bool

	selected map[string]string       // the highest version so far, by path
	followed map[module.Version]bool // with all that they require, at any depth
	unread   map[module.Version]bool
}

// selectVersions returns the version of each module by path, and how many
// go.mod files that could have raised one were not found.
func (l *loader) selectVersions(ctx context.Context, members []*goMod) (map[string]string, int) {
	s := &selector{
		loader: l, own: map[string]bool{}, excluded: map[module.Version]bool{},
		selected: map[string]string{}, followed: map[module.Version]bool{}, unread: map[module.Version]bool{},
	}
	for _, m := range l.ws.members() {
		s.own[m.file.Module.Mod.Path] = true
		for _, e := range m.file.Exclude {
			s.excluded[e.Mod] = true
		}
	}
	for _, file := range members {
		for _, m := range s.require(file) {
			s.load(ctx, m, file.isOld)
		}
	}

	// A version that was raised has a go.mod of its own, which may raise others.
	revisited := map[module.Version]bool{}
	for pending := members; len(pending) > 0 && ctx.Err() == nil; {
		pending = nil
		for _, file := range members {
			for _, asked := range s.require(file) {
				raised := module.Version{Path: asked.Path, Version: s.selected[asked.Path]}
				if raised == asked || revisited[raised] || s.own[asked.Path] {
					continue
				}
				revisited[raised] = true
				pending = append(pending, s.load(ctx, raised, false))
			}
		}
		members = append(members, pending...)
	}
	return s.selected, len(s.unread)
}

// require raises the selected versions to those that file asks for, and returns those.
func (s *selector) require(file *goMod) []module.Version {
	var required []module.Version
	for _, m := range file.requires {
		if !s.excluded[m] {
			raise(s.selected, m)
			required = append(required, m)
		}
	}
	return required
}

// load applies the go.mod of m, and returns it. A go.mod from Go 1.17 on lists
// all that matters. Below an older one, every go.mod is loaded.
func (s *selector) load(ctx context.Context, m module.Version, belowOld bool) *goMod {
	file := s.goMod(m)
	if file.err != nil && !s.own[m.Path] {
		s.unread[m] = true
	}
	if s.followed[m] || ctx.Err() != nil {
		return file
	}
	required := s.require(file)
	if file.isOld || belowOld {
		s.followed[m] = true
		for _, next := range required {
			s.load(ctx, next, true)
		}
	}
	return file
}
