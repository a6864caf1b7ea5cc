package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/ignore"
)

// A folder is the listing of one, sorted by name. It is empty if the folder
// cannot be read.
type folder struct {
	entries []entry
	linked  bool // its path goes through a link
}

type entry struct {
	name          string
	isDir, isLink bool
}

func newFolder(d *confine.Dir, entries []confine.Entry) *folder {
	f := &folder{linked: d.Linked(), entries: make([]entry, len(entries))}
	for i, e := range entries {
		f.entries[i] = entry{e.Name(), e.IsDir(), e.Link}
	}
	return f
}

func (f *folder) find(name string) (entry, bool) {
	i, ok := slices.BinarySearchFunc(f.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return entry{}, false
	}
	return f.entries[i], true
}

// folder returns the listing of dir, which is "." for the root.
func (s *Snapshot) folder(dir string) *folder {
	if dir != "." {
		if e, ok := s.entry(dir); !ok || !e.isDir {
			return &folder{}
		}
	}
	return s.folders.get(dir, func() *folder {
		d, err := s.root.OpenDir(s.ctx, dir)
		if err != nil {
			return &folder{}
		}
		defer d.Close()
		return newFolder(d, slices.Collect(d.Entries("")))
	})
}

// entry looks up a clean path.
func (s *Snapshot) entry(name string) (entry, bool) {
	dir, base := split(name)
	if f, ok := s.folders.peek(dir); ok {
		return f.find(base)
	}
	return s.folder(dir).find(base)
}

func (s *Snapshot) isFile(name string) bool {
	e, ok := s.entry(name)
	return ok && !e.isDir
}

// isDirect reports whether name is a file that is reached through no link.
func (s *Snapshot) isDirect(name string) bool {
	e, ok := s.entry(name)
	if !ok || e.isDir || e.isLink {
		return false
	}
	f, ok := s.folders.peek(parent(name))
	return ok && !f.linked
}

// files returns the paths of all files that are neither hidden nor ignored, in
// the order of a walk.
func (s *Snapshot) files() []string { return s.walkFiles(func(string) {}) }

// walkFiles is like files. If it is the one to walk, it calls visit for each file on the way.
func (s *Snapshot) walkFiles(visit func(path string)) []string {
	return s.walked.get(func() []string {
		d, err := s.root.OpenDir(s.ctx, ".")
		if err != nil {
			return nil
		}
		defer d.Close()
		w := walker{Snapshot: s, matcher: ignore.New(s.all), visit: visit}
		w.walk(d)
		return w.found
	})
}

type walker struct {
	*Snapshot
	matcher *ignore.Matcher
	visit   func(path string)
	found   []string
	entries int
}

func (w *walker) walk(d *confine.Dir) {
	entries := slices.Collect(d.Entries(""))
	w.entries += len(entries)
	w.folders.get(cmp.Or(d.Path(), "."), func() *folder { return newFolder(d, entries) })
	for _, e := range entries {
		switch {
		case e.IsDir() && (e.Link || w.entries > w.maxEntries):
		case w.matcher.IgnoredEntry(e):
		case e.IsDir():
			if sub, err := e.OpenDir(w.ctx); err == nil {
				w.walk(sub)
				sub.Close()
			}
		case !w.project.opts.HideIgnored || !w.matcher.WithheldEntry(e):
			w.found = append(w.found, e.Path)
			w.visit(e.Path)
		}
	}
}

// split is path.Split for a clean path. The folder has no final slash, and is "." for the root.
func split(name string) (dir, base string) {
	i := strings.LastIndexByte(name, '/')
	if i < 0 {
		return ".", name
	}
	return name[:i], name[i+1:]
}

func parent(name string) string {
	dir, _ := split(name)
	return dir
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// ancestors yields the folders that hold a path, from the nearest to ".".
func ancestors(name string) func(yield func(dir string) bool) {
	return func(yield func(string) bool) {
		for dir := name; dir != "."; {
			dir = parent(dir)
			if !yield(dir) {
				return
			}
		}
	}
}

// below returns name relative to dir, and whether it is inside dir.
func below(dir, name string) (string, bool) {
	if dir == "." {
		return name, true
	}
	if len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir) {
		return name[len(dir)+1:], true
	}
	return name, false
}

// hasEnding compares without case.
func hasEnding(name string, endings []string) bool {
	for _, ending := range endings {
		if len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending) {
			return true
		}
	}
	return false
}
