package view

import (
	"bytes"
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func withinBudget(res *mcp.ReadResourceResult, budget int) bool {
	if budget == 0 {
		return true
	}
	for _, c := range res.Contents {
		budget -= len(c.Text)
		if c.Blob != nil && !isPicture(c) {
			budget -= base64.StdEncoding.EncodedLen(len(c.Blob))
		}
	}
	return budget >= 0
}

// isPicture reports whether a model is shown c as a picture, and not as base64.
func isPicture(c *mcp.ResourceContents) bool {
	if c.Blob == nil || !strings.HasPrefix(essence(c.MIMEType), "image/") {
		return false
	}
	switch http.DetectContentType(c.Blob) {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	}
	return false
}

func isJSON(mimeType string) bool {
	mimeType = essence(mimeType)
	return strings.HasSuffix(mimeType, "/json") || strings.HasSuffix(mimeType, "+json")
}

// essence returns a MIME type without its parameters.
func essence(mimeType string) string {
	mimeType, _, _ = strings.Cut(mimeType, ";")
	return strings.ToLower(strings.TrimSpace(mimeType))
}

// A pager makes the page that starts a wanted span of a resource.
//
// The bytes at hand may be only some of the resource's: one of its several
// contents, or the part that another server sent.
type pager struct {
	linker
	source Source // the bytes at hand
	offset int64  // of source in the resource
	whole  bool   // source is a whole content, not a part of one

	want   span  // in the resource; it may go on past source
	total  int64 // the resource's size
	budget int   // 0 for none

	text    string // source's text, if it is a whole content in memory
	picture bool   // source is a picture, which costs nothing while it is whole
}

// A page is the content of one reply.
type page struct {
	Part
	data     []byte
	binary   bool
	mimeType string
	note     string // for the model; "" if there is none
}

// page returns as much of the wanted span as the budget has room for.
func (p *pager) page() (*page, error) {
	atHand := span{p.want.start, min(p.want.end, p.offset+p.source.Size)}
	length := atHand.size()
	limited := p.budget > 0 && (!p.picture || !p.isWhole(atHand))
	if limited {
		// The few bytes more show whether the budget ends inside a character.
		length = min(length, int64(p.budget)+utf8.UTFMax)
	}
	start := atHand.start - p.offset
	data, err := p.source.read(span{start, start + length})
	if err != nil {
		return nil, err
	}

	pg := &page{Part: Part{Start: atHand.start, Total: p.total}, data: data}
	fit := func(room int) []byte {
		if !limited {
			return data
		}
		return p.fit(data, room)
	}
	pg.data = fit(p.budget)
	if pg.Start+int64(len(pg.data)) < p.want.end {
		note := p.newNote()
		pg.data = fit(p.budget - note.maxSize)
		pg.End = pg.Start + int64(len(pg.data))
		pg.Next = p.link(span{pg.End, p.want.end}, p.total, p.source.Revision)
		pg.note = note.write(span{pg.Start, pg.End}, pg.Next)
	}
	pg.End = pg.Start + int64(len(pg.data))
	p.setType(pg)
	return pg, nil
}

func (p *pager) isWhole(s span) bool {
	return p.whole && s == span{p.offset, p.offset + p.source.Size}
}

// fit returns the start of data that costs at most room, which is 4 or more.
func (p *pager) fit(data []byte, room int) []byte {
	blobRoom := room / 4 * 3
	if p.source.Binary {
		return data[:min(len(data), blobRoom)]
	}
	text := cutText(data, room)
	if utf8.Valid(text) {
		return text
	}
	// Only a large source, which nobody has checked whole, can hold such bytes.
	// They must go as a blob, which has less room.
	_, firstSize := utf8.DecodeRune(data)
	return cutText(data, max(blobRoom, firstSize))
}

// cutText returns at most room bytes: whole lines if one fits, and otherwise
// whole characters.
func cutText(data []byte, room int) []byte {
	if len(data) <= room {
		return data
	}
	if i := bytes.LastIndexByte(data[:room], '\n'); i >= 0 {
		return data[:i+1]
	}
	return data[:characterStart(data, room)]
}

// setType keeps a part from claiming a type that only the whole fits.
func (p *pager) setType(pg *page) {
	pg.binary = p.source.Binary || !utf8.Valid(pg.data)
	pg.mimeType = p.source.MIMEType
	switch {
	case p.isWhole(span{pg.Start, pg.End}) && pg.binary == p.source.Binary:
	case pg.binary:
		pg.mimeType = "application/octet-stream"
	case isJSON(pg.mimeType):
		pg.mimeType = "text/plain"
	}
	if pg.mimeType != p.source.MIMEType {
		pg.MIMEType = p.source.MIMEType
	}
}

// reply returns a copy of res that holds the page in place of its contents.
// The page keeps the URI and _meta of from, the content that it is a part of.
func (pg *page) reply(res *mcp.ReadResourceResult, from *mcp.ResourceContents) *mcp.ReadResourceResult {
	first := &mcp.ResourceContents{URI: from.URI, MIMEType: pg.mimeType, Meta: mcp.Meta{}}
	maps.Copy(first.Meta, from.Meta)
	first.Meta[partMeta] = pg.Part
	if pg.binary {
		first.Blob = pg.data
	} else {
		first.Text = string(pg.data)
	}
	out := *res
	out.Contents = []*mcp.ResourceContents{first}
	if pg.note != "" {
		out.Contents = append(out.Contents, &mcp.ResourceContents{URI: from.URI, MIMEType: "text/plain", Text: pg.note})
	}
	return &out
}
