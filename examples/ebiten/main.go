// Ebiten serves a small Ebitengine game over stdio: balls that bounce in a
// window. Space pauses it.
package main

import (
	"context"
	"image/color"
	"log"
	"slices"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/vector"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

const width, height, floor, radius = 640, 360, 320, 20

var floorColour = color.RGBA{0x2f, 0x8f, 0xa3, 0xff}

type vec struct{ X, Y float64 }

type ball struct {
	id        string
	at, speed vec
	colour    color.RGBA
}

type game struct {
	balls  []*ball
	paused bool
	drawn  time.Time
	delta  time.Duration

	loop *gameloop.Loop
	quit context.Context
}

func (g *game) Update() error {
	if g.quit.Err() != nil {
		return ebiten.Termination
	}
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		g.paused = !g.paused
	}
	if !g.paused {
		for _, b := range g.balls {
			bounce(&b.at.X, &b.speed.X, width)
			bounce(&b.at.Y, &b.speed.Y, floor)
		}
	}
	g.loop.Tick()
	return nil
}

func bounce(at, speed *float64, wall float64) {
	if next := *at + *speed; next < radius || next > wall-radius {
		*speed = -*speed
	}
	*at += *speed
}

func (g *game) Draw(screen *ebiten.Image) {
	g.delta, g.drawn = time.Since(g.drawn), time.Now()
	vector.DrawFilledRect(screen, 0, floor, width, height-floor, floorColour, false)
	for _, b := range g.balls {
		vector.DrawFilledCircle(screen, float32(b.at.X), float32(b.at.Y), radius, b.colour, false)
	}
	g.loop.Drawn(screen)
}

func (*game) Layout(int, int) (int, int) { return width, height }

func (g *game) routes() []resources.Route {
	state := engine.Func("2.8.8", func() engine.State {
		return engine.State{
			FPS: ebiten.ActualFPS(), DeltaTime: g.delta.Seconds(), Paused: g.paused,
			TargetFPS: ebiten.TPS(), VSync: ebiten.IsVsyncEnabled(), FixedTimestep: true,
			Types: []string{"ball"},
		}
	})
	objects := ecs.Scan("court", func(add func(ecs.Entity)) {
		for _, b := range g.balls {
			add(ecs.Entity{
				ID: b.id, Name: "Ball", Active: true,
				Transform:  &ecs.Transform{X: b.at.X, Y: b.at.Y, ScaleX: 1, ScaleY: 1},
				Components: []ecs.Component{{Type: "Speed", Value: &b.speed}, {Type: "Colour", Value: &b.colour}},
			})
		}
	})
	return slices.Concat(
		engine.Routes(state, engine.On(g.loop)),
		ecs.Routes(objects, ecs.On(g.loop)),
		screenshot.Routes(g.loop),
	)
}

func main() {
	quit, disconnected := context.WithCancel(context.Background())
	g := &game{loop: gameloop.New(nil), quit: quit, drawn: time.Now(), balls: []*ball{
		{"amber", vec{100, 150}, vec{3, 2}, color.RGBA{0xff, 0xb3, 0x47, 0xff}},
		{"coral", vec{500, 200}, vec{-2, 3}, color.RGBA{0xff, 0x7a, 0x6b, 0xff}},
		{"mint", vec{200, 100}, vec{}, color.RGBA{0x8f, 0xe3, 0xd8, 0xff}},
	}}

	mux := resources.NewMux(nil)
	if err := mux.Add("libregnum://", g.routes()...); err != nil {
		log.Fatal(err)
	}
	go func() {
		defer disconnected()
		server := mux.NewServer(&mcp.Implementation{Name: "balls"}, nil)
		if err := serve.Stdio(quit, server, nil); err != nil {
			log.Print(err)
		}
	}()

	ebiten.SetWindowSize(width, height)
	ebiten.SetWindowTitle("Balls")
	if err := ebiten.RunGame(g); err != nil { // it needs the main goroutine
		log.Fatal(err)
	}
}
