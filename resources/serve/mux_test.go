package serve

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// This file tests what serving and a Mux do together.

// muxServer serves test://size/N, a text of N bytes, and
// test://secret, which needs two scopes.
func muxServer(tb testing.TB) *mcp.Server {
	mux := resources.NewMux(nil)
	size := func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		n := check.Value(strconv.Atoi(req.Var("n")))
		if err := resources.Reserve(ctx, int64(n)); err != nil {
			return nil, err
		}
		return resources.Text(strings.Repeat("x", n))
	}
	lookalike := func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		res, err := resources.Text(`{"error":{"data":{"requiredScopes":["a"]}}}`)
		res.Meta = mcp.Meta{"mcpres/requiredScopes": []string{"a"}}
		return res, err
	}
	check.Must(tb, mux.Add("test://",
		resources.Route{Pattern: "size/{n}", Name: "size", Read: size},
		resources.Route{Pattern: "secret", Name: "secret", Read: lookalike, Scopes: []string{"files:read", "admin"}}))
	server := mux.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mux.AddTools(server)
	return server
}

func TestMissingScopesGet403(t *testing.T) {
	oauth := testOAuth()
	oauth.Scopes = []string{"basic"}
	const tool = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"read_resource","arguments":{"uri":"test://secret"}}}`
	server := muxServer(t)
	direct(t, Options{OAuth: oauth, ServerFor: func(*http.Request) *mcp.Server { return server }}, func(c *directClient) {
		session := c.expect(200, "", "POST", initialize, "Authorization", "Bearer ann+basic").Header().Get(sessionHeader)
		for request, headers := range map[string][]string{
			read(7, "secret"):       modernHeaders("resources/read", "test://secret"),
			legacyRead(7, "secret"): {sessionHeader, session},
			tool:                    {sessionHeader, session},
		} {
			reply := c.expect(403, `{"jsonrpc":"2.0","id":7,"error":`, "POST", request, append(headers, "Authorization", "Bearer ann+basic+admin")...)
			want := `Bearer error="insufficient_scope", scope="basic files:read admin", ` + metadataParam
			if got := reply.Header().Get("WWW-Authenticate"); got != want || !strings.Contains(reply.Body.String(), "files:read") {
				t.Errorf("got the challenge %s and the body %s", got, reply.Body)
			}
			c.expect(200, `"result"`, "POST", request, append(headers, "Authorization", "Bearer ann+basic+admin+files:read")...)
		}
	})
}

// stalledReaders returns a client of a server whose other clients have stopped
// reading more than the Mux has room for. Nothing times out meanwhile.
func stalledReaders(tb testing.TB) *mcp.ClientSession {
	ctx, cancel := context.WithCancel(context.Background())
	ln := check.Value(Listen(":0", nil))
	done := make(chan error)
	go func() {
		done <- HTTP(ctx, ln, muxServer(tb), &Options{IOTimeout: time.Hour, Logger: slog.New(slog.DiscardHandler)})
	}()
	tb.Cleanup(func() {
		cancel()
		check.Must(tb, <-done)
	})

	const stalled, withRoom = 8, 4
	started := make(chan error, stalled)
	for range stalled {
		conn := check.Value(net.Dial("tcp", ln.Addr().String()))
		tb.Cleanup(func() { conn.Close() })
		check.Must(tb, conn.(*net.TCPConn).SetReadBuffer(4096))
		body := read(1, "size/7000000")
		fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: */*\r\n"+
			"%s: %s\r\n%s: resources/read\r\nMcp-Name: test://size/7000000\r\nContent-Length: %d\r\n\r\n%s", versionHeader, newVersion, methodHeader, len(body), body)
		go func() {
			_, err := bufio.NewReader(conn).ReadString('\n')
			started <- err
		}()
	}
	for range withRoom {
		check.Must(tb, <-started)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := check.Value(client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: "http://" + ln.Addr().String() + "/mcp"}, nil))
	tb.Cleanup(func() { session.Close() })
	return session
}

func TestStalledReadersDelayNoOther(t *testing.T) {
	session := stalledReaders(t)
	// Behind them, it would wait for the Mux's ReadTimeout of 30 s.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "test://size/270000"})
	check.Must(t, err)
}

func BenchmarkReadBesideStalledReaders(b *testing.B) {
	session := stalledReaders(b)
	var slowest time.Duration
	for b.Loop() {
		start := time.Now()
		check.Value(session.ReadResource(b.Context(), &mcp.ReadResourceParams{URI: "test://size/270000"}))
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
}

func TestWaitingReadsLeaveRoomOverStdio(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		mux := resources.NewMux(&resources.Options{View: view.New(0)})
		check.Must(c, mux.Add("mux://", resources.Route{Pattern: "status", Name: "status",
			Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
				return resources.JSON("busy")
			}}))
		mux.Mount(c.server)
		const waiting = 2 * maxRunning
		status := func(id int, query string) string {
			return strings.Replace(read(id, "status"+query), "test:", "mux:", 1)
		}
		c.send(numbered(1, waiting, func(id int) string { return status(id, "?until=$.done") })...)
		c.send(status(0, ""))
		c.expect("0", 0, "busy")
		c.in.Close()
		c.expectRest(0, waiting)
	})
}

// The Mux's own refusal names its limit, and a handler can cut its result to it.
func TestWhatTheMuxPassesFitsStdio(t *testing.T) {
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("test://", resources.Route{Pattern: "a", Name: "a", Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return nil, resources.ErrNotFound
	}}))
	const roomForEnvelope = 32 << 10
	if limit := check.Value(mux.Lookup("test://a")).MaxResultBytes(); limit+roomForEnvelope > defaultMaxMessageBytes {
		t.Errorf("a result may have %d bytes, and a message %d", limit, defaultMaxMessageBytes)
	}
}
