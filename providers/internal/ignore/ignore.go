// Package ignore tells a project's own files from those that tools put beside
// them. A file or folder is ignored if it is, or is inside:
//
//   - one that git's rules ignore, whether or not there is a repository. The
//     rules are those of each .gitignore and .git/info/exclude in the root or
//     below it;
//   - a folder named node_modules;
//   - a Python virtual environment, which is a folder that holds pyvenv.cfg or
//     conda-meta.
package ignore

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

const (
	ignoreFile  = ".gitignore"
	excludeFile = ".git/info/exclude"
)

var environmentMarkers = []string{"pyvenv.cfg", "conda-meta"}

// A Matcher says which files of a root are ignored. It reads each ignore file
// once, so use one for a request. It is not safe for concurrent use.
type Matcher struct {
	root    *confine.Root // with its hidden files
	folders map[string]folder
}

// A folder is what a Matcher has learned about one.
type folder struct {
	ignored bool
	rules   *rules // for its entries
}

// rules are the patterns of one file, and through outer all that it overrides.
type rules struct {
	prefix   string // of the paths that they apply to
	patterns []pattern
	outer    *rules
}

// New returns a Matcher for root.
func New(root *confine.Root) *Matcher {
	return &Matcher{root: root.Hiding(nil), folders: map[string]folder{}}
}

// Ignored reports whether the file or folder at name, a clean path from the
// root, is ignored. It need not exist.
func (m *Matcher) Ignored(name string, isDir bool) bool {
	if name == "" || name == "." {
		return false
	}
	if isDir {
		return m.folder(name, nil).ignored
	}
	return m.folder(parent(name), nil).ignores(name, false)
}

// IgnoredEntry is like [Matcher.Ignored], and faster. As in git, a link to a
// folder counts as a file.
func (m *Matcher) IgnoredEntry(e confine.Entry) bool {
	return m.IgnoredByName(e) ||
		e.IsDir() && slices.ContainsFunc(environmentMarkers, func(marker string) bool { return e.Dir.Exists(e.Name() + "/" + marker) })
}

// IgnoredByName is like [Matcher.IgnoredEntry], but does not look inside a
// folder for the signs of a virtual environment. That suits a walk that wants
// only files: it enters such a folder, and finds each entry ignored.
func (m *Matcher) IgnoredByName(e confine.Entry) bool {
	return m.folder(e.Dir.Path(), e.Dir).ignores(e.Path, e.IsDir() && !e.Link) || e.IsDir() && e.Name() == "node_modules"
}

// Withheld reports whether name is ignored or a credential file, or leads to
// one through a link. A server that hides ignored files asks this.
func (m *Matcher) Withheld(name string) bool {
	target, err := m.root.Resolve(name)
	if err != nil {
		return IsCredential(name) || m.Ignored(name, false)
	}
	info, err := m.root.Stat(target)
	isDir := err == nil && info.IsDir()
	return slices.ContainsFunc([]string{name, target}, func(name string) bool {
		return m.Ignored(name, isDir) || isCredential(name, isDir)
	})
}

// WithheldEntry is like [Matcher.Withheld], and faster.
func (m *Matcher) WithheldEntry(e confine.Entry) bool {
	if e.Link || e.Dir.Linked() {
		return m.Withheld(e.Path)
	}
	return isCredential(e.Path, e.IsDir()) || m.IgnoredEntry(e)
}

// folder returns what is known of the named folder, which is "" for the root.
// If the caller has it open, that spares system calls; open may be nil.
func (m *Matcher) folder(name string, open *confine.Dir) folder {
	if f, ok := m.folders[name]; ok {
		return f
	}
	has := func(entry string) bool {
		if open != nil {
			return open.Has(entry)
		}
		_, err := m.root.Stat(path.Join(name, entry))
		return err == nil
	}
	var f folder
	if name != "" {
		f = m.folder(parent(name), nil)
		f.ignored = f.ignores(name, true) || path.Base(name) == "node_modules" || slices.ContainsFunc(environmentMarkers, has)
	}
	if !f.ignored && has(".git") {
		// A repository inside another has only its own rules.
		f.rules = m.readRules(name, excludeFile, nil)
	}
	if !f.ignored && has(ignoreFile) {
		f.rules = m.readRules(name, ignoreFile, f.rules)
	}
	m.folders[name] = f
	return f
}

// readRules puts the patterns of a file in dir in front of outer. As in git, a
// file that cannot be read has none.
func (m *Matcher) readRules(dir, file string, outer *rules) *rules {
	data, err := m.root.Read(context.Background(), path.Join(dir, file), 0)
	if err != nil {
		return outer
	}
	// What is not Unicode text is still bytes to git.
	if text, _, err := textenc.Decode(data); err == nil {
		data = text
	}
	r := &rules{patterns: parse(string(data)), outer: outer}
	if dir != "" {
		r.prefix = dir + "/"
	}
	return r
}

// ignores reports whether f's entry at name is ignored. The last pattern that
// matches decides.
func (f folder) ignores(name string, isDir bool) bool {
	if f.ignored {
		return true
	}
	base := name[strings.LastIndexByte(name, '/')+1:]
	for r := f.rules; r != nil; r = r.outer {
		for i := len(r.patterns) - 1; i >= 0; i-- {
			if p := &r.patterns[i]; p.matches(name[len(r.prefix):], base, isDir) {
				return !p.negated
			}
		}
	}
	return false
}

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// Walk is [confine.Root.Walk] without what is ignored. It reads no ignored
// folder.
func Walk(ctx context.Context, root *confine.Root, prefix string, visit func(confine.Entry) error) error {
	m := New(root)
	if dir := parent(prefix); fs.ValidPath(dir) && m.Ignored(dir, true) {
		return nil
	}
	return root.Walk(ctx, prefix, func(e confine.Entry) error {
		if m.IgnoredEntry(e) {
			return fs.SkipDir
		}
		return visit(e)
	})
}
