// Package files serves a folder, or any [fs.FS], as resources.
//
// A path is a file, as text or as a blob, or a folder, as a JSON listing. The
// empty path is the root. A folder's URI also takes query keys:
//
//	?glob=**/*.go          the entries that match, from any depth
//	?grep=TODO&icase=true  the lines that match, in the files of an optional glob
//	?grep=TODO&context=2   with the lines around them
//	?grep=TODO&count=true  only how many each file has
//	?limit=100&cursor=...  a page, whose "next" is the URI of the one after it
//
// Paths complete one element at a time, and the files nearest the root appear
// in resources/list.
//
// Only what a [kit.Policy] allows is served, and nothing outside the root.
// Symbolic links work as long as they lead to something served. Secrets are
// masked as [mask.Options.File] says, in reads, parts and searches alike.
package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// Options configures a [Tree]. Zero values are the defaults.
type Options struct {
	// MaxFileBytes is the size of the largest file that is read whole. The
	// default is 8 MiB. A larger one can be searched, and read in parts if the
	// Mux has a View.
	MaxFileBytes int64

	// Policy loosens the rules for which files are served.
	Policy kit.Policy

	// Mask adjusts the masking of secrets, or turns it off.
	Mask *mask.Options

	// TenantVar names a variable of the base, such as "tenant" in
	// "app://{tenant}/files/". Each value then has a root of its own: the
	// subfolder of that name.
	TenantVar string
}

// A Root is the folder that the function of [NewFunc] chooses for a request.
type Root struct {
	// Dir is an absolute path.
	Dir string

	// Prefix is the start of the variable "path" that named the folder. It is
	// "", or ends in a slash. Links keep it.
	Prefix string

	// Only, unless it is nil, names the only entries of Dir that are served.
	Only []string

	// Policy takes the place of [Options.Policy].
	Policy kit.Policy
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
	redactor *redact.Redactor

	// One of these is set.
	dir    string // an absolute path
	fsys   fs.FS
	choose func(context.Context, *resources.Request) (Root, error)

	// largeScans has a place for each core. A grep takes one while it needs more
	// than a chunk of a file in memory.
	largeScans chan struct{}

	largeSettings parsed.Cache[settingsSecrets]
}

// New serves the folder dir, confined by [os.Root], and watches whatever has
// subscribers. The folder may appear later. Nil opts are the defaults.
func New(dir string, opts *Options) *Tree {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return (&Tree{dir: dir}).with(opts)
}

// NewFS serves fsys, which may be a [Watcher]. Nil opts are the defaults.
//
// For a folder on disk, use [New]: [os.DirFS] cannot stop a file from being
// swapped for a link out of the folder while it is opened.
func NewFS(fsys fs.FS, opts *Options) *Tree { return (&Tree{fsys: fsys}).with(opts) }

// NewFunc serves the folder that choose returns for each request, such as the
// code of the package that a path starts with. For completion, the variable
// "path" may be absent or partly typed.
//
// The Tree has one route, which is not listed or watched. The host may rename
// it and add to its pattern; links keep the values of the added variables.
func NewFunc(choose func(context.Context, *resources.Request) (Root, error), opts *Options) *Tree {
	return (&Tree{choose: choose}).with(opts)
}

func (t *Tree) with(opts *Options) *Tree {
	t.opts = *cmp.Or(opts, &Options{})
	if t.opts.MaxFileBytes <= 0 {
		t.opts.MaxFileBytes = confine.DefaultLimit
	}
	t.redactor = (*redact.Redactor)(t.opts.Mask)
	t.largeScans = make(chan struct{}, runtime.GOMAXPROCS(0))
	t.largeSettings.Size = settingsSecrets.size
	return t
}

const (
	fileRoute  = "file"
	searchKeys = "glob,grep,icase,context,count,limit,cursor"
	searchHelp = " A folder's URI takes ?glob=**/*.go to find files, and ?grep=REGEXP to find lines" +
		" (with optional &glob=, &icase=true, &context=2, or &count=true for each file's count)."
)

// Routes returns the routes "files", for the root, and "file". Add them under
// a base that ends in a slash, such as "file:///" or "app://docs/".
func (t *Tree) Routes() []resources.Route {
	file := resources.Route{
		Pattern:     "{+path}{?" + searchKeys + "}",
		Name:        fileRoute,
		Title:       "File or folder",
		Description: "A file's content, or a folder's entries as JSON. The path is relative to the root folder." + searchHelp,
		Read:        t.read,
		Complete:    t.complete,
		Suggest:     t.suggest,
	}
	if t.choose != nil {
		return []resources.Route{file}
	}
	file.List = t.list
	root := resources.Route{
		Pattern:     "{?" + searchKeys + "}",
		Name:        "files",
		Title:       "Files",
		Description: "The files and folders in the root folder." + searchHelp,
		MIMEType:    "application/json",
		Read:        t.read,
		Present:     t.exists,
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
	s, err := t.open(ctx, resources.RequestFrom(ctx))
	if err == nil {
		s.close()
	}
	return !errors.Is(err, fs.ErrNotExist)
}
