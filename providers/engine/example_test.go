package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	src := engine.Func("0.4.2", func() engine.State {
		return engine.State{FPS: 59.9, DeltaTime: 0.0167, TargetFPS: 60}
	})
	mux := resources.NewMux(nil)
	// A source that reads the game's state also needs engine.On(loop).
	if err := mux.Add("libregnum://", engine.Routes(src)...); err != nil {
		log.Fatal(err)
	}
	res, err := mux.Read(context.Background(), "libregnum://engine/info")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: {"fps":59.9,"delta_time":0.0167,"running":true,"paused":false,"version":"0.4.2"}
}

func ExampleLog() {
	state := engine.Func("0.4.2", func() engine.State { return engine.State{} })

	records := engine.NewLog(&engine.LogOptions{Next: slog.NewTextHandler(os.Stderr, nil)})
	logger := slog.New(records)
	routes := engine.Routes(state, engine.WithLog(records))

	logger.Info("level loaded")
	logger.Warn("login failed", "password", "hunter2")

	mux := resources.NewMux(nil)
	if err := mux.Add("libregnum://", routes...); err != nil {
		log.Fatal(err)
	}
	res, err := mux.Read(context.Background(), "libregnum://engine/log?level=warn")
	if err != nil {
		log.Fatal(err)
	}
	var answer struct {
		Records []struct {
			Seq   int
			Msg   string
			Attrs map[string]string
		}
	}
	if err := json.Unmarshal([]byte(res.Contents[0].Text), &answer); err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Records)
	// Output: [{2 login failed map[password:***]}]
}
