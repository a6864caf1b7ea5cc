// Service serves a Gitea server's data to its users, behind OAuth. It is set up by
// ADDR, PUBLIC_URL, ISSUER, GITEA_URL and GITEA_TOKEN. Spans go to standard output.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/oauth"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/telemetry"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	traces := trace.NewTracerProvider(trace.WithBatcher(must(stdouttrace.New())))
	mux := resources.NewMux(&resources.Options{
		Middleware: []resources.Middleware{resources.Cache(nil)},
		Observers:  []resources.Observer{resources.Log(nil), telemetry.Observer(&telemetry.Options{TracerProvider: traces})},
	})
	if err := mux.Add("gitea://", must(routes(os.Getenv("GITEA_URL"), os.Getenv("GITEA_TOKEN")))...); err != nil {
		log.Fatal(err)
	}
	server := mux.NewServer(&mcp.Implementation{Name: "gitea", Version: "1.0.0"}, nil)
	mux.AddTools(server)

	opts := &serve.Options{OAuth: must(oauth.New(os.Getenv("ISSUER"), os.Getenv("PUBLIC_URL"), &oauth.Options{Scopes: []string{"repos"}}))}
	err := serve.HTTP(ctx, must(serve.Listen(os.Getenv("ADDR"), opts)), server, opts)
	if err = errors.Join(err, traces.Shutdown(context.Background())); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
