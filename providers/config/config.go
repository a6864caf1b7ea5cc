// Package config serves a program's configuration, with its secrets masked,
// at the pattern "config".
//
// At any depth, "***" replaces the value of a key such as token, password,
// client_secret or apiKey, in any spelling, and the credentials in a URL's
// user info or query. Keys that only describe a secret (token_file,
// max_tokens) are left alone, and so are booleans, null and empty values. The
// source's errors are masked too.
package config

import (
	"context"

	"github.com/mcpres/mcpres/providers/kit"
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

// An Option adjusts [Routes].
type Option func(*settings)

type settings struct{ mask kit.MaskOptions }

// SecretKeys masks further keys. They match by whole words, in any spelling:
// "webhook_url" covers webhookURL and SLACK-WEBHOOK-URL.
func SecretKeys(keys ...string) Option {
	return func(s *settings) { s.mask.SecretKeys = append(s.mask.SecretKeys, keys...) }
}

// HarmlessKeys names keys to leave alone, as [kit.MaskOptions] describes.
func HarmlessKeys(keys ...string) Option {
	return func(s *settings) { s.mask.HarmlessKeys = append(s.mask.HarmlessKeys, keys...) }
}

// Routes returns the group's one route, named "config".
func Routes(src Source, opts ...Option) []resources.Route {
	var s settings
	for _, opt := range opts {
		opt(&s)
	}
	route := resources.Route{
		Pattern:     "config",
		Name:        "config",
		Title:       "Configuration",
		Description: "The configuration in effect, with secrets masked.",
	}
	if w, ok := src.(Watcher); ok {
		route.Watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchConfig(ctx, changed)
		}
	}
	return kit.MaskRoutes(&s.mask, resources.Typed(route, func(ctx context.Context, _ *resources.Request, _ struct{}) (any, error) {
		return src.Config(ctx)
	}))
}
