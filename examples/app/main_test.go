package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func wantJSON(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := string(check.Value(json.Marshal(got))); text != want {
		t.Errorf("%s = %s, want %s", what, text, want)
	}
}

// The test takes the steps that a client takes to show an app.
func TestToolLeadsToItsPage(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		client := resourcetest.Connect(t, check.Value(newServer()), &resourcetest.Options{ProtocolVersion: version})
		tool := check.Value(client.ListTools(t.Context(), nil)).Tools[0]
		wantJSON(t, "the tool's _meta", tool.Meta, `{"ui":{"resourceUri":"ui://notes/board.html"}}`)

		listed := check.Value(client.ListResources(t.Context(), nil)).Resources[0]
		content := check.Value(client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: listed.URI})).Contents[0]
		wantJSON(t, "the listed _meta", listed.Meta, `{"ui":{"prefersBorder":true}}`)
		wantJSON(t, "the content's _meta", content.Meta, `{"ui":{"prefersBorder":true}}`)
		wantJSON(t, "URIs and types", []string{listed.URI, content.URI, listed.MIMEType, content.MIMEType},
			`["ui://notes/board.html","ui://notes/board.html","text/html;profile=mcp-app","text/html;profile=mcp-app"]`)
		if len(listed.Icons) != 1 || listed.Size != int64(len(content.Text)) || !strings.HasPrefix(content.Text, "<!DOCTYPE html>") {
			t.Errorf("listed %+v for a page of %d bytes", listed, len(content.Text))
		}
	}
}

func TestNotesStayText(t *testing.T) {
	client := resourcetest.Connect(t, check.Value(newServer()), nil)
	pin := func(text string) *mcp.CallToolResult {
		return check.Value(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "pin_note", Arguments: pinInput{text}}))
	}
	const note = `use <b>bold</b> & "quotes"`
	wantJSON(t, "the result", pin(note).StructuredContent, string(check.Value(json.Marshal(pinOutput{[]string{note}}))))
	if !pin(" ").IsError {
		t.Error("an empty note was pinned")
	}

	html := client.Text(pageURI)
	if strings.Contains(html, "bold") {
		t.Error("the note is in the page's HTML")
	}
	if found := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|setHTML|document\.write|srcdoc`).FindString(html); found != "" {
		t.Errorf("the page uses %s, which takes text as markup", found)
	}
}
