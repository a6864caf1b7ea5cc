package files_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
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
			check.Must(t, err)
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
	check.Must(t, os.Truncate(name, 5<<30)) // a hole, which takes no room
	f, err := os.OpenFile(name, os.O_APPEND|os.O_WRONLY, 0)
	check.Must(t, err)
	_, err = f.WriteString(numberedLines(1000))
	check.Must(t, err)
	check.Must(t, f.Close())
	c := serve(t, &resources.Options{View: view.New(0)}, files.New(filepath.Dir(name), nil).Routes())
	same(t, []string{c.Text("file:///a.log?lines=-1")}, "ligne é 1000\n")
}

func TestLargeFileJoinsBackUnderABudget(t *testing.T) {
	text := numberedLines(2000)
	c := serve(t, &resources.Options{View: view.New(4000)}, files.New(write(t, t.TempDir(), "a.log", text), &files.Options{MaxFileBytes: 100}).Routes())
	res, err := view.ReadAll(t.Context(), c, "file:///a.log")
	check.Must(t, err)
	if got := res.Contents[0].Text; got != text {
		t.Errorf("the parts make %d bytes, of %d", len(got), len(text))
	}
}

// The second read waits for the first one's reply, which holds all the room.
func TestLargeReadsReserveTheirBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large := &fstest.MapFile{Data: make([]byte, 4<<20)}
		var inMemory atomic.Int32
		release := make(chan struct{})
		hold := func(next resources.Handler) resources.Handler {
			return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
				_, err := next(ctx, req)
				inMemory.Add(1)
				<-release
				return nil, cmp.Or(err, resources.ErrNotFound)
			}
		}
		mux := resources.NewMux(&resources.Options{MaxBytesInFlight: 7 << 20})
		check.Must(t, mux.Add("file:///", resources.With(files.NewFS(fstest.MapFS{"a.png": large}, nil).Routes(), hold)...))
		for range 2 {
			go mux.Read(t.Context(), "file:///a.png") //nolint:errcheck // the middleware drops the result
		}
		synctest.Wait()
		if n := inMemory.Load(); n != 1 {
			t.Errorf("%d files are in memory at once", n)
		}
		close(release)
		synctest.Wait()
	})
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
