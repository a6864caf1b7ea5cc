package journal

import (
	"context"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const defaultLimit, maxLimit = 50, 1000

// Vars are the variables of a route whose pattern has {?after,limit}.
type Vars struct {
	After *int64 `uri:"after"`
	Limit *int   `uri:"limit"` // read by Request.Page
}

// A Position tells a client where an answer lies in the journal.
type Position struct {
	Last    int64  `json:"last"`              // the value of after that gives what follows
	Dropped int64  `json:"dropped,omitempty"` // entries that were asked for and are gone
	Next    string `json:"next,omitempty"`    // set if later entries did not fit
	Earlier string `json:"earlier,omitempty"` // set if earlier entries did not fit
}

// Read answers a request for the entries after a number, or with no number for
// the newest. Either way they come oldest first. show turns an entry into what
// the client sees, or returns false to leave it out. wrap makes the whole answer.
func Read[T, Shown, Answer any](ctx context.Context, req *resources.Request, in Vars, j *Journal[T],
	show func(number int64, entry T) (Shown, bool), wrap func([]Shown, Position) Answer,
) (*mcp.ReadResourceResult, error) {
	page, err := req.Page(defaultLimit, maxLimit)
	if err != nil {
		return nil, err
	}
	entries, last := j.Entries()
	after, newest := int64(0), in.After == nil
	if !newest {
		after = *in.After
	}
	if after < 0 || after > last {
		return nil, resources.Invalidf("after is %d; expected 0 to %d, the newest number. Numbers start again when the game does", after, last)
	}
	gone := last - int64(len(entries))
	entries = entries[max(after-gone, 0):]

	// Gather a second page too, to learn whether there is one and where it lies.
	var shown []Shown
	var numbers []int64
	for i := 0; i < len(entries) && len(shown) < 2*page.Limit && ctx.Err() == nil; i++ {
		at := i
		if newest {
			at = len(entries) - 1 - i
		}
		number := max(after, gone) + int64(at) + 1
		if s, ok := show(number, entries[at]); ok {
			shown, numbers = append(shown, s), append(numbers, number)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	at := Position{Last: last, Dropped: max(gone-after, 0)}
	page.Link = func(key string) (string, error) {
		taken, _ := strconv.Atoi(key) // as it was written below
		if newest {
			return uriAfter(req, numbers[min(2*taken, len(numbers))-1]-1)
		}
		return uriAfter(req, numbers[taken-1])
	}
	items, link, err := resources.Fill(page.Beside(wrap(nil, at)), func(yield func(string, Shown) bool) {
		for i, s := range shown {
			if !yield(strconv.Itoa(i+1), s) {
				return
			}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case link != "" && newest:
		at.Dropped, at.Earlier = 0, link
	case link != "":
		at.Last, at.Next = numbers[len(items)-1], link
	}
	if newest {
		slices.Reverse(items)
	}
	return resources.JSON(wrap(items, at))
}

// uriAfter returns the request's URI with another value of after.
func uriAfter(req *resources.Request, after int64) (string, error) {
	vars := req.Vars()
	vars["after"] = strconv.FormatInt(after, 10)
	return req.URIFor(req.Route.Name, vars)
}
