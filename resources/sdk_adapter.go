package resources

import (
	"context"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// FromSDK turns a handler that was written for the SDK into one for a route. It
// is given [Request.SentURI]. Under [Mux.Read] its request has no session.
//
// If you wrap the result in a function of your own, set [Route.ParsesURI].
func FromSDK(handler mcp.ResourceHandler) Handler { return sdkHandler(handler).read }

type sdkHandler mcp.ResourceHandler

func (h sdkHandler) read(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	var sdk mcp.ReadResourceRequest
	var params mcp.ReadResourceParams
	if req.MCP != nil {
		sdk, params = *req.MCP, *req.MCP.Params
	}
	if sdk.Extra == nil {
		sdk.Extra = &mcp.RequestExtra{TokenInfo: req.Token, Header: req.Header}
	}
	params.URI = req.SentURI()
	sdk.Params = &params
	return h(ctx, &sdk)
}

// isFromSDK reports whether FromSDK made a handler. All that it makes share one
// piece of code.
func isFromSDK(h Handler) bool {
	return reflect.ValueOf(h).Pointer() == reflect.ValueOf(FromSDK(nil)).Pointer()
}
