package view_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func TestTailReadsOnlyTheEnd(t *testing.T) {
	f, source := newLog(1 << 34)
	c := connect(t, 40_000, sourceRoute("log", source))
	if got := c.Text("app://log?lines=-20"); got != strings.Repeat(logLine, 20) || f.bytesRead > 100_000 {
		t.Errorf("read %d bytes for %q", f.bytesRead, got)
	}
}

func TestPagingIsLinear(t *testing.T) {
	for _, query := range []string{"", "?lines=15000-29999", "?lines=-15000"} {
		f, source := newLog(30_000)
		got, _ := follow(t, connect(t, 40_000, sourceRoute("log", source)), "app://log"+query, 40_000)
		lines := 15_000
		if query == "" {
			lines = 30_000
		}
		if got != strings.Repeat(logLine, lines) || f.bytesRead > 2*f.size {
			t.Errorf("%s: read %d bytes of %d for %d", query, f.bytesRead, f.size, len(got))
		}
	}
}

func TestSourceRefusals(t *testing.T) {
	_, source := newLog(1 << 20)
	shrunk := textSource("short")
	shrunk.Size = 100
	c := connect(t, 0, sourceRoute("log", source), sourceRoute("shrunk", shrunk))
	wantError(t, c, "app://log", -32603, "too large to read whole; ask for a part, as in lines=")
	wantError(t, c, "app://log?lines=2-", -32603, "MaxResultBytes", "ask for a part")
	wantError(t, c, "app://log?bytes=0-9&rev=0", invalid, "start again")
	wantError(t, c, "app://shrunk?lines=-1", -32603, "became shorter")

	_, err := newMux(t, resources.Options{}, sourceRoute("log", source)).Read(t.Context(), "app://log")
	if !errors.Is(err, view.ErrWhole) || strings.Contains(err.Error(), "lines") {
		t.Errorf("with no View: %v", err)
	}
}

func TestCountingLinesStopsWithTheRequest(t *testing.T) {
	_, source := newLog(1 << 40)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	mux := newMux(t, resources.Options{View: view.New(0)}, resources.Route{Pattern: "log", Name: "log",
		Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			cancel()
			res, err := view.ReadPart(ctx, req, source)
			done <- err
			return res, err
		}})
	_, _ = mux.Read(ctx, "app://log?lines=999999999999")
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSourceWithStrayBytes(t *testing.T) {
	text := numberedLines(100) + "caf\xe9\n" + numberedLines(100)
	c := connect(t, 600, sourceRoute("log", textSource(text)))
	if got := readAll(t, c, "app://log"); got != text {
		t.Errorf("the pages join to %q", got)
	}
	if page, _ := splitPage(read(t, c, "app://log?lines=100-")[0]); page != "line 0100\n" {
		t.Errorf("before the stray byte, got %q", page)
	}
	wantError(t, c, "app://log?bytes=1003-", failed, "ask for bytes=1003-1004, and go on from byte 1005")
	if got := read(t, c, "app://log?lines=101")[0]; string(got.Blob) != "caf\xe9\n" {
		t.Errorf("its line is %+v", got)
	}
}

func TestSourceCannotBeReadPastAMask(t *testing.T) {
	text := "password=hunter2-and-more\n" + numberedLines(2000)
	mux := newMux(t, resources.Options{View: view.New(0), Middleware: []resources.Middleware{mask}}, sourceRoute("log", textSource(text)))
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	for _, query := range []string{"lines=1", "bytes=9-9", "bytes=12-20"} {
		wantError(t, c, "app://log?"+query, -32603, "cannot be read")
	}
	if got := c.Text("app://log?lines=-1"); got != "line 2000\n" {
		t.Errorf("far from the secret, got %q", got)
	}
}
