package view

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// errMatched ends a search at its first match.
var errMatched = errors.New("matched")

// until answers with the resource, once the selector matches something in it.
func (r *read) until(ctx context.Context, q query) (*mcp.ReadResourceResult, error) {
	start := time.Now()
	var reminder, unseen string
	res, done, err := r.await(ctx, q.wait, func() (res *mcp.ReadResourceResult, done bool, err error) {
		res, reminder, err = r.content(ctx, q)
		if err != nil || asksForInput(res) {
			return res, err == nil, err
		}
		_, document, err := r.document(ctx, res.Contents, keyUntil)
		if err != nil {
			return nil, false, err
		}
		err = q.until.find(ctx, document, func(rawJSON) error { return errMatched })
		if errors.Is(err, errMatched) {
			return res, true, nil
		}
		unseen = cmp.Or(reminder, r.reminderFor(document))
		return nil, false, err
	})
	switch {
	case err != nil:
		return nil, err
	case !done && q.rev != "":
		return nil, checkRevision(q, "")
	case !done:
		advice := strings.TrimSpace("read again to wait longer, or read without until to see what is there " + unseen)
		return nil, resources.Failf("the time ran out: until=%s matched nothing in %.1f s; %s", q.until.text, time.Since(start).Seconds(), advice)
	}
	return r.send(ctx, q, res, reminder, r.req.Budget())
}
