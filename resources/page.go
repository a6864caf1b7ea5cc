package resources

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/mcpres/mcpres/internal/jsonsize"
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

	// Link, if it is set, replaces [Page.Next] in [Fill]. It is for a route that
	// goes on by a key of its own, such as ?after=7, and not by a cursor.
	Link func(lastKey string) (string, error)

	req    *Request
	beside int // bytes of the answer that are not items
}

var errBadCursor = Invalidf(`invalid variable "cursor": want one from an earlier page of the same query; leave it out to start again`)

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
			return Page{}, errBadCursor
		}
		p.After = after
	}
	return p, nil
}

// Next returns the URI of the next page, which starts after lastKey. It keeps
// the request's limit and other values.
func (p Page) Next(lastKey string) (string, error) {
	e := p.req.Route.entry
	if _, ok := e.variable("cursor"); !ok {
		return "", errors.New("pattern " + e.route.Pattern + " has no {?cursor}")
	}
	return e.pattern.URI(append(p.valuesBut("cursor"), router.Value{Name: "cursor", Text: cursor.Seal(p.query(), lastKey)}))
}

// Beside returns a Page that leaves room in [Fill] for the rest of the answer.
// Give it the answer as it will be, but without its items and its next URI.
func (p Page) Beside(answer any) Page {
	p.beside += encodedSize(answer)
	return p
}

// Fill takes a page's items from rest, which yields those that follow
// [Page.After], each with its key. It takes up to [Page.Limit] of them, and fewer
// if their JSON would not fit the caller's budget or [Options.MaxResultBytes].
// It always takes the first, so that paging ends.
//
// next is the URI of the page after, or "" if rest had no more. items is not nil.
func Fill[T any](page Page, rest iter.Seq2[string, T]) (items []T, next string, err error) {
	var keys []string
	items, _, err = fit(page.Limit, page.room(), func(yield func(T, int) bool) {
		for key, item := range rest {
			keys = append(keys, key)
			if !yield(item, encodedSize(item)) {
				return
			}
		}
	}, func(count int) (int, error) {
		link := page.Next
		if page.Link != nil {
			link = page.Link
		}
		var err error
		next, err = link(keys[count-1])
		return encodedSize(next), err
	})
	return items, next, err
}

// fit takes up to limit items, which come with their sizes, until room is used
// up. It always takes the first. If any are left, it asks for the size of the
// link that goes on after so many, and gives items back until that fits too.
func fit[T any](limit, room int, rest iter.Seq2[T, int], link func(count int) (int, error)) (items []T, more bool, err error) {
	items = []T{}
	var sizes []int
	for item, size := range rest {
		size += len(",")
		if more = len(items) > 0 && (len(items) >= limit || size > room); more {
			break
		}
		items, sizes = append(items, item), append(sizes, size)
		room -= size
	}
	for more {
		size, err := link(len(items))
		if err != nil || size <= room || len(items) == 1 {
			return items, true, err
		}
		items = items[:len(items)-1]
		room += sizes[len(items)]
	}
	return items, false, nil
}

// pageKeyBytes is room for the brackets and keys around the items and next.
const pageKeyBytes = 64

// room returns the bytes that the items and the next URI may take.
func (p Page) room() int {
	// The reply repeats the URI, which may be as long as any.
	opts := &p.req.Route.entry.mux.opts
	room := opts.MaxResultBytes - min(2*opts.MaxURIBytes, opts.MaxResultBytes/2)
	if p.req.budget > 0 {
		room = min(room, p.req.budget)
	}
	return room - p.beside - pageKeyBytes
}

// encodedSize returns the bytes that v takes in a result of [JSON], once that
// text is itself encoded.
func encodedSize(v any) int {
	text, _ := compactJSON(v) // the handler meets the error when it encodes its answer
	return jsonsize.Text(text)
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
