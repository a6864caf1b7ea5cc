package gomod

import (
	"context"
	"go/version"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// A selector works out the versions that the go command uses in a workspace.
//
// One tidy go.mod names its selected versions, but a workspace's members do
// not. Say that member A names text v1, and member B names only image, whose
// own go.mod needs text v2. Then both are built with text v2.
type selector struct {
	files        moduleFiles
	replacements map[module.Version]replacement
	own          map[string]bool // the paths of the workspace's modules
	excluded     map[module.Version]bool

	selected map[string]string // the highest version so far, by path
	goMods   map[module.Version]*modfile.File
	followed map[module.Version]bool // with all that they require, at any depth
	unread   int
}

// selectVersions returns the version of each module by path, and how many
// go.mod files that could have raised one were not found.
func selectVersions(ctx context.Context, ws *workspace, files moduleFiles, replacements map[module.Version]replacement) (map[string]string, int) {
	s := &selector{
		files: files, replacements: replacements,
		own: map[string]bool{}, excluded: map[module.Version]bool{}, selected: map[string]string{},
		goMods: map[module.Version]*modfile.File{}, followed: map[module.Version]bool{},
	}
	members := ws.goMods()
	for _, file := range members {
		s.own[file.Module.Mod.Path] = true
		for _, e := range file.Exclude {
			s.excluded[e.Mod] = true
		}
	}
	for _, file := range members {
		for _, m := range s.require(file) {
			s.load(ctx, m, false)
		}
	}

	// A version that was raised has a go.mod of its own, which may raise others.
	revisited := map[module.Version]bool{}
	for pending := members; len(pending) > 0; {
		pending = nil
		for _, file := range members {
			for _, asked := range s.require(file) {
				raised := module.Version{Path: asked.Path, Version: s.selected[asked.Path]}
				if raised == asked || revisited[raised] || s.own[asked.Path] {
					continue
				}
				revisited[raised] = true
				if goMod := s.load(ctx, raised, false); goMod != nil {
					pending = append(pending, goMod)
				}
			}
		}
		members = append(members, pending...)
	}
	return s.selected, s.unread
}

// require raises the selected versions to those that file asks for, and returns those.
func (s *selector) require(file *modfile.File) []module.Version {
	var required []module.Version
	for _, r := range file.Require {
		if s.excluded[r.Mod] {
			continue
		}
		if semver.Compare(r.Mod.Version, s.selected[r.Mod.Path]) > 0 {
			s.selected[r.Mod.Path] = r.Mod.Version
		}
		required = append(required, r.Mod)
	}
	return required
}

// load applies the go.mod of m, and returns it, or nil. A go.mod from Go 1.17 on
// lists all that matters. Below an older one, every go.mod is loaded.
func (s *selector) load(ctx context.Context, m module.Version, belowOld bool) *modfile.File {
	file, known := s.goMods[m]
	if !known {
		listed := &listedModule{}
		listed.Name, listed.Version = m.Path, m.Version
		listed.locate(s.replacements)
		file, _ = s.files.readGoMod(ctx, listed) // It is counted instead.
		s.goMods[m] = file
		if file == nil && !s.own[m.Path] {
			s.unread++
		}
	}
	if file == nil || ctx.Err() != nil {
		return nil
	}
	required := s.require(file)
	isOld := file.Go == nil || version.Compare("go"+file.Go.Version, "go1.17") < 0
	if (isOld || belowOld) && !s.followed[m] {
		s.followed[m] = true
		for _, next := range required {
			s.load(ctx, next, true)
		}
	}
	return file
}
