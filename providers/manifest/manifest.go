// Package manifest serves a project's own manifest, such as its aam.yaml or
// package.json, at the pattern "manifest".
//
// Secrets are masked as in package config. The keys of a dependency or file
// list are names, so a dependency called "token" keeps its version.
package manifest

import (
	"context"

	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/resources"
)

// Options adjust [Routes], with the fields of [config.Options]. Nil gives the defaults.
type Options config.Options

// Routes returns the group's one route, named "manifest". It serves what read
// returns, as JSON. A json.RawMessage keeps its key order and every digit.
func Routes[T any](read func(context.Context) (T, error), opts *Options) []resources.Route {
	route := config.Routes(read, (*config.Options)(opts))[0]
	route.Pattern, route.Name = "manifest", "manifest"
	route.Title = "Project manifest"
	route.Description = "The project's own manifest, or null if it has none."
	return []resources.Route{route}
}
