// Package mcpres is the root of a library for serving MCP (Model Context
// Protocol) resources on the official Go SDK. It has no API of its own.
//
// Start with [github.com/mcpres/mcpres/resources], which routes reads to
// handlers by URI template, and adds listing, completion, subscriptions and
// access control. Its matcher, [github.com/mcpres/mcpres/router], can be
// used alone.
//
// [github.com/mcpres/mcpres/providers] describes the resources that come
// ready-made.
package mcpres
