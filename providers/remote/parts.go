package remote

// An upstream that is built on package view sends large resources in parts.

import (
	"cmp"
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
	res, err := u.fetch(ctx, uri)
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
			narrowed, narrowErr := u.fetch(ctx, withQuery(uri, keys))
			if err == nil || isPart(narrowed) {
				return narrowed, narrowErr
			}
		}
		if req.Budget() > 0 {
			return res, err
		}
	}
	if err != nil {
		return nil, err
	}
	return u.joinParts(ctx, res, req.MaxResultBytes())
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

// joinParts reads the parts that follow the first, and returns the whole.
func (u *Upstream) joinParts(ctx context.Context, first *mcp.ReadResourceResult, limit int) (*mcp.ReadResourceResult, error) {
	part, _ := partOf(first)
	total := part.Total
	if total > int64(limit) {
		return nil, resources.Failf("the resource is %d bytes, over the limit of %d (MaxResultBytes)", total, limit)
	}
	if err := resources.Reserve(ctx, total); err != nil {
		return nil, err
	}

	var contents []*mcp.ResourceContents
	var data []byte // of the last content
	var have int64
	for res := first; ; {
		part, ok := partOf(res)
		if !ok || part.Start != have || part.End <= have || part.End > total {
			return nil, errBadParts
		}
		c := res.Contents[0]
		piece := c.Blob
		if piece == nil {
			piece = []byte(c.Text)
		}
		have += int64(len(piece))
		if have != part.End || (part.Next == "") != (have == total) {
			return nil, errBadParts
		}

		// A result of several contents comes as the parts of each in turn.
		c.MIMEType = cmp.Or(part.MIMEType, c.MIMEType)
		if len(contents) == 0 || !sameContent(contents[len(contents)-1], c) {
			setData(contents, data)
			delete(c.Meta, "mcpres/part")
			contents, data = append(contents, c), nil
		}
		data = append(data, piece...)
		if have == total {
			setData(contents, data)
			first.Contents = contents
			return first, nil
		}

		var err error
		if res, err = u.fetch(ctx, part.Next); err != nil {
			return nil, err
		}
	}
}

var errBadParts = resources.Failf("the upstream server sent parts that do not join")

func sameContent(a, b *mcp.ResourceContents) bool {
	return a.URI == b.URI && a.MIMEType == b.MIMEType && (a.Blob == nil) == (b.Blob == nil)
}

// setData replaces the text or blob of the last content, if there is one.
func setData(contents []*mcp.ResourceContents, data []byte) {
	if len(contents) == 0 {
		return
	}
	if last := contents[len(contents)-1]; last.Blob != nil {
		last.Blob = data
	} else {
		last.Text = string(data)
	}
}
