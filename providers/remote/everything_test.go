//go:build everything

package remote_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// TestEverything mounts the protocol's reference server, which shares no code
// with ours. .ci/checks/remote.sh installs it.
func TestEverything(t *testing.T) {
	// The test keeps the session, to call the tools that make the server act.
	var direct atomic.Pointer[mcp.ClientSession]
	var process atomic.Pointer[exec.Cmd]
	connect := func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
		cmd := exec.CommandContext(ctx, "mcp-server-everything", "stdio")
		session, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
		direct.Store(session)
		process.Store(cmd)
		return session, err
	}
	callTool := func(name string, args map[string]string) {
		if res := check.Value(direct.Load().CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})); res.IsError {
			t.Fatalf("%s: %v", name, res.Content[0])
		}
	}
	mux := resources.NewMux(nil)
	mount(t, mux, connect, remote.Options{})
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)

	equal(t, listed(t, c.ClientSession), listed(t, direct.Load()))
	all := check.Value(c.ListResources(t.Context(), nil)).Resources
	if len(all) < 5 {
		t.Fatalf("only %d resources", len(all))
	}
	for _, r := range all {
		params := &mcp.ReadResourceParams{URI: r.URI}
		if diff := cmp.Diff(check.Value(direct.Load().ReadResource(t.Context(), params)).Contents, check.Value(c.ReadResource(t.Context(), params)).Contents); diff != "" {
			t.Errorf("%s: %s", r.URI, diff)
		}
	}

	const dynamic = "demo://resource/dynamic/"
	contains(t, c.Text(dynamic+"text/7"), "Resource 7: ")
	contains(t, string(check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: dynamic + "blob/8"})).Contents[0].Blob), "Resource 8: ")
	equal(t, fmt.Sprint(complete(t, c, dynamic+"text/{resourceId}", "resourceId", "12").Values), "[12]")
	equal(t, c.Error(dynamic+"text/x").Message, "Unknown resource: "+dynamic+"text/x")

	// Without data, this tool would fetch a page from the internet.
	callTool("gzip-file-as-resource", map[string]string{"name": "new.gz", "data": "data:text/plain,hello"})
	check.Eventually(t, "the new resource is listed", func() bool { return strings.Contains(listed(t, c.ClientSession), "new.gz") })

	heard := check.Value(c.Watch(dynamic + "text/1"))
	callTool("toggle-subscriber-updates", map[string]string{})
	await(t, "an update", heard)

	check.Must(t, process.Load().Process.Kill())
	await(t, "word that the subscription has resumed", heard)
	check.Eventually(t, "the dead session's resource is gone", func() bool { return !strings.Contains(listed(t, c.ClientSession), "new.gz") })
	callTool("toggle-subscriber-updates", map[string]string{})
	await(t, "an update from the new process", heard)
}

func await(t *testing.T, what string, ch <-chan struct{}) {
	t.Helper()
	select {
	case <-ch:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
}
