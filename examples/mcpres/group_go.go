package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/gomod"
)

var goGroup = &group{
	name:         "go",
	base:         "go://",
	instructions: "has the project's Go modules: manifest, packages/installed, and packages/MODULE for one's licence, requirements and who requires it.",
	needs:        "go.mod or go.work",
	useful: func(_ context.Context, w *workspace) bool {
		return w.has("go.mod", "go.work")
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, gomod.New(b.root(), nil).Routes()...)
	},
}
