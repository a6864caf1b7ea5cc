package view

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// Forward is for a handler that passes a read on to another server, which may
// have view keys too. It returns the request's view keys as a query, such as
// "lines=10-20", or "" if there are none.
//
// If the handler then returns a result that has a [Part], the keys are taken to
// have been applied. The result is cut further if the budget needs it, and gets
// a next URI and a note of this server's. Any other result is taken to be whole.
func Forward(ctx context.Context, req *resources.Request) string {
	r := readOf(ctx, req)
	if r == nil {
		return ""
	}
	r.forwarded.Store(true)
	var pairs []string
	for _, key := range allKeys {
		if value, ok := r.mux.Key(key); ok {
			pairs = append(pairs, key+"="+escape(value))
		}
	}
	return strings.Join(pairs, "&")
}

// relay makes a reply of this server's from another server's partial one.
func relay(req *resources.Request, q query, res *mcp.ReadResourceResult, part Part) (*mcp.ReadResourceResult, error) {
	first := res.Contents[0]
	p := &pager{
		linker: linker{req, q.selector}, source: sourceOf(first), offset: part.Start, picture: isPicture(first),
		want: span{part.Start, part.End}, total: part.Total, budget: req.Budget(),
	}
	p.whole = part.MIMEType == ""
	p.source.MIMEType = cmp.Or(part.MIMEType, first.MIMEType)
	p.source.Revision = q.rev
	fits := part.Start >= 0 && part.End-part.Start == p.source.Size && part.End <= part.Total
	if part.Next != "" {
		rest, rev, ok := parseNext(part.Next)
		fits = fits && ok && rest.start == part.End && part.End > part.Start
		p.want.end, p.source.Revision = min(rest.end, part.Total), rev
	}
	if !fits {
		return nil, resources.Failf("the part that another server sent is not what its _meta describes")
	}
	pg, err := p.page()
	if err != nil {
		return nil, err
	}
	return pg.reply(res, first), nil
}

// parseNext is the inverse of [linker.link].
func parseNext(uri string) (rest span, rev string, ok bool) {
	uri, _, _ = strings.Cut(uri, "#")
	_, rawQuery, _ := strings.Cut(uri, "?")
	keys, _ := url.ParseQuery(rawQuery) // it keeps the keys that it can read
	value, rev := keys.Get(keyBytes), keys.Get(keyRev)
	if keys.Has(keyPart) {
		value, rev, _ = strings.Cut(keys.Get(keyPart), "@")
	}
	rest, ok = parseBytes(value)
	return rest, rev, ok
}
