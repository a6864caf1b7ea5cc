package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/gomod"
)

var goGroup = &group{
	name:         "go",
	base:         "go://",
	instructions: "has Go dependencies: docs/IMPORT_PATH?symbol=Name for the API at the version in use, packages/MODULE for why it is there and its code.",
	needs:        "go.mod or go.work",
	useful: func(ctx context.Context, w *workspace) bool {
		return gomod.New(w.root(), w.depsOptions()).Found(ctx)
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, gomod.New(b.root(), b.depsOptions()).Routes()...)
	},
}

// depsOptions are for each group that serves a package manager's projects.
func (w *workspace) depsOptions() *deps.Options {
	return &deps.Options{Home: w.home, Policy: w.policy(), Mask: w.mask()}
}
