package remote

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A ConnectFunc connects client to the upstream, over any transport, and returns
// the session. It is called again, with a new client, whenever the connection
// is lost. The context ends when the connection is given up.
type ConnectFunc func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error)

// URL connects over streamable HTTP. A nil httpClient is [http.DefaultClient].
//
// To send credentials, give httpClient a transport that adds them. In the HTTP
// request for a read, [resources.RequestFrom] of the context is the caller's
// request, so the transport can act for that caller. Lists and subscriptions are
// shared, and have no caller.
func URL(endpoint string, httpClient *http.Client) ConnectFunc {
	return func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
		return client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: httpClient}, nil)
	}
}

// Command starts a program, and connects over its standard input and output. The
// program has this process's environment and standard error.
func Command(name string, args ...string) ConnectFunc {
	return func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Stderr = os.Stderr
		return client.Connect(ctx, &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}, nil)
	}
}
