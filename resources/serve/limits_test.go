package serve

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A directClient calls a Handler with no network between, on synctest's clock.
type directClient struct {
	*testing.T
	server   *mcp.Server
	handler  http.Handler
	shutdown context.CancelFunc
	started  atomic.Int64
	log      strings.Builder
}

func direct(t *testing.T, opts Options, test func(*directClient)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		c := &directClient{T: t, shutdown: cancel}
		c.server = testServer(&c.started)
		opts.Logger = slog.New(slog.NewTextHandler(&c.log, nil))
		c.handler = Handler(ctx, c.server, &opts)
		test(c)
		cancel()
		synctest.Wait()
		if n := c.sessions(); n != 0 {
			t.Errorf("%d sessions outlived the handler", n)
		}
	})
}

func (c *directClient) sessions() int { return len(slices.Collect(c.server.Sessions())) }

func (c *directClient) do(method, body string, headers ...string) *httptest.ResponseRecorder {
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	// Hiding the reader's type makes the body's length unknown, the harder case.
	req := httptest.NewRequestWithContext(ctx, method, "http://localhost/mcp", struct{ io.Reader }{strings.NewReader(body)})
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.RemoteAddr = cmp.Or(req.Header.Get("From"), req.RemoteAddr)
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, req)
	return reply
}

func (c *directClient) expect(status int, text, method, body string, headers ...string) *httptest.ResponseRecorder {
	c.Helper()
	reply := c.do(method, body, headers...)
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		c.Errorf("%s %.80s %q: got %d %.200s, want %d %s", method, body, headers, reply.Code, reply.Body, status, text)
	}
	return reply
}

func (c *directClient) open(body string) (sessionID string) {
	c.Helper()
	return c.expect(200, "serverInfo", "POST", body).Header().Get(sessionHeader)
}

func modernHeaders(method, uri string) []string {
	return []string{versionHeader, newVersion, methodHeader, method, "Mcp-Name", uri}
}

// padded returns a request with n more bytes of parameters.
func padded(request string, n int) string {
	return strings.Replace(request, `"params":{`, `"params":{"pad":"`+strings.Repeat("x", n)+`",`, 1)
}

const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`

func TestForeignOriginIsRefusedOnEveryMethod(t *testing.T) {
	direct(t, Options{Origins: []string{"https://app.example"}}, func(c *directClient) {
		id := c.open(initialize)
		for _, method := range []string{"GET", "POST", "DELETE", "OPTIONS", "HEAD"} {
			for _, origin := range []string{"http://other.example", "null", "http://localhost:81", "https://app.example.org"} {
				c.expect(403, "origin", method, ping, sessionHeader, id, "Origin", origin)
			}
		}
		for _, origin := range []string{"http://localhost", "https://app.example"} {
			c.expect(200, "result", "POST", ping, sessionHeader, id, "Origin", origin)
		}
	})
}

func TestListedOriginGetsCORSHeaders(t *testing.T) {
	const origin = "https://app.example"
	direct(t, Options{Origins: []string{origin}, Auth: BearerToken("secret")}, func(c *directClient) {
		got := c.expect(204, "", "OPTIONS", "", "Origin", origin, "Access-Control-Request-Headers", "authorization").Header()
		if got.Get("Access-Control-Allow-Origin") != origin || got.Get("Access-Control-Allow-Headers") != "authorization" {
			t.Errorf("preflight: %v", got)
		}
		got = c.expect(401, "", "POST", initialize, "Origin", origin).Header()
		if !strings.Contains(got.Get("Access-Control-Expose-Headers"), "WWW-Authenticate") {
			t.Errorf("the page cannot see the challenge: %v", got)
		}
	})
}

func TestUnknownVersion(t *testing.T) {
	const want = `"id":7,"error":{"code":-32022,"message":"unsupported protocol version","data":{"supported":["2026-07-28","2025-11-25"`
	versions := []string{"1900-01-01", "2025-12-01", "2099-01-01", "1.0", "latest"}
	for _, stateless := range []bool{false, true} {
		direct(t, Options{Stateless: stateless}, func(c *directClient) {
			for _, version := range versions {
				c.expect(400, want, "POST", strings.Replace(read(7, "a"), newVersion, version, 1), versionHeader, version)
				c.expect(400, want, "POST", legacyRead(7, "a"), versionHeader, version)
			}
		})
	}
	overStdio(t, Options{}, func(c *pipeClient) {
		for _, version := range versions {
			c.send(strings.Replace(read(7, "a"), newVersion, version, 1))
			c.expect("7", -32022, `"requested":"`+version)
		}
	})
}

func TestUnauthorizedHasAChallenge(t *testing.T) {
	for _, token := range []string{"secret", ""} {
		direct(t, Options{Auth: BearerToken(token)}, func(c *directClient) {
			for header, want := range map[string]string{"": "Bearer", "Bearer ": "Bearer", "Basic eDp5": "Bearer", "Bearer x": `Bearer error="invalid_token"`} {
				got := c.expect(401, "token", "POST", initialize, "Authorization", header).Header().Values("WWW-Authenticate")
				if !slices.Equal(got, []string{want}) {
					t.Errorf("%q: challenge %q, want %q", header, got, want)
				}
			}
		})
	}
}

func TestVersionHeaderMustMatchTheBody(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		direct(t, Options{Stateless: stateless}, func(c *directClient) {
			headers := modernHeaders("resources/read", "test://a")
			c.expect(200, "done", "POST", read(7, "a"), headers...)
			c.expect(400, `"id":7,"error":{"code":-32020`, "POST", strings.Replace(read(7, "a"), newVersion, oldVersion, 1), headers...)
			for _, version := range []string{"", oldVersion, "2025-03-26", "1999-01-01", "2099-01-01"} {
				c.expect(400, `"id":7,"error":{"code":-32020`, "POST", read(7, "a"), append(headers, versionHeader, version)...)
			}
		})
	}
}

func TestHTTPInputRequiredHasNoCacheHints(t *testing.T) {
	direct(t, Options{}, func(c *directClient) {
		checkInterim(t, c.do("POST", read(1, "input/x"), modernHeaders("resources/read", "test://input/x")...).Body.String())
	})
}

func TestSessionCap(t *testing.T) {
	direct(t, Options{MaxSessions: 3}, func(c *directClient) {
		for range 5 { // Requests that open no session take no room.
			c.do("POST", "nonsense")
			c.do("POST", legacyRead(1, "a"))
			c.expect(404, "", "POST", ping, sessionHeader, "unknown")
			synctest.Wait()
		}
		streaming := c.open(initialize)
		go c.do("GET", "", sessionHeader, streaming)
		time.Sleep(time.Second)
		older := c.open(initialize)
		time.Sleep(time.Second)
		newer := c.open(initialize)
		if c.expect(503, "limit of 3 sessions", "POST", initialize).Header().Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
		c.expect(503, "limit of 3 sessions", "POST", listen(1), modernHeaders(methodListen, "")...)
		c.expect(200, "done", "POST", read(1, "a"), modernHeaders("resources/read", "test://a")...)

		time.Sleep(time.Minute)
		c.open(initialize)
		synctest.Wait()
		c.expect(404, "", "POST", ping, sessionHeader, older)
		c.expect(200, "result", "POST", ping, sessionHeader, newer)
		c.expect(200, "result", "POST", ping, sessionHeader, streaming)

		c.expect(204, "", "DELETE", "", sessionHeader, newer)
		synctest.Wait()
		c.open(initialize)
		c.expect(503, "limit", "POST", initialize)
	})
}

func TestWhatASessionHoldsIsBounded(t *testing.T) {
	direct(t, Options{MaxSessions: 10}, func(c *directClient) {
		c.expect(413, `"id":1,"error"`, "POST", padded(initialize, maxOpeningBytes))
		c.expect(413, "may have 1048576 bytes", "POST", padded(listen(1), maxOpeningBytes), modernHeaders(methodListen, "")...)
		id := c.open(padded(initialize, 5*sessionUnitBytes))
		c.expect(503, "limit", "POST", padded(initialize, 5*sessionUnitBytes))
		c.open(initialize)
		for _, request := range []string{
			`{"jsonrpc":"2.0","method":"notifications/initialized","params":{"a":1}}`,
			`[{"jsonrpc":"2.0","id":2,"method":"logging/setLevel","params":{"level":"info"}}]`,
		} {
			c.expect(400, "over the limit", "POST", padded(request, sessionUnitBytes), sessionHeader, id)
		}
	})
}

func TestLargeRequestsTakeTurns(t *testing.T) {
	direct(t, Options{}, func(c *directClient) {
		headers := modernHeaders("resources/read", "test://sleep/20s")
		c.expect(413, "exceeds", "POST", padded(read(1, "a"), maxBodyBytes), headers...)
		statuses := make(chan int)
		for range 9 {
			go func() { statuses <- c.do("POST", padded(read(1, "sleep/20s"), smallBodyBytes), headers...).Code }()
		}
		synctest.Wait()
		c.expect(200, "done", "POST", read(1, "a"), modernHeaders("resources/read", "test://a")...)
		if n := c.started.Load(); n != 4+1 {
			t.Errorf("%d reads started", n)
		}
		counts := map[int]int{}
		for range 9 {
			counts[<-statuses]++
		}
		if counts[200] != 8 || counts[503] != 1 {
			t.Errorf("statuses %v", counts)
		}
	})
}

func TestListenEndsGracefully(t *testing.T) {
	direct(t, Options{MaxSessions: 1}, func(c *directClient) {
		time.AfterFunc(time.Hour, c.shutdown)
		c.expect(200, `"resultType":"complete"`, "POST", listen(1), modernHeaders(methodListen, "")...)
		c.open(initialize) // Its room is free again.
	})
}
