// Package settings is a provider that uses only public packages. It serves a
// config file with its secrets masked, and tells subscribers when it changes.
package settings

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// Routes returns a group that serves the file settings.yaml of dir.
func Routes(dir string) []resources.Route {
	folder := kit.NewFolder(dir, nil).Own("settings.yaml")
	return mask.Routes(nil, resources.Route{
		Pattern:  "settings",
		Name:     "settings",
		MIMEType: "application/yaml",
		Watch:    folder.Watch("settings.yaml"),
		Read: func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
			text, err := folder.ReadText(ctx, "settings.yaml")
			if err != nil {
				return nil, err
			}
			return resources.Text(text)
		},
	})
}
