package remote

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A ConnectFunc connects client to the upstream, over any transport, and returns
// the session. It is called again, with a new client, whenever the connection
// is lost. The context ends when the connection is given up.
//
// Prefer [URL], [Command] or [CommandFunc]. The SDK's transports, used directly,
// drop the connection at one bad message, and end a list at an empty cursor.
type ConnectFunc func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error)

// URL connects over streamable HTTP, or over the older SSE transport if that is
// all the server has. A nil httpClient is [http.DefaultClient].
//
// To send credentials, give httpClient a transport that adds them. In the HTTP
// request for a read, [resources.RequestFrom] of the context is the caller's
// request, so the transport can act for that caller. Lists and subscriptions are
// shared, and have no caller.
func URL(endpoint string, httpClient *http.Client) ConnectFunc {
	var sseWorked atomic.Bool
	return func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
		origin, err := url.Parse(endpoint)
		if err != nil {
			return nil, err
		}
		checked := func(sse bool) (*http.Client, *httpWire) {
			c := *cmp.Or(httpClient, http.DefaultClient)
			w := &httpWire{wire: wireOf(ctx), next: cmp.Or(c.Transport, http.DefaultTransport), origin: origin, sse: sse}
			c.Transport = w
			return &c, w
		}
		overSSE := func() (*mcp.ClientSession, error) {
			c, _ := checked(true)
			transport := &mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: c, MaxEventSize: noLimit}
			return client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: lastLegacyVersion})
		}

		if sseWorked.Load() {
			if session, err := overSSE(); err == nil {
				return session, nil
			}
		}
		c, w := checked(false)
		session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: c, MaxEventSize: noLimit}, nil)
		if err == nil {
			sseWorked.Store(false)
			return session, nil
		}
		if w.maySpeakSSE.Load() {
			session, sseErr := overSSE()
			if sseErr == nil {
				sseWorked.Store(true)
				return session, nil
			}
			err = cmp.Or(faultOf(sseErr), err)
		}
		return nil, err
	}
}

// Command starts a program, and connects over its standard input and output. The
// program has this process's environment and standard error.
//
// When the program or the connection ends, so do the processes that the program
// started. For that it has a process group of its own, and so cannot read from
// the terminal.
func Command(name string, args ...string) ConnectFunc {
	return CommandFunc(func() *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Stderr = os.Stderr
		return cmd
	})
}

// CommandFunc is like [Command], for a program that needs its own environment,
// folder or standard error. It calls newCmd for each connection.
func CommandFunc(newCmd func() *exec.Cmd) ConnectFunc {
	return func(ctx context.Context, client *mcp.Client) (*mcp.ClientSession, error) {
		w := wireOf(ctx)
		p, err := startProgram(ctx, newCmd(), w)
		if err != nil {
			return nil, err
		}
		return client.Connect(ctx, &mcp.IOTransport{Reader: w.filterLines(p.stdout), Writer: p, MaxLineLength: noLimit}, nil)
	}
}
