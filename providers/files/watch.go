package files

import (
	"context"
	"errors"
	"path"
	"path/filepath"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/ignore"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

func (t *Tree) watch(ctx context.Context, req *resources.Request, changed func()) error {
	name, _, err := t.target(req)
	if err != nil {
		return err
	}
	tenant, err := t.tenant(req)
	if err != nil {
		return err
	}
	name, err = t.watchedName(ctx, req, name)
	if err != nil {
		return err
	}
	if watcher, ok := t.fsys.(Watcher); ok {
		return watcher.WatchFile(ctx, path.Join(tenant, name), changed)
	}
	root := watch.Root{Dir: filepath.Join(t.dir, tenant), Hides: t.hides}
	return root.Names(ctx, watch.Fixed(name), changed)
}

// watchedName returns name as it is stored. It refuses what will not be served,
// but not what is only missing: the file, or the root, may appear later.
func (t *Tree) watchedName(ctx context.Context, req *resources.Request, name string) (string, error) {
	s, err := t.open(req)
	if err != nil {
		return name, nil //nolint:nilerr // a read reports it
	}
	defer s.close()
	if t.opts.HideIgnored && s.ignore.Withheld(s.storedName(ctx, name)) {
		return "", resources.ErrNotFound
	}
	stored, _, err := s.find(ctx, name)
	if errors.Is(err, confine.ErrOutside) {
		return "", err
	}
	if err != nil {
		stored = name
	}
	return stored, nil
}

func (t *Tree) watchList(ctx context.Context, req *resources.Request, changed func()) error {
	tenant, err := t.tenant(req)
	if err != nil {
		return unlessMissing(err)
	}
	tree := ignore.Tree{Dir: filepath.Join(t.dir, tenant), Hides: t.hides}
	if t.opts.HideIgnored {
		tree.Keep = func(name string) bool { return !ignore.IsCredential(name) }
	}
	return tree.Watch(ctx, changed)
}
