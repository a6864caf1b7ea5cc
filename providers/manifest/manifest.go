// Package manifest serves a project's own manifest, such as its aam.yaml or
// package.json, at the pattern "manifest".
//
// Secrets are masked as in package config. The keys of a dependency or file
// list are names, so a dependency called "token" keeps its version.
package manifest

import (
	"context"

	"github.com/mcpres/mcpres/providers/kit"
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

// Routes returns the group's one route, named "manifest".
func Routes(src Source) []resources.Route { return RoutesWith(src, nil) }

// RoutesWith is [Routes] with further keys to mask, or keys to leave alone.
func RoutesWith(src Source, opts *kit.MaskOptions) []resources.Route {
	route := resources.Route{
		Pattern:     "manifest",
		Name:        "manifest",
		Title:       "Project manifest",
		Description: "The project's own manifest, or null if it has none.",
	}
	if w, ok := src.(Watcher); ok {
		route.Watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchManifest(ctx, changed)
		}
	}
	return kit.MaskRoutes(opts, resources.Typed(route, func(ctx context.Context, _ *resources.Request, _ struct{}) (any, error) {
		return src.Manifest(ctx)
	}))
}
