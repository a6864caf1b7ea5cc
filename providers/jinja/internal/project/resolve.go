package project

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

// resolve finds the template that the one at from calls name.
//
// The application's loader is not known, so it tries the likely ones in turn:
// the project's template_paths, the folders that hold from, and the other
// template roots. For "base.html" in app/templates/auth/login.html, the second
// step finds app/templates/base.html.
func (s *Snapshot) resolve(from, name string) lint.Target {
	return s.targets.get([2]string{from, name}, func() lint.Target {
		d := s.summary(from).dialect
		r := resolver{Snapshot: s, from: from, dialect: d}
		// In Sphinx, "!name" is the template that this one overrides.
		r.name, r.overrides = strings.CutPrefix(name, "!")
		r.findRoot()
		for _, step := range []func() (lint.Target, bool){r.inTemplatePaths, r.inAncestors, r.inOtherRoots, r.besideFile} {
			if target, ok := step(); ok {
				return target
			}
		}
		return r.missing()
	})
}

type resolver struct {
	*Snapshot
	from, name string
	overrides  bool
	dialect    *dialect.Dialect

	root      string // the nearest template root that holds from, or ""
	rootsOnly bool   // the loader does not look beside from
}

func (r *resolver) findRoot() {
	loader := r.dialect.Loader
	for dir := range ancestors(r.from) {
		if r.isRoot(dir) {
			r.root = dir
			r.rootsOnly = loader.RootsOnly || slices.Contains(r.settings.TemplatePaths, dir)
			break
		}
	}
	if loader.DotRelative && (strings.HasPrefix(r.name, "./") || strings.HasPrefix(r.name, "../")) {
		r.root, r.rootsOnly = parent(r.from), false
	}
}

func (r *resolver) isRoot(dir string) bool {
	return slices.Contains(r.settings.TemplatePaths, dir) || slices.Contains(r.dialect.Loader.Roots, path.Base(dir)) ||
		slices.ContainsFunc(r.markersIn(dir), func(m placedMarker) bool { return m.IsRoot && m.dialect == r.dialect && r.confirm(m) })
}

// mayBeRoot is like isRoot, but also goes by a folder's name, and by Python.
func (r *resolver) mayBeRoot(dir string) bool {
	base := strings.ToLower(path.Base(dir))
	return r.isRoot(dir) || strings.Contains(base, "template") || slices.Contains([]string{"views", "layouts", "theme"}, base) ||
		slices.Contains(r.pythonIndex(r.dialect).roots, path.Base(dir))
}

// in returns the file that the name stands for in a folder, if there is one.
func (r *resolver) in(dir string) (string, bool) {
	file := path.Join(dir, r.name)
	if r.rootsOnly && slices.Contains(strings.Split(r.name, "/"), "..") {
		return file, false // Jinja's loaders refuse it
	}
	return file, fs.ValidPath(file) && r.isFile(file) && (!r.overrides || file != r.from)
}

func (r *resolver) found(file string, certain bool) lint.Target {
	target := lint.Target{Path: file}
	if certain && !r.overrides {
		target.Module = r.module(file)
	}
	return target
}

func (r *resolver) inTemplatePaths() (lint.Target, bool) {
	for _, dir := range r.settings.TemplatePaths {
		if !fs.ValidPath(dir) || r.folder(dir).isEmpty() && r.refusal(dir) != nil {
			return lint.Target{}, true // it cannot be looked at
		}
		if file, ok := r.in(dir); ok {
			return r.found(file, true), true
		}
	}
	return lint.Target{}, false
}

func (r *resolver) inAncestors() (lint.Target, bool) {
	if file, ok := r.in(r.root); ok && r.root != "" && (file != r.from || r.rootsOnly) {
		return r.found(file, true), true
	}
	var files []string
	for dir := range ancestors(r.from) {
		if file, ok := r.in(dir); ok && file != r.from && (!r.rootsOnly || dir != parent(r.from)) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return lint.Target{}, false
	}
	return r.found(files[0], len(files) == 1), true
}

// inOtherRoots looks for a file whose path ends in the name. Of several it takes
// one in a known root, and then the one that is nearest to from.
func (r *resolver) inOtherRoots() (lint.Target, bool) {
	best, bestScore, ties, count := "", -1, 0, 0
	for _, file := range r.filesEndingIn(r.cleanName()) {
		dir := r.rootFor(file, r.cleanName())
		if file == r.from || dir == parent(r.from) || !r.mayLoadFrom(dir) {
			continue
		}
		score := sharedFolders(file, r.from)
		if r.isRoot(dir) {
			score += 1000
		}
		count++
		if score > bestScore {
			best, bestScore, ties = file, score, 0
		} else if score == bestScore {
			ties++
		}
	}
	if best == "" {
		return lint.Target{}, false
	}
	// A file in an unrelated part of the repository may not be the one that is loaded.
	_, isNeighbour := below(parent(r.rootFor(best, r.cleanName())), r.from)
	return r.found(best, ties == 0 && (isNeighbour || count == 1 && !r.dialect.Loader.Open)), true
}

// mayLoadFrom reports whether the name may be meant for a folder that does not
// hold from. A name with a folder in it is unlikely to match by chance.
func (r *resolver) mayLoadFrom(dir string) bool {
	if _, inOwnRoot := below(r.root, dir); inOwnRoot && r.rootsOnly {
		return r.mayBeRoot(dir)
	}
	return strings.Contains(r.cleanName(), "/") || r.mayBeRoot(dir)
}

func (r *resolver) besideFile() (lint.Target, bool) {
	if file, ok := r.in(r.root); ok && r.root != "" {
		return r.found(file, true), true // which is from itself
	}
	dir := parent(r.from)
	file := path.Join(dir, r.name)
	switch {
	case !fs.ValidPath(file) || !r.isFile(file) || r.overrides:
		for dir := range ancestors(r.from) {
			if file, ok := r.in(dir); ok {
				return r.found(file, true), true // likewise
			}
		}
		return lint.Target{}, false
	case !r.rootsOnly || dir != r.root && r.mayBeRoot(dir):
		return r.found(file, true), true
	case slices.Contains(r.dialect.Loader.Outside, r.name):
		return lint.Target{}, true
	}
	fromRoot, _ := below(r.root, file)
	return lint.Target{Status: lint.OnlyRelative, Nearest: fromRoot}, true
}

// missing decides how sure it is that nothing supplies the name.
func (r *resolver) missing() lint.Target {
	loader, name := r.dialect.Loader, r.cleanName()
	if slices.Contains(loader.Outside, name) {
		return lint.Target{}
	}
	// A finding tells nothing about a file that is not served, which may well exist.
	for dir := range ancestors(r.from) {
		if file := path.Join(dir, name); fs.ValidPath(file) && (dir == r.root || !r.rootsOnly) && r.refusal(file) != nil {
			return lint.Target{}
		}
	}
	if meant := r.nearestName(); meant != "" {
		return lint.Target{Status: lint.Missing, Nearest: meant}
	}
	if loader.Open {
		return lint.Target{Status: lint.Unsettled}
	}
	for _, file := range r.filesEndingIn(name) {
		if fromRoot, ok := below(r.root, file); ok && r.root != "" && r.isAllowed(file) {
			return lint.Target{Status: lint.Missing, Nearest: fromRoot}
		}
	}
	// An extension keeps its templates in a folder of its own.
	first, _, hasFolder := strings.Cut(name, "/")
	_, haveFolder := r.entry(join(cmp.Or(r.root, "."), first))
	isExtensions := slices.ContainsFunc(loader.Outside, func(known string) bool { return strings.HasPrefix(known, first+"/") })
	if loader.Outside != nil && hasFolder && first != ".." && (!haveFolder || isExtensions) || !r.rootsOnly && len(r.filesEndingIn(name)) > 0 {
		return lint.Target{Status: lint.Unsettled}
	}
	return lint.Target{Status: lint.Missing}
}

// nearestName returns a name that would be found, and that r.name is a near miss of.
func (r *resolver) nearestName() string {
	name := r.cleanName()
	files := r.nearFiles.get(name, func() []string {
		return slices.DeleteFunc(slices.Clone(r.files()), func(file string) bool { return !isNearName(name, lastElements(file, name)) })
	})
	for _, file := range files {
		other := lastElements(file, name)
		dir := r.rootFor(file, other)
		if _, holdsFrom := below(dir, r.from); (holdsFrom || r.mayLoadFrom(dir)) && r.isAllowed(file) {
			return other
		}
	}
	for _, other := range r.dialect.Loader.Outside {
		if isNearName(name, other) {
			return other
		}
	}
	return ""
}

// isNearName reports whether one part of a template's name is a slip and the
// others agree. Taken whole, a folder and an ending make any two names look alike.
func isNearName(name, other string) bool {
	if near.Slip(name, other) == "" {
		return false
	}
	dir, base := split(name)
	otherDir, otherBase := split(other)
	stem, ending, _ := strings.Cut(base, ".")
	otherStem, otherEnding, _ := strings.Cut(otherBase, ".")
	switch {
	case dir != otherDir:
		return base == otherBase && near.Slip(dir, otherDir) != ""
	case ending != otherEnding:
		return stem == otherStem && near.Slip("."+ending, "."+otherEnding) != ""
	}
	return near.Slip(stem, otherStem) != ""
}

func (r *resolver) cleanName() string { return strings.TrimPrefix(path.Clean(r.name), "/") }

// rootFor returns the folder in which a loader finds file under the name.
func (*resolver) rootFor(file, name string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimSuffix(file, name), "/"), ".")
}

func (s *Snapshot) filesEndingIn(name string) (files []string) {
	byBase := s.byBaseName.get(func() map[string][]string {
		byBase := map[string][]string{}
		for _, file := range s.files() {
			_, base := split(file)
			byBase[base] = append(byBase[base], file)
		}
		return byBase
	})
	for _, file := range byBase[path.Base(name)] {
		if lastElements(file, name) == name {
			files = append(files, file)
		}
	}
	return files
}

// lastElements returns as many elements from the end of file as name has.
func lastElements(file, name string) string {
	start := len(file)
	for range strings.Count(name, "/") + 1 {
		start = strings.LastIndexByte(file[:start], '/')
		if start < 0 {
			return file
		}
	}
	return file[start+1:]
}

// sharedFolders returns how many folders two paths start with in common.
func sharedFolders(a, b string) (count int) {
	for i := 0; i < len(a) && i < len(b) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			count++
		}
	}
	return count
}
