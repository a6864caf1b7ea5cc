package view

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// A Reader reads resources. *[mcp.ClientSession] is one.
type Reader interface {
	ReadResource(ctx context.Context, params *mcp.ReadResourceParams) (*mcp.ReadResourceResult, error)
}

// ReadAll reads a resource as if the server had no budget. It follows the pages
// of a cut reply or a large blob, and joins them without their notes. If the
// content changes on the way, it fails. Any other reply is returned as it is, so
// it suits any server.
func ReadAll(ctx context.Context, from Reader, uri string) (*mcp.ReadResourceResult, error) {
	var pages joiner
	for next := uri; next != ""; {
		res, err := from.ReadResource(ctx, &mcp.ReadResourceParams{URI: next})
		if err != nil && strings.Contains(err.Error(), blobRefusal) {
			res, err = from.ReadResource(ctx, &mcp.ReadResourceParams{URI: withQuery(next, joinField)})
		}
		if err != nil {
			return nil, err
		}
		if next, err = pages.add(res, uri); err != nil {
			return nil, err
		}
	}
	return pages.result(), nil
}

// A joiner puts pages together again.
type joiner struct {
	first  *mcp.ReadResourceResult
	pieces []*piece // none if the first reply was not a page
	start  int64
	last   Part
	note   string // of the last page
}

// A piece is one content of the result, as far as it has come.
type piece struct {
	from      mcp.ResourceContents // its first page
	wholeType string
	binary    bool
	data      strings.Builder
}

var errBadPages = resources.Failf("the server sent pages that do not join")

// add takes the next reply for uri, and returns the URI of the one after, if any.
func (j *joiner) add(res *mcp.ReadResourceResult, uri string) (next string, err error) {
	var part Part
	isPage := false
	if len(res.Contents) > 0 {
		part, isPage = PartOf(res.Contents[0])
	}
	if j.first == nil {
		j.first, j.start, j.last = res, part.Start, Part{End: part.Start, Total: part.Total}
		if !isPage {
			return "", nil
		}
	}
	if !isPage || part.Start != j.last.End || part.Total != j.last.Total {
		return "", errBadPages
	}
	c := *res.Contents[0]
	data, note, ok := part.split(&c)
	if !ok {
		return "", errBadPages
	}
	if asked := cmp.Or(j.last.Next, uri); c.URI == asked || c.URI == withQuery(asked, joinField) {
		c.URI = uri // a server answers in the spelling that it was asked in
	}
	j.last, j.note = part, note

	p := j.pieceFor(c, cmp.Or(part.MIMEType, c.MIMEType))
	p.binary = p.binary || c.Blob != nil
	p.data.WriteString(data)
	return part.Next, nil
}

// pieceFor returns the piece that a page goes on. A result of several contents
// comes as the pages of each in turn.
func (j *joiner) pieceFor(c mcp.ResourceContents, wholeType string) *piece {
	if n := len(j.pieces); n > 0 && j.pieces[n-1].from.URI == c.URI && j.pieces[n-1].wholeType == wholeType {
		return j.pieces[n-1]
	}
	p := &piece{from: c, wholeType: wholeType}
	j.pieces = append(j.pieces, p)
	return p
}

func (j *joiner) result() *mcp.ReadResourceResult {
	if j.pieces == nil {
		return j.first
	}
	res := *j.first
	res.Contents = nil
	for _, p := range j.pieces {
		c := &mcp.ResourceContents{URI: p.from.URI, MIMEType: p.from.MIMEType, Meta: maps.Clone(p.from.Meta), Text: p.data.String()}
		delete(c.Meta, partMeta)
		if j.start == 0 && j.last.End == j.last.Total {
			c.MIMEType = p.wholeType
		}
		if p.binary {
			c.Text, c.Blob = "", []byte(c.Text)
		}
		res.Contents = append(res.Contents, c)
	}
	return &res
}
