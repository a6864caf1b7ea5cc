// Game serves a running game over stdio. It is a host to copy from: replace
// demogame with your own game.
package main

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/examples/internal/demogame"
	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

func main() {
	game := demogame.New() // its spawns and deaths call game.Objects.Put and Remove
	loop := gameloop.New(nil)

	// A resource of the game's own.
	stats := resources.Route{
		Pattern:  "my-game/stats",
		Name:     "stats",
		MIMEType: "application/json",
		Read:     gameloop.Read(loop, func(*resources.Request) (any, error) { return &game.Stats, nil }),
	}
	mux := resources.NewMux(nil)
	err := mux.Add("libregnum://", slices.Concat(
		engine.Routes(engine.Func(demogame.Version, game.State), engine.On(loop), engine.WithLog(game.Log)),
		ecs.Routes(&game.Objects, ecs.On(loop)),
		screenshot.Routes(loop),
		[]resources.Route{stats},
	)...)
	if err != nil {
		log.Fatal(err)
	}

	go func() {
		for range time.Tick(demogame.Step) {
			game.Update()
			loop.Tick()
			loop.Drawn(game.Draw())
		}
	}()

	server := mux.NewServer(&mcp.Implementation{Name: "harbour", Version: demogame.Version}, nil)
	if err := serve.Stdio(context.Background(), server, nil); err != nil {
		log.Fatal(err)
	}
}
