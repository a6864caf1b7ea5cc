package ecs

import (
	"context"
	"slices"
	"time"

	"github.com/mcpres/mcpres/resources"
)

// worldsInterval is the least time between two looks at a Watcher's worlds. It
// announces its list at every spawn, since the list holds the counts.
const worldsInterval = time.Second

type watchFunc = func(context.Context, *resources.Request, func()) error

// watchFuncs are the Watch functions of the routes. All are nil for a source
// that announces nothing.
type watchFuncs struct {
	worlds, world, object watchFunc
	anything              watchFunc // any object of any world
	worldNames            watchFunc // for WatchList
}

func (g *group) watchFuncs() watchFuncs {
	w, ok := g.src.(Watcher)
	if !ok {
		return watchFuncs{}
	}
	funcs := watchFuncs{
		worlds: func(ctx context.Context, _ *resources.Request, changed func()) error {
			return w.WatchWorld(ctx, "", changed)
		},
		world: func(ctx context.Context, req *resources.Request, changed func()) error {
			return w.WatchWorld(ctx, req.Var("name"), changed)
		},
		object: func(ctx context.Context, req *resources.Request, changed func()) error {
			return w.WatchObject(ctx, req.Var("id"), changed)
		},
		anything: func(ctx context.Context, _ *resources.Request, changed func()) error {
			return g.watchEveryWorld(ctx, w, changed)
		},
		worldNames: func(ctx context.Context, _ *resources.Request, changed func()) error {
			return g.followWorlds(ctx, w, func(_ []string, first bool) {
				if !first {
					changed()
				}
			})
		},
	}
	if x, ok := g.src.(*Index); ok {
		funcs.anything, funcs.worldNames = x.anyWatchers.Watch, x.listWatchers.Watch
	}
	return funcs
}

// watchEveryWorld watches the list of worlds, and each world that is in it.
func (g *group) watchEveryWorld(ctx context.Context, w Watcher, changed func()) error {
	if err := w.WatchWorld(ctx, "", changed); err != nil {
		return err
	}
	stop := func() {}
	return g.followWorlds(ctx, w, func(names []string, first bool) {
		worlds, cancel := context.WithCancel(ctx)
		for _, name := range names {
			_ = w.WatchWorld(worlds, name, changed) // it may have gone since
		}
		stop()
		stop = cancel
		if !first {
			changed() // a new world may have changed before it was watched
		}
	})
}

// followWorlds calls f with the names of the worlds, now and whenever they
// differ, until ctx ends. If the game does not answer at once, the first call
// comes later, and first is false.
func (g *group) followWorlds(ctx context.Context, w Watcher, f func(names []string, first bool)) error {
	announced := make(chan struct{}, 1)
	announce := func() {
		select {
		case announced <- struct{}{}:
		default:
		}
	}
	if err := w.WatchWorld(ctx, "", announce); err != nil {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, worldsInterval)
	defer cancel()
	known, err := g.worldNames(soon)
	if err == nil {
		f(known, true)
	} else {
		announce()
	}

	go func() {
		for {
			select {
			case <-announced:
			case <-ctx.Done():
				return
			}
			switch names, err := g.worldNames(ctx); {
			case err != nil:
				announce() // try again
			case !slices.Equal(names, known):
				known = names
				f(names, false)
			}
			select {
			case <-time.After(worldsInterval):
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}
