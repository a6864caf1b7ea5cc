package resources

import (
	"cmp"
	"context"
	"fmt"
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

// each yields the items after a key, until yield returns false.
func (s collectionServer[T]) each(ctx context.Context, req *Request, after string, batch int, yield func(key string, item T) bool) error {
	if err := checkText(req, after); err != nil {
		return err
	}
	for ctx.Err() == nil {
		items, err := s.GetPage(ctx, req, after, batch)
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
		batch = max(batch, min(2*batch, listBatch)) // a small page may have many denied items to pass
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
	out.Items = []T{}
	room := cursor.Room{Entries: page.Limit, Bytes: cmp.Or(req.Budget(), req.MaxResultBytes()/2) - len(req.URI) - envelopeBytes}
	last, more := "", false
	err = s.each(ctx, req, page.After, page.Limit+1, func(key string, item T) bool {
		if !allows(key) {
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

// authorizer returns a function that asks Authorize about an item, for the
// caller of req. It finds the item's route by its pattern: names may repeat, and
// an item's URI may belong to a more specific route.
func (s collectionServer[T]) authorizer(ctx context.Context, req *Request) (func(key string) bool, error) {
	item := req.Route.entry
	m := item.mux
	if m.opts.Authorize == nil {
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
	allows, err := s.authorizer(ctx, req)
	if err != nil {
		return nil, err
	}
	var keys []string
	scanned, lowered := 0, strings.ToLower(prefix)
	collect := func(key string, _ T) bool {
		if strings.HasPrefix(strings.ToLower(key), lowered) && allows(key) {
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
	following, _ := s.GetPage(ctx, req, prefix, maxCompletions)
	for _, item := range following {
		collect(s.Key(item), item)
	}
	return keys, ErrMore
}

// suggest looks among the first items for keys near the one that was asked for.
// The default would look only at the few that complete returns.
func (s collectionServer[T]) suggest(ctx context.Context, req *Request) ([]Vars, error) {
	asked := Vars{s.keyName: req.Var(s.keyName)}
	near, scanned := candidates{}, 0
	err := s.each(ctx, req, "", listBatch, func(key string, _ T) bool {
		if distance, ok := varsDistance(asked, Vars{s.keyName: key}); ok {
			near[key] = distance
		}
		scanned++
		return scanned < suggestInstances
	})
	var all []Vars
	for _, key := range near.nearestFirst() {
		all = append(all, s.varsFor(req, key))
	}
	return all, err
}
