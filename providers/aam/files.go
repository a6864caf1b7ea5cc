package aam

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/resources"
)

// Names are relative to the project, or to the home folder.
const (
	configFile   = ".aam/config.yaml"
	lockFile     = ".aam/aam-lock.yaml"
	packagesDir  = ".aam/packages"
	manifestFile = "aam.yaml"
	clonesDir    = ".aam/cache/git"

	homeLabel = "~/" // how errors name the home folder
)

func (w *Workspace) inProject(name string) string {
	return filepath.Join(w.dir, filepath.FromSlash(name))
}

func (w *Workspace) inHome(name string) string {
	return filepath.Join(w.home, filepath.FromSlash(name))
}

// folderAt hides only .git and credential files. AAM's files are often ignored by
// git, and are read by their names. A folder may be a stranger's checkout, so its
// links may not lead out of it.
func folderAt(dir string) confine.Folder {
	return confine.Folder{Dir: dir, Policy: policy.Options{ShowIgnored: true, Hidden: true}}
}

// A file is one that has been looked for.
type file struct {
	parsed.File
	name string // for errors
	err  error  // from looking
}

// inFolder looks for a file in an open folder, which is at prefix in the project.
func (w *Workspace) inFolder(folder *confine.Root, prefix, name string) file {
	info, err := folder.Stat(name)
	read := func(ctx context.Context) ([]byte, error) { return folder.Read(ctx, name, w.maxFileBytes) }
	return file{parsed.File{Key: prefix + name, Info: info, Read: read}, prefix + name, err}
}

// globalConfig follows links anywhere: the file is the user's own, and is often a
// link into a repository of dotfiles.
func (w *Workspace) globalConfig() file {
	const name = homeLabel + configFile
	if w.home == "" {
		return file{err: fs.ErrNotExist}
	}
	path := w.inHome(configFile)
	read := func(ctx context.Context) ([]byte, error) { return confine.ReadPath(ctx, path, name, w.maxFileBytes) }
	info, err := os.Stat(path)
	if err != nil {
		err = confine.Rename(err, name)
	}
	return file{parsed.File{Key: name, Info: info, Read: read}, name, err}
}

// A document is what was made of a file, and the size of the file's tree.
type document[T any] struct {
	value T
	bytes int64
}

type cache[T any] = parsed.Cache[document[T]]

func newCache[T any]() *cache[T] {
	return &cache[T]{Growth: yamljson.Growth, Size: func(d document[T]) int64 { return d.bytes }}
}

// load returns what decode makes of a file. The value is shared.
func load[T any](ctx context.Context, w *Workspace, c *cache[T], f file, decode func(*yamljson.Value) (T, error)) (T, error) {
	var d document[T]
	if f.err != nil {
		return d.value, f.err
	}
	d, err := c.Get(ctx, f.File, func(ctx context.Context, data []byte) (d document[T], err error) {
		tree, err := w.parse(ctx, f.name, data)
		if err != nil {
			return d, err
		}
		value, err := decode(tree)
		return document[T]{value, tree.Size()}, err
	})
	// Aliases can make a large answer of a small file.
	const smallTree, largestAnswer = 512 << 10, 16 << 20
	if err == nil && d.bytes > smallTree {
		err = resources.Reserve(ctx, min(d.bytes, largestAnswer))
	}
	return d.value, err
}

// loadFromProject is load for a file of the project.
func loadFromProject[T any](ctx context.Context, w *Workspace, c *cache[T], name string, decode func(*yamljson.Value) (T, error)) (T, error) {
	project, err := folderAt(w.dir).Open(ctx)
	if err != nil {
		return load(ctx, w, c, file{err: confine.Rename(err, name)}, decode)
	}
	defer project.Close()
	return load(ctx, w, c, w.inFolder(project, "", name), decode)
}

func asTree(tree *yamljson.Value) (*yamljson.Value, error) { return tree, nil }

func emptyTree() *yamljson.Value { return &yamljson.Value{Kind: yamljson.Map, Line: 1} }

// A fileError is a fault at a line of a file.
type fileError struct {
	file string
	err  error // starts with the line
}

func (e *fileError) Error() string { return e.file + ": " + e.err.Error() }
func (e *fileError) Unwrap() error { return e.err }

// parse is the one way from a file's bytes to its data. As in AAM, the result
// is always a mapping.
func (w *Workspace) parse(ctx context.Context, file string, data []byte) (*yamljson.Value, error) {
	text, _, err := textenc.Decode(data)
	if err != nil {
		return nil, &fileError{file, err}
	}
	v, err := yamljson.Parse(ctx, string(text), w.limits)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, &fileError{file, err}
	case v.Kind == yamljson.Map:
		return v, nil
	}
	root := emptyTree()
	if v.Kind != yamljson.Null {
		root.Items = []*yamljson.Value{{Kind: yamljson.String, Text: "_root"}, v}
	}
	return root, nil
}

// forClient marks a fault of a file as fit for a client to see.
func forClient(err error) error {
	var (
		inFile  *fileError
		reading *confine.Error
	)
	if errors.As(err, &inFile) || errors.As(err, &reading) {
		return resources.Failf("%w", err)
	}
	return err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
