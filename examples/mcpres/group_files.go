package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/files"
)

var filesGroup = &group{
	name: "files",
	base: "file:///",
	instructions: "has the project's files and folders, by their path from its root. " +
		"A folder's URI takes ?glob=**/*.go to find files, and ?grep=REGEXP (with optional &glob= and &icase=true) to find lines.",
	add: func(_ context.Context, b *builder, base string) error {
		tree := files.New(b.root(), &files.Options{Dotfiles: b.hidden, HideIgnored: b.hideIgnored})
		return b.mux.Add(base, tree.Routes()...)
	},
}
