package remote_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

const (
	legacy   = "2025-11-25"
	modern   = "2026-07-28"
	patience = 30 * time.Second
)

var (
	impl  = &mcp.Implementation{Name: "test"}
	quiet = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	serveIfAsked()
	goleak.VerifyTestMain(m)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("no %q in %q", want, got)
	}
}

// A link is a way to reach an upstream.
type link struct {
	version string
	http    bool
}

var inMemory = link{version: modern}

// eachLink runs a test for both protocol versions, over a pipe and over HTTP.
func eachLink(t *testing.T, test func(*testing.T, link)) {
	for name, l := range map[string]link{
		"legacy pipe": {legacy, false}, "modern pipe": {modern, false},
		"legacy http": {legacy, true}, "modern http": {modern, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

// An upstream is a server that can be stopped, and replaced by another.
type upstream struct {
	link
	web *httptest.Server

	mu      sync.Mutex
	server  *mcp.Server // nil while it is down
	handler http.Handler
	pipes   []net.Conn
}

func startUpstream(t *testing.T, l link, server *mcp.Server) *upstream {
	up := &upstream{link: l}
	if l.http {
		up.web = httptest.NewServer(up)
		t.Cleanup(up.web.Close)
	}
	t.Cleanup(up.stop)
	up.start(server)
	return up
}

func (up *upstream) start(server *mcp.Server) {
	up.mu.Lock()
	defer up.mu.Unlock()
	up.server = server
	up.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: up.version == modern})
}

// stop breaks every connection, as the death of a process does.
func (up *upstream) stop() {
	up.mu.Lock()
	server, pipes := up.server, up.pipes
	up.server, up.handler, up.pipes = nil, nil, nil
	up.mu.Unlock()
	for _, pipe := range pipes {
		pipe.Close()
	}
	if up.http && server != nil {
		up.web.CloseClientConnections()
		for session := range server.Sessions() {
			go session.Close()
		}
	}
}

func (up *upstream) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	up.mu.Lock()
	handler := up.handler
	up.mu.Unlock()
	if handler == nil {
		panic(http.ErrAbortHandler)
	}
	handler.ServeHTTP(w, req)
}

func (up *upstream) connect(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
	opts := &mcp.ClientSessionOptions{ProtocolVersion: up.version}
	if up.http {
		return client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: up.web.URL, HTTPClient: up.web.Client()}, opts)
	}
	up.mu.Lock()
	defer up.mu.Unlock()
	if up.server == nil {
		return nil, errors.New("refused by secret.internal")
	}
	near, far := net.Pipe()
	up.pipes = append(up.pipes, far)
	check.Value(up.server.Connect(context.Background(), &mcp.IOTransport{Reader: far, Writer: far}, nil))
	return client.Connect(ctx, &mcp.IOTransport{Reader: near, Writer: near}, opts)
}

// mount mounts an upstream until the test ends.
func mount(t *testing.T, mux *resources.Mux, connect remote.ConnectFunc, opts remote.Options) *remote.Upstream {
	t.Helper()
	if opts.Logger == nil {
		opts.Logger = quiet
	}
	u, err := remote.Mount(t.Context(), mux, connect, &opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(u.Close)
	return u
}

// gateway returns a client of a new Mux that has the upstream, and the tools.
func gateway(t *testing.T, up *upstream, muxOpts *resources.Options, opts remote.Options) *resourcetest.Client {
	t.Helper()
	mux := resources.NewMux(muxOpts)
	mount(t, mux, up.connect, opts)
	server := mux.NewServer(impl, nil)
	mux.AddTools(server)
	return resourcetest.Connect(t, server, nil)
}

func muxOf(opts *resources.Options, routes ...resources.Route) *resources.Mux {
	mux := resources.NewMux(opts)
	if err := mux.Add("", routes...); err != nil {
		panic(err)
	}
	return mux
}

// echo returns a route whose content is the URI that it was asked for.
func echo(pattern string) resources.Route {
	return resources.Route{Pattern: pattern, Name: pattern,
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text(req.SentURI())
		}}
}

// listing returns a server that lists any patterns, valid or not, and answers
// each read with the URI as it arrived. One without a "{" is a resource.
func listing(patterns ...string) *mcp.Server {
	var listed mcp.ListResourcesResult
	var templates mcp.ListResourceTemplatesResult
	for _, p := range patterns {
		if strings.Contains(p, "{") {
			templates.ResourceTemplates = append(templates.ResourceTemplates, &mcp.ResourceTemplate{URITemplate: p, Name: "t", Description: "About " + p})
		} else {
			listed.Resources = append(listed.Resources, &mcp.Resource{URI: p, Name: "r", Description: "About " + p})
		}
	}
	server := mcp.NewServer(impl, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Resources: &mcp.ResourceCapabilities{}}})
	answer(server, "resources/list", func(context.Context, mcp.Request) (mcp.Result, error) {
		return &mcp.ListResourcesResult{Resources: listed.Resources}, nil
	})
	answer(server, "resources/templates/list", func(context.Context, mcp.Request) (mcp.Result, error) {
		return &mcp.ListResourceTemplatesResult{ResourceTemplates: templates.ResourceTemplates}, nil
	})
	answer(server, "resources/read", func(_ context.Context, req mcp.Request) (mcp.Result, error) {
		uri := req.GetParams().(*mcp.ReadResourceParams).URI
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, Text: uri}}}, nil
	})
	return server
}

// answer replaces what a server does for one method.
func answer(server *mcp.Server, name string, f func(context.Context, mcp.Request) (mcp.Result, error)) {
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == name {
				return f(ctx, req)
			}
			return next(ctx, method, req)
		}
	})
}

// listed returns the sorted URIs and templates that a client sees.
func listed(t *testing.T, c *mcp.ClientSession) string {
	var all []string
	for r, err := range c.Resources(t.Context(), nil) {
		all = append(all, check.Value(r, err).URI)
	}
	for template, err := range c.ResourceTemplates(t.Context(), nil) {
		all = append(all, check.Value(template, err).URITemplate)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}
