// Package manifest serves a project's own manifest, such as its aam.yaml or
// package.json, at the pattern "manifest".
//
// Secrets are masked as in package config. The keys of a dependency or file
// list are names, so a dependency called "token" keeps its version.
package manifest

import (
	"cmp"
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust [Routes]. Nil gives the defaults.
type Options struct {
	// Watch, if it is set, lets clients subscribe. It sets up and returns. Until
	// ctx ends, it calls changed whenever the manifest may have changed.
	Watch func(ctx context.Context, changed func()) error

	// Mask names further keys to mask, and keys to leave alone.
	Mask *mask.Options
}

// Routes returns the group's one route, named "manifest". It serves what read
// returns, as JSON. A json.RawMessage keeps its key order and every digit.
func Routes[T any](read func(context.Context) (T, error), opts *Options) []resources.Route {
	o := *cmp.Or(opts, &Options{})
	route := resources.Route{
		Pattern:     "manifest",
		Name:        "manifest",
		Title:       "Project manifest",
		Description: "The project's own manifest, or null if it has none.",
	}
	if o.Watch != nil {
		route.Watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return o.Watch(ctx, changed)
		}
	}
	return mask.Routes(o.Mask, resources.Typed(route, func(ctx context.Context, _ *resources.Request, _ struct{}) (any, error) {
		return read(ctx)
	}))
}
