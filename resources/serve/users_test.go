package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// testOAuth takes "USER" or "USER+SCOPE+..." as a token that lasts an hour.
func testOAuth() *OAuth {
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		switch token {
		case "forged":
			return nil, auth.ErrInvalidToken
		case "unchecked":
			return nil, errors.New("https://admin:hunter2@id.example refused the connection")
		}
		fields := strings.Split(token, "+")
		return &auth.TokenInfo{UserID: fields[0], Scopes: fields[1:], Expiration: time.Now().Add(time.Hour)}, nil
	}
	return &OAuth{Issuer: "https://id.example", PublicURL: "https://mcp.example/api/mcp", Verify: verify}
}

const metadataParam = `resource_metadata="https://mcp.example/.well-known/oauth-protected-resource/api/mcp"`

func readAs(token string, headers ...string) []string {
	return append(append(modernHeaders("resources/read", "test://a"), "Authorization", "Bearer "+token), headers...)
}

func TestMetadata(t *testing.T) {
	oauth := testOAuth()
	oauth.Scopes = []string{"basic"}
	with, without := start(t, Options{OAuth: oauth}, hello), start(t, Options{}, hello)
	const want = `{"resource":"https://mcp.example/api/mcp","authorization_servers":["https://id.example"],"scopes_supported":["basic"],"bearer_methods_supported":["header"]}`
	for path, published := range map[string]bool{metadataPath: true, metadataPath + "/api/mcp": true, metadataPath + "/other": false, "/.well-known/openid-configuration": false} {
		for f, published := range map[*fixture]bool{with: published, without: false} {
			status, body := f.get(path)
			if published && (status != 200 || body != want+"\n") || !published && status != 404 {
				t.Errorf("%s: %d %s", path, status, body)
			}
		}
	}
}

func TestOAuthRefusals(t *testing.T) {
	oauth := testOAuth()
	oauth.Scopes = []string{"basic"}
	direct(t, Options{OAuth: oauth}, func(c *directClient) {
		for _, tt := range []struct {
			token         string
			status        int
			header, value string
		}{
			{"", 401, "WWW-Authenticate", `Bearer ` + metadataParam + `, scope="basic"`},
			{"forged", 401, "WWW-Authenticate", `Bearer error="invalid_token", ` + metadataParam + `, scope="basic"`},
			{"ann", 403, "WWW-Authenticate", `Bearer error="insufficient_scope", ` + metadataParam + `, scope="basic"`},
			{"unchecked", 503, "Retry-After", "5"},
			{"ann+basic", 200, "WWW-Authenticate", ""},
		} {
			reply := c.expect(tt.status, "", "POST", read(1, "a"), readAs(tt.token)...)
			if got := reply.Header().Get(tt.header); got != tt.value || strings.Contains(reply.Body.String(), "id.example") {
				t.Errorf("%q: %s is %q, and the body %s", tt.token, tt.header, got, reply.Body)
			}
		}
		log := c.log.String()
		if strings.Count(log, "request refused") != 4 || !strings.Contains(log, "id.example refused") || strings.Contains(log, "hunter2") {
			t.Errorf("logged:\n%s", log)
		}
	})
}

func TestStreamsEndWithTheToken(t *testing.T) {
	direct(t, Options{OAuth: testOAuth()}, func(c *directClient) {
		id := c.expect(200, "", "POST", initialize, "Authorization", "Bearer ann").Header().Get(sessionHeader)
		start := time.Now()
		c.expect(200, "", "GET", "", sessionHeader, id, "Authorization", "Bearer ann")
		c.expect(200, methodAcknowledged, "POST", listen(1), append(modernHeaders(methodListen, ""), "Authorization", "Bearer ann")...)
		if took := time.Since(start); took != 2*time.Hour {
			t.Errorf("two streams lasted %v", took)
		}
	})
}

func TestRateOfEachCaller(t *testing.T) {
	useUp := func(c *directClient, headers ...string) {
		c.Helper()
		for range burstSeconds {
			c.expect(200, "done", "POST", read(1, "a"), headers...)
		}
		if got := c.expect(429, `"id":1,"error"`, "POST", read(1, "a"), headers...).Header().Get("Retry-After"); got != "1" {
			t.Errorf("Retry-After is %q", got)
		}
	}
	direct(t, Options{MaxRate: 1, OAuth: testOAuth()}, func(c *directClient) {
		useUp(c, readAs("ann")...)
		c.expect(429, "limit of 1 requests a second", "POST", read(1, "a"), readAs("ann+other", "From", "192.0.2.9:1")...)
		useUp(c, readAs("bob")...)
		time.Sleep(time.Second)
		c.expect(200, "done", "POST", read(1, "a"), readAs("ann")...)
		if !strings.Contains(c.log.String(), "status=429") || !strings.Contains(c.log.String(), "user=bob") {
			t.Errorf("logged:\n%s", c.log.String())
		}

		time.Sleep(time.Minute)
		batch := "[" + strings.Join(numbered(1, burstSeconds+1, func(id int) string { return legacyRead(id, "a") }), ",") + "]"
		c.expect(429, "limit", "POST", batch, "Authorization", "Bearer ann")
		if n := len(c.handler.(*handler).rates.callers); n != 1 {
			t.Errorf("%d callers are remembered", n)
		}
	})
	direct(t, Options{MaxRate: 1}, func(c *directClient) {
		useUp(c, readAs("", "From", "192.0.2.1:1")...)
		useUp(c, readAs("", "From", "192.0.2.2:1")...)
		useUp(c, readAs("", "From", "[2001:db8::1]:1")...)
		c.expect(429, "", "POST", read(1, "a"), readAs("", "From", "192.0.2.1:2")...)
		c.expect(429, "", "POST", read(1, "a"), readAs("", "From", "[2001:db8::2]:1")...)
	})
}

func TestFloodOfRefusalsIsCounted(t *testing.T) {
	direct(t, Options{Auth: BearerToken("secret")}, func(c *directClient) {
		for range 150 {
			c.do("POST", ping)
		}
		time.Sleep(time.Second)
		c.do("POST", ping)
		if log := c.log.String(); strings.Count(log, "\n") != 101 || !strings.HasSuffix(log, "unlogged_before=50\n") {
			t.Errorf("%d lines, ending in %s", strings.Count(log, "\n"), log[len(log)-100:])
		}
	})
}

func TestServerForEachRequest(t *testing.T) {
	var made []weak.Pointer[mcp.Server]
	serverFor := func(r *http.Request) *mcp.Server {
		user := auth.TokenInfoFromContext(r.Context()).UserID
		if user == "guest" {
			return nil
		}
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		server.AddResource(&mcp.Resource{URI: uri, Name: "a"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "for " + user}}}, nil
		})
		made = append(made, weak.Make(server))
		return server
	}
	direct(t, Options{OAuth: testOAuth(), ServerFor: serverFor}, func(c *directClient) {
		for _, user := range []string{"ann", "bob"} {
			c.expect(200, "for "+user, "POST", read(1, "a"), readAs(user)...)
			id := c.expect(200, "", "POST", initialize, "Authorization", "Bearer "+user).Header().Get(sessionHeader)
			c.expect(200, "for "+user, "POST", legacyRead(2, "a"), sessionHeader, id, "Authorization", "Bearer "+user)
			c.expect(403, "", "POST", legacyRead(2, "a"), sessionHeader, id, "Authorization", "Bearer eve")
		}
		c.expect(200, "done", "POST", read(1, "a"), readAs("guest")...)
		c.handler.(*handler).server = nil
		c.expect(404, "no MCP server", "POST", read(1, "a"), readAs("guest")...)
		time.Sleep(time.Hour) // The sessions time out.
		synctest.Wait()
	})
	for i, server := range made {
		check.Eventually(t, fmt.Sprint("server ", i, " to be collected"), func() bool {
			runtime.GC()
			_, kept := prepared.Load(server)
			return server.Value() == nil && !kept
		})
	}
}
