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
// "lines=10-20", or "" if there are none. Since, until and wait are not among
// them: this server remembers and waits, whatever the other can do.
//
// If the handler then returns a result that has a [Part], the keys are taken to
// have been applied. The result is cut further if the budget needs it, and gets
// a next URI and a note of this server's. Any other result is taken to be whole.
func Forward(ctx context.Context, req *resources.Request) string {
	c := callOf(ctx, req)
	if c == nil {
		return ""
	}
	c.forwarded.Store(true)
	q := c.query
	fields := q.contentKeys(true)
	if q.bytes != nil {
		fields = append(fields, linker{mux: c.read.mux}.rangeFields(*q.bytes, toTheEnd, q.rev))
	}
	if q.join {
		fields = append(fields, joinField)
	}
	return strings.Join(fields, "&")
}

// relay makes a reply of this server's from another server's partial one.
func relay(p *pager, q query, res *mcp.ReadResourceResult, part Part) (*mcp.ReadResourceResult, error) {
	first := res.Contents[0]
	data, note, fits := part.split(first)
	p.source = Source{
		Data: strings.NewReader(data), Size: int64(len(data)), Binary: first.Blob != nil,
		MIMEType: cmp.Or(part.MIMEType, first.MIMEType), Revision: q.rev,
	}
	p.offset, p.whole, p.picture = part.Start, part.MIMEType == "", isPicture(first)
	p.want, p.total = span{part.Start, part.End}, part.Total
	if part.Next == "" {
		p.reminder = note
	} else {
		rest, rev, ok := parseNext(part.Next)
		fits = fits && ok && rest.start == part.End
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
