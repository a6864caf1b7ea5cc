package main

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

var versions = []string{"2025-11-25", "2026-07-28"}

// A client hears "ack" for each subscription that 2026-07-28 acknowledges, and
// the URI of each update.
type client struct {
	*mcp.ClientSession
	heard chan string
}

func connect(t *testing.T, transport mcp.Transport, version string) *client {
	t.Helper()
	heard := make(chan string, 100)
	c := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	c.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch params := req.GetParams().(type) {
			case *mcp.SubscriptionsAcknowledgedParams:
				heard <- "ack"
			case *mcp.ResourceUpdatedNotificationParams:
				heard <- params.URI
			}
			return next(ctx, method, req)
		}
	})
	session, err := c.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check.Must(t, err)
	t.Cleanup(func() { session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("negotiated %s, want %s", got, version)
	}
	return &client{session, heard}
}

func TestStdioReadsAllOfTheDemo(t *testing.T) {
	for _, version := range versions {
		c := connect(t, &mcp.CommandTransport{Command: mcpres(t, "serve", "-demo")}, version)
		read := 0
		for r, err := range c.Resources(t.Context(), nil) {
			check.Must(t, err)
			if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: r.URI}); err != nil {
				t.Errorf("%s: %v", r.URI, err)
			}
			read++
		}
		if read < 20 {
			t.Errorf("only %d resources", read)
		}
		check.Must(t, c.Close()) // the exit code
	}
}

func TestToolFlags(t *testing.T) {
	watched := []string{"air__status", "air__task_create", "read_resource"}
	for flags, want := range map[string]string{
		"-demo":              "air__status",
		"-demo -allow-write": "air__status air__task_create",
		"-groups aam -tools": "read_resource",
	} {
		c := connect(t, &mcp.CommandTransport{Command: mcpres(t, strings.Fields("serve "+flags)...)}, versions[1])
		var got []string
		for tool, err := range c.Tools(t.Context(), nil) {
			check.Must(t, err)
			if slices.Contains(watched, tool.Name) {
				got = append(got, tool.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: offers %q, want %s", flags, got, want)
		}
		check.Must(t, c.Close())
	}
}

func TestAIRPrompts(t *testing.T) {
	c := connect(t, &mcp.CommandTransport{Command: mcpres(t, "serve", "-groups", "air")}, versions[1])
	_, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "air-review"})
	check.Must(t, err)
	res, err := c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/prompt", Name: "air-review"},
		Argument: mcp.CompleteParamsArgument{Name: "focus", Value: "sec"},
	})
	check.Must(t, err)
	contains(t, strings.Join(res.Completion.Values, " "), "security")
	check.Must(t, c.Close())
}

func TestPipedRequestsAreAllAnswered(t *testing.T) {
	const reads = 300
	lines := []string{
		`{"jsonrpc":"2.0","id":"first","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"cat","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`not JSON`,
		`[{"jsonrpc":"2.0","id":"batched","method":"ping"}]`,
		`{"jsonrpc":"2.0","id":"large","method":"resources/read","params":{"uri":"file:///large"}}`,
	}
	for id := range reads {
		lines = append(lines, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"resources/read","params":{"uri":"file:///small"}}`, id))
	}
	cmd := mcpres(t, "serve", "-groups", "files", "-max-message-bytes", "5000")
	save(t, cmd.Dir, "small", "the small file")
	save(t, cmd.Dir, "large", strings.Repeat("x", 5000))
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	stdout, _ := output(t, cmd, 0)
	for text, want := range map[string]int{"\n": reads + 4, "the small file": reads, "-32700": 1, "-32600": 1, "limit of 4375 (MaxResultBytes): ask for a part": 1} {
		if got := strings.Count(stdout, text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
}

func TestServeFlagsThatCannotWork(t *testing.T) {
	const oauth = " -oauth-issuer https://id.example -public-url https://mcp.example/mcp"
	for args, want := range map[string]string{
		"-max-rate 5":           "-max-rate needs -http",
		"-http :0 -max-rate -1": "cannot be negative",
		oauth:                   "-oauth-issuer needs -http",
		"-http :0 -oauth-issuer https://id.example":                         "need each other",
		"-http :0 -oauth-issuer id.example -public-url https://mcp.example": `the issuer "id.example" is not an https URL`,
	} {
		_, stderr := output(t, mcpres(t, strings.Fields("serve "+args)...), 2)
		contains(t, stderr, want)
	}
	cmd := mcpres(t, strings.Fields("serve -http :0"+oauth)...)
	cmd.Env = append(cmd.Env, "MCPRES_TOKEN=secret")
	_, stderr := output(t, cmd, 2)
	contains(t, stderr, "cannot be used with MCPRES_TOKEN")
}

func TestServeWithOAuth(t *testing.T) {
	key := check.Value(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public()}}}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)

	const public = "https://mcp.example/mcp"
	cmd := mcpres(t, "serve", "-groups", "files", "-http", ":0", "-oauth-issuer", issuer.URL, "-public-url", public, "-max-rate", "1")
	stderr := check.Value(cmd.StderrPipe())
	check.Must(t, cmd.Start())
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it may have ended
	url := regexp.MustCompile(`http://\S+`).FindString(check.Value(bufio.NewReader(stderr).ReadString('\n')))

	post := func(audience string) (statusAndChallenge string) {
		claims := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"ann","exp":%d}`, issuer.URL, audience, time.Now().Add(time.Hour).Unix())
		req := check.Value(http.NewRequest(http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)))
		req.Header.Set("Authorization", "Bearer "+oidctest.SignIDToken(key, "", "ES256", claims))
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "*/*")
		res, err := http.DefaultClient.Do(req)
		check.Must(t, err)
		res.Body.Close()
		return res.Status + " " + res.Header.Get("WWW-Authenticate")
	}
	contains(t, post("https://other.example"), "401", "invalid_token", "https://mcp.example/.well-known/oauth-protected-resource/mcp")
	contains(t, post(public), "200")
	check.Eventually(t, "429", func() bool { return strings.HasPrefix(post(public), "429") })
}
