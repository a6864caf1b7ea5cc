package mask_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

func ExampleMiddleware() {
	read := func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.Text(`{"api_key": "k-123", "token_ttl": 15, "tenant": "acme", "game_token": "rook"}`)
	}
	masked := mask.Middleware(&mask.Options{SecretKeys: []string{"tenant"}, HarmlessKeys: []string{"game_token"}})
	route := resources.Route{Pattern: "settings", Name: "settings", Read: read, Middleware: []resources.Middleware{masked}}

	mux := resources.NewMux(nil)
	if err := mux.Add("app://", route); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "app://settings")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// {"api_key": "***", "token_ttl": 15, "tenant": "***", "game_token": "rook"}
}
