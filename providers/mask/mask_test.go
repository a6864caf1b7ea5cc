package mask_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

const secret = "Zq8vN3kT1xWm5Rb7"

func serveMasked(t *testing.T, opts *resources.Options, base string, routes ...resources.Route) *resourcetest.Client {
	t.Helper()
	mux := resources.NewMux(opts)
	noError(t, mux.Add(base, mask.Routes(nil, routes...)...))
	return resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
}

func returning(name string, content *mcp.ResourceContents, err error) resources.Route {
	return resources.Route{Pattern: name, Name: name, Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}, err
	}}
}

func TestMaskContents(t *testing.T) {
	shared := &mcp.ResourceContents{Text: "{\n  \"z\": 1.50,\n  \"pin\": 123456\n}\n"}
	c := serveMasked(t, nil, "app://",
		returning("json", shared, nil),
		returning("a.yaml", &mcp.ResourceContents{Text: "password: two words\r\n"}, nil),
		returning("a.py", &mcp.ResourceContents{Text: "password = argument\n"}, nil),
		returning("picture", &mcp.ResourceContents{Blob: []byte("PNG"), MIMEType: "image/png"}, nil),
		returning("blob", &mcp.ResourceContents{Blob: []byte("token=" + secret)}, nil),
		returning("svg", &mcp.ResourceContents{Blob: []byte("token=" + secret), MIMEType: "image/svg+xml"}, nil),
		returning("part", &mcp.ResourceContents{Text: secret, Meta: mcp.Meta{"mcpres/part": map[string]any{"start": 6}}}, nil),
	)
	for uri, want := range map[string]string{
		"app://json":   "{\n  \"z\": 1.50,\n  \"pin\": \"***\"\n}\n",
		"app://a.yaml": "password: ***\r\n",
		"app://a.py":   "password = argument\n",
	} {
		if got := c.Text(uri); got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
	if strings.Contains(shared.Text, "***") {
		t.Error("the handler's own result was changed")
	}
	_, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "app://picture"})
	noError(t, err)
	for uri, want := range map[string]string{"app://blob": "binary data", "app://svg": "binary data", "app://part": "only a part"} {
		if got := c.Error(uri).Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want a refusal with %q", uri, got, want)
		}
	}
}

func TestMaskErrors(t *testing.T) {
	const text = "cannot reach https://bot:" + secret + "@example.com"
	for name, c := range map[string]struct {
		err  error
		code int64
	}{
		"failed":  {resources.Failf(text), jsonrpc.CodeInternalError},
		"invalid": {resources.Invalidf(text), jsonrpc.CodeInvalidParams},
		"wrapped": {fmt.Errorf("%s: %w", text, resources.Failf("no")), jsonrpc.CodeInternalError},
		"hidden":  {errors.New(text), jsonrpc.CodeInternalError},
		"missing": {fmt.Errorf("%s: %w", text, fs.ErrNotExist), jsonrpc.CodeInvalidParams},
		"wire":    {&jsonrpc.Error{Code: 7, Message: text, Data: json.RawMessage(`{"token":"` + secret + `"}`)}, 7},
	} {
		var log strings.Builder
		opts := &resources.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
		got := serveMasked(t, opts, "app://", returning("a", nil, c.err)).Error("app://a")
		if got.Code != c.code || strings.Contains(got.Message+string(got.Data)+log.String(), secret) {
			t.Errorf("%s: got %d %q %s, and the log has %q", name, got.Code, got.Message, got.Data, log.String())
		}
	}
}

// No view key or search may tell one secret from another.
func TestPartsAndSearchesSeeMaskedText(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "a.yaml"), "user: bob\npassword: |\n  "+secret+"\ntoken=abc\n")
	save(t, filepath.Join(dir, "b.json"), `{"token": "`+secret+`", "note": "token=abc"}`)
	c := serveMasked(t, &resources.Options{View: view.New(0)}, "file:///", files.New(dir, nil).Routes()...)

	for uri, want := range map[string]string{
		"file:///a.yaml?lines=3":        "  ***\n",
		"file:///a.yaml?bytes=24-26":    "***",
		"file:///b.json?select=$.token": `["***"]`,
	} {
		if got := c.Text(uri); got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
	// search follows the pages, whose next URI repeats the pattern.
	search := func(pattern string) (found int) {
		for uri := "file:///?limit=1&grep=" + url.QueryEscape(pattern); uri != ""; {
			var page struct {
				Matches []json.RawMessage
				Next    string
			}
			noError(t, json.Unmarshal([]byte(c.Text(uri)), &page))
			found, uri = found+len(page.Matches), page.Next
		}
		return found
	}
	for pattern, want := range map[string]int{secret[:4]: 0, "bob": 1, "token=.+|password=x1": 2} {
		if got := search(pattern); got != want {
			t.Errorf("%s has %d matches, want %d", pattern, got, want)
		}
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, name, text string) { noError(t, os.WriteFile(name, []byte(text), 0o600)) }
