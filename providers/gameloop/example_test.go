package gameloop_test

import (
	"context"
	"fmt"
	"image"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/mcpres/mcpres/providers/ecs"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/screenshot"
	"github.com/mcpres/mcpres/resources"
)

type Ship struct {
	ID   string
	X, Y float64
	Hull struct{ Health int }
}

func Example() {
	ships := []*Ship{{ID: "ferry-7", X: 12, Y: 340}}
	screen := image.NewRGBA(image.Rect(0, 0, 640, 360))

	loop := gameloop.New(nil)
	state := engine.Func("1.0", func() engine.State {
		return engine.State{FPS: 60, TargetFPS: 60, Types: []string{"ship"}}
	})
	objects := ecs.Scan("harbour", func(add func(ecs.Entity)) {
		for _, s := range ships {
			add(ecs.Entity{
				ID: s.ID, Name: "Ship", Active: true,
				Transform:  &ecs.Transform{X: s.X, Y: s.Y, ScaleX: 1, ScaleY: 1},
				Components: []ecs.Component{{Type: "Hull", Value: &s.Hull}},
			})
		}
	})
	mux := resources.NewMux(nil)
	err := mux.Add("libregnum://", slices.Concat(
		engine.Routes(state, engine.On(loop)),
		ecs.Routes(objects, ecs.On(loop)),
		screenshot.Routes(loop),
	)...)
	if err != nil {
		log.Fatal(err)
	}

	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	go func() { // the game's loop
		defer loop.Stop()
		for ; ctx.Err() == nil; time.Sleep(time.Second / 60) {
			loop.Tick()        // once a tick
			loop.Drawn(screen) // after drawing
		}
	}()

	res, err := mux.Read(ctx, "libregnum://ecs/object/ferry-7/transform")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: {"x":12,"y":340,"rotation":0,"scale_x":1,"scale_y":1}
}

func ExampleLocked() {
	var mu sync.Mutex // the game holds it while it changes scores
	scores := map[string]int{"red": 3, "blue": 5}

	locked := gameloop.Locked(&mu, nil)

	mux := resources.NewMux(nil)
	err := mux.Add("libregnum://", resources.Route{
		Pattern: "my-game/scores",
		Name:    "scores",
		Read:    gameloop.Read(locked, func(*resources.Request) (any, error) { return scores, nil }),
	})
	if err != nil {
		log.Fatal(err)
	}
	res, err := mux.Read(context.Background(), "libregnum://my-game/scores")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: {"blue":5,"red":3}
}

// Long work keeps to the budget by stopping at the deadline, and going on in a
// later tick.
func ExampleLoop_Deadline() {
	tiles := make([]int, 100_000)
	tiles[99_999] = 7

	loop := gameloop.New(nil)
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	go func() { // the game's loop
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			loop.Tick()
		}
	}()

	sum := 0
	for rows := slices.Collect(slices.Chunk(tiles, 1000)); len(rows) > 0; {
		err := loop.Do(ctx, func() {
			for deadline := loop.Deadline(); len(rows) > 0 && time.Now().Before(deadline); rows = rows[1:] {
				sum += slices.Max(rows[0])
			}
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(sum)
	// Output: 7
}
