package skills_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/skills"
	"github.com/mcpres/mcpres/resources"
)

type files = projecttest.Files

func skillText(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + "\n---\nDo it.\n"
}

func inMemory(all files) skills.Location {
	fsys := fstest.MapFS{}
	for name, text := range all {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return skills.Location{FS: fsys}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.ReplaceAll(l.text.String(), `\"`, `"`)
}

func newLibrary(folders ...skills.Location) (*skills.Library, *logBuffer) {
	log := new(logBuffer)
	return skills.New(&skills.Options{Logger: slog.New(slog.NewTextHandler(log, nil))}, folders...), log
}

var implementation = &mcp.Implementation{Name: "test"}

func newServer(t testing.TB, library *skills.Library, opts *resources.Options) *mcp.Server {
	mux := resources.NewMux(opts)
	check.Must(t, mux.Add("skill://", library.Routes()...))
	server := mux.NewServer(implementation, nil)
	check.Must(t, library.AddExtension(server, mux, "skill://"))
	return server
}

type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

type entry struct {
	URI         string
	Frontmatter json.RawMessage
	Resources   []struct {
		URI, Digest string
		Size        int
	}
}

type result struct {
	mcp.ResultBase
	ResultType string          `json:"resultType"`
	CacheScope string          `json:"cacheScope"`
	TTL        *int            `json:"ttlMs"`
	NextCursor string          `json:"nextCursor"`
	Skills     []wireEntry     `json:"skills"`
	Skill      wireEntry       `json:"skill"`
	Resources  []*mcp.Resource `json:"resources"`
}

// wireEntry decodes with encoding/json, which ignores the case of keys.
type wireEntry struct{ entry }

func (e *wireEntry) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &e.entry) }

// A client is the SDK's, taught the extension's methods.
type client struct {
	*mcp.ClientSession
	t testing.TB
}

func connectOver(t testing.TB, transport mcp.Transport, version string) *client {
	c := &client{t: t}
	sdk := mcp.NewClient(implementation, nil)
	for _, method := range []string{"skills/list", "skills/get", "resources/directory/read"} {
		check.Must(t, mcp.AddSendingCustomMethod[*params, *result](sdk, method))
	}
	var err error
	c.ClientSession, err = sdk.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func connect(t testing.TB, server *mcp.Server, version string) *client {
	near, far := mcp.NewInMemoryTransports()
	session, err := server.Connect(context.Background(), far, nil)
	check.Must(t, err)
	t.Cleanup(func() { session.Close() })
	return connectOver(t, near, version)
}

func serve(t testing.TB, folders ...skills.Location) (*client, *logBuffer) {
	library, log := newLibrary(folders...)
	return connect(t, newServer(t, library, nil), ""), log
}

func (c *client) call(method string, p params) *result {
	c.t.Helper()
	r, err := mcp.CallCustomMethod[*params, *result](c.t.Context(), c.ClientSession, method, &p)
	check.Must(c.t, err)
	if r.ResultType != "complete" || r.CacheScope != "private" || r.TTL == nil {
		c.t.Errorf("%s lacks a field that every result has: %+v", method, r)
	}
	return r
}

func (c *client) wantInvalid(method string, p params) {
	c.t.Helper()
	_, err := mcp.CallCustomMethod[*params, *result](c.t.Context(), c.ClientSession, method, &p)
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) || wire.Code != jsonrpc.CodeInvalidParams {
		c.t.Errorf("%s %q: got %v, want invalid params", method, p.URI, err)
	}
}

func (c *client) bytes(uri string) []byte {
	c.t.Helper()
	read, err := c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
	check.Must(c.t, err)
	return append(read.Contents[0].Blob, read.Contents[0].Text...)
}

// verify reads each file of an entry as a host does, and returns their URIs.
func (c *client) verify(e wireEntry) []string {
	c.t.Helper()
	var uris []string
	for _, f := range e.Resources {
		data := c.bytes(f.URI)
		if got := fmt.Sprintf("sha256:%x", sha256.Sum256(data)); got != f.Digest || len(data) != f.Size {
			c.t.Errorf("%s: read %d bytes with %s, but the entry has %d and %s", f.URI, len(data), got, f.Size, f.Digest)
		}
		uris = append(uris, f.URI)
	}
	return uris
}

// wantSkills checks the URIs of all pages of skills/list, and their digests.
func (c *client) wantSkills(want ...string) {
	c.t.Helper()
	var got []string
	for cursor := ""; ; {
		page := c.call("skills/list", params{Cursor: cursor})
		for _, e := range page.Skills {
			c.verify(e)
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(e.URI, "skill://"), "/SKILL.md"))
		}
		cursor = page.NextCursor
		if cursor == "" {
			break
		}
	}
	wantEqual(c.t, got, want...)
}

func (c *client) children(uri string) []string {
	c.t.Helper()
	var got []string
	for _, r := range c.call("resources/directory/read", params{URI: uri}).Resources {
		got = append(got, r.URI+" "+r.MIMEType)
	}
	return got
}

func (c *client) listed() []string {
	c.t.Helper()
	var got []string
	for r, err := range c.Resources(c.t.Context(), nil) {
		check.Must(c.t, err)
		got = append(got, strings.Join([]string{r.URI, r.MIMEType, r.Name, r.Description}, " "))
	}
	return got
}

func (c *client) complete(prefix string) []string {
	c.t.Helper()
	r, err := c.Complete(c.t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "skill://{+path}"},
		Argument: mcp.CompleteParamsArgument{Name: "path", Value: prefix},
	})
	check.Must(c.t, err)
	return r.Completion.Values
}

func wantEqual(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func wantOnce(t testing.TB, text, want string) {
	t.Helper()
	if strings.Count(text, want) != 1 {
		t.Errorf("want %q once in:\n%s", want, text)
	}
}
