package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/files"
)

var filesGroup = &group{
	name: "files",
	base: "file:///",
	instructions: "has the project's files and folders, by path. " +
		"A folder's URI takes ?glob=**/*.go to find files, and ?grep=REGEXP (also &glob= &icase=true &context=2 &count=true) to find lines.",
	add: func(_ context.Context, b *builder, base string) error {
		tree := files.New(b.root(), &files.Options{Policy: b.policy(), Mask: b.mask()})
		return b.mux.Add(base, tree.Routes()...)
	},
}
