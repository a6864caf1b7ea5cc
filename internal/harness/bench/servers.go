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

// Every server has the same templates, and answers with the last variable.
const (
	templateFormat = "app://r%d/{user}/posts/{post}"
	uriFormat      = "app://r%d/alice/posts/42"
	answer         = "42"
)

var impl = &mcp.Implementation{Name: "bench", Version: "1"}

func newMux(templates int) (*resources.Mux, error) {
	routes := make([]resources.Route, templates)
	for i := range routes {
		routes[i] = resources.Route{
			Pattern: fmt.Sprintf(templateFormat, i), Name: "post",
			Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
				return resources.Text(req.Var("post"))
			},
		}
	}
	mux := resources.NewMux(nil)
	return mux, mux.Add("", routes...)
}

func sdkHandler(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{
		{URI: uri, MIMEType: "text/plain", Text: uri[strings.LastIndexByte(uri, '/')+1:]},
	}}, nil
}

// The kinds of server.
const (
	floor          = "SDK, fixed URIs (the floor)"
	bareSDK        = "SDK, templates"
	newServer      = "mcpres NewServer"
	withServe      = "mcpres NewServer and serve"
	sdkOneTemplate = "SDK, one template"
	mounted        = "mcpres Mount"
	mcpGo          = "mcp-go"
)

func sdkServer(kind string, templates int) (*mcp.Server, error) {
	server := mcp.NewServer(impl, nil)
	if kind == floor || kind == bareSDK || kind == sdkOneTemplate {
		for i := range templates {
			if kind == floor {
				server.AddResource(&mcp.Resource{URI: fmt.Sprintf(uriFormat, i), Name: "post"}, sdkHandler)
			} else {
				server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: fmt.Sprintf(templateFormat, i), Name: "post"}, sdkHandler)
			}
		}
		return server, nil
	}
	mux, err := newMux(templates)
	if kind != mounted {
		return mux.NewServer(impl, nil), err
	}
	mux.Mount(server)
	return server, err
}

func mcpGoServer(templates int) *mcpgoserver.MCPServer {
	server := mcpgoserver.NewMCPServer(impl.Name, impl.Version)
	for i := range templates {
		server.AddResourceTemplate(mcpgo.NewResourceTemplate(fmt.Sprintf(templateFormat, i), "post"),
			func(_ context.Context, req mcpgo.ReadResourceRequest) ([]mcpgo.ResourceContents, error) {
				post, _ := req.Params.Arguments["post"].([]string)
				return []mcpgo.ResourceContents{
					mcpgo.TextResourceContents{URI: req.Params.URI, MIMEType: "text/plain", Text: strings.Join(post, "")},
				}, nil
			})
	}
	return server
}
