package view

// What since and until share: how they read, and how they answer.

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// content reads all that select and lines leave, whatever its size. The reminder
// is not "" if that is from one page of a list.
func (r *read) content(ctx context.Context, q query) (res *mcp.ReadResourceResult, reminder string, err error) {
	// What another server sends in pages may change between two of them.
	const tries = 3
	for range tries {
		res, reminder, err = r.joinPages(ctx, query{selector: q.selector, lines: q.lines})
		if err == nil || !strings.Contains(err.Error(), staleRefusal) {
			break
		}
	}
	if err == nil {
		res.CacheScope, res.TTLMs = "private", 0 // a client that kept the answer would miss the next change
	}
	return res, reminder, err
}

func (r *read) joinPages(ctx context.Context, q query) (res *mcp.ReadResourceResult, reminder string, err error) {
	var pages joiner
	for {
		res, err := r.fetch(ctx, q, 0)
		if err != nil {
			return nil, "", err
		}
		next, err := pages.add(res, r.req.URI)
		if err != nil {
			return nil, "", err
		}
		if next == "" {
			break
		}
		// Another server has cut it, to a budget of its own.
		if pages.last.End-pages.start > int64(r.req.MaxResultBytes()) {
			return nil, "", resources.Failf("the content is over the limit of %d bytes (MaxResultBytes): %s", r.req.MaxResultBytes(), partHint)
		}
		rest, rev, _ := parseNext(next) // it is this server's own link
		q.lines, q.bytes, q.rev = nil, &rest, rev
	}
	return pages.result(), pages.note, nil
}

// reminderFor returns a reminder if the document is one page of a list.
func (r *read) reminderFor(document rawJSON) string {
	next, _ := nextPage(document, r.req.SentURI())
	if next == "" {
		return ""
	}
	return pageReminder(next)
}

// send applies bytes and the budget to the answer of since or until.
func (r *read) send(ctx context.Context, q query, res *mcp.ReadResourceResult, reminder string, budget int) (*mcp.ReadResourceResult, error) {
	if asksForInput(res) || q.bytes == nil && reminder == "" && withinBudget(res, budget) {
		return res, nil
	}
	p := r.pager(q, budget)
	p.reminder = reminder
	return narrow(ctx, p, query{bytes: q.bytes, rev: q.rev}, res)
}
