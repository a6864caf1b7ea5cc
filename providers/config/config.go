// Package config serves a program's configuration, with its secrets masked,
// at the pattern "config".
//
// At any depth, "***" replaces the value of a key such as token, password,
// client_secret or apiKey, in any spelling, and the credentials in a URL. Keys
// that only describe a secret (token_file, max_tokens) are left alone, and so
// are booleans, null and empty values. Errors are masked too.
package config

import (
	"cmp"
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust [Routes]. Nil gives the defaults.
type Options struct {
	// Watch, if it is set, lets clients subscribe. It sets up and returns. Until
	// ctx ends, it calls changed whenever the configuration may have changed.
	Watch func(ctx context.Context, changed func()) error

	// Mask names further keys to mask, and keys to leave alone.
	Mask *mask.Options
}

// Routes returns the group's one route, named "config". It serves what read
// returns, as JSON. A json.RawMessage keeps its key order and every digit.
func Routes[T any](read func(context.Context) (T, error), opts *Options) []resources.Route {
	o := *cmp.Or(opts, &Options{})
	route := resources.Route{
		Pattern:     "config",
		Name:        "config",
		Title:       "Configuration",
		Description: "The configuration in effect, with secrets masked.",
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
