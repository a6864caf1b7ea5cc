// Package files serves a folder, or any [fs.FS], as resources.
//
// The pattern "{+path}" is a file, as text or as a blob, or a folder, as a JSON
// listing. The pattern "" is the listing of the root. Paths complete one
// element at a time, and the files nearest the root appear in resources/list.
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
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// Options configures a [Tree]. Zero values are the defaults.
type Options struct {
	// MaxFileBytes is the size of the largest file served. The default is 8 MiB.
	MaxFileBytes int64
	// Hidden also serves files and folders whose names start with a dot, such
	// as .env and .git.
	Hidden bool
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
	opts     Options
	openRoot func() (*confine.Root, error)
	watch    func(ctx context.Context, name string, changed func()) error // may be nil
}

// New serves the folder dir, confined by [os.Root], and watches whatever has
// subscribers. The folder may appear later. Nil opts are the defaults.
func New(dir string, opts *Options) *Tree {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	t := newTree(opts, func() (*confine.Root, error) { return confine.Open(dir) })
	t.watch = func(ctx context.Context, name string, changed func()) error {
		return watch.Paths(ctx, watch.Fixed(filepath.Join(dir, filepath.FromSlash(name))), changed)
	}
	return t
}

// NewFS serves fsys, which may be a [Watcher]. Nil opts are the defaults.
//
// For a folder on disk, use [New]: [os.DirFS] cannot stop a file from being
// swapped for a link out of the folder while it is opened.
func NewFS(fsys fs.FS, opts *Options) *Tree {
	t := newTree(opts, func() (*confine.Root, error) { return confine.FromFS(fsys), nil })
	if w, ok := fsys.(Watcher); ok {
		t.watch = w.WatchFile
	}
	return t
}

func newTree(opts *Options, open func() (*confine.Root, error)) *Tree {
	t := &Tree{opts: *cmp.Or(opts, &Options{}), openRoot: open}
	if t.opts.MaxFileBytes <= 0 {
		t.opts.MaxFileBytes = confine.DefaultLimit
	}
	return t
}

const fileRoute = "file"

// Routes returns the routes "files", for the root, and "file". Add them under
// a base that ends in a slash, such as "file:///" or "app://docs/".
func (t *Tree) Routes() []resources.Route {
	routes := []resources.Route{{
		Name:        "files",
		Title:       "Files",
		Description: "The files and folders in the root folder.",
		MIMEType:    "application/json",
		Read:        t.read,
		Present:     t.exists,
	}, {
		Pattern:     "{+path}",
		Name:        fileRoute,
		Title:       "File or folder",
		Description: "A file's content, or a folder's entries as JSON. The path is relative to the root folder.",
		Read:        t.read,
		List:        t.list,
		Complete:    t.complete,
	}}
	if t.watch != nil {
		for i := range routes {
			routes[i].Watch = t.subscribe
		}
	}
	return routes
}

func (t *Tree) open() (*confine.Root, error) {
	root, err := t.openRoot()
	if err != nil || t.opts.Hidden {
		return root, err
	}
	return root.Visible(), nil
}

func (t *Tree) exists(context.Context) bool {
	root, err := t.open()
	if err == nil {
		root.Close()
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// target returns the name that req asks for. Spellings such as a//b and ./a
// are refused, not cleaned: the authorization hook has seen them as they are.
func (t *Tree) target(req *resources.Request) (name string, wantFolder bool, err error) {
	path := req.Var("path")
	if path == "" {
		return ".", true, nil
	}
	name, wantFolder = strings.CutSuffix(path, "/")
	if _, err := filepath.Localize(name); err != nil || name == "." || !t.opts.Hidden && confine.Hidden(name) {
		return "", false, resources.ErrNotFound
	}
	return name, wantFolder, nil
}

func (t *Tree) read(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	name, wantFolder, err := t.target(req)
	if err != nil {
		return nil, err
	}
	root, err := t.open()
	if err != nil {
		return nil, explain(err)
	}
	defer root.Close()
	if !wantFolder {
		data, err := root.ReadFile(name, t.opts.MaxFileBytes)
		if err == nil {
			return content(name, data)
		}
		if !errors.Is(err, confine.ErrIsDir) {
			return nil, explain(err)
		}
	}
	return readFolder(ctx, req, root, name)
}

func (t *Tree) subscribe(ctx context.Context, req *resources.Request, changed func()) error {
	name, _, err := t.target(req)
	if err != nil {
		return err
	}
	if err := t.checkInside(name); err != nil {
		return err
	}
	return t.watch(ctx, name, changed)
}

// checkInside keeps a subscription from telling when an outside file changes.
func (t *Tree) checkInside(name string) error {
	root, err := t.open()
	if err != nil {
		return nil // the folder may appear later
	}
	defer root.Close()
	if _, err := root.Stat(name); errors.Is(err, confine.ErrOutside) {
		return explain(err)
	}
	return nil
}

// explain turns an error of package confine into one for the client.
func explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, confine.ErrNotDir):
		return resources.ErrNotFound
	case errors.Is(err, confine.ErrOutside):
		return resources.NotFoundf("%w", err)
	}
	return resources.Failf("%w", err)
}
