package resourcetest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const (
	firstModernVersion = "2026-07-28"
	patience           = time.Minute
)

// Options configures the client of [Connect] and [Check].
type Options struct {
	// ProtocolVersion is the version to speak. The default is the newest.
	ProtocolVersion string

	// HTTP connects over streamable HTTP on loopback, not in memory. The server
	// is stateless from protocol 2026-07-28, and stateful before.
	HTTP bool

	// Token is who the server takes the client to be. The default is nobody.
	Token *auth.TokenInfo
}

// A Client is a real SDK client, with shortcuts for tests.
type Client struct {
	*mcp.ClientSession

	tb     testing.TB
	modern bool

	mu      sync.Mutex
	watches map[string]*watch
}

type watch struct {
	changes chan struct{}
	outcome chan error // of a listen: acknowledged, or refused
}

// Connect returns a client that is connected to the server until the test
// ends. Nil options give the defaults.
func Connect(tb testing.TB, server *mcp.Server, opts *Options) *Client {
	tb.Helper()
	if opts == nil {
		opts = &Options{}
	}
	c := &Client{tb: tb, watches: map[string]*watch{}}
	c.modern = opts.ProtocolVersion == "" || opts.ProtocolVersion >= firstModernVersion

	client := mcp.NewClient(&mcp.Implementation{Name: "resourcetest"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) {
			offer(c.watch(req.Params.URI).changes, struct{}{})
		},
	})
	client.AddReceivingMiddleware(c.hearAcknowledgements)
	client.AddSendingMiddleware(c.hearRefusals)

	var err error
	c.ClientSession, err = client.Connect(context.Background(), c.serve(server, opts), &mcp.ClientSessionOptions{ProtocolVersion: opts.ProtocolVersion})
	if err != nil {
		tb.Fatalf("connecting: %v", err)
	}
	tb.Cleanup(func() { _ = c.Close() })
	return c
}

func (c *Client) serve(server *mcp.Server, opts *Options) mcp.Transport {
	c.tb.Helper()
	if opts.HTTP {
		web := httptest.NewServer(withToken(opts.Token, mcp.NewStreamableHTTPHandler(
			func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: c.modern})))
		c.tb.Cleanup(func() {
			web.CloseClientConnections()
			web.Close()
		})
		return &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: web.Client()}
	}
	near, far := mcp.NewInMemoryTransports()
	session, err := server.Connect(resources.WithToken(context.Background(), opts.Token), far, nil)
	if err != nil {
		c.tb.Fatalf("connecting: %v", err)
	}
	c.tb.Cleanup(func() { _ = session.Close() })
	return near
}

// withToken passes every request through the SDK's check of bearer tokens.
func withToken(token *auth.TokenInfo, next http.Handler) http.Handler {
	if token == nil {
		return next
	}
	verified := *token
	if verified.Expiration.IsZero() { // which the SDK refuses
		verified.Expiration = time.Now().Add(24 * time.Hour)
	}
	verify := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) { return &verified, nil }
	next = auth.RequireBearerToken(verify, nil)(next)
	bearer := "Bearer " + rand.Text() // Cache tells tokens apart by their text
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		req.Header.Set("Authorization", bearer)
		next.ServeHTTP(w, req)
	})
}

func (c *Client) read(uri string) (*mcp.ReadResourceResult, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return c.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
}

// Text reads a resource that has one text content. It stops the test if the
// read fails or gives anything else.
func (c *Client) Text(uri string) string {
	c.tb.Helper()
	res, err := c.read(uri)
	if err != nil {
		c.tb.Fatalf("reading %s: %v", uri, err)
	}
	if len(res.Contents) != 1 || res.Contents[0].Blob != nil {
		c.tb.Fatalf("reading %s: got a blob or %d contents, want one text", uri, len(res.Contents))
	}
	return res.Contents[0].Text
}

// Error reads a resource and returns the server's error. It stops the test if
// there is none.
func (c *Client) Error(uri string) *jsonrpc.Error {
	c.tb.Helper()
	_, err := c.read(uri)
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) {
		c.tb.Fatalf("reading %s: got error %v, want one from the server", uri, err)
	}
	return wire
}

// Watch subscribes, and returns once the server has accepted or refused. The
// channel is ready when a change has been announced since it was last read.
// Call Unsubscribe before watching the same URI again.
func (c *Client) Watch(uri string) (<-chan struct{}, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	w := c.watch(uri)
	err := c.Subscribe(ctx, &mcp.SubscribeParams{URI: uri})
	if err == nil && c.modern { // then the SDK has not waited for the answer
		select {
		case err = <-w.outcome:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			_ = c.Unsubscribe(ctx, &mcp.UnsubscribeParams{URI: uri}) // so that it can be tried again at once
		}
	}
	return w.changes, err
}

func (c *Client) watch(uri string) *watch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches[uri] == nil {
		c.watches[uri] = &watch{make(chan struct{}, 1), make(chan error, 1)}
	}
	return c.watches[uri]
}

func (c *Client) hearAcknowledgements(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if ack, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok && ack != nil {
			for _, uri := range ack.Notifications.ResourceSubscriptions {
				offer(c.watch(uri).outcome, nil)
			}
		}
		return next(ctx, method, req)
	}
}

func (c *Client) hearRefusals(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if listen, ok := req.GetParams().(*mcp.SubscriptionsListenParams); ok && listen != nil && ctx.Err() == nil {
			refusal := err
			if refusal == nil {
				refusal = errors.New("the server does not take subscriptions")
			}
			for _, uri := range listen.Notifications.ResourceSubscriptions {
				offer(c.watch(uri).outcome, refusal)
			}
		}
		return res, err
	}
}

func offer[T any](ch chan T, value T) {
	select {
	case ch <- value:
	default:
	}
}
