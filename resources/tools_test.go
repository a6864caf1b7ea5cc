package resources_test

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const pngMark = "\x89PNG\r\n\x1a\n"

func callTool(tb testing.TB, c *mcp.ClientSession, tool, key, value string) *mcp.CallToolResult {
	tb.Helper()
	res, err := c.CallTool(tb.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{key: value}})
	must(tb, err)
	return res
}

func toolText(res *mcp.CallToolResult) string { return res.Content[0].(*mcp.TextContent).Text }

func TestTools(t *testing.T) {
	eachTransport(t, func(s setup) {
		mux := newMux(s, &resources.Options{PageSize: 2, Logger: new(logBuffer).logger()},
			enumerated("a/{id}", ids("1", "2")...), echo("b/{id}"), echo("c{?x}"), returning("nil", nil),
			returning("png", ok(resources.Blob([]byte(pngMark), "image/png"))), returning("zip", ok(resources.Blob([]byte{2}, "application/zip"))))
		c := s.connect(s.server(mux, nil, mux.AddTools)).ClientSession

		var readOnly []string
		for tool, err := range c.Tools(s.Context(), nil) {
			if must(s, err); tool.Annotations.ReadOnlyHint {
				readOnly = append(readOnly, tool.Name)
			}
		}
		equal(s, readOnly, []string{"list_resources", "read_resource", "search_resources"})

		var uris, templates []string
		for cursor := ""; uris == nil || cursor != ""; {
			var page struct {
				Resources         []mcp.Resource
				ResourceTemplates []mcp.ResourceTemplate
				NextCursor        string
			}
			must(s, json.Unmarshal([]byte(toolText(callTool(s, c, "list_resources", "cursor", cursor))), &page))
			for _, r := range page.Resources {
				uris = append(uris, r.URI)
			}
			for _, t := range page.ResourceTemplates {
				templates = append(templates, t.URITemplate)
			}
			cursor = page.NextCursor
		}
		wantURIs, wantTemplates := listURIs(s, c)
		equal(s, uris, wantURIs)
		equal(s, templates, wantTemplates)

		for uri, want := range map[string]mcp.Content{
			"app://b/x y": &mcp.TextContent{Text: "app://b/x%20y"},
			"app://png":   &mcp.ImageContent{Data: []byte(pngMark), MIMEType: "image/png"},
			"APP://zip":   &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "APP://zip", MIMEType: "application/zip", Blob: []byte{2}}},
		} {
			equal(s, callTool(s, c, "read_resource", "uri", uri).Content, []mcp.Content{want})
		}
		miss := callTool(s, c, "read_resource", "uri", "app://pngs")
		equal(s, []any{miss.IsError, toolText(miss)}, []any{true, "Resource not found: app://pngs\nDid you mean:\napp://png"})
		equal(s, toolText(callTool(s, c, "read_resource", "uri", "app://nil"))[:14], "internal error")
		equal(s, callTool(s, c, "list_resources", "cursor", "junk").IsError, true)
	})
}
