package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

// startUpstream returns the URL of a server that wants the token "upstream-key".
func startUpstream(t *testing.T) string {
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("wiki://", resources.Route{Pattern: "long-page", Name: "page",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("first\nsecond\n" + strings.Repeat("more\n", 20_000))
		}}))
	server := mux.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	web := httptest.NewServer(serve.Handler(t.Context(), server, &serve.Options{Auth: serve.BearerToken("upstream-key")}))
	t.Cleanup(web.Close)
	return web.URL
}

func TestConnect(t *testing.T) {
	url := startUpstream(t)
	t.Setenv("MCPRES_CONNECT_TOKEN", "upstream-key")
	stdout, _ := output(t, mcpres(t, "list", "-connect", url), 0)
	contains(t, stdout, "wiki://long-page")
	if strings.Contains(stdout, "aam://") {
		t.Errorf("the default groups are served too:\n%s", stdout)
	}
	stdout, _ = output(t, mcpres(t, "list", "-connect", url, "-prefix", "up+", "-groups", "aam"), 0)
	contains(t, stdout, "up+wiki://long-page", "aam://config")
	stdout, _ = output(t, mcpres(t, "read", "wiki://long-page?lines=2", "-connect", url), 0)
	contains(t, stdout, "second")

	c := connect(t, &mcp.CommandTransport{Command: mcpres(t, "serve", "-assistant", "-connect", url)}, versions[1])
	for tool, args := range map[string]map[string]string{"search_resources": {"query": "long"}, "read_resource": {"uri": "wiki://long-page"}} {
		res, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		check.Must(t, err)
		data, err := json.Marshal(res)
		check.Must(t, err)
		if res.IsError || len(data) > 2*assistantBudget || !strings.Contains(string(data), "wiki://long-page") {
			t.Errorf("%s gave %d bytes: %.300s", tool, len(data), data)
		}
	}
	check.Must(t, c.Close())
}

func TestOwnTokenIsNotSentUpstream(t *testing.T) {
	cmd := mcpres(t, "list", "-connect", startUpstream(t))
	cmd.Env = append(cmd.Env, "MCPRES_TOKEN=upstream-key", "MCPRES_CONNECT_TOKEN=")
	_, stderr := output(t, cmd, 1)
	contains(t, stderr, "Unauthorized")
}

func TestHeaders(t *testing.T) {
	const key = "plain words"
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	server.AddResource(&mcp.Resource{URI: "wiki://home", Name: "home"}, nil)
	handler := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("X-API-Key"); got != key || r.Header.Get("X-Team") != "a$b" {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"bad key `+got+`"}}`, http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	t.Setenv("WIKI_KEY", key+"\n")
	list := func(status int, header string) string {
		stdout, stderr := output(t, mcpres(t, "list", "-v", "-connect", web.URL, "-header", header, "-header", "X-Team:a$b"), status)
		if strings.Contains(stderr, key) {
			t.Errorf("the value is in the log: %s", stderr)
		}
		return stdout + stderr
	}
	contains(t, list(0, "X-API-Key: ${WIKI_KEY}"), "wiki://home")
	contains(t, list(1, "X-API-Key: wrong ${WIKI_KEY}"), "403 Forbidden")
	contains(t, list(2, "X-API-Key: ${NO_SUCH_KEY}"), "${NO_SUCH_KEY} is not set")
	contains(t, list(2, "X-API-Key "+key), "want NAME: VALUE")
}

// The upstream is this command too, with a budget and strict queries of its own.
func TestExec(t *testing.T) {
	self, err := os.Executable()
	check.Must(t, err)
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&text, "line", i+1)
	}
	dir := save(t, t.TempDir(), "my notes/log.txt", text.String())
	read := func(uri string) string {
		stdout, _ := output(t, mcpres(t, "read", uri, "-exec", self, "serve", "-assistant", "-dir", dir), 0)
		return stdout
	}
	if got := read("file:///my notes/log.txt"); got != text.String() {
		t.Errorf("got %d bytes, want %d", len(got), text.Len())
	}
	contains(t, read("file:///my notes/log.txt?lines=-1"), "line 20000")
	contains(t, read("file:///?grep=line 19999"), `"19999:line 19999"`)
}

func TestConnectFailures(t *testing.T) {
	url := startUpstream(t)
	for args, want := range map[string]string{
		"list -connect " + strings.TrimPrefix(url, "http://"): "want a URL",
		"list -exec":                        "needs a program",
		"list -exec=prog":                   "with no =",
		"list -connect " + url + " -exec x": "cannot be used together",
		"list -header A:b":                  "needs -connect",
		"list -prefix up+":                  "needs -connect or -exec",
	} {
		_, stderr := output(t, mcpres(t, strings.Fields(args)...), 2)
		contains(t, stderr, want)
	}
}
