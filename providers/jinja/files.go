package jinja

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/resources"
)

// serves reports whether name is that of a template. It allows one spelling for
// a path, so that an authorization hook sees the path that is read.
func (w *Workspace) serves(name string) bool {
	return fs.ValidPath(name) && !confine.Hidden(name) && slices.ContainsFunc(w.endings, func(ending string) bool {
		return len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending)
	})
}

// resolve returns the template that name leads to. A link cannot make a template
// of another file.
func (w *Workspace) resolve(root *confine.Root, name string) (string, error) {
	if !w.serves(name) {
		return "", fs.ErrNotExist
	}
	target, err := root.Resolve(name)
	if err == nil && !w.serves(target) {
		err = fs.ErrNotExist
	}
	return target, err
}

// open returns the folder without its hidden files.
func (w *Workspace) open() (*confine.Root, error) {
	root, err := confine.Open(w.dir)
	if err != nil {
		return nil, err
	}
	return root.Visible(), nil
}

func isMissing(err error) bool {
	return slices.ContainsFunc([]error{fs.ErrNotExist, confine.ErrOutside, confine.ErrIsDir, confine.ErrNotDir},
		func(cause error) bool { return errors.Is(err, cause) })
}

// read returns a template as UTF-8. The byte order mark of a UTF-8 file stays,
// so that offsets are the file's.
func (w *Workspace) read(name string) (string, error) {
	data, err := w.readBytes(name)
	if isMissing(err) {
		return "", resources.ErrNotFound
	} else if err != nil {
		return "", resources.Failf("%w", err)
	}
	text, encoding, err := textenc.Decode(data)
	if err != nil {
		return "", resources.Failf("%s: %w", name, err)
	}
	if encoding == textenc.UTF8BOM {
		return lexer.BOM + string(text), nil
	}
	return string(text), nil
}

func (w *Workspace) readBytes(name string) ([]byte, error) {
	root, err := w.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	target, err := w.resolve(root, name)
	if err != nil {
		return nil, err
	}
	return root.ReadFile(target, w.maxFileBytes)
}

// Templates implements [templates.Source].
func (w *Workspace) Templates(ctx context.Context, prefix string, yield func(path string) bool) error {
	root, err := w.open()
	if isMissing(err) {
		return nil
	} else if err != nil {
		return resources.Failf("%w", err)
	}
	defer root.Close()
	return root.Walk(ctx, prefix, func(e confine.Entry) error {
		if e.IsDir() || !w.serves(e.Path) {
			return nil
		}
		if e.Link {
			if _, err := w.resolve(root, e.Path); err != nil {
				return nil
			}
		}
		if !yield(e.Path) {
			return fs.SkipAll
		}
		return nil
	})
}
