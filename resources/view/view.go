// Package view lets a client read any resource in parts, and keeps each reply
// within a budget. One option turns it on for every route of a Mux:
//
//	mux := resources.NewMux(&resources.Options{View: view.New(40_000)})
//
// A URI may then have these view keys in its query, unless its route declares a
// key of the same name. They apply in this order:
//
//	select=$.stats   of JSON: an array of what the RFC 9535 JSONPath matches
//	lines=10-20      of text: those lines, from 1; also 10-, 7, and -20 for the last 20
//	bytes=0-999      of text or a blob: those bytes, from 0; also 1000-
//	rev=...          with bytes: fail if the content is no longer that revision
//
// A reply over the budget is cut. Its [Part] has the URI that goes on, and a
// last content tells the model the same.
//
// Handlers need no change: they return whole content, which is cut after all
// middleware has seen it. Content too large for that is served by [ReadPart].
package view

import (
	"context"
	"sync/atomic"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/internal/viewseam"
)

// New returns the value for [resources.Options.View]. The budget is the most
// bytes of text that a reply may have, or 0 for no limit. Blobs count as their
// base64, but a whole PNG, JPEG, GIF or WebP image does not count.
// A budget under 4, too small for some
// characters, is raised to 4.
func New(budget int) *resources.View {
	if budget > 0 {
		budget = max(budget, utf8.UTFMax)
	}
	v := &resources.View{Budget: max(budget, 0), Serve: serve}
	for _, name := range allKeys {
		v.Keys = append(v.Keys, viewseam.Key{Name: name})
	}
	return v
}

func serve(ctx context.Context, req *resources.Request, mux viewseam.Read) (*mcp.ReadResourceResult, error) {
	r := &read{Context: ctx, req: req, mux: mux}
	return r.reply(mux.Whole(r, req.Budget()))
}

// reply makes the answer from what the handler returned.
//
// It is apart from the middleware to keep its large frame off the stack while
// the handler runs. Growing a goroutine's stack costs more than all the rest.
func (r *read) reply(res *mcp.ReadResourceResult, err error) (*mcp.ReadResourceResult, error) {
	w := r.window.Load()
	switch {
	case err != nil && r.tooLarge.Load():
		return nil, withPartHint(err)
	case err != nil:
		return nil, err
	case res.InputRequests != nil || res.RequestState != "":
		return res, nil // the content comes once the client has answered
	case w != nil:
		return w.reply(res)
	}

	// A bad key is reported only now. Before the read, it would tell a missing
	// resource from a denied one.
	q, err := parseQuery(r.mux)
	if err != nil {
		return nil, err
	}
	if r.forwarded.Load() && len(res.Contents) > 0 {
		if part, ok := PartOf(res.Contents[0]); ok {
			return relay(r.req, q, res, part)
		}
	}
	if q.isEmpty() && withinBudget(res, r.req.Budget()) {
		return res, nil
	}
	return narrow(r.Context, r.req, q, res)
}

// A read is the context of one handler's call. Through it, [ReadPart] and
// [Forward] tell the middleware what the handler has done.
type read struct {
	context.Context
	req *resources.Request
	mux viewseam.Read

	window    atomic.Pointer[window] // ReadPart has read this
	tooLarge  atomic.Bool            // ReadPart returned ErrWhole
	forwarded atomic.Bool
}

type readKey struct{}

func (r *read) Value(key any) any {
	if key == (readKey{}) {
		return r
	}
	return r.Context.Value(key)
}

// readOf returns the read of req, or nil if it did not pass the middleware. A
// read that a handler starts has its caller's context, but another request.
func readOf(ctx context.Context, req *resources.Request) *read {
	r, ok := ctx.Value(readKey{}).(*read)
	if !ok || r.req != req {
		return nil
	}
	return r
}
