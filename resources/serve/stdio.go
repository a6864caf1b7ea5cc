package serve

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// Stdio serves one client on standard input and output, until the input or ctx
// ends. It then finishes the requests that it has read, and returns nil. Once
// ctx has ended, they have [Options.Grace] to finish.
//
// Unlike with the SDK's mcp.StdioTransport, a malformed line or an oversized
// reply fails one request and the connection goes on. A client that does not
// collect its replies is made to wait.
//
// Stdio returns an error if reading or writing fails. It may leave a goroutine
// waiting on either stream, as that cannot be interrupted.
func Stdio(ctx context.Context, server *mcp.Server, opts *Options) error {
	return serveStreams(ctx, os.Stdin, os.Stdout, server, opts.withDefaults())
}

func serveStreams(ctx context.Context, in io.Reader, out io.Writer, server *mcp.Server, o Options) error {
	addMiddleware(server)
	conn := newStdioConn(out, o)
	session, err := server.Connect(viewseam.OnWaiting(ctx, conn.countWaiting), conn, nil)
	if err != nil {
		return err
	}
	defer spliceSession(session, conn.findSlot)()
	go conn.readInput(in)

	// closed is when the SDK has finished, which it may also do by itself.
	closed := make(chan error, 1)
	go func() { closed <- session.Wait() }()
	select {
	case err := <-closed:
		return err
	case <-conn.abandoned:
	case <-ctx.Done():
		conn.endInput(io.EOF)
	}

	select {
	case err := <-closed:
		return err
	case <-time.After(o.Grace):
		o.Logger.Warn("requests cut off at shutdown", "grace", o.Grace)
		conn.Close() // The SDK cancels their contexts.
		return nil
	}
}
