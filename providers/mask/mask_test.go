package mask_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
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
	check.Must(t, mux.Add(base, mask.Routes(nil, routes...)...))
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
	check.Must(t, err)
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
		"failed":               {resources.Failf(text), jsonrpc.CodeInternalError},
		"invalid":              {resources.Invalidf(text), jsonrpc.CodeInvalidParams},
		"wrapped":              {fmt.Errorf("%s: %w", text, resources.Failf("no")), jsonrpc.CodeInternalError},
		"hidden":               {errors.New(text), jsonrpc.CodeInternalError},
		"missing":              {&fs.PathError{Op: "open", Path: text, Err: fs.ErrNotExist}, jsonrpc.CodeInvalidParams},
		"needs a missing file": {fmt.Errorf("%s: %w", text, fs.ErrNotExist), jsonrpc.CodeInternalError},
		"wire":                 {&jsonrpc.Error{Code: 7, Message: text, Data: json.RawMessage(`{"token":"` + secret + `"}`)}, 7},
	} {
		var log strings.Builder
		opts := &resources.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
		got := serveMasked(t, opts, "app://", returning("a", nil, c.err)).Error("app://a")
		if got.Code != c.code || strings.Contains(got.Message+string(got.Data)+log.String(), secret) {
			t.Errorf("%s: got %d %q %s, and the log has %q", name, got.Code, got.Message, got.Data, log.String())
		}
	}
}

// Around files, the middleware adds names to what their own masking finds.
func TestPartsAndSearchesSeeMaskedText(t *testing.T) {
	fsys := fstest.MapFS{"a.sh": {Data: []byte("user=bob\ntoken=" + secret + "\ntoken=abc\n")}}
	c := serveMasked(t, &resources.Options{View: view.New(0)}, "file:///", files.NewFS(fsys, nil).Routes()...)
	for uri, want := range map[string]string{
		"file:///a.sh?lines=2":        "token=***\n",
		"file:///a.sh?bytes=15-17":    "***",
		"file:///?grep=" + secret[:4]: `{"matches":[]}`,
	} {
		if got := c.Text(uri); got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
	// The next URI repeats the pattern, and must keep working.
	var page struct{ Next string }
	check.Must(t, json.Unmarshal([]byte(c.Text("file:///?limit=1&grep="+url.QueryEscape("token=.+|password=x1"))), &page))
	if got := c.Text(page.Next); !strings.Contains(got, "3:token=***") {
		t.Errorf("the second page is %s", got)
	}
}

func TestCountAndOff(t *testing.T) {
	const text = `{"token":"a","password":"b"}`
	for opts, want := range map[*mask.Options]string{nil: `{"token":"***","password":"***"}2`, {Off: true}: text + "<nil>"} {
		mux := resources.NewMux(nil)
		check.Must(t, mux.Add("app://", mask.Routes(opts, returning("a", &mcp.ResourceContents{Text: text}, nil))...))
		content := check.Value(mux.Read(t.Context(), "app://a")).Contents[0]
		if got := fmt.Sprint(content.Text, content.Meta["mcpres/masked"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
