package kit

import (
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

// MaskOptions is [mask.Options], until its callers have moved.
type MaskOptions = mask.Options

// MaskRoutes is [mask.Routes], until its callers have moved.
func MaskRoutes(opts *MaskOptions, routes ...resources.Route) []resources.Route {
	return mask.Routes(opts, routes...)
}
