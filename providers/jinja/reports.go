package jinja

import (
	"context"
	"errors"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/internal/allowed"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/project"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// withSnapshot calls use with the folder as the caller in ctx may see it.
func withSnapshot[T any](ctx context.Context, w *Workspace, use func(*project.Snapshot) (T, error)) (T, error) {
	return project.With(ctx, w.project, func(path string) bool { return allowed.Path(ctx, path) }, use)
}

// Builtins implements [builtins.Source]. The result is sorted by name. It has
// the names of the dialects that the folder uses, and those that it declares.
func (w *Workspace) Builtins(ctx context.Context, kind builtins.Kind) ([]builtins.Doc, error) {
	return w.project.Builtins(ctx, kind)
}

// Templates implements [templates.Source].
func (w *Workspace) Templates(ctx context.Context, prefix string, yield func(path string) bool) error {
	return w.list(ctx, prefix, false, yield)
}

// Checked implements [templates.Checker]. Besides the templates, it yields
// Ansible's playbooks and task files.
func (w *Workspace) Checked(ctx context.Context, prefix string, yield func(path string) bool) error {
	return w.list(ctx, prefix, true, yield)
}

func (w *Workspace) list(ctx context.Context, prefix string, tasks bool, yield func(path string) bool) error {
	_, err := withSnapshot(ctx, w, func(s *project.Snapshot) (struct{}, error) { return struct{}{}, s.List(prefix, tasks, yield) })
	return emptyIfMissing(err)
}

// emptyIfMissing takes a folder that does not exist yet for an empty one.
func emptyIfMissing(err error) error {
	if errors.Is(err, resources.ErrNotFound) {
		return nil
	}
	return err
}

// AST implements [templates.Source]. A template with syntax errors has a tree
// too. The memory that it takes is bounded by maxBytes and the file's size.
func (w *Workspace) AST(ctx context.Context, path string, maxBytes int) (templates.AST, error) {
	return withSnapshot(ctx, w, func(s *project.Snapshot) (templates.AST, error) { return s.AST(path, maxBytes) })
}

// Diagnostics implements [templates.Source].
func (w *Workspace) Diagnostics(ctx context.Context, path string) ([]templates.Diagnostic, error) {
	found, err := withSnapshot(ctx, w, func(s *project.Snapshot) ([]templates.Diagnostic, error) { return s.Diagnostics(path) })
	return append([]templates.Diagnostic{}, found...), err
}

// Outline implements [templates.Outliner].
func (w *Workspace) Outline(ctx context.Context, path string) (templates.Outline, error) {
	return withSnapshot(ctx, w, func(s *project.Snapshot) (templates.Outline, error) { return s.Outline(path) })
}

// Check implements [templates.Checker]. Of the files that were checked before,
// it works out again only those that have changed or depend on a change.
func (w *Workspace) Check(ctx context.Context, keep func(path string) bool) ([]templates.CheckedFile, error) {
	files, err := withSnapshot(ctx, w, func(s *project.Snapshot) ([]templates.CheckedFile, error) { return s.Check(keep) })
	return files, emptyIfMissing(err)
}

// Found reports whether the folder has a file that is known to be Jinja. It is
// quick, so in a very large folder it may miss one.
func (w *Workspace) Found(ctx context.Context) bool {
	found, _ := withSnapshot(ctx, w, func(s *project.Snapshot) (bool, error) { return s.HasJinja(), nil })
	return found
}

// Watch implements [templates.Watcher]. A template need not exist yet, and a
// change to another file counts if it changes the report.
func (w *Workspace) Watch(ctx context.Context, topic templates.Topic, changed func()) error {
	return w.project.Watch(ctx, topic, changed)
}

// Codes implements [templates.Checker].
func (*Workspace) Codes() []string {
	codes := make([]string, len(diag.Codes))
	for i, code := range diag.Codes {
		codes[i] = string(code)
	}
	return codes
}
