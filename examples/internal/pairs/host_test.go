// Package pairs tests features together, as one host with two tenants uses
// them, through real clients over HTTP.
package pairs

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/providers/npm"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/providers/skills"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/view"
)

//go:embed testdata/skills
var embedded embed.FS

const (
	budget    = 3000
	noteCount = 40
	secret    = "hunter2hunter2"
)

type note struct {
	ID       string `json:"id"`
	Tag      string `json:"tag"`
	Body     string `json:"body"`
	Password string `json:"password"`
}

// noteRoutes serves each tenant's JSON notes, from dir/TENANT/ID.json.
func noteRoutes(dir string) []resources.Route {
	folder := func(req *resources.Request) *kit.Folder {
		return kit.NewFolder(filepath.Join(dir, req.Var("tenant")), nil)
	}
	get := func(ctx context.Context, req *resources.Request, id string) (n note, err error) {
		data, err := folder(req).ReadFile(ctx, id+".json")
		if err != nil {
			return n, err
		}
		return n, json.Unmarshal(data, &n)
	}
	page := func(ctx context.Context, req *resources.Request, after string, limit int) (notes []note, err error) {
		entries, err := folder(req).ReadDir(ctx, ".")
		for _, entry := range entries {
			id, ok := strings.CutSuffix(entry.Name(), ".json")
			if !ok || id <= after || len(notes) == limit {
				continue
			}
			n, err := get(ctx, req, id)
			if err != nil {
				return nil, err
			}
			if tag := req.Var("tag"); tag == "" || tag == n.Tag {
				notes = append(notes, n)
			}
		}
		return notes, err
	}
	watch := func(ctx context.Context, req *resources.Request, changed func()) error {
		name := "."
		if id := req.Var("id"); id != "" {
			name = id + ".json"
		}
		return folder(req).Watch(name)(ctx, req, changed)
	}
	notes := &resources.Collection[note]{
		Pattern: "notes/{id}", Filters: []string{"tag"},
		Key: func(n note) string { return n.ID }, Get: get, GetPage: page, Watch: watch,
	}
	return mask.Routes(nil, notes.Routes()...)
}

// write saves by a rename, so that no read sees half a file.
func write(t *testing.T, path, text string) {
	t.Helper()
	check.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check.Must(t, os.WriteFile(path+".tmp", []byte(text), 0o644))
	check.Must(t, os.Rename(path+".tmp", path))
}

func writeNote(t *testing.T, dir string, n note) {
	t.Helper()
	write(t, filepath.Join(dir, n.ID+".json"), encode(n))
}

// longText is several budgets long, and has characters that JSON escapes.
func longText(owner string) string {
	var text strings.Builder
	for i := 1; i <= 300; i++ {
		fmt.Fprintf(&text, "%s line %d: \"é\" <世界>\n", owner, i)
	}
	return text.String()
}

// listen serves on loopback until the test ends, and returns the endpoint.
func listen(t *testing.T, server *mcp.Server, opts *serve.Options) string {
	t.Helper()
	ln, err := serve.Listen(":0", opts)
	check.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- serve.HTTP(ctx, ln, server, opts) }()
	t.Cleanup(func() { cancel(); check.Must(t, <-done) })
	return "http://" + ln.Addr().String() + "/mcp"
}

type host struct{ dir, endpoint, version string }

// newHost serves the tenants acme and bolt. A token is its tenant's name and then
// its scopes, as in "acme+pay". No one may see a note whose ID ends in 7.
func newHost(t *testing.T, version string) host {
	dir := t.TempDir()
	for _, tenant := range []string{"acme", "bolt"} {
		for i := range noteCount {
			writeNote(t, filepath.Join(dir, "notes", tenant), note{
				ID: fmt.Sprintf("%s%02d", tenant, i), Tag: []string{"even", "odd"}[i%2],
				Body: strings.Repeat(tenant+" ", 30), Password: secret,
			})
		}
		write(t, filepath.Join(dir, "files", tenant, "log.txt"), longText(tenant)+"password: "+secret+"\n")
		write(t, filepath.Join(dir, "files", tenant, tenant+".md"), tenant)
	}
	write(t, filepath.Join(dir, "wiki", "long.txt"), longText("wiki"))

	wiki := resources.NewMux(&resources.Options{View: view.New(budget + 1000)})
	check.Must(t, wiki.Add("wiki:///", files.New(filepath.Join(dir, "wiki"), nil).Routes()...))
	wikiURL := listen(t, wiki.NewServer(&mcp.Implementation{Name: "wiki"}, nil), nil)

	mux := resources.NewMux(&resources.Options{
		View: view.New(budget),
		Tenants: func(_ context.Context, req *resources.Request) ([]resources.Vars, error) {
			return []resources.Vars{{"tenant": req.Token.UserID}}, nil
		},
		Authorize: func(_ context.Context, req *resources.Request) bool {
			tenant := req.Var("tenant")
			return (tenant == "" || tenant == req.Token.UserID) && !strings.HasSuffix(req.Var("id"), "7")
		},
	})
	cache := resources.Cache(&resources.CacheOptions{TTL: time.Minute})
	tree := files.New(filepath.Join(dir, "files"), &files.Options{TenantVar: "tenant"})
	library := skills.New(nil, skills.Location{FS: embedded, Path: "testdata/skills"})
	check.Must(t, mux.Add("app://{tenant}/", resources.With(noteRoutes(filepath.Join(dir, "notes")), cache)...))
	check.Must(t, mux.Add("app://{tenant}/files/", resources.With(mask.Routes(nil, tree.Routes()...), cache)...))
	check.Must(t, mux.Add("app://{tenant}/", resources.With(payRoutes(), cache)...))
	check.Must(t, mux.Add("npm://", npm.New(npmProject().Dir(t), &deps.Options{Home: t.TempDir()}).Routes()...))
	check.Must(t, mux.Add("skill://", library.Routes()...))
	upstream, err := remote.Mount(t.Context(), mux, remote.URL(wikiURL, nil), &remote.Options{Prefix: "team+"})
	check.Must(t, err)
	t.Cleanup(func() { upstream.Close() })

	server := mux.NewServer(&mcp.Implementation{Name: "host"}, nil)
	mux.AddTools(server)
	check.Must(t, library.AddExtension(server, mux, "skill://"))
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		words := strings.Split(token, "+")
		if !slices.Contains([]string{"acme", "bolt"}, words[0]) {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{UserID: words[0], Scopes: words[1:], Expiration: time.Now().Add(time.Hour)}, nil
	}
	return host{dir, listen(t, server, &serve.Options{Auth: auth.RequireBearerToken(verify, nil), Logger: slog.New(slog.DiscardHandler)}), version}
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

type client struct {
	*mcp.ClientSession
	t       *testing.T
	updated chan string
	listed  chan struct{}
}

func (h host) connect(t *testing.T, token string) *client {
	c := &client{t: t, updated: make(chan string, 1000), listed: make(chan struct{}, 1000)}
	sdk := mcp.NewClient(&mcp.Implementation{Name: token}, &mcp.ClientOptions{
		ResourceUpdatedHandler:     func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { c.updated <- req.Params.URI },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { c.listed <- struct{}{} },
	})
	transport := &mcp.StreamableClientTransport{Endpoint: h.endpoint, HTTPClient: &http.Client{Transport: bearer(token)}}
	var err error
	c.ClientSession, err = sdk.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: h.version})
	check.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// read returns a reply's contents, and checks that they fit the budget.
func (c *client) read(uri string) []*mcp.ResourceContents {
	c.t.Helper()
	result, err := c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
	check.Must(c.t, err)
	size := 0
	for _, content := range result.Contents {
		size += len(content.Text)
	}
	if size > budget {
		c.t.Errorf("%s: %d bytes, over the budget", uri, size)
	}
	return result.Contents
}

// join reads uri to its end.
func (c *client) join(uri string) (whole string) {
	c.t.Helper()
	for uri != "" {
		first := c.read(uri)[0]
		part, isPart := view.PartOf(first)
		if isPart {
			first.Text = first.Text[:part.End-part.Start]
		}
		whole, uri = whole+first.Text, part.Next
	}
	return whole
}

// refusal returns the error of a read, as JSON.
func (c *client) refusal(uri string) string {
	c.t.Helper()
	_, err := c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) {
		c.t.Fatalf("%s: got %v, want a refusal", uri, err)
	}
	return encode(wire)
}

func (c *client) tool(name string, args map[string]any) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	check.Must(c.t, err)
	text := ""
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			text += content.Text
		case *mcp.EmbeddedResource:
			text += content.Resource.Text
		}
	}
	if result.StructuredContent != nil {
		text += encode(result.StructuredContent)
	}
	if len(text) > budget {
		c.t.Errorf("%s %v: %d bytes, over the budget", name, args, len(text))
	}
	return text
}

func (c *client) complete(template, name, prefix string, chosen map[string]string) []string {
	c.t.Helper()
	result, err := c.Complete(c.t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
		Argument: mcp.CompleteParamsArgument{Name: name, Value: prefix},
		Context:  &mcp.CompleteContext{Arguments: chosen},
	})
	check.Must(c.t, err)
	return result.Completion.Values
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
