package project

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
)

// A folder is the listing of one, sorted by name. It is empty if the folder
// cannot be read.
type folder struct {
	entries []entry
	large   *confine.Dir // in place of entries, so that requests share its names; it is closed
	linked  bool         // its path goes through a link
}

// maxCopiedEntries is the most that a request copies out of one folder. A copy
// is quicker to search, but many requests at once must not each make a large one.
const maxCopiedEntries = 4096

type entry struct {
	name          string
	isDir, isLink bool
}

func entryOf(e confine.Entry) entry { return entry{e.Name(), e.IsDir(), e.Link} }

func newFolder(d *confine.Dir) *folder {
	if d.Len() > maxCopiedEntries {
		return &folder{linked: d.Linked(), large: d}
	}
	f := &folder{linked: d.Linked(), entries: make([]entry, 0, d.Len())}
	for e := range d.Entries("") {
		f.entries = append(f.entries, entryOf(e))
	}
	return f
}

func (f *folder) isEmpty() bool { return f.large == nil && len(f.entries) == 0 }

// endingIn yields the entries whose names end in ending.
func (f *folder) endingIn(ending string) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if f.large != nil {
			for e := range f.large.Select(func(name string) bool { return strings.HasSuffix(name, ending) }) {
				if !yield(entryOf(e)) {
					return
				}
			}
		}
		for _, e := range f.entries {
			if strings.HasSuffix(e.name, ending) && !yield(e) {
				return
			}
		}
	}
}

func (f *folder) find(name string) (entry, bool) {
	if f.large != nil {
		for e := range f.large.Starting(name) {
			return entryOf(e), e.Name() == name
		}
	}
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
		d, err := s.openDir(dir)
		if err != nil {
			return &folder{}
		}
		defer d.Close()
		return newFolder(d)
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

// files returns the paths of all files that the policy serves, in the order of a walk.
func (s *Snapshot) files() []string { return s.walkFiles(func(string) {}) }

// walkFiles is like files. If it is the one to walk, it calls visit for each file on the way.
func (s *Snapshot) walkFiles(visit func(path string)) []string {
	return s.walked.get(func() []string {
		d, err := s.openDir(".")
		if err != nil {
			s.walkErr = explain(err)
			return nil
		}
		defer d.Close()
		w := walker{Snapshot: s, visit: visit}
		w.walk(d)
		return w.found
	})
}

// manyFiles is where a walk asks for all the room that one read may have. What
// a request holds grows with the files, only its first reservation waits, and
// the walk cannot know how many are to come.
const manyFiles = 4000

type walker struct {
	*Snapshot
	visit   func(path string)
	found   []string
	entries int
}

func (w *walker) walk(d *confine.Dir) {
	w.entries += d.Len()
	dir := cmp.Or(d.Path(), ".")
	for e := range w.folders.get(dir, func() *folder { return newFolder(d) }).endingIn("") {
		switch name := join(dir, e.name); {
		case w.ctx.Err() != nil:
			return
		case e.isDir && e.isLink:
		case e.isDir && w.entries > w.maxEntries:
			w.walkWasCut = true
		case e.isDir:
			w.enter(d, name)
		case len(w.found) == manyFiles && w.reserve(math.MaxInt32) != nil:
			return
		default:
			w.found = append(w.found, name)
			w.visit(name)
		}
	}
}

func (w *walker) enter(from *confine.Dir, name string) {
	if held := w.opened.hold(parent(name)); held != nil {
		held.Close()
	} else {
		w.opened.keep(from)
	}
	sub, err := w.openDir(name)
	if err != nil {
		w.passOver(name, passedOver{reason: "folders that cannot be read", always: true})
		return
	}
	defer sub.Close()
	w.walk(sub)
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
