package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/aam"
)

var aamGroup = &group{
	name:         "aam",
	base:         "aam://",
	instructions: "has the agent packages (AAM): config, manifest, packages/installed and sources.",
	needs:        "aam.yaml or .aam folder",
	useful: func(_ context.Context, w *workspace) bool {
		return aam.New(w.root(), &aam.Options{Home: w.home}).Exists()
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, aam.New(b.root(), &aam.Options{Home: b.home}).Routes()...)
	},
}
