// Package files serves a folder, or any [fs.FS], as resources.
//
// The pattern "{+path}" is a file, as text or as a blob, or a folder, as a JSON
// listing. The pattern "" is the listing of the root. A folder's URI also takes
// query keys:
//
//	?glob=**/*.go          the entries that match, from any depth
//	?grep=TODO&icase=true  the lines that match, in the files of an optional glob
//	?limit=100&cursor=...  a page, whose "next" is the URI of the one after it
//
// Paths complete one element at a time, and the files nearest the root appear
// in resources/list. Those, and searches, leave out ignored files: what git's
// rules ignore, node_modules and Python virtual environments.
//
// Nothing outside the root is served, and by default nothing whose name starts
// with a dot. Symbolic links work as long as they lead to something served.
package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

// Options configures a [Tree]. Zero values are the defaults.
type Options struct {
	// MaxFileBytes is the size of the largest file that is read whole. The
	// default is 8 MiB. A larger one can be searched, and read in parts if the
	// Mux has a View.
	MaxFileBytes int64

	// Hidden also serves files and folders whose names start with a dot, such
	// as .env and .git.
	Hidden bool

	// Dotfiles is like Hidden, but never serves .git or a name that starts
	// with .env.
	Dotfiles bool

	// HideIgnored treats ignored files as missing, and also well-known
	// credential files such as id_rsa and *.pem.
	HideIgnored bool

	// TenantVar names a variable of the base, such as "tenant" in
	// "app://{tenant}/files/". Each value then has a root of its own: the
	// subfolder of that name.
	TenantVar string
}

// A Watcher is an [fs.FS] that announces changes.
type Watcher interface {
	// WatchFile sets up and returns. Until ctx ends, it calls changed whenever
	// the named file, or an entry of the named folder, may have changed. The
	// name is valid for Open, and need not exist yet.
	WatchFile(ctx context.Context, name string, changed func()) error
}

// A Tree is a set of files to serve. It holds nothing open between requests.
type Tree struct {
	opts  Options
	dir   string                 // an absolute path, unless fsys is set
	fsys  fs.FS                  // nil for a folder on disk
	hides func(name string) bool // nil if every name is served

	// largeScans has a place for each core. A grep takes one while it needs more
	// than a chunk of a file in memory.
	largeScans chan struct{}
}

// New serves the folder dir, confined by [os.Root], and watches whatever has
// subscribers. The folder may appear later. Nil opts are the defaults.
func New(dir string, opts *Options) *Tree {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return newTree(dir, nil, opts)
}

// NewFS serves fsys, which may be a [Watcher]. Nil opts are the defaults.
//
// For a folder on disk, use [New]: [os.DirFS] cannot stop a file from being
// swapped for a link out of the folder while it is opened.
func NewFS(fsys fs.FS, opts *Options) *Tree { return newTree("", fsys, opts) }

func newTree(dir string, fsys fs.FS, opts *Options) *Tree {
	t := &Tree{opts: *cmp.Or(opts, &Options{}), dir: dir, fsys: fsys}
	t.largeScans = make(chan struct{}, runtime.GOMAXPROCS(0))
	if t.opts.MaxFileBytes <= 0 {
		t.opts.MaxFileBytes = confine.DefaultLimit
	}
	switch {
	case t.opts.Dotfiles:
		t.hides = confine.Private
	case !t.opts.Hidden:
		t.hides = confine.Hidden
	}
	return t
}

const fileRoute = "file"

// searchHelp tells a model about the query keys, which the patterns do not show.
const searchHelp = " A folder's URI takes ?glob=**/*.go to find files, ?grep=REGEXP (with optional &glob= and &icase=true) to find lines, and ?limit=100 for pages."

// Routes returns the routes "files", for the root, and "file". Add them under
// a base that ends in a slash, such as "file:///" or "app://docs/".
func (t *Tree) Routes() []resources.Route {
	root := resources.Route{
		Name:        "files",
		Title:       "Files",
		Description: "The files and folders in the root folder." + searchHelp,
		MIMEType:    "application/json",
		QueryKeys:   []string{"glob", "grep", "icase", "limit", "cursor"},
		Read:        t.read,
		Present:     t.exists,
	}
	file := resources.Route{
		Pattern:     "{+path}",
		Name:        fileRoute,
		Title:       "File or folder",
		Description: "A file's content, or a folder's entries as JSON. The path is relative to the root folder." + searchHelp,
		QueryKeys:   root.QueryKeys,
		Read:        t.read,
		List:        t.list,
		Complete:    t.complete,
		Suggest:     t.suggest,
	}
	if _, watches := t.fsys.(Watcher); watches || t.fsys == nil {
		root.Watch, file.Watch = t.watch, t.watch
	}
	if t.fsys == nil {
		file.WatchList = t.watchList
	}
	return []resources.Route{root, file}
}

func (t *Tree) exists(ctx context.Context) bool {
	s, err := t.open(resources.RequestFrom(ctx))
	if err == nil {
		s.close()
	}
	return !errors.Is(err, fs.ErrNotExist)
}
