// App is a small MCP App, served on stdio: a tool whose result the client shows
// in a page, which is a resource. A client without MCP Apps gets the result as
// text.
package main

import (
	"context"
	_ "embed"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

// The page is the same for everyone. The client sends it the tool's result, so
// no note is ever written into its HTML.
//
//go:embed board.html
var page string

const (
	pageURI = "ui://notes/board.html"
	icon    = "data:image/svg+xml,%3Csvg%20xmlns='http://www.w3.org/2000/svg'%20viewBox='0%200%201%201'%3E%3Cpath%20d='M0%200h1v1H0z'%20fill='gold'/%3E%3C/svg%3E"
)

func pageRoute() resources.Route {
	// With no "csp" here, the client lets the page reach no other host.
	settings := mcp.Meta{"ui": map[string]bool{"prefersBorder": true}}
	return resources.Route{
		Pattern:  pageURI,
		Name:     "board",
		Title:    "Notice board",
		MIMEType: "text/html;profile=mcp-app",
		Size:     int64(len(page)),
		Icons:    []mcp.Icon{{Source: icon, MIMEType: "image/svg+xml", Sizes: []string{"any"}}},
		Meta:     settings,
		Whole:    true, // a budget must not cut a page
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			// Clients look for the settings in the content too.
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: page, Meta: settings}}}, nil
		},
	}
}

const maxNotes = 20

// A board holds the latest notes, oldest first.
type board struct {
	mu    sync.Mutex
	notes []string
}

type pinInput struct {
	Text string `json:"text" jsonschema:"the note, as plain text"`
}

type pinOutput struct {
	Notes []string `json:"notes"`
}

func (b *board) pin(_ context.Context, _ *mcp.CallToolRequest, in pinInput) (*mcp.CallToolResult, pinOutput, error) {
	if strings.TrimSpace(in.Text) == "" {
		return nil, pinOutput{}, resources.Invalidf("the note is empty")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes = append(b.notes, in.Text)
	b.notes = b.notes[max(0, len(b.notes)-maxNotes):]
	return nil, pinOutput{Notes: slices.Clone(b.notes)}, nil
}

func newServer() (*mcp.Server, error) {
	mux := resources.NewMux(nil)
	if err := mux.Add("", pageRoute()); err != nil {
		return nil, err
	}
	server := mux.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "pin_note",
		Description: "Pin a note to the notice board, which keeps the latest 20, and show the board.",
		Meta:        mcp.Meta{"ui": map[string]string{"resourceUri": pageURI}},
	}, new(board).pin)
	return server, nil
}

func main() {
	server, err := newServer()
	if err != nil {
		log.Fatal(err)
	}
	if err := serve.Stdio(context.Background(), server, nil); err != nil {
		log.Fatal(err)
	}
}
