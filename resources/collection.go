package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/router"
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
		Pattern: parts[1] + "{?" + strings.Join(append(slices.Clip(c.Filters), "limit", "cursor"), ",") + "}", Name: s.name + "-list",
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

const (
	defaultPageItems = 50
	maxPageItems     = 1000
	listBatch        = 256 // items asked for at a time, for lists
	tokenBatch       = 100
	defaultMaxCalls  = 3
)

// A collectionServer holds the functions of a Collection's routes.
type collectionServer[T any] struct {
	*Collection[T]
	name       string
	keySegment string // such as "/{id}"
	keyName    string
}

// checkText keeps from Get and GetPage what no text column can hold. A database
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

// A batch is what one call of the backend gave.
type batch[T any] struct {
	items  []T
	places []string // from which to go on after each item
	next   string   // the place after them all; "" at the end
}

// fetch makes one call for the items after a place, which is "" at the start.
// With GetPage, a place is a key.
func (s collectionServer[T]) fetch(ctx context.Context, req *Request, after string, limit int) (batch[T], error) {
	if s.GetPage == nil {
		return s.fetchByToken(ctx, req, after)
	}
	items, err := s.GetPage(ctx, req, after, limit)
	if err != nil {
		return batch[T]{}, err
	}
	b, last := batch[T]{items: items}, after
	for _, item := range items {
		key := s.Key(item)
		if key == "" || key == last || key == after {
			return batch[T]{}, fmt.Errorf("collection %q: after the key %q came %q; want the next key", s.name, last, key)
		}
		b.places, b.next, last = append(b.places, key), key, key
	}
	return b, nil
}

// fetchByToken is fetch for GetTokenPage. A client's page may end within one of
// the backend's, so a place is the quoted key of the last item seen, and then the
// token of its page.
func (s collectionServer[T]) fetchByToken(ctx context.Context, req *Request, after string) (batch[T], error) {
	quoted, err := strconv.QuotedPrefix(cmp.Or(after, `""`))
	if err != nil {
		return batch[T]{}, errBadCursor
	}
	token := strings.TrimPrefix(after, quoted)
	items, next, err := s.GetTokenPage(ctx, req, token, tokenBatch)
	if err != nil {
		return batch[T]{}, err
	}
	if next != "" && next == token {
		return batch[T]{}, fmt.Errorf("collection %q: a page's next token is its own", s.name)
	}
	// If that item has gone, some are given again, and none is lost.
	seen := slices.IndexFunc(items, func(item T) bool { return strconv.Quote(s.Key(item)) == quoted })
	b := batch[T]{items: items[seen+1:]}
	for _, item := range b.items {
		b.places = append(b.places, strconv.Quote(s.Key(item))+token)
	}
	if next != "" {
		b.next = `""` + next
		if len(b.places) > 0 {
			b.places[len(b.places)-1] = b.next
		}
	}
	return b, nil
}

// each yields the items after a place, each with its own, until yield returns false.
func (s collectionServer[T]) each(ctx context.Context, req *Request, after string, limit int, yield func(place string, item T) bool) error {
	if err := checkText(req, after); err != nil {
		return err
	}
	for ctx.Err() == nil {
		b, err := s.fetch(ctx, req, after, limit)
		if err != nil {
			return err
		}
		for i, item := range b.items {
			if !yield(b.places[i], item) {
				return nil
			}
		}
		if b.next == "" {
			return nil
		}
		after, limit = b.next, max(limit, min(2*limit, listBatch)) // a small page may have many denied items to pass
	}
	return ctx.Err()
}

// varsFor returns the values that name an item, given a request for its page.
func (s collectionServer[T]) varsFor(req *Request, key string) Vars {
	vars := req.resource().Vars()
	vars[s.keyName] = key
	return vars
}

func pageOf(req *Request) (Page, error) {
	page, err := req.Page(defaultPageItems, maxPageItems)
	return page, cmp.Or(err, checkText(req, page.After))
}

func (s collectionServer[T]) readPage(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
	page, err := pageOf(req)
	if err != nil {
		return nil, err
	}
	allows, err := s.authorizer(ctx, req)
	if err != nil {
		return nil, err
	}
	var out struct {
		Items []T    `json:"items"`
		Next  string `json:"next,omitempty"`
	}
	var failed error
	out.Items, out.Next, err = Fill(page, func(yield func(string, T) bool) {
		failed = s.each(ctx, req, page.After, page.Limit+1, func(place string, item T) bool {
			return !allows(s.Key(item)) || yield(place, item)
		})
	})
	if err := cmp.Or(failed, err); err != nil {
		return nil, err
	}
	return JSON(out)
}

// authorizer returns a function that asks Authorize about an item, for the
// caller of req. It finds the item's route by its pattern: names may repeat, and
// an item's URI may belong to a more specific route.
func (s collectionServer[T]) authorizer(ctx context.Context, req *Request) (func(key string) bool, error) {
	item := req.Route.entry
	m := item.mux
	if m.opts.Authorize == nil && !m.routes.hasScopes.Load() {
		return func(string) bool { return true }, nil
	}
	if _, isItem := item.variable(s.keyName); !isItem {
		path, _, _ := strings.Cut(req.Route.Pattern, "{?")
		item = m.routes.get(path + s.keySegment)
	}
	if item == nil {
		return nil, fmt.Errorf("collection %q: the route of its items is not on the Mux, so they cannot be authorized", s.name)
	}
	return func(key string) bool {
		itemReq := item.partialRequest(req.caller(), s.varsFor(req, key))
		uri, err := item.pattern.URI(itemReq.values)
		itemReq.URI = uri
		return err == nil && item.checkValues(itemReq.values) == nil && m.allows(ctx, itemReq)
	}, nil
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
	return s.each(ctx, req, req.After(), listBatch, func(place string, item T) bool {
		return yield(Instance{Vars: s.varsFor(req, s.Key(item)), Key: place})
	})
}

// sample returns the keys that so many calls of the backend give, and whether
// they are all. It takes the first items, and spends the last call on those that
// start with prefix.
func (s collectionServer[T]) sample(ctx context.Context, req *Request, prefix string, calls int) (keys []string, all bool, err error) {
	add := func(items ...T) {
		for _, item := range items {
			keys = append(keys, s.Key(item))
		}
	}
	for after := ""; calls > 1 || calls == 1 && (after == "" || prefix == ""); calls-- {
		b, err := s.fetch(ctx, req, after, maxPageItems)
		add(b.items...)
		if err != nil || b.next == "" {
			return keys, true, err
		}
		after = b.next
	}
	// A prefix need not be a valid key, so an error here means only "none".
	switch {
	case calls < 1 || checkText(req, prefix) != nil:
	case s.GetPage != nil && slices.IsSorted(keys):
		items, _ := s.GetPage(ctx, req, justBefore(prefix), maxPageItems)
		add(items...)
	default:
		if item, err := s.Get(ctx, req, prefix); err == nil {
			add(item)
		}
	}
	return keys, false, nil
}

// justBefore returns a text that sorts a little before key: "ann" gives "anmzzz".
func justBefore(key string) string {
	last, size := utf8.DecodeLastRuneInString(key)
	return key[:len(key)-size] + string(max(last-1, ' ')) + "zzz"
}

func (s collectionServer[T]) complete(ctx context.Context, req *Request, name, prefix string) ([]string, error) {
	if name != s.keyName || !s.canList(req) || checkText(req, prefix) != nil {
		return nil, nil
	}
	allows, err := s.authorizer(ctx, req)
	if err != nil {
		return nil, err
	}
	keys, all, err := s.sample(ctx, req, prefix, cmp.Or(s.MaxCalls, defaultMaxCalls))
	if err != nil {
		return nil, err
	}
	var fitting []string
	for _, key := range keys {
		if len(fitting) <= maxCompletions && strings.HasPrefix(strings.ToLower(key), strings.ToLower(prefix)) && allows(key) {
			fitting = append(fitting, key)
		}
	}
	if !all || len(fitting) > maxCompletions {
		return fitting, ErrMore
	}
	return fitting, nil
}

// suggest looks for keys near the one that was asked for. The miss itself has
// cost one call.
func (s collectionServer[T]) suggest(ctx context.Context, req *Request) ([]Vars, error) {
	asked := req.Var(s.keyName)
	if checkText(req, "") != nil {
		return nil, nil
	}
	_, size := utf8.DecodeLastRuneInString(asked)
	keys, _, err := s.sample(ctx, req, asked[:len(asked)-size], cmp.Or(s.MaxCalls, defaultMaxCalls)-1)
	var all []Vars
	for _, key := range near.Names(asked, slices.Values(keys), len(keys)) {
		all = append(all, s.varsFor(req, key))
	}
	return all, err
}
