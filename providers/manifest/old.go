package manifest

import (
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// A Source provides the manifest.
type Source interface {
	// Manifest returns a value that encoding/json can encode, or nil if the
	// project has none. A json.RawMessage keeps its key order and every digit.
	Manifest(ctx context.Context) (any, error)
}

// A Watcher is a Source that announces changes.
type Watcher interface {
	// WatchManifest sets up and returns. Until ctx ends, it calls changed
	// whenever the manifest may have changed.
	WatchManifest(ctx context.Context, changed func()) error
}

// RoutesWith is [Routes], until its callers have moved.
func RoutesWith(src Source, opts *mask.Options) []resources.Route {
	return Routes(src, &Options{Mask: opts})
}

// Routes takes a function and *Options, or a Source until its callers have moved.
func Routes(src any, opts ...any) []resources.Route {
	o := Options{Mask: &mask.Options{}}
	for _, opt := range opts {
		switch opt := opt.(type) {
		case *Options:
			if opt != nil {
				o = *opt
			}
		case func(*mask.Options):
			opt(o.Mask)
		}
	}
	if w, ok := src.(Watcher); ok {
		o.Watch = w.WatchManifest
	}
	if s, ok := src.(Source); ok {
		return routes(s.Manifest, &o)
	}
	return routes(src.(func(context.Context) (any, error)), &o)
}
