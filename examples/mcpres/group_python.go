package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/python"
)

var pythonGroup = &group{
	name:         "python",
	base:         "python://",
	instructions: "has Python dependencies: packages/NAME for the version in use, why and its code; packages/installed.",
	needs:        "pyproject.toml, requirements.txt or setup.py",
	useful: func(ctx context.Context, w *workspace) bool {
		return python.New(w.root(), w.depsOptions()).Found(ctx)
	},
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, python.New(b.root(), b.depsOptions()).Routes()...)
	},
}
