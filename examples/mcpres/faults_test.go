package main

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
)

// TestReferenceFaults serves small projects that once gave a wrong answer.
func TestReferenceFaults(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "faults.json"))
	check.Must(t, err)
	var reference struct {
		Cases []struct {
			Name, Read string
			Files      map[string]any
			Want       any
		}
	}
	check.Must(t, json.Unmarshal(data, &reference))
	if len(reference.Cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, tt := range reference.Cases {
		t.Run(tt.Name, func(t *testing.T) {
			dir := t.TempDir()
			for name, content := range tt.Files {
				if binary, ok := content.(map[string]any); ok {
					bytes, err := hex.DecodeString(binary["hex"].(string))
					check.Must(t, err)
					content = string(bytes)
				}
				save(t, dir, name, content.(string))
			}
			c := startServer(t, versions[1], "-groups", "aam,crinkle,files", "-dir", dir)
			res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: tt.Read})
			check.Must(t, err)
			if got := res.Contents[0]; !reflect.DeepEqual(describe(t, got, tt.Want), tt.Want) {
				t.Errorf("got %s %s, want %v", got.MIMEType, got.Text, tt.Want)
			}
		})
	}
}

// describe says of a content what want says of the right one.
func describe(t *testing.T, c *mcp.ResourceContents, want any) any {
	fields, ok := want.(map[string]any)
	switch {
	case !ok:
		var report struct{ Diagnostics []struct{ Severity string } }
		check.Must(t, json.Unmarshal([]byte(c.Text), &report))
		for _, d := range report.Diagnostics {
			if d.Severity == "error" || d.Severity == "warning" {
				return "finding"
			}
		}
		return "clean"
	case fields["text"] != nil:
		return map[string]any{"text": c.Text}
	case fields["mime_type"] != nil:
		return map[string]any{"mime_type": c.MIMEType}
	}
	var value any
	check.Must(t, json.Unmarshal([]byte(c.Text), &value))
	return map[string]any{"json": value}
}
