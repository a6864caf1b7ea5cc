package demogame

import (
	"image"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/engine"
)

const (
	// Version is the sample engine's version.
	Version = "0.4.2"
	// Step is the time from one Update to the next.
	Step = time.Second / tickRate

	tickRate      = 30
	width, height = 960, 540
	waterline     = 290
	seabed        = 505
)

// A Game is the simulation. It is not safe for concurrent use.
type Game struct {
	Objects ecs.Index
	Log     *engine.Log
	Stats   Stats

	logger *slog.Logger
	things []*thing
	serial map[*kind]int // never reused, so an old id cannot reach a new object
	random *rand.Rand

	updated time.Time
	delta   time.Duration

	scenery, frame *image.RGBA
}

// Stats is the content of my-game/stats.
type Stats struct {
	Ticks   int `json:"ticks"`
	Spawned int `json:"spawned"`
	Died    int `json:"died"`
	Alive   int `json:"alive"`
}

// A kind is a sort of thing, with its behaviour and its looks.
type kind struct {
	name, world string
	update      func(*Game, *thing)
	draw        func(canvas, *thing)
}

// In the order of drawing.
var (
	lighthouse = &kind{"lighthouse", "harbour", (*Game).turnLamp, drawLighthouse}
	smoke      = &kind{"smoke", "harbour", (*Game).billow, drawSmoke}
	sailboat   = &kind{"sailboat", "harbour", (*Game).bob, drawSailboat}
	ferry      = &kind{"ferry", "harbour", (*Game).bob, drawFerry}
	barrel     = &kind{"barrel", "harbour", (*Game).bob, drawBarrel}
	buoy       = &kind{"buoy", "harbour", (*Game).bob, drawBarrel}
	gull       = &kind{"gull", "harbour", (*Game).glide, drawGull}
	kelp       = &kind{"kelp", "reef", (*Game).sway, drawKelp}
	fish       = &kind{"fish", "reef", (*Game).glide, drawFish}
	bubble     = &kind{"bubble", "reef", (*Game).rise, drawBubble}

	kinds = []*kind{lighthouse, smoke, sailboat, ferry, barrel, buoy, gull, kelp, fish, bubble}
)

type thing struct {
	kind     *kind
	id, name string
	moored   bool // it is drawn, but not updated
	at       ecs.Transform
	phase    float64
	colour   colour

	velocity *velocity
	hull     *hull
	lamp     *lamp
	life     *life
	damage   *damage

	parent   string
	children []string
}

type (
	velocity struct {
		X float64 `json:"x"`
		Y float64 `json:"y"`
	}
	hull struct {
		Health int      `json:"health"`
		Cargo  []string `json:"cargo"`
	}
	lamp struct {
		Bearing float64 `json:"bearing"`
	}
	life struct {
		Age  float64 `json:"age"`
		Span float64 `json:"span"`
	}
	damage struct {
		Hits int    `json:"hits"`
		By   handle `json:"by"`
	}
)

// A handle refers to another thing. Like an ECS's entity, it has no exported
// field, so a client sees what String returns.
type handle struct{ id string }

func (h handle) String() string { return h.id }

func (t *thing) describe() ecs.Entity {
	var parts []ecs.Component
	if t.velocity != nil {
		parts = append(parts, ecs.Component{Type: "Velocity", Value: t.velocity})
	}
	if t.hull != nil {
		parts = append(parts, ecs.Component{Type: "Hull", Value: t.hull})
	}
	if t.lamp != nil {
		parts = append(parts, ecs.Component{Type: "Lamp", Value: t.lamp})
	}
	if t.life != nil {
		parts = append(parts, ecs.Component{Type: "Life", Value: t.life})
	}
	if t.damage != nil {
		parts = append(parts, ecs.Component{Type: "Damage", Value: t.damage})
	}
	return ecs.Entity{
		ID: t.id, Name: t.name, Active: !t.moored, Transform: &t.at, Components: parts,
		Parent: t.parent, Children: t.children,
	}
}

// New returns a game that is a few seconds old. Every game runs the same way.
func New() *Game {
	g := &Game{serial: map[*kind]int{}, random: rand.New(rand.NewPCG(7, 11)), Log: engine.NewLog(nil)}
	g.logger = slog.New(g.Log)
	g.logger.Info("the harbour opens", "version", Version, "scores", "https://harbour:tide-table@scores.example")
	g.spawn(lighthouse, "North light", 850, waterline-38, 1, thing{lamp: &lamp{Bearing: 50}})
	g.spawn(ferry, "Night ferry", 300, waterline, 1, thing{velocity: &velocity{X: 22}, hull: &hull{100, []string{"mail", "bicycles"}}})
	g.spawn(sailboat, "Petrel", 700, waterline, 1, thing{velocity: &velocity{X: -12}, hull: &hull{80, []string{"nets"}}, colour: rgb(0xfff1dc)})
	g.spawn(sailboat, "Marigold", 30, waterline, 0.7, thing{velocity: &velocity{X: 9}, hull: &hull{65, []string{}}, colour: rgb(0xe8604c)})
	g.spawn(barrel, "Mooring barrel", 735, waterline, 1, thing{moored: true})
	for range 6 {
		g.spawn(gull, "Gull", g.between(250, 700), g.between(50, 150), g.between(0.6, 1.1), thing{velocity: &velocity{X: g.between(-25, -12)}})
	}
	for _, x := range []float64{50, 78, 104, 330, 356, 590, 618, 644, 880, 908} {
		g.spawn(kelp, "Kelp", x, seabed+22, g.between(0.6, 1.3), thing{})
	}
	for i := range 18 {
		speed := g.between(18, 40) * float64(1-2*(i%2))
		colours := []colour{rgb(0xffb347), rgb(0xff7a6b), rgb(0x8fe3d8)}
		g.spawn(fish, "Fish", (float64(i)+g.between(0, 1))*width/18, g.between(345, 475), g.between(0.6, 1.2), thing{velocity: &velocity{X: speed}, colour: colours[i%3]})
	}
	g.anchorDinghy()
	for range 5 * tickRate {
		g.advance()
	}
	return g
}

// anchorDinghy adds a boat that lies nearer to the viewer than the rest, and its
// buoy. They are the only things with a depth, and with a parent or a child.
func (g *Game) anchorDinghy() {
	dinghy := g.spawn(sailboat, "Dunlin", 618, waterline, 0.5, thing{hull: &hull{30, []string{"pots"}}, damage: &damage{}, colour: rgb(0x8fe3d8)})
	marker := g.spawn(buoy, "Anchor buoy", 588, waterline, 0.5, thing{parent: dinghy.id})
	dinghy.children = []string{marker.id}
	for _, t := range []*thing{dinghy, marker} {
		t.at.Z, t.at.ScaleZ, t.at.Quaternion = 10, 0.5, ecs.Quaternion{W: 1}
	}
}

func (g *Game) between(low, high float64) float64 { return low + (high-low)*g.random.Float64() }

func (g *Game) spawn(k *kind, name string, x, y, scale float64, t thing) *thing {
	g.serial[k]++
	t.kind, t.name, t.id = k, name, k.name+"-"+strconv.Itoa(g.serial[k])
	t.at = ecs.Transform{X: x, Y: y, ScaleX: scale, ScaleY: scale}
	if t.velocity != nil && t.velocity.X < 0 && t.life == nil {
		t.at.ScaleX = -scale // it faces left
	}
	t.phase = g.between(0, 2*math.Pi)
	g.things = append(g.things, &t)
	g.Objects.Put(k.world, t.describe)
	g.Stats.Spawned++
	return &t
}

// Update advances the game by one Step.
func (g *Game) Update() {
	now := time.Now()
	if !g.updated.IsZero() {
		g.delta = now.Sub(g.updated)
	}
	g.updated = now
	g.advance()
}

func (g *Game) advance() {
	g.Stats.Ticks++
	for _, t := range g.things {
		if !t.moored {
			t.move()
			t.kind.update(g, t)
			g.emit(t)
			g.collide(t)
		}
	}
	g.things = slices.DeleteFunc(g.things, func(t *thing) bool {
		dead := t.life != nil && t.life.Age >= t.life.Span
		if dead {
			g.Objects.Remove(t.id)
			g.Stats.Died++
		}
		return dead
	})
	g.Stats.Alive = len(g.things)
	g.Objects.Notify()
}

func (t *thing) move() {
	const dt, margin = 1.0 / tickRate, 100
	t.phase += dt
	if t.life != nil {
		t.life.Age += dt
	}
	if t.velocity != nil {
		const lap = width + 2*margin // what leaves on one side returns on the other
		t.at.X = math.Mod(t.at.X+t.velocity.X*dt+margin+lap, lap) - margin
		t.at.Y += t.velocity.Y * dt
	}
}

func (g *Game) emit(t *thing) {
	switch {
	case t.kind == ferry && g.Stats.Ticks%8 == 0:
		g.spawn(smoke, "Smoke", t.at.X-16, t.at.Y-68, 0.5, thing{velocity: &velocity{g.between(-14, -6), g.between(-20, -14)}, life: &life{Span: 3.5}})
	case t.kind == fish && g.random.IntN(90) == 0:
		g.spawn(bubble, "Bubble", t.at.X+16*t.at.ScaleX, t.at.Y, g.between(0.5, 1.2), thing{velocity: &velocity{Y: -g.between(22, 36)}, life: &life{Span: 6}})
	}
}

// collide damages, once a second, a boat that touches kelp, until it is a wreck.
//
// It has a bug on purpose, which docs/games.md tracks down: it compares only x,
// so kelp on the seabed hits a boat far above.
func (g *Game) collide(t *thing) {
	const reach, blow = 12, 5
	if t.damage == nil || t.hull.Health <= 0 || g.Stats.Ticks%tickRate != 0 {
		return
	}
	for _, other := range g.things {
		if other.kind == kelp && math.Abs(other.at.X-t.at.X) < reach {
			t.hull.Health -= blow
			t.damage.Hits++
			t.damage.By = handle{other.id}
			g.logger.Warn("hull damaged", "id", t.id, "health", t.hull.Health, "tick", g.Stats.Ticks)
			return
		}
	}
}

func (*Game) turnLamp(t *thing) { t.lamp.Bearing = math.Mod(t.lamp.Bearing+25.0/tickRate, 360) }
func (*Game) glide(t *thing)    { t.velocity.Y = 7 * math.Sin(1.3*t.phase) }
func (*Game) sway(t *thing)     { t.at.Rotation = 6 * math.Sin(t.phase) }

func (*Game) bob(t *thing) {
	t.at.Y, t.at.Rotation = waterline+1.5*math.Sin(1.7*t.phase), 1.6*math.Sin(1.1*t.phase)
	if t.at.Z != 0 {
		t.at.Quaternion.Z, t.at.Quaternion.W = math.Sincos(t.at.Rotation * math.Pi / 360)
	}
}

func (*Game) billow(t *thing) {
	size := 0.5 + 0.4*t.life.Age
	t.at.ScaleX, t.at.ScaleY = size, size
}

func (*Game) rise(t *thing) {
	if t.at.Y < waterline+6 {
		t.life.Age = t.life.Span // it bursts
	}
}

// State describes the engine.
func (g *Game) State() engine.State {
	s := engine.State{FPS: tickRate, DeltaTime: Step.Seconds(), TargetFPS: tickRate, FixedTimestep: true}
	if g.delta > 0 {
		s.FPS, s.DeltaTime = 1/g.delta.Seconds(), g.delta.Seconds()
	}
	for _, k := range kinds {
		s.Types = append(s.Types, k.name)
	}
	return s
}
