package resources_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

type (
	result  = mcp.ReadResourceResult
	request = resources.Request
	route   = resources.Route
)

var impl = &mcp.Implementation{Name: "test"}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A setup is one way of mounting, one protocol and one transport.
type setup struct {
	*testing.T
	mount bool
	opts  resourcetest.Options
	scope func() string // of the token, for connectAs
}

// eachSetup runs a test under both ways of mounting and both protocols, in memory.
func eachSetup(t *testing.T, test func(s setup)) { runSetups(t, false, test) }

// eachTransport also runs it over HTTP.
func eachTransport(t *testing.T, test func(s setup)) {
	t.Run("memory", func(t *testing.T) { runSetups(t, false, test) })
	t.Run("http", func(t *testing.T) { runSetups(t, true, test) })
}

func runSetups(t *testing.T, overHTTP bool, test func(s setup)) {
	for name, mount := range map[string]bool{"NewServer": false, "Mount": true} {
		for _, version := range []string{legacy, modern} {
			t.Run(name+"/"+version, func(t *testing.T) {
				test(setup{T: t, mount: mount, opts: resourcetest.Options{ProtocolVersion: version, HTTP: overHTTP}})
			})
		}
	}
}

// server applies the host's set-up as early as the way of mounting allows.
func (s setup) server(mux *resources.Mux, opts *mcp.ServerOptions, early ...func(*mcp.Server)) *mcp.Server {
	var server *mcp.Server
	if s.mount {
		server = mcp.NewServer(impl, mux.ServerOptions(opts))
		defer mux.Mount(server)
	} else {
		server = mux.NewServer(impl, opts)
	}
	for _, f := range early {
		f(server)
	}
	return server
}

func (s setup) connect(server *mcp.Server) *resourcetest.Client {
	return resourcetest.Connect(s, server, &s.opts)
}

func (s setup) serve(opts *resources.Options, routes ...route) (*resources.Mux, *resourcetest.Client) {
	mux := newMux(s, opts, routes...)
	return mux, s.connect(s.server(mux, nil))
}

func (s setup) notFoundCode() int64 {
	if s.opts.ProtocolVersion == legacy {
		return -32002
	}
	return jsonrpc.CodeInvalidParams
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

// connectAs connects over HTTP with a bearer token that names the user.
func (s setup) connectAs(server *mcp.Server, user string, opts *mcp.ClientOptions, sending ...mcp.Middleware) *mcp.ClientSession {
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		info := &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}
		if s.scope != nil {
			info.Scopes = []string{s.scope()}
		}
		return info, nil
	}
	web := httptest.NewServer(auth.RequireBearerToken(verify, nil)(mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: s.opts.ProtocolVersion == modern})))
	s.Cleanup(web.Close)
	client := mcp.NewClient(impl, opts)
	client.AddSendingMiddleware(sending...)
	session, err := client.Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: bearer(user)}},
		&mcp.ClientSessionOptions{ProtocolVersion: s.opts.ProtocolVersion})
	check.Must(s, err)
	s.Cleanup(func() { _ = session.Close() })
	return session
}

func newMux(tb testing.TB, opts *resources.Options, routes ...route) *resources.Mux {
	tb.Helper()
	mux := resources.NewMux(opts)
	check.Must(tb, mux.Add("app://", routes...))
	return mux
}

// echo is a route that answers with the canonical URI.
func echo(pattern string) route {
	return reading(pattern, func(_ context.Context, req *request) (*result, error) { return resources.Text(req.URI) })
}

func reading(pattern string, read resources.Handler) route {
	return route{Pattern: pattern, Name: pattern, Read: read}
}

func failing(pattern string, err error) route {
	return reading(pattern, func(context.Context, *request) (*result, error) { return nil, err })
}

// enumerated is a route that has just the given instances.
func enumerated(pattern string, instances ...resources.Vars) route {
	r := reading(pattern, func(_ context.Context, req *request) (*result, error) {
		for _, vars := range instances {
			if uri, _ := req.URIFor(pattern, vars); uri == req.URI {
				return resources.Text(uri)
			}
		}
		return nil, resources.ErrNotFound
	})
	r.List = func(_ context.Context, _ *request, yield func(resources.Instance) bool) error {
		for _, vars := range instances {
			if !yield(resources.Instance{Vars: vars}) {
				break
			}
		}
		return nil
	}
	return r
}

func ids(values ...string) []resources.Vars {
	var all []resources.Vars
	for _, id := range values {
		all = append(all, resources.Vars{"id": id})
	}
	return all
}

func hostHandler(_ context.Context, req *mcp.ReadResourceRequest) (*result, error) {
	if strings.HasSuffix(req.Params.URI, "missing") {
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	}
	return resources.Text("host " + req.Params.URI)
}

func read(tb testing.TB, c *mcp.ClientSession, uri string) *result {
	tb.Helper()
	res, err := c.ReadResource(tb.Context(), &mcp.ReadResourceParams{URI: uri})
	check.Must(tb, err)
	return res
}

func readError(tb testing.TB, c *mcp.ClientSession, uri string) *jsonrpc.Error {
	tb.Helper()
	_, err := c.ReadResource(tb.Context(), &mcp.ReadResourceParams{URI: uri})
	return wireError(tb, err)
}

func listURIs(tb testing.TB, c *mcp.ClientSession) (uris, templates []string) {
	tb.Helper()
	for r, err := range c.Resources(tb.Context(), nil) {
		check.Must(tb, err)
		uris = append(uris, r.URI)
	}
	for t, err := range c.ResourceTemplates(tb.Context(), nil) {
		check.Must(tb, err)
		templates = append(templates, t.URITemplate)
	}
	return uris, templates
}

func complete(tb testing.TB, c *mcp.ClientSession, template, name, prefix string, chosen map[string]string) mcp.CompletionResultDetails {
	tb.Helper()
	res, err := c.Complete(tb.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
		Argument: mcp.CompleteParamsArgument{Name: name, Value: prefix},
		Context:  &mcp.CompleteContext{Arguments: chosen},
	})
	check.Must(tb, err)
	return res.Completion
}

func suggestions(tb testing.TB, err *jsonrpc.Error) []string {
	tb.Helper()
	var data struct{ Suggestions []string }
	check.Must(tb, json.Unmarshal(err.Data, &data))
	return data.Suggestions
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(mcp.Annotations{})); diff != "" {
		tb.Errorf("(-want +got)\n%s", diff)
	}
}

func wireError(tb testing.TB, err error) *jsonrpc.Error {
	tb.Helper()
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) {
		tb.Fatalf("got %v, want an error from the server", err)
	}
	return wire
}

func wantError(tb testing.TB, err error, code int64, text string) {
	tb.Helper()
	if wire := wireError(tb, err); wire.Code != code || !strings.Contains(wire.Message, text) {
		tb.Errorf("got error %d %.300q, want %d with %q", wire.Code, wire.Message, code, text)
	}
}

func receive[T any](tb testing.TB, ch <-chan T) T {
	tb.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(30 * time.Second):
		tb.Fatal("nothing arrived")
		panic("unreachable")
	}
}

type logBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

func (l *logBuffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// A rawClient speaks protocol 2026-07-28 message by message, where the SDK's
// client would hide their order.
type rawClient struct {
	*testing.T
	mcp.Connection
}

func rawConnect(t *testing.T, server *mcp.Server) rawClient {
	near, far := mcp.NewInMemoryTransports()
	session, err := server.Connect(t.Context(), far, nil)
	check.Must(t, err)
	conn, err := near.Connect(t.Context())
	check.Must(t, err)
	t.Cleanup(func() { _, _ = conn.Close(), session.Close() })
	return rawClient{t, conn}
}

func (c rawClient) send(id float64, method, params string) {
	requestID, err := jsonrpc.MakeID(id)
	check.Must(c, err)
	meta := `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{}}`
	check.Must(c, c.Write(c.Context(), &jsonrpc.Request{ID: requestID, Method: method, Params: json.RawMessage("{" + meta + "," + params + "}")}))
}

func (c rawClient) nextMethod() string {
	message, err := c.Read(c.Context())
	check.Must(c, err)
	if req, ok := message.(*jsonrpc.Request); ok {
		return req.Method
	}
	return fmt.Sprintf("a response: %+v", message)
}
