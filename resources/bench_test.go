package resources_test

import (
	"context"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

// BenchmarkServerSide measures a read from the outermost middleware down, with
// no client and no encoding. It is for profiling: internal/harness/bench has
// the comparison that users see.
func BenchmarkServerSide(b *testing.B) {
	const uri = "app://r/alice/posts/42"
	answer := func(context.Context, *mcp.ReadResourceRequest) (*result, error) { return resources.Text("42") }
	mux := newMux(b, nil, returning("r/{user}/posts/{post}", ok(resources.Text("42"))))
	fixed, template, mounted := mcp.NewServer(impl, nil), mcp.NewServer(impl, nil), mcp.NewServer(impl, nil)
	fixed.AddResource(&mcp.Resource{URI: uri, Name: "post"}, answer)
	template.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "app://r/{user}/posts/{post}", Name: "post"}, answer)
	mux.Mount(mounted)

	for name, server := range map[string]*mcp.Server{"fixed": fixed, "template": template, "NewServer": mux.NewServer(impl, nil), "Mount": mounted} {
		b.Run(name, func(b *testing.B) {
			var handle mcp.MethodHandler
			server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				handle = next
				return next
			})
			_, far := mcp.NewInMemoryTransports()
			session, err := server.Connect(b.Context(), far, nil)
			check.Must(b, err)
			defer session.Close()
			b.ReportAllocs()
			for b.Loop() {
				ctx, cancel := context.WithCancel(context.Background())
				_, err := handle(ctx, "resources/read", &mcp.ReadResourceRequest{Session: session, Params: &mcp.ReadResourceParams{URI: uri}})
				cancel()
				check.Must(b, err)
			}
		})
	}
}

// BenchmarkOverPipes measures a read as a client on stdio feels it, with both
// ends in one process. Under Mount it goes by the catch-all, so the difference
// is what mount.address saves.
func BenchmarkOverPipes(b *testing.B) {
	for name, mount := range map[string]bool{"NewServer": false, "Mount": true} {
		b.Run(name, func(b *testing.B) {
			mux := newMux(b, nil, echo("r/{user}/posts/{post}"))
			pipe := func() (*os.File, *os.File) {
				r, w, err := os.Pipe()
				check.Must(b, err)
				return r, w
			}
			requests, ask := pipe()
			replies, answer := pipe()
			session, err := setup{mount: mount}.server(mux, nil).Connect(b.Context(), &mcp.IOTransport{Reader: requests, Writer: answer}, nil)
			check.Must(b, err)
			defer session.Close()
			c, err := mcp.NewClient(impl, nil).Connect(b.Context(), &mcp.IOTransport{Reader: replies, Writer: ask}, nil)
			check.Must(b, err)
			defer c.Close()
			b.ReportAllocs()
			for b.Loop() {
				read(b, c, "app://r/alice/posts/42")
			}
		})
	}
}
