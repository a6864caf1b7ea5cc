package serve_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/serve"
)

func ExampleStdio() {
	server := mcp.NewServer(&mcp.Implementation{Name: "app"}, nil)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := serve.Stdio(ctx, server, nil); err != nil {
		log.Print(err)
	}
}

func ExampleHTTP() {
	server := mcp.NewServer(&mcp.Implementation{Name: "app"}, nil)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	opts := &serve.Options{Auth: serve.BearerToken("a-long-random-string")}
	ln, err := serve.Listen(":0", opts)
	if err != nil {
		log.Print(err)
		return
	}
	go func() {
		defer stop()
		res, err := http.Post("http://"+ln.Addr().String()+"/mcp", "application/json", nil)
		if err == nil {
			defer res.Body.Close()
			fmt.Println(res.Status, "with no token")
		}
	}()
	if err := serve.HTTP(ctx, ln, server, opts); err != nil {
		log.Print(err)
	}
	// Output: 401 Unauthorized with no token
}

// One handler serves both generations of the protocol.
func ExampleHandler() {
	server := mcp.NewServer(&mcp.Implementation{Name: "app"}, nil)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	routes := http.NewServeMux()
	routes.Handle("/api/mcp", serve.Handler(ctx, server, nil))

	web := httptest.NewServer(routes)
	defer web.Close()
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		client, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(ctx,
			&mcp.StreamableClientTransport{Endpoint: web.URL + "/api/mcp"}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(client.InitializeResult().ProtocolVersion)
		client.Close()
	}
	// Output:
	// 2025-11-25
	// 2026-07-28
}
