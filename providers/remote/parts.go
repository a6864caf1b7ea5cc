package remote

// An upstream that is built on package view sends large resources in parts.

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// fetchPartOrWhole returns either the whole resource, or the part that the
// request's view keys ask for, which package view then passes on.
//
// Other servers would misread view keys, so the first read has none. They are
// sent only if the upstream cannot answer without: ?lines=9-12 of a long log is
// a read of the log, which comes back cut, and then a read of those lines.
func (u *Upstream) fetchPartOrWhole(ctx context.Context, req *resources.Request, uri string) (*mcp.ReadResourceResult, error) {
	res, err := u.fetch(ctx, req, uri)
	refusal := upstreamError(err)
	mayBeTooLarge := refusal != nil && refusal.Code == jsonrpc.CodeInternalError
	if !isPart(res) && !mayBeTooLarge {
		return res, err
	}

	// Middleware may hide some of the content, so it has to see the whole before
	// a view key selects from it.
	if !req.HasMiddleware() {
		keys := view.Forward(ctx, req)
		if keys != "" {
			narrowed, narrowErr := u.fetch(ctx, req, withQuery(uri, keys))
			if err == nil || isPart(narrowed) {
				return narrowed, narrowErr
			}
		}
		if req.Budget() > 0 {
			return res, err
		}
	}
	return view.ReadAll(ctx, &pageReader{upstream: u, req: req, first: res, firstErr: err}, uri)
}

func isPart(res *mcp.ReadResourceResult) bool {
	_, ok := partOf(res)
	return ok
}

func partOf(res *mcp.ReadResourceResult) (view.Part, bool) {
	if res == nil || len(res.Contents) == 0 {
		return view.Part{}, false
	}
	return view.PartOf(res.Contents[0])
}

func withQuery(uri, query string) string {
	uri, fragment := cutAt(uri, fragmentStart)
	if strings.Contains(uri, "?") {
		return uri + "&" + query + fragment
	}
	return uri + "?" + query + fragment
}

// A pageReader reads an upstream for [view.ReadAll]. Its first read has been made.
type pageReader struct {
	upstream *Upstream
	req      *resources.Request

	first    *mcp.ReadResourceResult
	firstErr error
	started  bool
}

func (r *pageReader) ReadResource(ctx context.Context, params *mcp.ReadResourceParams) (*mcp.ReadResourceResult, error) {
	res, err := r.first, r.firstErr
	if r.started {
		res, err = r.upstream.fetch(ctx, r.req, params.URI)
	}
	isFirst := !r.started
	r.started = true
	switch part, ok := partOf(res); {
	case !ok:
	case isFirst && part.Start != 0, part.Next == "" && part.End != part.Total:
		return nil, resources.Failf("the upstream server sent parts that do not join into the whole")
	case part.Total > int64(r.req.MaxResultBytes()):
		return nil, resources.Failf("the resource is %d bytes, over the limit of %d (MaxResultBytes)", part.Total, r.req.MaxResultBytes())
	}
	return res, err
}
