package view_test

import (
	"context"
	"encoding/base64"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

var impl = &mcp.Implementation{Name: "test", Version: "1"}

func newMux(t testing.TB, opts resources.Options, routes ...resources.Route) *resources.Mux {
	t.Helper()
	opts.Logger = slog.New(slog.DiscardHandler)
	mux := resources.NewMux(&opts)
	if err := mux.Add("app://", routes...); err != nil {
		t.Fatal(err)
	}
	return mux
}

func connect(t testing.TB, budget int, routes ...resources.Route) *resourcetest.Client {
	t.Helper()
	mux := newMux(t, resources.Options{View: view.New(budget)}, routes...)
	return resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
}

// eachSetup runs f under NewServer and Mount, with the old protocol and the new.
func eachSetup(t *testing.T, f func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client)) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		for _, how := range []string{"NewServer", "Mount"} {
			t.Run(version+"/"+how, func(t *testing.T) {
				f(t, func(mux *resources.Mux) *resourcetest.Client {
					var server *mcp.Server
					if how == "NewServer" {
						server = mux.NewServer(impl, nil)
					} else {
						server = mcp.NewServer(impl, mux.ServerOptions(nil))
						mux.Mount(server)
					}
					return resourcetest.Connect(t, server, &resourcetest.Options{ProtocolVersion: version})
				})
			})
		}
	}
}

func contentsRoute(pattern string, contents ...*mcp.ResourceContents) resources.Route {
	return resources.Route{Pattern: pattern, Name: pattern, Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: contents}, nil
	}}
}

func textRoute(pattern, mimeType, text string) resources.Route {
	return contentsRoute(pattern, &mcp.ResourceContents{MIMEType: mimeType, Text: text})
}

func sourceRoute(pattern string, source view.Source) resources.Route {
	return resources.Route{Pattern: pattern, Name: pattern, Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return view.ReadPart(ctx, req, source)
	}}
}

func textSource(text string) view.Source {
	return view.Source{Data: strings.NewReader(text), Size: int64(len(text)), Revision: "1"}
}

func read(t testing.TB, c *resourcetest.Client, uri string) []*mcp.ResourceContents {
	t.Helper()
	res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		t.Fatalf("%s: %v", uri, err)
	}
	return res.Contents
}

func cost(contents []*mcp.ResourceContents) int {
	size := 0
	for _, c := range contents {
		size += len(asJSON(c.Text)) - len(`""`)
		if c.MIMEType != "image/png" {
			size += base64.StdEncoding.EncodedLen(len(c.Blob))
		}
	}
	return size
}

// splitPage returns the resource's own bytes, and the note that follows them.
func splitPage(c *mcp.ResourceContents) (data, note string) {
	data = c.Text + string(c.Blob)
	if part, ok := view.PartOf(c); ok {
		return data[:part.End-part.Start], data[part.End-part.Start:]
	}
	return data, ""
}

func noteOf(contents []*mcp.ResourceContents) string {
	_, note := splitPage(contents[0])
	return note
}

// readAll returns all the bytes that [view.ReadAll] gives.
func readAll(t testing.TB, c *resourcetest.Client, uri string) (data string) {
	t.Helper()
	res, err := view.ReadAll(t.Context(), c, uri)
	if err != nil {
		t.Fatalf("%s: %v", uri, err)
	}
	for _, c := range res.Contents {
		data += c.Text + string(c.Blob)
	}
	return data
}

// follow reads uri and each next, and checks that the pages fit and meet. It
// returns them joined, and one by one.
func follow(t testing.TB, c *resourcetest.Client, uri string, budget int) (string, [][]*mcp.ResourceContents) {
	t.Helper()
	var whole strings.Builder
	var pages [][]*mcp.ResourceContents
	for end := int64(-1); uri != ""; {
		contents := read(t, c, uri)
		data, note := splitPage(contents[0])
		part, partial := view.PartOf(contents[0])
		switch {
		case budget > 0 && cost(contents) > budget:
			t.Fatalf("%s costs %d, over the budget of %d", uri, cost(contents), budget)
		case partial && len(contents) != 1, note != "" && !strings.HasPrefix(strings.TrimPrefix(note, "\n"), "["):
			t.Fatalf("%s: %d contents, and the note %q", uri, len(contents), note)
		case end >= 0 && part.Start != end, part.Next != "" && data == "":
			t.Fatalf("%s: %d bytes after offset %d, but the part is %+v", uri, len(data), end, part)
		}
		whole.WriteString(data)
		pages = append(pages, contents)
		uri, end = part.Next, part.End
	}
	return whole.String(), pages
}

func wantError(t testing.TB, c *resourcetest.Client, uri string, code int64, texts ...string) {
	t.Helper()
	err := c.Error(uri)
	if err.Code != code {
		t.Errorf("%s: code %d, want %d (%s)", uri, err.Code, code, err.Message)
	}
	contains(t, err.Message, texts...)
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

// A logFile is a log of any size that takes no memory. It counts what is read.
type logFile struct {
	size, bytesRead int64
}

const logLine = "2026-01-01T00:00:00Z level=info msg=\"a request was served\" ms=12\n"

var logBlock = strings.Repeat(logLine, 1024)

func (f *logFile) ReadAt(p []byte, at int64) (int, error) {
	n := 0
	for n < len(p) && at+int64(n) < f.size {
		offset := at + int64(n)
		n += copy(p[n:min(int64(len(p)), f.size-at)], logBlock[offset%int64(len(logBlock)):])
	}
	f.bytesRead += int64(n)
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func newLog(lines int64) (*logFile, view.Source) {
	f := &logFile{size: lines * int64(len(logLine))}
	return f, view.Source{Data: f, Size: f.size, Revision: "1"}
}
