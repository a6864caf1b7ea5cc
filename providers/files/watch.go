package files

import (
	"context"
	"errors"
	"path"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

func (t *Tree) watch(ctx context.Context, req *resources.Request, changed func()) error {
	p, err := t.placeFor(ctx, req)
	if err != nil {
		return err
	}
	name, _, err := p.target(req)
	if err != nil {
		return err
	}
	name, err = t.watchedName(ctx, req, name)
	if err != nil {
		return err
	}
	if watcher, ok := t.fsys.(Watcher); ok {
		tenant, _ := t.tenant(req) // placeFor has checked it
		return watcher.WatchFile(ctx, path.Join(tenant, name), changed)
	}
	return p.folder.Watch(ctx, watch.Fixed(name), changed)
}

// watchedName returns name as it is stored. It refuses what will not be served,
// but not what is only missing: the file, or the root, may appear later.
func (t *Tree) watchedName(ctx context.Context, req *resources.Request, name string) (string, error) {
	s, err := t.open(ctx, req)
	if err != nil {
		return name, nil //nolint:nilerr // a read reports it
	}
	defer s.close()
	f, err := s.find(ctx, name)
	var refusal *policy.Refusal
	switch {
	case errors.Is(err, confine.ErrOutside), errors.As(err, &refusal):
		return "", err
	case err != nil:
		return name, nil //nolint:nilerr // likewise
	}
	return f.name, nil
}

func (t *Tree) watchList(ctx context.Context, req *resources.Request, changed func()) error {
	p, err := t.placeFor(ctx, req)
	if err != nil {
		return unlessMissing(err)
	}
	return p.folder.WatchTree(ctx, changed)
}
