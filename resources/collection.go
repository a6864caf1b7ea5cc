package resources

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A Collection serves a set of items that have keys, such as the rows of a
// table. From Get and GetPage it makes a route for one item and a route for pages
// of them, with instances, completion and change notices.
//
// With the Pattern "users/{id}" and the filter "team", they are:
//
//	users/{id}                   the item, as JSON
//	users{?team,limit,cursor}    {"items": [...], "next": URI}, with next on all but the last page
//
// A page has 50 items by default and 1,000 at most, and fewer if that fits the
// budget. It leaves out those that [Options.Authorize] denies. Keys and filters
// that reach Get and GetPage are UTF-8 text with no NUL.
//
// Pattern, Key, Get and one of GetPage and GetTokenPage are required. Use a Collection through a pointer.
type Collection[T any] struct {
	// Pattern is that of one item. Its last segment is the key's variable.
	Pattern string

	// Name is that of the item's route, and the other's is Name + "-list". The
	// default is the segment before the key.
	Name        string
	Description string

	// Filters are the further query keys of a page. GetPage reads them from req.
	Filters []string

	// MaxInstances is the item route's [Route.MaxInstances].
	MaxInstances int

	// Key returns an item's key, which is not empty.
	Key func(T) string

	// Get returns one item. For a missing one, such as on sql.ErrNoRows, it
	// returns [ErrNotFound].
	Get func(ctx context.Context, req *Request, key string) (T, error)

	// GetPage returns the items that follow the key after, which is "" at the
	// start, in a stable order. It returns up to limit of them, and none only
	// when they have run out.
	GetPage func(ctx context.Context, req *Request, after string, limit int) ([]T, error)

	// GetTokenPage is for a backend that pages by tokens of its own. It returns
	// the page at token, which is "" at the start, and the token of the next, or
	// "" at the end. limit is always 100, so a token may be a page's number. The
	// token comes back in a client's cursor, so treat it as input.
	GetTokenPage func(ctx context.Context, req *Request, token string, limit int) (items []T, next string, err error)

	// MaxCalls is the most calls of those functions for one completion, or for
	// one miss with its suggestions. The default is 3.
	MaxCalls int

	// Watch, if it is set, is called as a [Route.Watch] for items and pages, and
	// as a [Route.WatchList]. It suits items that are files. Other sources call
	// Notify and NotifyListChanged instead.
	Watch func(ctx context.Context, req *Request, changed func()) error

	// WatchPerCaller is the [Route.WatchPerCaller] of both routes.
	WatchPerCaller bool

	changes, listChanges Notifier
}

var collectionPattern = regexp.MustCompile(`^(.*?([^/]*))(/\{\+?(\w+)\})$`)

// Routes returns the item's route, then the page's. [Mux.Add] reports what is
// wrong with the Collection, if anything.
func (c *Collection[T]) Routes() []Route {
	parts := collectionPattern.FindStringSubmatch(c.Pattern)
	switch {
	case parts == nil:
		return []Route{{Pattern: c.Pattern, err: errors.New(`a Collection's Pattern must end in its key, as "users/{id}" does`)}}
	case c.Key == nil || c.Get == nil || (c.GetPage == nil) == (c.GetTokenPage == nil):
		return []Route{{Pattern: c.Pattern, err: errors.New("a Collection needs Key, Get and GetPage, or GetTokenPage in its place")}}
	}
	s := collectionServer[T]{c, cmp.Or(c.Name, parts[2]), parts[3], parts[4]}
	item := Typed(Route{
		Pattern: c.Pattern, Name: s.name, Description: c.Description, MaxInstances: c.MaxInstances,
		List: s.list, Complete: s.complete, Suggest: s.suggest,
		Watch: c.watching(&c.changes), WatchList: c.watching(&c.listChanges), WatchPerCaller: c.WatchPerCaller,
	}, func(ctx context.Context, req *Request, _ struct{}) (T, error) {
		return s.get(ctx, req, req.Var(s.keyName))
	})
	page := Route{
		Pattern: withQueryKeys(parts[1], slices.Concat(c.Filters, []string{"limit", "cursor"})), Name: s.name + "-list",
		Description: strings.TrimSpace(c.Description + ` A page: "items", and "next", the URI of the page after it.`),
		MIMEType:    jsonType, Read: s.readPage, Watch: c.watching(&c.changes), WatchPerCaller: c.WatchPerCaller,
		checkQuery: func(req *Request) error {
			_, err := pageOf(req)
			return err
		},
	}
	return []Route{item, page}
}

// watching returns a watch that hears both n and the Collection's own Watch.
func (c *Collection[T]) watching(n *Notifier) func(context.Context, *Request, func()) error {
	return func(ctx context.Context, req *Request, changed func()) error {
		if c.Watch != nil {
			if err := c.Watch(ctx, req, changed); err != nil {
				return err
			}
		}
		return n.Watch(ctx, req, changed)
	}
}

// Notify announces a change to the items that have the given values, such as
// Vars{"id": "7"}, and to the pages. See [Notifier.Notify].
func (c *Collection[T]) Notify(vars Vars) { c.changes.Notify(vars) }

// NotifyListChanged is Notify for an item that has come or gone. It also tells
// clients to list again.
func (c *Collection[T]) NotifyListChanged(vars Vars) {
	c.changes.Notify(vars)
	c.listChanges.Notify(vars)
}
