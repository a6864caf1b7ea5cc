package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/cargo"
)

var cargoGroup = &group{
	name:         "cargo",
	base:         "cargo://",
	instructions: "has Rust dependencies: packages/NAME for the version in use, why and its code; packages/installed.",
	needs:        "Cargo.toml",
	useful: func(ctx context.Context, w *workspace) bool {
		return cargo.New(w.root(), w.depsOptions()).Found(ctx)
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, cargo.New(b.root(), b.depsOptions()).Routes()...)
	},
}
