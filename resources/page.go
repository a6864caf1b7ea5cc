package resources

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpres/mcpres/resources/internal/cursor"
	"github.com/mcpres/mcpres/router"
)

// A Page is the part of a long answer that a request asks for.
type Page struct {
	// Limit is the most items that the page may have.
	Limit int

	// After is the key of the last item of the page before, or "" on the first.
	// A client could forge it, so treat it as input.
	After string

	req *Request
}

// Page reads the variables of a route whose pattern has {?limit,cursor}. The
// error is [ErrInvalid] for a limit that is not from 1 to maxLimit, and for a
// cursor that was not made for this resource with these other values.
func (r *Request) Page(defaultLimit, maxLimit int) (Page, error) {
	p := Page{Limit: defaultLimit, req: r}
	if text := r.Var("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 1 || limit > maxLimit {
			return Page{}, Invalidf(`invalid variable "limit": got %q, want an integer from 1 to %d`, text, maxLimit)
		}
		p.Limit = limit
	}
	if text := r.Var("cursor"); text != "" {
		after, ok := cursor.Open(p.query(), text)
		if !ok {
			return Page{}, Invalidf(`invalid variable "cursor": want one from an earlier page of the same query; leave it out to start again`)
		}
		p.After = after
	}
	return p, nil
}

// Cursor returns the cursor of the next page, which starts after lastKey.
func (p Page) Cursor(lastKey string) string { return cursor.Seal(p.query(), lastKey) }

// Next returns the URI of the next page, which starts after lastKey. It keeps
// the request's limit and other values.
func (p Page) Next(lastKey string) (string, error) {
	e := p.req.Route.entry
	if _, ok := e.variable("cursor"); !ok {
		return "", errors.New("pattern " + e.route.Pattern + " has no {?cursor}")
	}
	return e.pattern.URI(append(p.valuesBut("cursor"), router.Value{Name: "cursor", Text: p.Cursor(lastKey)}))
}

// query identifies what is being paged through. The order of keys in the URI
// does not matter.
func (p Page) query() string {
	query, values := p.req.Route.Pattern, p.valuesBut("cursor", "limit")
	for _, v := range p.req.Route.entry.vars {
		query += fmt.Sprintf("%q", values.All(v.Name))
	}
	return query
}

func (p Page) valuesBut(names ...string) router.Values {
	return slices.DeleteFunc(slices.Clone(p.req.values), func(v router.Value) bool { return slices.Contains(names, v.Name) })
}
