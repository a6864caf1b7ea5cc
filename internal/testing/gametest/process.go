package gametest

import (
	"os"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/resourcetest"
)

// Spawn starts a host and connects to it over stdio. The host must exit cleanly
// when the client leaves. The client can only make reads that succeed.
func Spawn(tb testing.TB, cmd *exec.Cmd) Client {
	tb.Helper()
	cmd.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(tb.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := session.Close(); err != nil {
			tb.Errorf("the host did not exit cleanly: %v", err)
		}
	})
	return Client{&resourcetest.Client{ClientSession: session}, tb}
}
