package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/npm"
)

var npmGroup = &group{
	name: "npm",
	base: "npm://",
	instructions: "has the project's npm packages: manifest, packages/NAME for one's versions and who requires it, " +
		"and packages/installed, which can be long (try ?select=$[?@.direct].name).",
	needs: "package.json or package-lock.json",
	useful: func(_ context.Context, w *workspace) bool {
		return w.has("package.json", "package-lock.json")
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, npm.New(b.root(), &npm.Options{Home: b.home}).Routes()...)
	},
}
