package aam

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parselimit"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/kit"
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

// read reads a file of the project. A project may be a stranger's checkout, so
// its links may not lead out of it.
func (w *Workspace) read(ctx context.Context, name string) ([]byte, error) {
	return parselimit.ReadFile(ctx, w.maxFileBytes, func(limit int64) ([]byte, error) {
		return kit.NewFolder(w.dir, &kit.FolderOptions{MaxFileBytes: limit}).ReadFile(ctx, name)
	})
}

// readGlobalConfig follows links anywhere: the file is the user's own, and is
// often a link into a repository of dotfiles.
func (w *Workspace) readGlobalConfig(ctx context.Context) ([]byte, error) {
	if w.home == "" {
		return nil, fs.ErrNotExist
	}
	return parselimit.ReadFile(ctx, w.maxFileBytes, func(limit int64) ([]byte, error) {
		return confine.ReadPath(ctx, w.inHome(configFile), homeLabel+configFile, limit)
	})
}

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
	root := &yamljson.Value{Kind: yamljson.Map, Line: 1}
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
