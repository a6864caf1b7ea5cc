package jinja

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/confine"
)

// A loader finds the templates that one template refers to, during one read.
type loader struct {
	ctx       context.Context
	workspace *Workspace
	from      string
	root      *confine.Root // opened on first use
	known     map[string]bool
}

// candidates returns the paths that name may stand for in the template from.
// Where the application's loader starts is not known, and is often a folder
// such as templates/, so each folder from the file's up to the root is tried.
func candidates(from, name string) (paths []string) {
	for dir := from; dir != "."; {
		dir = path.Dir(dir)
		if p := path.Join(dir, name); fs.ValidPath(p) {
			paths = append(paths, p)
		}
	}
	return paths
}

// exists gives the benefit of any doubt, and tells nothing about hidden files.
func (l *loader) exists(name string) bool {
	if found, ok := l.known[name]; ok {
		return found
	}
	if l.root == nil {
		root, err := l.workspace.open()
		if err != nil {
			return true
		}
		l.root, l.known = root, map[string]bool{}
	}
	found := l.ctx.Err() != nil || slices.ContainsFunc(candidates(l.from, name), func(p string) bool {
		if p != "." && confine.Hidden(p) {
			return true
		}
		info, err := l.root.Stat(p)
		return err == nil && !info.IsDir() || err != nil && !isMissing(err)
	})
	l.known[name] = found
	return found
}

func (l *loader) close() {
	if l.root != nil {
		l.root.Close()
	}
}
