// Package demogame is the sample game: a harbour at dusk and the reef below
// it, drawn in software, with no window.
//
// A [Game] knows nothing of goroutines, like most games. [Start] runs one in
// the background and gives its routes; examples/game shows the same wiring.
package demogame

import (
	"context"
	"slices"
	"time"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
	"github.com/mcpres/mcpres/resources"
)

// A Host runs a Game on a goroutine of its own.
type Host struct {
	game   *Game
	loop   *gameloop.Loop
	cancel context.CancelFunc
	done   chan struct{}
}

// Start starts a game. Call Stop to end it.
func Start() *Host {
	ctx, cancel := context.WithCancel(context.Background())
	h := &Host{game: New(), loop: gameloop.New(nil), cancel: cancel, done: make(chan struct{})}
	go h.run(ctx)
	return h
}

func (h *Host) run(ctx context.Context) {
	defer close(h.done)
	defer h.loop.Stop()
	ticker := time.NewTicker(Step)
	defer ticker.Stop()
	for {
		h.game.Update()
		h.loop.Tick()
		h.loop.Drawn(h.game.Draw())
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Stop ends the game and waits for its goroutine. It may be called again.
func (h *Host) Stop() {
	h.cancel()
	<-h.done
}

// Routes returns the engine, ecs and screenshot groups and my-game/stats, for
// a base such as "libregnum://".
func (h *Host) Routes() []resources.Route {
	return slices.Concat(
		engine.Routes(engine.Func(Version, h.game.State), engine.On(h.loop), engine.WithLog(h.game.Log)),
		ecs.Routes(&h.game.Objects, ecs.On(h.loop)),
		screenshot.Routes(h.loop),
		[]resources.Route{{
			Pattern:     "my-game/stats",
			Name:        "stats",
			Description: "Ticks so far, and how many objects have spawned and died.",
			MIMEType:    "application/json",
			Read:        gameloop.Read(h.loop, func(*resources.Request) (any, error) { return &h.game.Stats, nil }),
		}},
	)
}
