// Package projecttest helps to test sources that serve a project's files.
package projecttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// Files maps slash-separated names to contents.
type Files map[string]string

// Write puts the files in dir, and returns dir.
func (files Files) Write(tb testing.TB, dir string) string {
	tb.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

// Dir puts the files in a new temporary folder, and returns it.
func (files Files) Dir(tb testing.TB) string {
	tb.Helper()
	return files.Write(tb, tb.TempDir())
}

// AsSaved returns the files again in each of the ways that editors save them.
func (files Files) AsSaved() map[string]Files {
	ways := map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte order mark":  func(s string) string { return "\uFEFF" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \n") },
		"blank first line": func(s string) string { return "\n" + s },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	}
	all := map[string]Files{}
	for way, save := range ways {
		all[way] = Files{}
		for name, text := range files {
			all[way][name] = save(text)
		}
	}
	return all
}

// Settle waits until a file is old enough for what is made of it to be kept. One
// that was just written could be written again with no sign of it.
func Settle(tb testing.TB, file string) {
	tb.Helper()
	written := check.Value(os.Stat(file)).ModTime()
	age := 100 * time.Millisecond
	if written.UnixNano()%int64(10*time.Millisecond) == 0 { // The file system's clock may be coarse.
		age = 4 * time.Second
	}
	time.Sleep(time.Until(written.Add(age)))
}

// Allocated returns how many bytes the process allocates during work, which is
// more than work ever holds.
func Allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// A Client is a real client, with assertions.
type Client struct {
	*resourcetest.Client
	tb testing.TB
}

// Connect serves a group under base.
func Connect(tb testing.TB, base string, routes []resources.Route) Client {
	tb.Helper()
	mux := resources.NewMux(nil)
	if err := mux.Add(base, routes...); err != nil {
		tb.Fatal(err)
	}
	return Client{resourcetest.Connect(tb, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil), tb}
}

// Want checks a resource's text. Line breaks and tabs in want are only layout.
func (c Client) Want(uri, want string) {
	c.tb.Helper()
	want = strings.NewReplacer("\n", "", "\t", "").Replace(want)
	if got := c.Text(uri); got != want {
		c.tb.Errorf("%s:\n got %s\nwant %s", uri, got, want)
	}
}

// WantIn checks that a resource's text contains each of the parts.
func (c Client) WantIn(uri string, parts ...string) {
	c.tb.Helper()
	got := c.Text(uri)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.tb.Errorf("%s: got %s\nwant in it: %s", uri, got, part)
		}
	}
}

// WantError checks that a read fails with a message that contains want.
func (c Client) WantError(uri, want string) {
	c.tb.Helper()
	if got := c.Error(uri).Message; !strings.Contains(got, want) {
		c.tb.Errorf("%s: got error %q, want %q in it", uri, got, want)
	}
}

// WantUpdate checks that a subscriber of uri is told when the files are written to dir.
func (c Client) WantUpdate(uri, dir string, files Files) {
	c.tb.Helper()
	updates, err := c.Watch(uri)
	if err != nil {
		c.tb.Fatal(err)
	}
	files.Write(c.tb, dir)
	select {
	case <-updates:
	case <-time.After(30 * time.Second):
		c.tb.Errorf("%s: no update", uri)
	}
}

// WantListChange checks that a client is told when the list of resources
// changes. adding returns the files that add an instance of the given name.
func WantListChange(tb testing.TB, routes []resources.Route, dir string, adding func(name string) Files) {
	tb.Helper()
	mux := resources.NewMux(nil)
	check.Must(tb, mux.Add("test://", routes...))
	implementation := &mcp.Implementation{Name: "test"}
	near, far := mcp.NewInMemoryTransports()
	server, err := mux.NewServer(implementation, nil).Connect(tb.Context(), far, nil)
	check.Must(tb, err)
	defer server.Close()

	told, tell := context.WithCancel(context.Background())
	defer tell()
	client, err := mcp.NewClient(implementation, &mcp.ClientOptions{
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { tell() },
	}).Connect(tb.Context(), near, nil)
	check.Must(tb, err)
	defer client.Close()

	// The watch starts some time after the connection does, so keep adding.
	for i := range 300 {
		select {
		case <-told.Done():
			if i == 0 {
				tb.Error("a change was announced before there was one")
			}
			return
		case <-time.After(100 * time.Millisecond):
		}
		adding(fmt.Sprint("new", i)).Write(tb, dir)
	}
	tb.Error("no change of the list was announced")
}
