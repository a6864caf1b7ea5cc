package main

import (
	"context"
	"fmt"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	mcpgoserver "github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

// Every server has the same templates, and answers each with the same text.
const (
	templateFormat = "app://r%d/{user}/posts/{post}"
	uriFormat      = "app://r%d/alice/posts/42"
)

var impl = &mcp.Implementation{Name: "bench", Version: "1"}

// sourceText returns size bytes that need as much escaping as source code does.
func sourceText(size int) string {
	const function = `// Find returns the user’s newest post that has the tag, or an error if none has.
func (s *Store) Find(ctx context.Context, user, tag string) (*Post, error) {
	for _, post := range s.postsByUser[user] {
		if post.Published && slices.Contains(post.Tags, tag) {
			return post, nil
		}
	}
	return nil, fmt.Errorf("%s has no post with the tag %q", user, tag)
}

`
	return strings.Repeat(function, size/len(function)) + strings.Repeat("/", size%len(function))
}

func newMux(templates int, text string) (*resources.Mux, error) {
	read := func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.Text(text)
	}
	routes := make([]resources.Route, templates)
	for i := range routes {
		routes[i] = resources.Route{Pattern: fmt.Sprintf(templateFormat, i), Name: "post", Read: read}
	}
	mux := resources.NewMux(nil)
	return mux, mux.Add("", routes...)
}

// The kinds of server. Each name can be part of a file's.
const (
	sdkFixed     = "sdk-fixed"     // the bare SDK with fixed URIs: the least that it can cost
	sdkTemplates = "sdk-templates" // the bare SDK with templates
	muxOnSDK     = "mux-on-sdk"    // a Mux on the SDK's own transports
	withServe    = "serve"         // a Mux through package serve
	mcpGo        = "mcp-go"
)

func sdkServer(kind string, templates int, text string) (*mcp.Server, error) {
	if kind == muxOnSDK || kind == withServe {
		mux, err := newMux(templates, text)
		server := mux.NewServer(impl, nil)
		mux.AddTools(server)
		return server, err
	}
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: "text/plain", Text: text}}}, nil
	}
	server := mcp.NewServer(impl, nil)
	for i := range templates {
		if kind == sdkFixed {
			server.AddResource(&mcp.Resource{URI: fmt.Sprintf(uriFormat, i), Name: "post"}, read)
		} else {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: fmt.Sprintf(templateFormat, i), Name: "post"}, read)
		}
	}
	return server, nil
}

func mcpGoServer(templates int, text string) *mcpgoserver.MCPServer {
	read := func(_ context.Context, req mcpgo.ReadResourceRequest) ([]mcpgo.ResourceContents, error) {
		return []mcpgo.ResourceContents{mcpgo.TextResourceContents{URI: req.Params.URI, MIMEType: "text/plain", Text: text}}, nil
	}
	server := mcpgoserver.NewMCPServer(impl.Name, impl.Version)
	for i := range templates {
		server.AddResourceTemplate(mcpgo.NewResourceTemplate(fmt.Sprintf(templateFormat, i), "post"), read)
	}
	return server
}

func connect(server *mcp.Server, client *mcp.Client, version string) (*mcp.ClientSession, error) {
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(context.Background(), far, nil); err != nil {
		return nil, err
	}
	return client.Connect(context.Background(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
}
