// Package resources serves MCP resources from a table of URI templates, on the
// official Go SDK's server.
//
// A [Route] joins a pattern to a [Handler]. A [Mux] holds routes, and
// [Mux.NewServer] or [Mux.Mount] puts it on a server. A group is just a
// []Route, which a host adds under any base:
//
//	mux := resources.NewMux(nil)
//	err := mux.Add("mygame://", ecs.Routes(world)...)
//	server := mux.NewServer(&mcp.Implementation{Name: "mygame"}, nil)
//
// Everything else is optional, and is a field of a Route or of [Options]:
// instances and completion ([Route.List]), live updates ([Route.Watch],
// [Mux.Notify]), access control ([Options.Authorize]) and [Middleware]. [Typed]
// binds variables to a struct, and a [Collection] serves items that have keys.
// [Options.View] lets a model read any resource in parts, and an [Observer] sees
// every request.
//
// The defaults are safe. A panic, a slow handler or an oversized result costs
// one request. An unknown query key is refused, and so is ".." in a path
// variable. Clients see the text of an [Error] only; other errors go to the log.
// Results are private and uncached.
package resources
