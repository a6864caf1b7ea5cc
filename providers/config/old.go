package config

import (
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// A Source provides the configuration.
type Source interface {
	// Config returns a value that encoding/json can encode. It is not
	// modified. A json.RawMessage keeps its key order and every digit.
	Config(ctx context.Context) (any, error)
}

// A Watcher is a Source that announces changes.
type Watcher interface {
	// WatchConfig sets up and returns. Until ctx ends, it calls changed
	// whenever the configuration may have changed.
	WatchConfig(ctx context.Context, changed func()) error
}

// SecretKeys is the field of [mask.Options], until its callers have moved.
func SecretKeys(keys ...string) func(*mask.Options) {
	return func(o *mask.Options) { o.SecretKeys = keys }
}

// HarmlessKeys is the field of [mask.Options], until its callers have moved.
func HarmlessKeys(keys ...string) func(*mask.Options) {
	return func(o *mask.Options) { o.HarmlessKeys = keys }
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
		o.Watch = w.WatchConfig
	}
	if s, ok := src.(Source); ok {
		return routes(s.Config, &o)
	}
	return routes(src.(func(context.Context) (any, error)), &o)
}
