package main

import (
	"context"

	"github.com/mcpres/mcpres/examples/internal/demogame"
)

var libregnumGroup = &group{
	name:         "libregnum",
	base:         "libregnum://",
	instructions: "has a running game: start at ecs/types, then ecs/query?where=Hull.health<10; also engine/log and screenshot/current.",
	useful: func(_ context.Context, w *workspace) bool {
		return w.demo || w.groups != nil // the game needs no files, only to be asked for
	},
	add: func(_ context.Context, b *builder, base string) error {
		game := demogame.Start()
		b.onExit(game.Stop)
		return b.mux.Add(base, game.Routes()...)
	},
}
