package main

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestDemoHasAReviewAndASource(t *testing.T) {
	c := connect(t, &mcp.CommandTransport{Command: mcpres(t, "serve", "-demo")}, versions[1])
	review, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "air__review"})
	check.Must(t, err)
	if got := review.Content[0].(*mcp.TextContent).Text; got != "Review of 1 changed file (+2 -0)" {
		t.Errorf("air__review gives %q", got)
	}
	source, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "aam://sources/studio--skills"})
	check.Must(t, err)
	if got := source.Contents[0].Text; !strings.Contains(got, `"name":"sprite-audit"`) {
		t.Errorf("the source is %s", got)
	}
	check.Must(t, c.Close())
}
