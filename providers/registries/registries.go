// Package registries serves the package registries that a program is set up to
// use, at the pattern "registries". The credentials in their URLs are masked,
// and so is a segment of a path that looks generated, which may be a token.
package registries

import (
	"context"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// A Source provides the registries.
type Source interface {
	// Registries returns them in the order in which they are shown.
	Registries(ctx context.Context) ([]Registry, error)
}

// A Watcher is a Source that announces changes.
type Watcher interface {
	// WatchRegistries sets up and returns. Until ctx ends, it calls changed
	// whenever the registries may have changed.
	WatchRegistries(ctx context.Context, changed func()) error
}

// A Registry is a place that packages are installed from.
type Registry struct {
	Name       string `json:"name"`
	URL        string `json:"url"`
	Type       string `json:"type"` // such as "local" or "http"
	Default    bool   `json:"is_default"`
	Accessible *bool  `json:"accessible"` // nil if it was not checked
}

// Routes returns the group's one route, named "registries".
func Routes(src Source) []resources.Route {
	route := resources.Route{
		Pattern:     "registries",
		Name:        "registries",
		Title:       "Registries",
		Description: "The configured package registries, in order.",
	}
	if w, ok := src.(Watcher); ok {
		route.Watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchRegistries(ctx, changed)
		}
	}
	return mask.Routes(nil, resources.Typed(route, func(ctx context.Context, _ *resources.Request, _ struct{}) ([]Registry, error) {
		list, err := src.Registries(ctx)
		if list == nil {
			list = []Registry{}
		}
		return list, err
	}))
}
