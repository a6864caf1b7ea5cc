package confine

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/mcpres/mcpres/providers/internal/policy"
)

// A Dir is an open folder, with the names that it had when it was opened.
type Dir struct {
	root     *Root
	path     string   // as it was asked for; "" for the root
	resolved string   // free of links
	file     *os.File // nil in a Folder's FS
	names    []dirName
	rules    *policy.Folder
	users    atomic.Int32
}

// A dirName is what reading a folder tells about one of its entries.
type dirName struct {
	name string
	kind fs.FileMode // the type bits
}

// An Entry is a regular file or a folder, or a link to one inside the root.
// Its methods describe the link's target, but for Name.
type Entry struct {
	fs.DirEntry
	Path string // from the root
	Link bool
	Dir  *Dir // the folder that holds it
}

// Name returns the last element of e.Path.
func (e Entry) Name() string { return e.Path[strings.LastIndexByte(e.Path, '/')+1:] }

// OpenDir opens the folder that name leads to.
func (r *Root) OpenDir(ctx context.Context, name string) (*Dir, error) {
	resolved, info, err := r.resolve(name)
	if err == nil && !info.IsDir() {
		err = ErrNotDir
	}
	if err != nil {
		return nil, newError(name, err)
	}
	d := &Dir{root: r, path: path.Clean(name), resolved: resolved}
	if d.path == "." {
		d.path = ""
	}
	return d.load(ctx, func() (*os.File, error) { return openDirIn(r.os, resolved) })
}

// OpenDir opens a folder while e.Dir is open.
func (e Entry) OpenDir(ctx context.Context) (*Dir, error) {
	if e.Link {
		return e.Dir.root.OpenDir(ctx, e.Path)
	}
	d := &Dir{root: e.Dir.root, path: e.Path, resolved: path.Join(e.Dir.resolved, e.Name())}
	return d.load(ctx, func() (*os.File, error) { return e.Dir.openDirAt(e.Name()) })
}

// load reads the names of d. If it is on disk, load calls open and keeps the file.
func (d *Dir) load(ctx context.Context, open func() (*os.File, error)) (*Dir, error) {
	d.users.Store(1)
	var err error
	if d.root.os == nil {
		var entries []fs.DirEntry
		entries, err = fs.ReadDir(d.root.fsys, d.resolved)
		d.names = sortNames(appendNames(nil, entries))
	} else {
		d.file, err = open()
		if err == nil {
			d.names, err = readNames(ctx, d.file)
		}
	}
	if err == nil {
		d.rules, err = d.root.judge.Open(d.resolved, d)
	}
	if ctx.Err() != nil {
		d.Close()
		return nil, ctx.Err()
	}
	if err != nil {
		d.Close()
		return nil, newError(d.path, err)
	}
	return d, nil
}

// Hold keeps d open until one more call of Close, so that another goroutine can
// open an entry after a walk has moved on.
func (d *Dir) Hold() { d.users.Add(1) }

// Close closes d.
func (d *Dir) Close() {
	if d.users.Add(-1) == 0 && d.file != nil {
		d.file.Close()
	}
}

// Path returns the folder's name from the root, which is "" for the root.
func (d *Dir) Path() string { return d.path }

// Len returns how many names the folder has, served or not.
func (d *Dir) Len() int { return len(d.names) }

// Linked reports whether the folder's path goes through a link.
func (d *Dir) Linked() bool { return d.path != "" && d.path != d.resolved }

// Has reports whether the folder has an entry of that name, hidden or not.
func (d *Dir) Has(name string) bool {
	_, found := d.search(name)
	return found
}

// Exists is like [Dir.Has] for a name further down, and asks the system.
func (d *Dir) Exists(name string) bool {
	_, err := d.lstat(name)
	return err == nil
}

func (d *Dir) search(name string) (int, bool) {
	return slices.BinarySearchFunc(d.names, name, func(n dirName, name string) int { return strings.Compare(n.name, name) })
}

func (d *Dir) lstat(name string) (fs.FileInfo, error) {
	if d.file != nil && d.users.Load() > 0 {
		return d.lstatAt(name)
	}
	return fs.Lstat(d.root.fsys, path.Join(d.resolved, name))
}

// Entries yields the entries in order of name, from the first that is not
// before from. It leaves out what the policy refuses, special files,
// links that are broken or lead outside, and names that no URI can hold.
func (d *Dir) Entries(from string) iter.Seq[Entry] {
	first, _ := d.search(from)
	return d.entriesAmong(d.names[first:], nil)
}

// Starting is like [Dir.Entries] for the names that start with prefix.
func (d *Dir) Starting(prefix string) iter.Seq[Entry] {
	first, _ := d.search(prefix)
	rest := d.names[first:]
	count := sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].name, prefix) })
	return d.entriesAmong(rest[:count], nil)
}

// Folders is like [Dir.Entries] for the folders that are not links. It spends
// nothing on the others.
func (d *Dir) Folders() iter.Seq[Entry] {
	return d.entriesAmong(d.names, func(n dirName) bool { return n.kind.IsDir() })
}

// Select is like [Dir.Entries] for the names that keep accepts. It spends
// nothing on the others.
func (d *Dir) Select(keep func(name string) bool) iter.Seq[Entry] {
	return d.SelectNear("", len(d.names), keep)
}

// SelectNear is like [Dir.Select], but looks only at so many names: those that
// sort nearest to near.
func (d *Dir) SelectNear(near string, most int, keep func(name string) bool) iter.Seq[Entry] {
	middle, _ := d.search(near)
	first := max(min(middle-most/2, len(d.names)-most), 0)
	nearest := d.names[first:min(first+most, len(d.names))]
	return d.entriesAmong(nearest, func(n dirName) bool { return keep(n.name) })
}

// entriesAmong yields the entries of the names that keep accepts, or of all if
// it is nil. The policy is asked about no other name.
func (d *Dir) entriesAmong(names []dirName, keep func(dirName) bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, n := range names {
			if keep != nil && !keep(n) {
				continue
			}
			if e, ok := d.entry(n); ok && !yield(e) {
				return
			}
		}
	}
}

func (d *Dir) entry(n dirName) (Entry, bool) {
	if !fitsURI(n.name) || !d.serves(n) {
		return Entry{}, false
	}
	e := Entry{DirEntry: lazyEntry{n, d}, Path: d.pathOf(n.name), Link: n.kind&fs.ModeSymlink != 0, Dir: d}
	if e.Link {
		info, err := d.root.Stat(e.Path)
		if err != nil {
			if why := refusalIn(err); why != nil {
				d.passOver(n, why)
			}
			return Entry{}, false
		}
		e.DirEntry = fs.FileInfoToDirEntry(info)
	}
	return e, e.IsDir() || e.Type().IsRegular()
}

func (d *Dir) pathOf(name string) string {
	if d.path == "" {
		return name
	}
	return d.path + "/" + name
}

// serves asks the policy about an entry, but not about where it leads.
func (d *Dir) serves(n dirName) bool {
	why := d.rules.Check(n.name, n.kind, d)
	if why != nil {
		d.passOver(n, why)
	}
	return why == nil
}

func (d *Dir) passOver(n dirName, why *policy.Refusal) {
	if d.root.Refused != nil && n.name != ".git" {
		d.root.Refused(d.pathOf(n.name), n.kind.IsDir(), why)
	}
}

// fitsURI reports whether name is UTF-8, and free of the ".." between
// backslashes that a Mux refuses on every system.
func fitsURI(name string) bool {
	return validName(name) && (!strings.Contains(name, `\`) || !strings.Contains(`\`+name+`\`, `\..\`))
}

// OpenFile opens a regular file while e.Dir is open.
func (e Entry) OpenFile() (fs.File, fs.FileInfo, error) {
	if e.Link || e.Dir.file == nil {
		return e.Dir.root.OpenFile(e.Path)
	}
	f, err := e.Dir.openAt(e.Name())
	return describeOpened(e.Path, f, err)
}

// A lazyEntry asks the system about a file only when Info is called.
type lazyEntry struct {
	dirName
	dir *Dir
}

func (e lazyEntry) Name() string               { return e.name }
func (e lazyEntry) IsDir() bool                { return e.kind.IsDir() }
func (e lazyEntry) Type() fs.FileMode          { return e.kind }
func (e lazyEntry) Info() (fs.FileInfo, error) { return e.dir.lstat(e.name) }
