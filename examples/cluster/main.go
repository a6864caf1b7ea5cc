// Cluster is one replica of a service that keeps notes in a shared folder. Run
// any number of them behind nginx.conf: they hold no sessions, NATS carries
// changes between them, and each request becomes an OpenTelemetry span on stdout.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/telemetry"
)

func main() {
	addr := flag.String("http", "127.0.0.1:8081", "address to serve on")
	natsURL := flag.String("nats", "nats://127.0.0.1:4222", "URL of the NATS server")
	dir := flag.String("dir", ".", "folder of notes that all replicas share")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *addr, *natsURL, *dir); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, addr, natsURL, dir string) error {
	exporter, err := stdouttrace.New()
	if err != nil {
		return err
	}
	traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	defer func() { _ = traces.Shutdown(context.Background()) }()

	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	store := &notes{root: root}
	if store.bus, err = connectBus(natsURL, &store.changes); err != nil {
		return err
	}
	defer store.bus.close()

	mux := resources.NewMux(&resources.Options{
		Observers: []resources.Observer{telemetry.Observer(&telemetry.Options{TracerProvider: traces})},
		PageSize:  20,
	})
	if err := mux.Add("cluster://", store.route()); err != nil {
		return err
	}
	server := mux.NewServer(&mcp.Implementation{Name: "cluster", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "put_note", Description: "Create or replace a note."}, store.put)

	ln, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return serve.HTTP(ctx, ln, server, &serve.Options{Stateless: true})
}
