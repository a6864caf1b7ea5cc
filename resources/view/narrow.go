package view

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// narrow applies the view keys and the budget to a whole result.
//
// Several contents count as one run of bytes, of which a page holds no more
// than one content. Select and lines go to the first content that they fit.
func narrow(ctx context.Context, req *resources.Request, q query, res *mcp.ReadResourceResult) (*mcp.ReadResourceResult, error) {
	contents := res.Contents
	if len(contents) == 0 {
		return res, nil
	}
	budget, reminder := req.Budget(), ""
	if q.selector != "" {
		found, err := selectFrom(ctx, contents, q.selector, req.MaxResultBytes())
		if err != nil {
			return nil, err
		}
		contents = []*mcp.ResourceContents{found.matches}
		reminder = found.pageReminder(req.URI, budget)
		if budget > 0 {
			budget -= len(reminder)
		}
	}

	all := join(contents)
	want, err := all.locate(ctx, q)
	if err != nil {
		return nil, err
	}
	i := all.indexAt(want.start)
	p := &pager{
		linker: linker{req, q.selector},
		source: sourceOf(contents[i]), offset: all.offsets[i], whole: true,
		text: contents[i].Text, picture: isPicture(contents[i]),
		want: want, total: all.size, budget: budget,
	}
	mayBeCut := p.budget > 0 && want.size()*4/3+4 > int64(p.budget) || len(contents) > 1
	if q.rev != "" || mayBeCut {
		p.source.Revision = revisionOf(contents)
	}
	if err := checkRevision(q, p.source.Revision); err != nil {
		return nil, err
	}
	pg, err := p.page()
	if err != nil {
		return nil, err
	}
	pg.note += reminder
	return pg.reply(res, contents[i]), nil
}

func sourceOf(c *mcp.ResourceContents) Source {
	if c.Blob != nil {
		return Source{Data: bytes.NewReader(c.Blob), Size: int64(len(c.Blob)), MIMEType: c.MIMEType, Binary: true}
	}
	return Source{Data: strings.NewReader(c.Text), Size: int64(len(c.Text)), MIMEType: c.MIMEType}
}

// joined is a result's contents, end to end.
type joined struct {
	contents []*mcp.ResourceContents
	offsets  []int64 // where each starts
	size     int64
}

func join(contents []*mcp.ResourceContents) joined {
	j := joined{contents: contents}
	for _, c := range contents {
		j.offsets = append(j.offsets, j.size)
		j.size += sourceOf(c).Size
	}
	return j
}

// indexAt returns the index of the content that holds a byte, or the last for
// an offset past the end.
func (j joined) indexAt(offset int64) int {
	after, _ := slices.BinarySearch(j.offsets, offset+1)
	return after - 1
}

func (j joined) locate(ctx context.Context, q query) (span, error) {
	if q.lines != nil {
		i := slices.IndexFunc(j.contents, func(c *mcp.ResourceContents) bool { return c.Blob == nil })
		if i < 0 {
			return span{}, notText(j.contents[0].MIMEType)
		}
		found, err := sourceOf(j.contents[i]).locate(ctx, q)
		return span{j.offsets[i] + found.start, j.offsets[i] + found.end}, err
	}
	if q.bytes == nil {
		return span{0, j.size}, nil
	}
	start, err := j.nextBoundary(min(q.bytes.start, j.size))
	if err != nil {
		return span{}, err
	}
	end, err := j.nextBoundary(min(q.bytes.end, j.size))
	return span{start, end}, err
}

func (j joined) nextBoundary(at int64) (int64, error) {
	i := j.indexAt(at)
	at, err := sourceOf(j.contents[i]).nextBoundary(at - j.offsets[i])
	return j.offsets[i] + at, err
}

// revisionOf names content by its checksum, so that replicas agree on it.
func revisionOf(contents []*mcp.ResourceContents) string {
	sum := crc32.NewIEEE()
	buf := make([]byte, chunkSize)
	for _, c := range contents {
		source := sourceOf(c)
		_, _ = io.CopyBuffer(sum, io.NewSectionReader(source.Data, 0, source.Size), buf) // it is all in memory
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func checkRevision(q query, current string) error {
	if q.rev == "" || q.rev == current {
		return nil
	}
	return resources.Invalidf("the content has changed since rev %.40q, so its parts would not join: "+
		"start again without bytes and rev, or ask for a part that fits one reply, with select or lines", q.rev)
}
