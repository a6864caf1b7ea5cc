package files

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mcpres/mcpres/resources"
)

// A pager gathers the items of one page, until it has the limit or fills the
// request's budget.
type pager[T any] struct {
	page     resources.Page
	maxBytes int

	items []T
	keys  []string // for the cursor after each item
	sizes []int
	bytes int
	more  bool // an item did not fit

	// stoppedAt, if not "", is the key up to which a search had looked when its
	// time ran out.
	stoppedAt string
}

const (
	// envelopeBytes is room for a page's keys and brackets, and for a note.
	envelopeBytes = 160

	// An entry or a match takes at least minItemBytes as JSON, and about
	// itemBytes in memory with its JSON.
	minItemBytes = 40
	itemBytes    = 600
)

// pageBytes returns how much JSON a page may have.
func pageBytes(req *resources.Request) int {
	// JSON in a reply is escaped once more, which can double it.
	most := req.MaxResultBytes() / 3
	// A selection is smaller than its page, and would hide that the page is short.
	if req.Budget() > 0 {
		return min(most, req.Budget())
	}
	return most
}

func newPager[T any](req *resources.Request, page resources.Page) *pager[T] {
	return &pager[T]{page: page, maxBytes: pageBytes(req), items: []T{}, bytes: envelopeBytes}
}

// add reports whether the item fits. The first always does.
func (p *pager[T]) add(key string, item T) bool {
	size := jsonSize(item) + len(",")
	if p.more || len(p.items) == p.page.Limit || len(p.items) > 0 && p.bytes+size > p.maxBytes {
		p.more = true
		return false
	}
	p.items, p.keys, p.sizes = append(p.items, item), append(p.keys, key), append(p.sizes, size)
	p.bytes += size
	return true
}

// finish returns the items, and the URI of the next page if there is one. It
// drops items to make room for that URI, and for extra bytes.
func (p *pager[T]) finish(extra int) (items []T, next string, err error) {
	for {
		last := len(p.items) - 1
		switch {
		case p.more:
			next, err = p.page.Next(p.keys[last])
		case p.stoppedAt != "":
			next, err = p.page.Next(p.stoppedAt)
		}
		if err != nil || last < 1 || p.bytes+len(next)+extra <= p.maxBytes {
			return p.items, next, err
		}
		p.items, p.bytes, p.more = p.items[:last], p.bytes-p.sizes[last], true
	}
}

// note warns that a short page is not the end.
func (p *pager[T]) note(g *glob) string {
	switch {
	case p.stoppedAt != "" && !p.more:
		return "The search ran out of time. Read next to go on."
	case len(p.items) == 0 && p.page.After == "":
		return g.note()
	}
	return ""
}

// jsonSize returns the length of v as [resources.JSON] writes it.
func jsonSize(v any) int {
	var n byteCounter
	enc := json.NewEncoder(&n)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings and numbers always encode
	return int(n) - len("\n")
}

type byteCounter int

func (n *byteCounter) Write(p []byte) (int, error) {
	*n += byteCounter(len(p))
	return len(p), nil
}

// outOfTime returns a function that reports whether a search should send what
// it has, before the deadline of ctx takes all of it.
func outOfTime(ctx context.Context) func() bool {
	deadline, ok := ctx.Deadline()
	stop := deadline.Add(-time.Until(deadline) / 4)
	return func() bool { return ok && time.Now().After(stop) }
}
