package jinja

import (
	"context"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/resources"
)

// maxWatched bounds the paths that one template can make the server watch.
const maxWatched = 256

// WatchAST implements [templates.Watcher]. The template need not exist yet.
func (w *Workspace) WatchAST(ctx context.Context, path string, changed func()) error {
	return w.watch(ctx, path, func() []string { return nil }, changed)
}

// WatchDiagnostics implements [templates.Watcher]. It also watches the templates
// that this one refers to, since a finding depends on whether they exist.
func (w *Workspace) WatchDiagnostics(ctx context.Context, path string, changed func()) error {
	return w.watch(ctx, path, func() []string {
		// Reads report the errors.
		paths, _ := withTree(ctx, w, path, w.parsing, func(tree *ast.Tree, _ *diag.List) ([]string, error) {
			return references(path, tree), nil
		})
		return paths
	}, changed)
}

func (w *Workspace) watch(ctx context.Context, path string, others func() []string, changed func()) error {
	if !w.serves(path) {
		return resources.ErrNotFound
	}
	return watch.Paths(ctx, func() []string {
		var paths []string
		for _, name := range append(others(), path) {
			if local, err := filepath.Localize(name); err == nil {
				paths = append(paths, filepath.Join(w.dir, local))
			}
		}
		return paths
	}, changed)
}

// references returns the paths at which the templates that path names could be.
func references(path string, tree *ast.Tree) (paths []string) {
	seen := map[string]bool{".": true}
	tree.Walk(tree.Node(ast.Root), func(n *ast.Node) bool {
		if n.Kind != ast.Extends && n.Kind != ast.Include && n.Kind != ast.Import && n.Kind != ast.FromImport {
			return len(paths) < maxWatched
		}
		names, _ := tree.Targets(n)
		for _, name := range names {
			for _, p := range candidates(path, name) {
				if !seen[p] && !confine.Hidden(p) && len(paths) < maxWatched {
					seen[p], paths = true, append(paths, p)
				}
			}
		}
		return false
	})
	return paths
}
