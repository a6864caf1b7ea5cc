// Ebiten serves a small Ebitengine game over stdio: balls that bounce in a
// window. A ball that hits a wall throws a spark. Space pauses it.
package main

import (
	"context"
	"image/color"
	"log"
	"log/slog"
	"os"
	"slices"
	"strconv"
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
	sparks    []string // the ids of those that still glow
}

func (b *ball) describe() ecs.Entity {
	return ecs.Entity{
		ID: b.id, Name: "Ball", Active: true, Children: b.sparks,
		Transform:  &ecs.Transform{X: b.at.X, Y: b.at.Y, ScaleX: 1, ScaleY: 1},
		Components: []ecs.Component{{Type: "Speed", Value: &b.speed}, {Type: "Colour", Value: &b.colour}},
	}
}

// A spark flies towards the viewer, so it grows, until its ticks run out.
type spark struct {
	id    string
	from  *ball
	at    vec
	z     float64
	ticks int
}

func (s *spark) describe() ecs.Entity {
	return ecs.Entity{
		ID: s.id, Name: "Spark", Active: true, Parent: s.from.id,
		Transform:  &ecs.Transform{X: s.at.X, Y: s.at.Y, Z: s.z, ScaleX: 1, ScaleY: 1, ScaleZ: 1, Quaternion: ecs.Quaternion{W: 1}},
		Components: []ecs.Component{{Type: "TicksLeft", Value: &s.ticks}},
	}
}

type game struct {
	balls  []*ball
	sparks []*spark
	thrown int // sparks so far, so that no id is used twice
	paused bool
	drawn  time.Time
	delta  time.Duration

	objects ecs.Index
	loop    *gameloop.Loop
	quit    context.Context
}

func (g *game) Update() error {
	if g.quit.Err() != nil {
		return ebiten.Termination
	}
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		g.paused = !g.paused
	}
	if !g.paused {
		g.move()
		g.objects.Notify()
	}
	g.loop.Tick()
	return nil
}

func (g *game) move() {
	for _, b := range g.balls {
		hitSide := bounce(&b.at.X, &b.speed.X, width)
		hitEnd := bounce(&b.at.Y, &b.speed.Y, floor)
		if hitSide || hitEnd {
			slog.Info("bounce", "ball", b.id, "at", b.at)
			g.throwSpark(b)
		}
	}
	g.sparks = slices.DeleteFunc(g.sparks, func(s *spark) bool {
		s.z += 0.1
		s.ticks--
		if s.ticks > 0 {
			return false
		}
		s.from.sparks = s.from.sparks[1:] // the oldest goes out first
		g.objects.Remove(s.id)
		return true
	})
}

func (g *game) throwSpark(b *ball) {
	g.thrown++
	s := &spark{id: "spark-" + strconv.Itoa(g.thrown), from: b, at: b.at, ticks: 90}
	g.sparks, b.sparks = append(g.sparks, s), append(b.sparks, s.id)
	g.objects.Put("effects", s.describe)
}

func bounce(at, speed *float64, wall float64) (hit bool) {
	if next := *at + *speed; next < radius || next > wall-radius {
		*speed, hit = -*speed, true
	}
	*at += *speed
	return hit
}

func (g *game) Draw(screen *ebiten.Image) {
	g.delta, g.drawn = time.Since(g.drawn), time.Now()
	vector.DrawFilledRect(screen, 0, floor, width, height-floor, floorColour, false)
	for _, s := range g.sparks {
		vector.DrawFilledCircle(screen, float32(s.at.X), float32(s.at.Y), float32(s.z), s.from.colour, false)
	}
	for _, b := range g.balls {
		vector.DrawFilledCircle(screen, float32(b.at.X), float32(b.at.Y), radius, b.colour, false)
	}
	g.loop.Drawn(screen)
}

func (*game) Layout(int, int) (int, int) { return width, height }

func (g *game) routes(records *engine.Log) []resources.Route {
	state := engine.Func("2.8.8", func() engine.State {
		return engine.State{
			FPS: ebiten.ActualFPS(), DeltaTime: g.delta.Seconds(), Paused: g.paused,
			TargetFPS: ebiten.TPS(), VSync: ebiten.IsVsyncEnabled(), FixedTimestep: true,
			Types: []string{"ball", "spark"},
		}
	})
	return slices.Concat(
		engine.Routes(state, engine.On(g.loop), engine.WithLog(records)),
		ecs.Routes(&g.objects, ecs.On(g.loop)),
		screenshot.Routes(g.loop),
	)
}

func main() {
	quit, disconnected := context.WithCancel(context.Background())
	g := &game{loop: gameloop.New(nil), quit: quit, drawn: time.Now(), balls: []*ball{
		{id: "amber", at: vec{100, 150}, speed: vec{3, 2}, colour: color.RGBA{0xff, 0xb3, 0x47, 0xff}},
		{id: "coral", at: vec{500, 200}, speed: vec{-2, 3}, colour: color.RGBA{0xff, 0x7a, 0x6b, 0xff}},
		{id: "mint", at: vec{200, 100}, colour: color.RGBA{0x8f, 0xe3, 0xd8, 0xff}},
	}}
	for _, b := range g.balls {
		g.objects.Put("court", b.describe)
	}

	records := engine.NewLog(&engine.LogOptions{Next: slog.NewTextHandler(os.Stderr, nil)})
	slog.SetDefault(slog.New(records))

	mux := resources.NewMux(nil)
	if err := mux.Add("libregnum://", g.routes(records)...); err != nil {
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
