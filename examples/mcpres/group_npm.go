package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/npm"
)

var npmGroup = &group{
	name:         "npm",
	base:         "npm://",
	instructions: "has Node dependencies: packages/NAME for the version in use, why, its code and types; packages/installed?select=$[?@.direct].name.",
	needs:        "package.json",
	useful: func(ctx context.Context, w *workspace) bool {
		return npm.New(w.root(), w.depsOptions()).Found(ctx)
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, npm.New(b.root(), b.depsOptions()).Routes()...)
	},
}
