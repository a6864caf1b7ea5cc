// Package engine serves the state of a game's engine:
//
//	engine/info      frame rate, whether it runs or is paused, version
//	engine/config    target frame rate, vsync, fixed timestep
//	engine/registry  the kinds of things that the game registered
//	engine/stats     frame times, ticks, heap, GC pauses, and the cost of reads
//	engine/log       recent log records, if [WithLog] is given
package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

// A Source is a game's engine. [Func] makes one from a function.
type Source interface {
	// EngineState returns the present state, or [gameloop.ErrStopped].
	EngineState(ctx context.Context) (State, error)
	// EngineVersion is reported even when the game has stopped, so it is
	// called on any goroutine, never through [On].
	EngineVersion() string
}

// A Watcher is a [Source] that announces changes, such as a pause.
type Watcher interface {
	// WatchEngine returns at once, and calls changed until ctx ends.
	WatchEngine(ctx context.Context, changed func()) error
}

// State describes a running engine.
type State struct {
	FPS       float64 // frames a second, at this moment
	DeltaTime float64 // seconds since the previous frame
	Paused    bool

	TargetFPS     int
	VSync         bool
	FixedTimestep bool

	Types []string // in any order
}

// Func returns a Source that calls state for each read.
func Func(version string, state func() State) Source {
	return funcSource{version, state}
}

type funcSource struct {
	version string
	state   func() State
}

func (s funcSource) EngineState(context.Context) (State, error) { return s.state(), nil }
func (s funcSource) EngineVersion() string                      { return s.version }

// An Option changes the routes.
type Option func(*group)

// On has the source called through r, such as the game's loop. Without it,
// the source must be safe for concurrent use.
func On(r gameloop.Runner) Option {
	return func(g *group) { g.runner = r }
}

// WithLog adds engine/log{?level,after,limit}, which serves the records of log.
func WithLog(log *Log) Option {
	return func(g *group) { g.log = log }
}

// Routes returns the group's routes. With a nil src, each read fails and says
// that no engine is attached.
func Routes(src Source, opts ...Option) []resources.Route {
	g := &group{src: src}
	for _, opt := range opts {
		opt(g)
	}
	if loop, ok := g.runner.(*gameloop.Loop); ok {
		loop.Stats() // starts the timing, so that the first read has a past to show
	}
	route := func(pattern, name, title, description string) resources.Route {
		r := resources.Route{Pattern: pattern, Name: name, Title: title, Description: description}
		if w, ok := src.(Watcher); ok {
			r.Watch = func(ctx context.Context, _ *resources.Request, changed func()) error {
				return w.WatchEngine(ctx, changed)
			}
		}
		return r
	}
	routes := []resources.Route{
		resources.Typed(route("engine/info", "engine-info", "Engine info",
			"The frame rate, whether the engine runs or is paused, and its version."), g.info),
		resources.Typed(route("engine/config", "engine-config", "Engine configuration",
			"The target frame rate, vsync, and whether the timestep is fixed."), g.config),
		resources.Typed(route("engine/registry", "engine-registry", "Type registry",
			"The names of the kinds of things that the game has registered."), g.registry),
		resources.Typed(route("engine/stats", "engine-stats", "Engine statistics",
			"Over the last seconds: frame times, ticks, the heap, GC pauses, and what reads cost the game's loop."), g.stats),
	}
	if g.log != nil {
		routes = append(routes, g.log.store.route())
	}
	return routes
}

type group struct {
	src    Source
	runner gameloop.Runner
	log    *Log
}

var errNoEngine = resources.Failf("no engine is attached")

func (g *group) state(ctx context.Context) (State, error) {
	if g.src == nil {
		return State{}, errNoEngine
	}
	return gameloop.Call(ctx, g.runner, func() (State, error) {
		s, err := g.src.EngineState(ctx)
		s.Types = append([]string{}, s.Types...)
		return s, err
	})
}

type info struct {
	FPS       snapshot.Float `json:"fps"`
	DeltaTime snapshot.Float `json:"delta_time"`
	Running   bool           `json:"running"`
	Paused    bool           `json:"paused"`
	Version   string         `json:"version"`
}

func (g *group) info(ctx context.Context, _ *resources.Request, _ struct{}) (info, error) {
	s, err := g.state(ctx)
	switch {
	case errors.Is(err, gameloop.ErrStopped):
		return info{Version: g.src.EngineVersion()}, nil
	case err != nil:
		return info{}, err
	}
	return info{snapshot.Float(s.FPS), snapshot.Float(s.DeltaTime), true, s.Paused, g.src.EngineVersion()}, nil
}

type config struct {
	TargetFPS     int  `json:"target_fps"`
	VSync         bool `json:"vsync"`
	FixedTimestep bool `json:"fixed_timestep"`
}

func (g *group) config(ctx context.Context, _ *resources.Request, _ struct{}) (config, error) {
	s, err := g.state(ctx)
	return config{s.TargetFPS, s.VSync, s.FixedTimestep}, err
}

type registry struct {
	Types []string `json:"types"`
}

func (g *group) registry(ctx context.Context, _ *resources.Request, _ struct{}) (registry, error) {
	s, err := g.state(ctx)
	slices.Sort(s.Types)
	return registry{s.Types}, err
}
