package main

import (
	"context"

	"github.com/mcpres/mcpres/providers/files"
)

// searchHelp names the query keys of files, which its patterns do not show.
const searchHelp = "A folder's URI takes ?glob=**/*.go to find files, and ?grep=REGEXP (with optional &glob= and &icase=true) to find lines."

var filesGroup = &group{
	name:         "files",
	base:         "file:///",
	instructions: "has the project's files and folders, by their path from its root. " + searchHelp,
	add: func(_ context.Context, b *builder, base string) error {
		routes := files.New(b.root(), &files.Options{Dotfiles: b.hidden, HideIgnored: b.hideIgnored}).Routes()
		if b.assistant { // some clients do not show a model the instructions
			for i := range routes {
				routes[i].Description += " " + searchHelp
			}
		}
		return b.mux.Add(base, routes...)
	},
}
