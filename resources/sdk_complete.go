package resources

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// handleComplete completes a variable of one of the Mux's templates. Anything
// else is for the host's handler, next, which may be nil.
func (m *Mux) handleComplete(ctx context.Context, req *mcp.CompleteRequest, next func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error)) (*mcp.CompleteResult, error) {
	ref, from := req.Params.Ref, originOf(ctx)
	e := m.routes.get(ref.URI)
	hosts := e != nil && next != nil && from != nil && from.registry.hasTemplate(ctx, ref.URI)
	if e != nil && ref.Type == "ref/resource" && !hosts {
		details, err := e.complete(ctx, req)
		if err != nil {
			return nil, m.failure(ctx, ref.URI, err).wire(nil)
		}
		if details != nil {
			return &mcp.CompleteResult{Completion: *details}, nil
		}
	}

	res := &mcp.CompleteResult{}
	if next != nil {
		var err error
		res, err = next(ctx, req)
		if err != nil || res != nil && len(res.Completion.Values) > 0 {
			return res, err
		}
	}
	if ref.Type == "ref/prompt" && from != nil && from.registry.lacksPrompt(ctx, ref.Name) {
		return nil, m.failure(ctx, "", Invalidf("unknown prompt %q", ref.Name)).wire(nil)
	}
	return res, nil
}
