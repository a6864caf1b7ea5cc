package remote

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

func (u *Upstream) read(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	uri := u.catalog.Load().upstreamURI(req.SentURI())
	res, err := u.fetchPartOrWhole(ctx, req, uri)
	switch refusal := upstreamError(err); {
	case len(pagesToVisit(refusal)) > 0:
		return askToVisit(req, refusal)
	case err != nil:
		return nil, relay(err, uri, req.Budget())
	case asksForInput(res):
		return askCaller(req, res.InputRequests, res.RequestState)
	}
	for _, c := range res.Contents {
		if c.URI == "" {
			c.URI = req.URI
		} else {
			c.URI = u.opts.Prefix + c.URI
		}
	}
	delete(res.Meta, mcp.MetaKeyServerInfo)
	// The scope is left private: the upstream does not know whom the host admits.
	return &mcp.ReadResourceResult{Contents: res.Contents, Meta: res.Meta, Cacheable: mcp.Cacheable{TTLMs: res.TTLMs}}, nil
}

// fetch makes one read of the upstream. Contents that are the resource itself
// come back with no URI.
func (u *Upstream) fetch(ctx context.Context, req *resources.Request, uri string) (*mcp.ReadResourceResult, error) {
	res, err := request(ctx, u, func(ctx context.Context, s *session) (*mcp.ReadResourceResult, error) { return s.read(ctx, req, uri) })
	if err != nil {
		return nil, err
	}
	res.Contents = slices.DeleteFunc(res.Contents, func(c *mcp.ResourceContents) bool { return c == nil })
	for _, c := range res.Contents {
		if c.URI == uri {
			c.URI = ""
		}
	}
	return res, nil
}
