package skills_test

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/skills"
	"github.com/mcpres/mcpres/resources"
)

//go:embed testdata/skills
var embedded embed.FS

func Example() {
	library := skills.New(nil, skills.Location{FS: embedded, Path: "testdata/skills"})
	mux := resources.NewMux(nil)
	if err := mux.Add("skill://", library.Routes()...); err != nil {
		log.Fatal(err)
	}
	server := mux.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	if err := library.AddExtension(server, mux, "skill://"); err != nil {
		log.Fatal(err)
	}

	result, err := mux.Read(context.Background(), "skill://release-notes/references/sections.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Contents[0].Text)
	// Output: Breaking changes, then features, then fixes.
}
