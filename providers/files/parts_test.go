package files_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func numberedLines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "ligne é %d\n", i+1)
	}
	return text.String()
}

// A file gives the same parts whether or not it is small enough to read whole.
func TestPartsOfLargeFiles(t *testing.T) {
	text := numberedLines(5000)
	dir := write(t, t.TempDir(), "a.log", text, "mark.log", "\uFEFF"+text, "data.ts", "\x00"+text)
	opts := &resources.Options{View: view.New(0)}
	whole, inParts := serve(t, opts, files.New(dir, nil).Routes()), serve(t, opts, files.New(dir, &files.Options{MaxFileBytes: 100}).Routes())
	same(t, []string{inParts.Text("file:///a.log?lines=-2"), inParts.Text("file:///mark.log?lines=1")}, "ligne é 4999\nligne é 5000\n", "ligne é 1\n")
	for _, path := range []string{"a.log?lines=4000-4002", "a.log?bytes=7-30", "mark.log?bytes=0-9", "mark.log?lines=4999-", "data.ts?bytes=0-3", "a.log?grep=4.00"} {
		var got []string
		for _, c := range []*mcp.ClientSession{whole.ClientSession, inParts.ClientSession} {
			res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "file:///" + path})
			must(t, err)
			first := res.Contents[0]
			got = append(got, fmt.Sprintf("%s %q %q %v", first.MIMEType, first.Text, first.Blob, first.Meta))
		}
		same(t, got[1:], got[0])
	}
	if err := inParts.Error("file:///a.log"); !strings.Contains(err.Message, "larger than the limit") || !strings.Contains(err.Message, "lines=") {
		t.Errorf("read whole: %v", err)
	}
}

func TestTailOfAHugeFile(t *testing.T) {
	name := filepath.Join(write(t, t.TempDir(), "a.log", numberedLines(1000)), "a.log")
	must(t, os.Truncate(name, 5<<30)) // a hole, which takes no room
	f, err := os.OpenFile(name, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteString(numberedLines(1000))
	must(t, err)
	must(t, f.Close())
	c := serve(t, &resources.Options{View: view.New(0)}, files.New(filepath.Dir(name), nil).Routes())
	same(t, []string{c.Text("file:///a.log?lines=-1")}, "ligne é 1000\n")
}

func TestLargeFileJoinsBackUnderABudget(t *testing.T) {
	text := numberedLines(2000)
	c := serve(t, &resources.Options{View: view.New(4000)}, files.New(write(t, t.TempDir(), "a.log", text), &files.Options{MaxFileBytes: 100}).Routes())
	var joined strings.Builder
	for uri := "file:///a.log"; uri != ""; {
		res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		must(t, err)
		joined.WriteString(res.Contents[0].Text)
		uri, _ = res.Contents[0].Meta["mcpres/part"].(map[string]any)["next"].(string)
	}
	if joined.String() != text {
		t.Errorf("the parts make %d bytes, of %d", joined.Len(), len(text))
	}
}

// The second read waits for the first one's reply, which holds all the room.
func TestLargeReadsReserveTheirBytes(t *testing.T) {
	dir := write(t, t.TempDir(), "a", strings.Repeat("x", 1<<20), "b", strings.Repeat("x", 1<<20), "small", "x")
	hasRead, release := make(chan string, 2), make(chan struct{})
	hold := func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			res, err := next(ctx, req)
			if req.Var("path") != "small" {
				hasRead <- req.Var("path")
				<-release
			}
			return res, err
		}
	}
	c := serve(t, &resources.Options{MaxBytesInFlight: 3 << 19}, resources.With(files.New(dir, nil).Routes(), hold))
	var reads sync.WaitGroup
	read := func(name string) {
		reads.Go(func() {
			if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "file:///" + name}); err != nil {
				t.Error(err)
			}
		})
	}
	read("a")
	<-hasRead
	read("b")
	same(t, []string{c.Text("file:///small")}, "x")
	select {
	case <-hasRead:
		t.Error("both files were in memory at once")
	case <-time.After(200 * time.Millisecond):
	}
	close(release)
	reads.Wait()
}

func TestMiddlewareSeesAWholeFile(t *testing.T) {
	text, seen := numberedLines(5000), make(chan string, 1)
	spy := func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			res, err := next(ctx, req)
			seen <- res.Contents[0].Text
			return res, err
		}
	}
	c := serve(t, &resources.Options{View: view.New(1000)}, resources.With(files.New(write(t, t.TempDir(), "a", text), nil).Routes(), spy))
	if got := c.Text("file:///a?lines=2"); got != "ligne é 2\n" || <-seen != text {
		t.Errorf("got %q, or the middleware saw only a part", got)
	}
}
