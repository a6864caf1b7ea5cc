package main

import (
	"context"
	"flag"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

// Work that is cut short meets errors that are not the files' fault. None may
// be kept for a later read, or be logged.
func TestCancelledReadsLeaveNoTrace(t *testing.T) {
	t.Parallel()
	demo := check.Value(unpackDemo())
	t.Cleanup(demo.remove)
	log := check.Value(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()

	// Each Mux has providers of its own, with nothing parsed yet.
	newMux := func() *resources.Mux {
		s, flags := &settings{}, flag.NewFlagSet("", flag.ContinueOnError)
		s.addCommonFlags(flags)
		check.Must(t, flags.Parse([]string{"-groups", "aam,air,crinkle,files,skills"}))
		b := &builder{
			workspace: &workspace{settings: s, project: demo.project(), home: demo.home()},
			log:       slog.New(slog.NewTextHandler(log, nil)),
			options:   &mcp.ServerOptions{},
		}
		t.Cleanup(b.cleanUp)
		check.Value(b.build(t.Context()))
		return b.mux
	}
	want := map[string]string{}
	uris := []string{
		"aam://packages/installed",
		"air://context",
		"crinkle://template/templates/macros.html/outline",
		"crinkle://project/diagnostics",
		"file:///?grep=level",
		"skill://balance-level/SKILL.md",
	}
	mux := newMux()
	for _, uri := range uris {
		want[uri] = check.Value(mux.Read(t.Context(), uri)).Contents[0].Text
	}

	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		mux := newMux()
		for _, uri := range uris {
			for wait := 20 * time.Microsecond; wait < 5*time.Millisecond; wait += time.Duration(random.Int64N(int64(wait))) {
				ctx, cancel := context.WithCancel(t.Context())
				go spinThen(wait, cancel)
				if res, err := mux.Read(ctx, uri); err == nil && res.Contents[0].Text != want[uri] {
					t.Fatalf("%s, cancelled after %v, is\n%s\nand not\n%s", uri, wait, res.Contents[0].Text, want[uri])
				}
			}
			if got := check.Value(mux.Read(t.Context(), uri)).Contents[0].Text; got != want[uri] {
				t.Fatalf("%s has become\n%s\nfrom\n%s", uri, got, want[uri])
			}
		}
	}
	if text := check.Value(os.ReadFile(log.Name())); len(text) > 0 {
		t.Errorf("the log has:\n%s", text)
	}
}

// spinThen calls f after a wait that is too short for a timer.
func spinThen(wait time.Duration, f func()) {
	for start := time.Now(); time.Since(start) < wait; {
		runtime.Gosched()
	}
	f()
}
