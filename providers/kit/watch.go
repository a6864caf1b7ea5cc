package kit

import (
	"context"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// Watch returns a function for a route's Watch or WatchList field that watches
// the named files and folders. [Folder.WatchFunc] says what counts as a change.
func (f *Folder) Watch(names ...string) func(ctx context.Context, req *resources.Request, changed func()) error {
	return func(ctx context.Context, _ *resources.Request, changed func()) error {
		return f.WatchFunc(ctx, watch.Fixed(names...), changed)
	}
}

// WatchFunc calls changed after any change to the files or folders that names
// returns, until ctx ends. It returns once the watch is in place.
//
// A name need not exist, and its watch survives a save by rename. A folder
// stands for its direct entries and their contents. A link that leads out of f
// is not followed, and a change to a file that f refuses is no change.
//
// names is asked again after each change, so the set may depend on the files.
// A burst of changes gives few calls, the last of them after the last change; a
// call with nothing changed is possible.
//
// All watches in a process share one system watcher. A folder is polled once a
// second if the system will not watch it, and outside Linux if only its names
// matter. Polling sees every entry come and go, but writes to only 5,000 of them.
func (f *Folder) WatchFunc(ctx context.Context, names func() []string, changed func()) error {
	return f.place.Watch(ctx, names, changed)
}
