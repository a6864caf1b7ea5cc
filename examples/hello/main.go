// Hello is the smallest host: one resource template, served on stdio.
package main

import (
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

func main() {
	mux := resources.NewMux(nil)
	err := mux.Add("hello://", resources.Route{
		Pattern: "greetings/{name}",
		Name:    "greeting",
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("Hello, " + req.Var("name") + "!")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	server := mux.NewServer(&mcp.Implementation{Name: "hello", Version: "1.0.0"}, nil)
	if err := serve.Stdio(context.Background(), server, nil); err != nil {
		log.Fatal(err)
	}
}
