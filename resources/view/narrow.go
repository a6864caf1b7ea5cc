package view

import (
	"bytes"
	"context"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
	"github.com/mcpres/mcpres/resources"
)

// narrow applies lines, bytes and the budget to a whole result.
//
// Several contents count as one run of bytes, of which a page holds no more
// than one content. Lines go to the first content that is text.
func narrow(ctx context.Context, p *pager, q query, res *mcp.ReadResourceResult) (*mcp.ReadResourceResult, error) {
	all := join(res.Contents)
	want, err := all.locate(ctx, q)
	if err != nil {
		return nil, err
	}
	i := all.indexAt(want.start)
	from := res.Contents[i]
	p.source, p.offset, p.whole = sourceOf(from), all.offsets[i], true
	p.text, p.picture = from.Text, isPicture(from)
	p.want, p.total = want, all.size

	mostCost := (want.size()+1)*int64(jsonsize.MaxGrowth) + int64(p.reminderSize())
	if q.rev != "" || p.budget > 0 && mostCost > int64(p.budget) || len(res.Contents) > 1 {
		p.source.Revision = checksum(res.Contents)
	}
	if err := checkRevision(q, p.source.Revision); err != nil {
		return nil, err
	}
	pg, err := p.page()
	if err != nil {
		return nil, err
	}
	return pg.reply(res, from), nil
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

// checksum is the rev of a next URI. It depends only on the content, so that
// replicas agree on it.
func checksum(contents []*mcp.ResourceContents) string {
	sum := crc32.NewIEEE()
	for _, c := range contents {
		hashContent(sum, c)
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

// hashContent writes text in chunks, where io.WriteString would copy all of it.
func hashContent(sum hash.Hash, c *mcp.ResourceContents) {
	sum.Write(c.Blob)
	buf := make([]byte, min(chunkSize, len(c.Text)))
	for text := c.Text; text != ""; {
		n := copy(buf, text)
		sum.Write(buf[:n])
		text = text[n:]
	}
}

// staleRefusal is how the error of checkRevision is known, from any server.
const staleRefusal = "the content has changed since rev"

func checkRevision(q query, current string) error {
	if q.rev == "" || q.rev == current {
		return nil
	}
	return resources.Invalidf(staleRefusal+" %.40q, so its parts would not join: "+
		"start again without bytes and rev, or ask for a part that fits one reply, with select or lines", q.rev)
}
