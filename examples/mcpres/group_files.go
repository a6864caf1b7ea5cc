package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/files"
)

var filesGroup = &group{
	name:         "files",
	base:         "file:///",
	instructions: "has the project's files and folders, by their path from its root.",
	add: func(_ context.Context, b *builder, base string) error {
		return b.mux.Add(base, files.New(b.root(), nil).Routes()...)
	},
}
