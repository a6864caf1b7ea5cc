package view

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// A Source is content that can be read at any offset, such as a file.
type Source struct {
	Data io.ReaderAt
	Size int64

	// Revision is any string that changes when the content does, such as a
	// file's size and time. Clients see only its checksum.
	Revision string

	// MIMEType is the type of the whole. The default is the route's.
	MIMEType string

	// Binary says that the content is a blob. Otherwise it is UTF-8 text, and
	// only a part that proves not to be is sent as a blob.
	Binary bool
}

// ErrWhole is what [ReadPart] returns if the request is for the whole content:
// it has no view key and no budget, or the Mux has no View.
var ErrWhole = resources.Failf("the content is too large to read whole")

// ReadPart serves content that is too large to hold in memory. It reads only
// the part that the view keys and the budget leave, and is done with the source
// when it returns. The handler returns the result as it is.
//
// Return smaller content whole, so that [resources.Cache] can keep it and
// middleware can rewrite it. Here, middleware sees the part with 8 KiB on each
// side, and if it changes any of that, the read is refused.
func ReadPart(ctx context.Context, req *resources.Request, source Source) (*mcp.ReadResourceResult, error) {
	c := callOf(ctx, req)
	if c == nil {
		return nil, ErrWhole
	}
	q := c.query
	switch {
	case !q.narrows() && req.Budget() == 0:
		c.tooLarge.Store(true)
		return nil, ErrWhole
	case q.selector != nil:
		return nil, resources.Invalidf("the content is %d bytes, too large for select: %s", source.Size, partHint)
	}

	source.Revision = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(source.Revision)))
	if err := checkRevision(q, source.Revision); err != nil {
		return nil, err
	}
	defaultType := "text/plain"
	if source.Binary {
		defaultType = "application/octet-stream"
	}
	source.MIMEType = cmp.Or(source.MIMEType, req.Route.MIMEType, defaultType)
	want, err := source.locate(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := reserve(ctx, req, want.size()); err != nil {
		return nil, err
	}
	p := c.read.pager(q, req.Budget())
	p.source, p.want, p.total = source, want, source.Size
	pg, err := p.page()
	if err != nil {
		return nil, err
	}
	w, err := newWindow(source, pg)
	if err != nil {
		return nil, err
	}
	c.window.Store(w)
	return w.result(), nil
}

const partHint = "ask for a part, as in lines=1-100, lines=-20 (the last 20) or bytes=0-999"

// withPartHint adds to a handler's refusal of large content what to do about it.
func withPartHint(err error) error {
	var shown *resources.Error
	if !errors.As(err, &shown) || errors.Is(err, resources.ErrNotFound) || errors.Is(err, resources.ErrInvalid) {
		return err
	}
	return resources.Failf("%w; %s", shown, partHint)
}

// reserve keeps the memory for a wanted span within the Mux's limits.
func reserve(ctx context.Context, req *resources.Request, size int64) error {
	if budget := int64(req.Budget()); budget > 0 {
		size = min(size, budget)
	}
	if limit := req.MaxResultBytes(); size > int64(limit) {
		return resources.Failf("that range is %d bytes, over the limit of %d (MaxResultBytes): %s", size, limit, partHint)
	}
	return resources.Reserve(ctx, size)
}

// margin is how much of a large text the middleware sees on each side of a page.
// Without it, a secret could be read past a host's mask, a byte at a time.
const margin = 8 << 10

// A window is a page of a large source, with its margins.
type window struct {
	page *page
	data []byte
}

func newWindow(source Source, pg *page) (*window, error) {
	start, errStart := source.nextBoundary(max(0, pg.Start-margin))
	end, errEnd := source.nextBoundary(min(source.Size, pg.End+margin))
	before, errBefore := source.read(span{start, max(start, pg.Start)})
	after, errAfter := source.read(span{pg.End, max(end, pg.End)})
	return &window{page: pg, data: bytes.Join([][]byte{before, pg.data, after}, nil)},
		cmp.Or(errStart, errEnd, errBefore, errAfter)
}

// result is what goes through the middleware. Its Part tells Cache not to keep it.
func (w *window) result() *mcp.ReadResourceResult {
	c := &mcp.ResourceContents{MIMEType: w.page.mimeType, Meta: mcp.Meta{partMeta: w.page.Part}}
	if w.page.binary {
		c.Blob = bytes.Clone(w.data)
	} else {
		c.Text = string(w.data)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{c}}
}

// reply returns the page, if res is the window as the handler returned it.
func (w *window) reply(res *mcp.ReadResourceResult) (*mcp.ReadResourceResult, error) {
	if len(res.Contents) == 1 {
		c := res.Contents[0]
		if c.Text == string(w.data) && len(c.Blob) == 0 || c.Text == "" && bytes.Equal(c.Blob, w.data) {
			return w.page.reply(res, c), nil
		}
	}
	return nil, resources.Failf("the server must rewrite this content, which is too large for that, so this part of it cannot be read")
}
