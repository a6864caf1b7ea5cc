// Conformance serves the fixtures of the MCP conformance suite from a Mux, on
// a free loopback port. It prints its URL, and stops on a signal or after -for.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	mount := flag.Bool("mount", false, "use Mux.Mount instead of Mux.NewServer")
	stateless := flag.Bool("stateless", false, "keep no sessions")
	lifetime := flag.Duration("for", 10*time.Minute, "stop after this long")
	flag.Parse()

	mux := resources.NewMux(nil)
	if err := mux.Add("test://", routes()...); err != nil {
		return err
	}
	impl := &mcp.Implementation{Name: "mcpres-conformance", Version: "1"}
	opts := &mcp.ServerOptions{CompletionHandler: completePrompt}
	var server *mcp.Server
	if *mount {
		server = mcp.NewServer(impl, mux.ServerOptions(opts))
		mux.Mount(server)
	} else {
		server = mux.NewServer(impl, opts)
	}
	server.AddPrompt(&mcp.Prompt{
		Name:        "test_prompt_with_arguments",
		Description: "A prompt of the host's own.",
		Arguments:   []*mcp.PromptArgument{{Name: "arg1", Required: true}, {Name: "arg2", Required: true}},
	}, getPrompt)

	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println("http://" + ln.Addr().String() + "/mcp")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, *lifetime)
	defer cancel()
	return serve.HTTP(ctx, ln, server, &serve.Options{Stateless: *stateless})
}

func routes() []resources.Route {
	text := func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.Text("Some text.")
	}
	type input struct {
		ID string `uri:"id"`
	}
	type output struct {
		ID string `json:"id"`
	}
	return []resources.Route{
		{Pattern: "static-text", Name: "static-text", Description: "Fixed text.", MIMEType: "text/plain", Read: text},
		{Pattern: "static-binary", Name: "static-binary", Description: "One pixel.", MIMEType: "image/png", Read: pixel},
		{Pattern: "watched-resource", Name: "watched-resource", Description: "Text to subscribe to.", MIMEType: "text/plain", Read: text,
			Watch: new(resources.Notifier).Watch},
		resources.Typed(resources.Route{Pattern: "template/{id}/data", Name: "template", Description: "Its own id."},
			func(_ context.Context, _ *resources.Request, in input) (output, error) { return output(in), nil }),
	}
}

func pixel(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
	var buf bytes.Buffer
	if err := png.Encode(&buf, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		return nil, err
	}
	return resources.Blob(buf.Bytes(), "image/png")
}

func getPrompt(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := fmt.Sprintf("Compare %s with %s.", req.Params.Arguments["arg1"], req.Params.Arguments["arg2"])
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, nil
}

func completePrompt(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	arg := req.Params.Argument
	values := slices.DeleteFunc([]string{"paris", "park", "test"}, func(v string) bool {
		return arg.Name != "arg1" || !strings.HasPrefix(v, arg.Value)
	})
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values, Total: len(values)}}, nil
}
