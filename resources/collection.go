package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/cursor"
	"github.com/mcpres/mcpres/router"
)

const (
	defaultPageItems = 50
	maxPageItems     = 1000
	listBatch        = 256    // items fetched at a time for lists and completion
	maxCompleteScan  = 10_000 // items looked at for one completion
)

// A Collection serves a set of items that have keys, such as the rows of a
// table. From Get and Page it makes a route for one item and a route for pages
// of them, with instances, completion and change notices.
//
// With the Pattern "users/{id}" and the filter "team", they are:
//
//	users/{id}                   the item, as JSON
//	users{?team,limit,cursor}    {"items": [...], "next": URI}, with next on all but the last page
//
// A page has 50 items by default and 1,000 at most, and fewer if that fits the
// budget. It leaves out those that [Options.Authorize] denies. Keys and filters
// that reach Get and Page are UTF-8 text with no NUL.
//
// Pattern, Key, Get and Page are required. Use a Collection through a pointer.
type Collection[T any] struct {
	// Pattern is that of one item. Its last segment is the key's variable.
	Pattern string

	// Name is that of the item's route, and the other's is Name + "-list". The
	// default is the segment before the key.
	Name        string
	Description string

	// Filters are the further query keys of a page. Page reads them from req.
	Filters []string

	// MaxInstances is the item route's [Route.MaxInstances].
	MaxInstances int

	// Key returns an item's key, which is not empty.
	Key func(T) string

	// Get returns one item. For a missing one, such as on sql.ErrNoRows, it
	// returns [ErrNotFound].
	Get func(ctx context.Context, req *Request, key string) (T, error)

	// Page returns the items that follow the key after, which is "" at the
	// start, in a stable order. It returns limit of them unless they run out.
	Page func(ctx context.Context, req *Request, after string, limit int) ([]T, error)

	changes, listChanges Notifier
}

var collectionPattern = regexp.MustCompile(`^(.*?([^/]*))/\{\+?(\w+)\}$`)

// Routes returns the item's route, then the page's. [Mux.Add] reports what is
// wrong with the Collection, if anything.
func (c *Collection[T]) Routes() []Route {
	parts := collectionPattern.FindStringSubmatch(c.Pattern)
	switch {
	case parts == nil:
		return []Route{{Pattern: c.Pattern, err: errors.New(`a Collection's Pattern must end in its key, as "users/{id}" does`)}}
	case c.Key == nil || c.Get == nil || c.Page == nil:
		return []Route{{Pattern: c.Pattern, err: errors.New("a Collection needs Key, Get and Page")}}
	}
	s := collectionServer[T]{c, cmp.Or(c.Name, parts[2]), parts[3]}
	item := Typed(Route{
		Pattern: c.Pattern, Name: s.name, Description: c.Description, MaxInstances: c.MaxInstances,
		List: s.list, Complete: s.complete, Watch: c.changes.Watch, WatchList: c.listChanges.Watch,
	}, func(ctx context.Context, req *Request, _ struct{}) (T, error) {
		return s.get(ctx, req, req.Var(s.keyName))
	})
	page := Route{
		Pattern: withQueryKeys(parts[1], slices.Concat(c.Filters, []string{"limit", "cursor"})), Name: s.name + "-list",
		Description: strings.TrimSpace(c.Description + ` A page: "items", and "next", the URI of the page after it.`),
		MIMEType:    jsonType, Read: s.readPage, Watch: c.changes.Watch,
	}
	return []Route{item, page}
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

// A collectionServer holds the functions of a Collection's routes.
type collectionServer[T any] struct {
	*Collection[T]
	name, keyName string
}

// checkText keeps from Get and Page what no text column can hold. A database
// would refuse it with an error that the client could not be shown.
func checkText(req *Request, key string) error {
	for _, v := range append(slices.Clip(req.values), router.Value{Name: "cursor", Text: key}) {
		if !utf8.ValidString(v.Text) || strings.Contains(v.Text, "\x00") {
			return Invalidf("invalid variable %q: want UTF-8 text with no NUL", v.Name)
		}
	}
	return nil
}

func (s collectionServer[T]) get(ctx context.Context, req *Request, key string) (T, error) {
	if checkText(req, key) != nil {
		var none T
		return none, ErrNotFound
	}
	return s.Get(ctx, req, key)
}

// each yields the items after a key, until yield returns false.
func (s collectionServer[T]) each(ctx context.Context, req *Request, after string, batch int, yield func(key string, item T) bool) error {
	if err := checkText(req, after); err != nil {
		return err
	}
	for ctx.Err() == nil {
		items, err := s.Page(ctx, req, after, batch)
		if err != nil {
			return err
		}
		for _, item := range items {
			key := s.Key(item)
			if key == "" || key == after {
				return fmt.Errorf("collection %q: after the key %q came %q; want the next key", s.name, after, key)
			}
			if !yield(key, item) {
				return nil
			}
			after = key
		}
		if len(items) < batch {
			return nil
		}
	}
	return ctx.Err()
}

// varsFor returns the values that name an item, given a request for its page.
func (s collectionServer[T]) varsFor(req *Request, key string) Vars {
	vars := req.resource().Vars()
	vars[s.keyName] = key
	return vars
}

func (s collectionServer[T]) readPage(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	page, err := req.Page(defaultPageItems, maxPageItems)
	if err != nil {
		return nil, err
	}
	var out struct {
		Items []T    `json:"items"`
		Next  string `json:"next,omitempty"`
	}
	out.Items = []T{}
	room := cursor.Room{Entries: page.Limit, Bytes: cmp.Or(req.Budget(), req.MaxResultBytes()/2) - len(req.URI) - envelopeBytes}
	last, more := "", false
	err = s.each(ctx, req, page.After, page.Limit+1, func(key string, item T) bool {
		if !s.allows(ctx, req, key) {
			return true
		}
		more = !room.Take(item) && !room.Hopeless()
		if !more {
			out.Items = append(out.Items, item)
			last = key
		}
		return !more
	})
	if err == nil && more {
		out.Next, err = page.Next(last)
	}
	if err != nil {
		return nil, err
	}
	return JSON(out)
}

func (s collectionServer[T]) allows(ctx context.Context, req *Request, key string) bool {
	if req.Route.entry.mux.opts.Authorize == nil {
		return true
	}
	uri, err := req.URIFor(s.name, s.varsFor(req, key))
	return err == nil && req.Allows(ctx, uri)
}

// canList reports whether a request has all the values that come before the
// key. The items of "teams/{team}/users/{id}" cannot be listed with no team.
func (s collectionServer[T]) canList(req *Request) bool {
	return req.Route.entry.isComplete(s.varsFor(req, s.keyName))
}

func (s collectionServer[T]) list(ctx context.Context, req *Request, yield func(Instance) bool) error {
	if !s.canList(req) {
		return nil
	}
	return s.each(ctx, req, req.After(), listBatch, func(key string, _ T) bool {
		return yield(Instance{Vars: s.varsFor(req, key), Key: key})
	})
}

// complete looks among the first items. If there are more, it also looks at
// the prefix itself and right after it, where keys that sort as text would be.
func (s collectionServer[T]) complete(ctx context.Context, req *Request, name, prefix string) ([]string, error) {
	if name != s.keyName || !s.canList(req) || checkText(req, prefix) != nil {
		return nil, nil
	}
	var keys []string
	scanned, lowered := 0, strings.ToLower(prefix)
	collect := func(key string, _ T) bool {
		if strings.HasPrefix(strings.ToLower(key), lowered) {
			keys = append(keys, key)
		}
		scanned++
		return scanned < maxCompleteScan && len(keys) <= maxCompletions
	}
	if err := s.each(ctx, req, "", listBatch, collect); err != nil {
		return nil, err
	}
	if len(keys) > maxCompletions {
		return keys, ErrMore
	}
	if scanned < maxCompleteScan {
		return keys, nil
	}
	// A prefix need not be a valid key, so errors here mean only "none".
	if item, err := s.get(ctx, req, prefix); err == nil {
		collect(s.Key(item), item)
	}
	following, _ := s.Page(ctx, req, prefix, maxCompletions)
	for _, item := range following {
		collect(s.Key(item), item)
	}
	return keys, ErrMore
}
