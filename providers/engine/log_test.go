package engine_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/gametest"
	"github.com/mcpres/mcpres/providers/engine"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func serveLog(t *testing.T, muxOpts *resources.Options, opts *engine.LogOptions) (*slog.Logger, gametest.Client) {
	log := engine.NewLog(opts)
	return slog.New(log), gametest.Serve(t, muxOpts, engine.Routes(&fake{}, engine.WithLog(log)))
}

func wantLog(t *testing.T, c gametest.Client, uri, want string) {
	t.Helper()
	if got := regexp.MustCompile(`,"time":"2[^"]+"`).ReplaceAllString(c.Content(uri, "application/json").Text, ""); got != want {
		t.Errorf("%s:\n got %s\nwant %s", uri, got, want)
	}
}

func TestLog(t *testing.T) {
	var console strings.Builder
	log, c := serveLog(t, nil, &engine.LogOptions{Size: 3, Next: slog.NewTextHandler(&console, &slog.HandlerOptions{Level: slog.LevelDebug})})
	wantLog(t, c, "engine/log", `{"records":[],"last":0}`)
	changed := c.Subscribe("engine/log?level=warn")

	cargo := []string{"mail"}
	log.Debug("not kept")
	log.Info("dropped")
	log.With("level", 2).WithGroup("ship").Warn("<hit>", "speed", math.NaN(), "cargo", cargo)
	cargo[0] = "changed since"
	log.Info("calm")
	log.Error("sunk", "error", errors.New("a hole"), "hook", func() {})
	changed()

	const (
		two   = `{"seq":2,"level":"WARN","msg":"<hit>","attrs":{"level":2,"ship":{"speed":"NaN","cargo":["mail"]}}}`
		three = `{"seq":3,"level":"INFO","msg":"calm"}`
		four  = `{"seq":4,"level":"ERROR","msg":"sunk","attrs":{"error":"a hole","hook":{"error":"cannot encode a func"}}}`
	)
	wantLog(t, c, "engine/log", `{"records":[`+two+","+three+","+four+`],"last":4,"dropped":1}`)
	wantLog(t, c, "engine/log?level=warn&after=1&limit=1", `{"records":[`+two+`],"last":2,"next":"libregnum://engine/log?level=warn&after=2&limit=1"}`)
	wantLog(t, c, "engine/log?level=WARN&limit=1", `{"records":[`+four+`],"last":4,"earlier":"libregnum://engine/log?level=WARN&after=1&limit=1"}`)
	c.WantError("engine/log?level=loud", gametest.Invalid, "debug, info, warn, error")
	if got := console.String(); strings.Count(got, "\n") != 5 || !strings.Contains(got, "level=2 ship.speed=NaN") {
		t.Errorf("the next handler got:\n%s", got)
	}
	resourcetest.Check(t, engine.Routes(&fake{}, engine.WithLog(log.Handler().(*engine.Log))), nil)
}

func TestLogMasksSecrets(t *testing.T) {
	const secret = "hunter2hunter2"
	log, c := serveLog(t, nil, nil)
	log.Info("dialling postgres://game:" + secret + "@db/scores")
	log.Info("login", "password", secret, "error", errors.New("GET https://x.example/?token="+secret))
	log.With(slog.Group("account", "api_key", secret)).Info("login", "config", struct{ Password string }{secret})
	for _, padding := range []int{4060, 4070, 9000} { // around the place where it is cut
		log.Info(strings.Repeat("é", padding/2)+" https://game:"+secret+"@db "+strings.Repeat("x", 9000), "password", secret, "id", 7, "dump", strings.Repeat("y", 9000))
	}
	got := c.Content("engine/log", "application/json").Text
	if strings.Contains(got, "hunter") || strings.Count(got, `"cut":true`) != 3 || strings.Count(got, `"id":7`) != 3 || len(got) > 3*8<<10 {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}

func TestLogPagesFitTheBudgetWhileTheGameLogs(t *testing.T) {
	log, c := serveLog(t, &resources.Options{View: view.New(2000)}, nil)
	var game sync.WaitGroup
	for range 4 {
		game.Go(func() {
			for i := range 50 {
				log.Info("tick", "n", i)
			}
		})
	}
	var seen []int
	for after := 0; after < 200; {
		var page struct {
			Records []struct{ Seq int }
			Last    int
		}
		c.Decode(fmt.Sprintf("engine/log?after=%d&limit=1000", after), &page)
		for _, r := range page.Records {
			seen = append(seen, r.Seq)
		}
		after = page.Last
	}
	game.Wait()
	if len(seen) != 200 || len(slices.Compact(seen)) != 200 || !slices.IsSorted(seen) {
		t.Errorf("saw %v", seen)
	}
}
