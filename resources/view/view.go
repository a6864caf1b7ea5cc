// Package view lets a client read any resource in parts, ask what has changed in
// it, and wait for it. It also keeps each reply within a budget. One option turns
// it on for every route of a Mux:
//
//	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
//
// A URI may then have these view keys in its query, unless its route declares a
// key of the same name. They apply in this order:
//
//	select=$.stats   of JSON: an array of what the RFC 9535 JSONPath matches
//	lines=10-20      of text: those lines, from 1; also 10-, 7, and -20 for the last 20
//	since=now        a revision, and the next URI; with since=REV, a diff from that
//	until=$.done[0]  of JSON: the resource, once the JSONPath matches something
//	wait=20          with since or until: how many seconds to wait at most
//	bytes=0-999      of text or a blob: those bytes, from 0; also 1000-
//	rev=...          with bytes: fail if the content is no longer that revision
//
// Text over the budget is cut, and ends with a note that gives the URI of the
// rest, as its [Part] does. [ReadAll] joins the pages.
//
// Handlers need no change: they return whole content, which the keys see after
// all middleware has. Content too large for that is served by [ReadPart].
package view

import (
	"context"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// New returns the value for [resources.Options.View]. The budget is the most
// bytes that a reply's text may take in JSON, or 0 for no limit. Blobs count as
// their base64, but a whole PNG, JPEG, GIF or WebP image does not count. A
// budget under 6, too small for some characters, is raised to 6.
func New(budget int) *resources.View {
	help := "Ask only for the part that you need: select for JSON, lines for text, bytes for anything. " +
		"To see what changed, use since instead of reading again. To wait for something, use until instead of reading in a loop."
	if budget > 0 {
		budget = max(budget, jsonsize.MaxGrowth)
		help += " A long result is cut, and ends with a note that gives the URI of the rest."
	}
	v := &view{memory: newMemory(), waiters: newWaiters()}
	return &resources.View{Keys: allKeys, Budget: max(budget, 0), Help: help, PartHint: partHint, Serve: v.serve}
}

// A view holds what outlasts a read.
type view struct {
	memory  *memory
	waiters *waiters
}

// A read is one request, which may call the handler many times while it waits.
type read struct {
	*view
	req *resources.Request
	mux viewseam.Read
}

func (v *view) serve(ctx context.Context, req *resources.Request, mux viewseam.Read) (*mcp.ReadResourceResult, error) {
	r := read{v, req, mux}
	if mux.HasKeys() {
		return r.serveKeys(ctx)
	}
	c := &call{Context: ctx, read: r}
	res, err := mux.Whole(c, req.Budget())
	if err == nil && c.window.Load() == nil && !c.forwarded.Load() && withinBudget(res, req.Budget()) {
		return res, nil // most reads end here
	}
	return c.reply(res, err, req.Budget())
}

func (r *read) serveKeys(ctx context.Context) (*mcp.ReadResourceResult, error) {
	q, err := parseQuery(r.mux)
	switch {
	case err != nil:
		return nil, r.refuse(ctx, err)
	case q.since != "":
		return r.since(ctx, q)
	case q.until != nil:
		return r.until(ctx, q)
	}
	return r.fetch(ctx, q, r.req.Budget())
}

// refuse reports a bad key only if the resource exists. Otherwise the error
// would tell a missing resource from a denied one.
func (r *read) refuse(ctx context.Context, badKey error) error {
	c := &call{Context: ctx, read: *r}
	if _, err := r.mux.Whole(c, 0); err != nil && !c.tooLarge.Load() {
		return err
	}
	return badKey
}

// fetch calls the handler once, and applies select, lines, bytes and the budget.
func (r *read) fetch(ctx context.Context, q query, budget int) (*mcp.ReadResourceResult, error) {
	c := &call{Context: ctx, read: *r, query: q}
	pageBudget := budget
	if q.selector != nil {
		pageBudget = 0 // the client is sent only the matches
	}
	res, err := r.mux.Whole(c, pageBudget)
	return c.reply(res, err, budget)
}

// reply makes the answer from what the handler returned.
func (c *call) reply(res *mcp.ReadResourceResult, err error, budget int) (*mcp.ReadResourceResult, error) {
	ctx, r, q := c.Context, &c.read, c.query
	switch w := c.window.Load(); {
	case err != nil && c.tooLarge.Load():
		return nil, withPartHint(err)
	case err != nil:
		return nil, err
	case asksForInput(res):
		return res, nil
	case w != nil:
		return w.reply(res)
	case len(res.Contents) == 0:
		return res, nil
	}
	if c.forwarded.Load() {
		if part, ok := PartOf(res.Contents[0]); ok {
			return relay(r.pager(q, budget), q, res, part)
		}
	}
	if !q.narrows() && withinBudget(res, budget) {
		return res, nil
	}
	p := r.pager(q, budget)
	if q.selector != nil {
		matches, reminder, err := r.selectFrom(ctx, res.Contents, q.selector)
		if err != nil {
			return nil, err
		}
		res.Contents, p.reminder = []*mcp.ResourceContents{matches}, reminder
	}
	return narrow(ctx, p, q, res)
}

// asksForInput reports whether the content comes only once the client has answered.
func asksForInput(res *mcp.ReadResourceResult) bool {
	return res.InputRequests != nil || res.RequestState != ""
}

// A call is the context of one call of the handler. Through it, [ReadPart] and
// [Forward] learn what is wanted, and tell what they have done.
type call struct {
	context.Context
	read  read
	query query

	window    atomic.Pointer[window] // ReadPart has read this
	tooLarge  atomic.Bool            // ReadPart returned ErrWhole
	forwarded atomic.Bool
}

type callKey struct{}

func (c *call) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// callOf returns the call that serves req, or nil if it did not pass a View. A
// read that a handler starts has its caller's context, but another request.
func callOf(ctx context.Context, req *resources.Request) *call {
	c, ok := ctx.Value(callKey{}).(*call)
	if !ok || c.read.req != req {
		return nil
	}
	return c
}
