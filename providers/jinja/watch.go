package jinja

import (
	"context"

	"github.com/mcpres/mcpres/providers/jinja/internal/project"
	"github.com/mcpres/mcpres/resources"
)

// WatchAST implements [templates.Watcher]. The template need not exist yet.
func (w *Workspace) WatchAST(ctx context.Context, path string, changed func()) error {
	return w.watchFile(ctx, path, func(s *project.Snapshot) (any, error) { return s.Reading(path) }, changed)
}

// WatchDiagnostics implements [templates.Watcher]. It also reports a change to
// another file, if that changes this one's findings.
func (w *Workspace) WatchDiagnostics(ctx context.Context, path string, changed func()) error {
	return w.watchFile(ctx, path, func(s *project.Snapshot) (any, error) { return s.Diagnostics(path) }, changed)
}

// WatchOutline implements [templates.ProjectWatcher].
func (w *Workspace) WatchOutline(ctx context.Context, path string, changed func()) error {
	return w.watchFile(ctx, path, func(s *project.Snapshot) (any, error) { return s.Outline(path) }, changed)
}

// WatchCheck implements [templates.ProjectWatcher].
func (w *Workspace) WatchCheck(ctx context.Context, keep func(path string) bool, changed func()) error {
	return w.project.Watch(ctx, "", func(s *project.Snapshot) (any, error) { return s.Check(keep) }, changed)
}

// WatchList implements [templates.ProjectWatcher].
func (w *Workspace) WatchList(ctx context.Context, changed func()) error {
	return w.project.WatchList(ctx, changed)
}

func (w *Workspace) watchFile(ctx context.Context, path string, read func(*project.Snapshot) (any, error), changed func()) error {
	if !w.project.MayServe(ctx, path) {
		return resources.ErrNotFound
	}
	return w.project.Watch(ctx, path, read, changed)
}
