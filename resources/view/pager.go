package view

import (
	"bytes"
	"maps"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
	"github.com/mcpres/mcpres/resources"
)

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

	text     string // source's text, if it is a whole content in memory
	picture  bool   // source is a picture, which costs nothing while it is whole
	reminder string // ends every page, cut or not
}

func (r *read) pager(q query, budget int) *pager {
	return &pager{linker: linker{r.req.SentURI(), r.mux, q}, budget: budget}
}

// A page is the content of one reply.
type page struct {
	Part
	data     []byte
	binary   bool
	mimeType string
	note     string // for the model; it follows the data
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
	if p.budget > 0 && (p.reminderSize() > p.budget/2 || p.budget-p.reminderSize() < jsonsize.MaxGrowth) {
		p.reminder = ""
	}

	pg := &page{Part: Part{Start: atHand.start, Total: p.total}, data: data}
	fit := func(room int) {
		if limited {
			pg.data = p.fit(data, room)
		}
		pg.End = pg.Start + int64(len(pg.data))
		pg.binary = p.source.Binary || !utf8.Valid(pg.data)
	}
	room := p.budget - p.reminderSize()
	fit(room)
	switch {
	case pg.End == p.want.end:
	case p.query.join:
		pg.Next = p.link(span{pg.End, p.want.end}, p.total, p.source.Revision)
	case pg.binary:
		return nil, p.refuseBlob(pg)
	default:
		note := p.newNote(room)
		fit(room - note.maxSize)
		pg.Next = p.link(span{pg.End, p.want.end}, p.total, p.source.Revision)
		pg.addNote(note.write(span{pg.Start, pg.End}, pg.Next))
	}
	pg.addNote(p.reminder)
	p.setType(pg)
	return pg, nil
}

func (p *pager) isWhole(s span) bool {
	return p.whole && s == span{p.offset, p.offset + p.source.Size}
}

func (p *pager) reminderSize() int { return noteSize(p.reminder) }

// addNote starts the note on a line of its own.
func (pg *page) addNote(note string) {
	if note != "" && (pg.note != "" || !bytes.HasSuffix(pg.data, newline)) {
		pg.note += "\n"
	}
	pg.note += note
}

// noteSize is the most that addNote adds to the cost of a page.
func noteSize(note string) int {
	if note == "" {
		return 0
	}
	return jsonsize.Text("\n" + note)
}

// blobRefusal is how [ReadAll] knows the error of refuseBlob.
const blobRefusal = "is binary, and does not fit one reply"

// refuseBlob is for a blob that would be cut. It has no place for a note, so a
// model would take it for the whole.
func (p *pager) refuseBlob(fits *page) error {
	key := keyBytes
	if !p.offers(key) {
		key = keyPart
	}
	return resources.Failf("what starts at byte %d of %d %s: ask for %s=%[1]d-%[5]d, and go on from byte %d",
		fits.Start, p.total, blobRefusal, key, fits.End-1, fits.End)
}

// fit returns the start of data that costs at most room, which is enough for
// any character. Of text, that is whole lines if one fits.
func (p *pager) fit(data []byte, room int) []byte {
	blobRoom := room / 4 * 3
	if p.source.Binary {
		return data[:min(len(data), blobRoom)]
	}
	// Only a large source, which nobody has checked whole, can hold bytes that
	// are not UTF-8. The rest of their line goes as a blob.
	valid := validPrefix(data)
	if len(valid) < len(data) && len(data) <= blobRoom {
		return data
	}
	if len(valid) == 0 {
		line := data[:characterStart(data, min(len(data), blobRoom))]
		if i := bytes.IndexByte(line, '\n'); i >= 0 {
			return line[:i+1]
		}
		return line
	}
	text := valid[:jsonsize.Prefix(valid, room)]
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 && len(text) < len(data) {
		return text[:i+1]
	}
	return text
}

// validPrefix returns data up to its first byte that is not UTF-8.
func validPrefix(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return data[:i]
		}
		i += size
	}
}

// setType keeps a part from claiming a type that only the whole fits.
func (p *pager) setType(pg *page) {
	pg.mimeType = p.source.MIMEType
	switch {
	case p.isWhole(span{pg.Start, pg.End}) && pg.binary == p.source.Binary && pg.note == "":
	case pg.binary:
		pg.mimeType = "application/octet-stream"
	case isJSON(pg.mimeType):
		pg.mimeType = "text/plain"
	}
	if pg.mimeType != p.source.MIMEType {
		pg.MIMEType = p.source.MIMEType
	}
}

// reply returns a copy of res that holds the page as its only content, since
// some clients show no other. The page keeps the URI and _meta of from, the
// content that it is a part of.
func (pg *page) reply(res *mcp.ReadResourceResult, from *mcp.ResourceContents) *mcp.ReadResourceResult {
	c := &mcp.ResourceContents{URI: from.URI, MIMEType: pg.mimeType, Meta: mcp.Meta{}}
	maps.Copy(c.Meta, from.Meta)
	c.Meta[partMeta] = pg.Part
	if pg.binary {
		c.Blob = pg.data
	} else {
		c.Text = string(pg.data) + pg.note
	}
	out := *res
	out.Contents = []*mcp.ResourceContents{c}
	return &out
}
