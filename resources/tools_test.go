package resources_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

const pngMark = "\x89PNG\r\n\x1a\n"

func callTool(tb testing.TB, c *mcp.ClientSession, tool, key, value string) *mcp.CallToolResult {
	tb.Helper()
	res, err := c.CallTool(tb.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{key: value}})
	check.Must(tb, err)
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
			if check.Must(s, err); tool.Annotations.ReadOnlyHint {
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
			check.Must(s, json.Unmarshal([]byte(toolText(callTool(s, c, "list_resources", "cursor", cursor))), &page))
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

type searchOutput struct {
	Matches []struct{ URI, URITemplate string }
	Note    string
}

func callSearch(tb testing.TB, c *mcp.ClientSession, arguments map[string]any) (out searchOutput, size int) {
	tb.Helper()
	res, err := c.CallTool(tb.Context(), &mcp.CallToolParams{Name: "search_resources", Arguments: arguments})
	check.Must(tb, err)
	check.Must(tb, json.Unmarshal([]byte(toolText(res)), &out))
	return out, jsonSize(tb, res)
}

func searchURIs(tb testing.TB, c *mcp.ClientSession, query string) []string {
	tb.Helper()
	out, _ := callSearch(tb, c, map[string]any{"query": query})
	var uris []string
	for _, match := range out.Matches {
		uris = append(uris, match.URI+match.URITemplate)
	}
	return uris
}

func TestSearchTool(t *testing.T) {
	eachSetup(t, func(s setup) {
		config, logs := echo("config"), echo("logs/{day}")
		config.Description, logs.Description = "Settings of the API server.", "One day's requests."
		files := enumerated("f/{+id}", append(numbered(300), ids("roles/etcd/tasks/main.yml", "docs/etcd.md", "kube_apiServer.go", "secret/etcd.key", "résumé.txt")...)...)
		mux := newMux(s, &resources.Options{
			View:      showKeys(3000),
			Authorize: func(_ context.Context, req *request) bool { return !strings.Contains(req.URI, "secret") },
		}, config, logs, files)
		c := s.connect(s.server(mux, nil, mux.AddTools)).ClientSession
		for query, want := range map[string][]string{
			"etcd":       {"app://f/docs/etcd.md", "app://f/roles/etcd/tasks/main.yml"},
			"ETCD task":  {"app://f/roles/etcd/tasks/main.yml", "app://f/docs/etcd.md"},
			"api server": {"app://f/kube_apiServer.go", "app://config"},
			"apiserver":  {"app://f/kube_apiServer.go"},
			"request":    {"app://logs/{day}"},
			"Résumé":     {"app://f/r%C3%A9sum%C3%A9.txt"},
			"secret":     nil,
		} {
			equal(s, searchURIs(s, c, query), want)
		}
		out, _ := callSearch(s, c, map[string]any{"query": "etcd", "limit": 1})
		equal(s, []any{len(out.Matches), out.Note}, []any{1, "These are the best 1 of 2. Add words to narrow the search."})
		out, size := callSearch(s, c, map[string]any{"query": "f", "limit": 200})
		if size > 3000 || !strings.Contains(out.Note, "of 305") {
			s.Errorf("%d bytes, with the note %q", size, out.Note)
		}
		equal(s, toolText(callTool(s, c, "search_resources", "query", " ? ")), "invalid query: want from 1 to 16 words")
	})
}

func TestListToolNarrowsAndFits(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, &resources.Options{View: showKeys(2000)}, enumerated("n/{id}", numbered(999)...), echo("n/about"), echo("other/{id}"))
		c := s.connect(s.server(mux, nil, mux.AddTools)).ClientSession
		list := func(prefix string) (all []string) {
			for cursor := ""; all == nil || cursor != ""; {
				res, err := c.CallTool(s.Context(), &mcp.CallToolParams{Name: "list_resources", Arguments: map[string]string{"prefix": prefix, "cursor": cursor}})
				check.Must(s, err)
				if size := jsonSize(s, res); size > 2000 {
					s.Errorf("a page has %d bytes", size)
				}
				var page struct {
					Resources, ResourceTemplates []struct{ URI, URITemplate string }
					NextCursor                   string
				}
				check.Must(s, json.Unmarshal([]byte(toolText(res)), &page))
				for _, entry := range append(page.ResourceTemplates, page.Resources...) {
					all = append(all, entry.URI+entry.URITemplate)
				}
				cursor = page.NextCursor
			}
			return all
		}
		equal(s, list("")[:4], []string{"app://n/{id}", "app://other/{id}", "app://n/about", "app://n/000"})
		equal(s, list("app://n/99"), []string{"app://n/{id}", "app://n/990", "app://n/991", "app://n/992", "app://n/993", "app://n/994", "app://n/995", "app://n/996", "app://n/997", "app://n/998"})
		equal(s, list("app://o"), []string{"app://other/{id}"})
		for tool, argument := range map[string]string{"list_resources": "prefix", "read_resource": "uri"} {
			res := callTool(s, c, tool, argument, "n/about")
			equal(s, res.IsError && strings.HasSuffix(toolText(res), "use search_resources"), true)
		}
	})
}

func TestReadToolTakesViewKeysUnescaped(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, &resources.Options{View: showKeys(0)}, echo("x{?a}"))
		res, err := s.connect(s.server(mux, nil, mux.AddTools)).CallTool(s.Context(), &mcp.CallToolParams{
			Name: "read_resource", Arguments: map[string]string{"uri": "app://x?lines=9&a=1", "select": "$[?@.a=='#{%} +' && @.b]", "lines": "-2"},
		})
		check.Must(s, err)
		equal(s, toolText(res), "app://x?a=1 select=$[?@.a=='#{%} +' && @.b] lines=-2")
	})
}

func TestReadToolTakesALineNumber(t *testing.T) {
	s := setup{T: t}
	mux := newMux(t, &resources.Options{View: view.New(0)}, returning("x", ok(resources.Text("a\nb\n"))))
	c := s.connect(s.server(mux, nil, mux.AddTools))
	for line, want := range map[int]string{1: "a\n", -1: "b\n", 9: "[Nothing is in that range: it starts past the end.]"} {
		res, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_resource", Arguments: map[string]any{"uri": "app://x", "lines": line}})
		check.Must(t, err)
		equal(t, toolText(res), want)
	}
}

func TestToolsSendOnlyMediaThatClientsTake(t *testing.T) {
	part := ok(resources.Blob([]byte(pngMark), "image/png"))
	part.Contents[0].Meta = mcp.Meta{"mcpres/part": map[string]int{"end": 8}}
	mux := newMux(t, nil, returning("part", part),
		returning("mislabelled", ok(resources.Blob([]byte("GIF89a"), "image/png"))), returning("broken", ok(resources.Blob([]byte("<html>"), "image/png"))),
		returning("bmp", ok(resources.Blob([]byte("BM"), "image/bmp"))), returning("wav", ok(resources.Blob([]byte{1}, "audio/wav"))))
	for version, audio := range map[string]string{"2024-11-05": "embedded audio/wav", legacy: "audio", modern: "audio"} {
		s := setup{T: t}
		s.opts.ProtocolVersion = version
		c := s.connect(s.server(mux, nil, mux.AddTools)).ClientSession
		const opaque = "embedded application/octet-stream"
		for name, want := range map[string]string{"mislabelled": "image/gif", "broken": opaque, "bmp": opaque, "part": opaque, "wav": audio} {
			got := "audio"
			switch content := callTool(t, c, "read_resource", "uri", "app://"+name).Content[0].(type) {
			case *mcp.ImageContent:
				got = content.MIMEType
			case *mcp.EmbeddedResource:
				got = "embedded " + content.Resource.MIMEType
			}
			equal(t, got, want)
		}
	}
}
