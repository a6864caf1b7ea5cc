package view

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
)

func withinBudget(res *mcp.ReadResourceResult, budget int) bool {
	if budget == 0 {
		return true
	}
	text := 0
	for _, c := range res.Contents {
		text += len(c.Text)
		if c.Blob != nil && !isPicture(c) {
			budget -= base64.StdEncoding.EncodedLen(len(c.Blob))
		}
	}
	// Most replies are so small or so large that their escapes do not matter.
	if text > budget || text <= budget/jsonsize.MaxGrowth {
		return text <= budget
	}
	for _, c := range res.Contents {
		budget -= jsonsize.Text(c.Text)
	}
	return budget >= 0
}

// isPicture reports whether a model is shown c as a picture, and not as base64.
func isPicture(c *mcp.ResourceContents) bool {
	if c.Blob == nil || !strings.HasPrefix(essence(c.MIMEType), "image/") {
		return false
	}
	switch http.DetectContentType(c.Blob) {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	}
	return false
}

func isJSON(mimeType string) bool {
	mimeType = essence(mimeType)
	return strings.HasSuffix(mimeType, "/json") || strings.HasSuffix(mimeType, "+json")
}

// essence returns a MIME type without its parameters.
func essence(mimeType string) string {
	mimeType, _, _ = strings.Cut(mimeType, ";")
	return strings.ToLower(strings.TrimSpace(mimeType))
}
