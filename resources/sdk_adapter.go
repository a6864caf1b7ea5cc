package resources

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// FromSDK turns a handler that was written for the SDK into one for a route.
// It is given the canonical URI. Under [Mux.Read] its request has no session.
func FromSDK(handler mcp.ResourceHandler) Handler {
	return func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
		var sdk mcp.ReadResourceRequest
		var params mcp.ReadResourceParams
		if req.MCP != nil {
			sdk, params = *req.MCP, *req.MCP.Params
		}
		if sdk.Extra == nil {
			sdk.Extra = &mcp.RequestExtra{TokenInfo: req.Token, Header: req.Header}
		}
		params.URI = req.URI
		sdk.Params = &params
		return handler(ctx, &sdk)
	}
}
