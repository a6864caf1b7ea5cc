package packages

import (
	"context"
	"slices"

	"github.com/mcpres/mcpres/resources"
)

// listWatcher returns a route's WatchList, or nil if src cannot be watched. It
// announces only a change of names: a new version leaves the list as it was.
func listWatcher(src Source) func(context.Context, *resources.Request, func()) error {
	var watch func(ctx context.Context, changed func()) error
	switch w := src.(type) {
	case NameWatcher:
		watch = w.WatchPackageNames
	case Watcher:
		watch = func(ctx context.Context, changed func()) error { return w.WatchPackages(ctx, "", changed) }
	default:
		return nil
	}
	return func(ctx context.Context, _ *resources.Request, changed func()) error {
		// A source may call this while it holds its own lock, so it must not call back.
		events := make(chan struct{}, 1)
		notify := func() {
			select {
			case events <- struct{}{}:
			default:
			}
		}
		if err := watch(ctx, notify); err != nil {
			return err
		}
		last := namesOrNone(ctx, src)
		go func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-events:
				}
				if names := namesOrNone(ctx, src); !slices.Equal(names, last) {
					last = names
					changed()
				}
			}
		}()
		return nil
	}
}

// namesOrNone returns what a client's list would have. If the source fails or
// panics, that is nothing, and the Mux logs the cause when a client lists.
func namesOrNone(ctx context.Context, src Source) []string {
	defer func() { _ = recover() }()
	names, err := packageNames(ctx, src)
	if err != nil {
		return nil
	}
	return slices.Clone(names)
}
