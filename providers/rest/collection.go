package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/router"
)

// Endpoints says where a backend has a collection, and how it pages. By default
// a page is a JSON array, and its Link header names the next by "?page=".
type Endpoints struct {
	// Item and List are the URL templates of one item and of the first page,
	// such as "repos/{owner}/{repo}/issues/{number}" and
	// "repos/{owner}/{repo}/issues?per_page=100{&state}". See [API.Route].
	Item, List string

	// PageKey is the query key that asks for a later page. The default is
	// "page". Of a link to the next page, only this key's value is used.
	PageKey string

	// ItemField is where the reply for one item has it, such as "data", if the
	// backend wraps it in an object.
	ItemField string

	// ItemsField is where a page has its items, such as "data" or
	// "result.items", if it is a JSON object.
	ItemsField string

	// NextField is where such a page has the next one's token or URL.
	NextField string

	// Numbered is for a backend that names no next page. Its pages are asked
	// for by number, from 1, until one is empty.
	Numbered bool
}

var keyVariable = regexp.MustCompile(`(\w*)\}?$`)

// Collection returns the routes of c, whose items come from a backend. It sets
// c's functions, so give only Pattern and Key, and any Name, Description and
// Filters. Items are decoded into T, so clients see only the fields that T has.
// Collection panics if a template is malformed, or if List lacks one of Filters.
func Collection[T any](a *API, from Endpoints, c *resources.Collection[T]) []resources.Route {
	itemURL, listURL := a.mustParse(from.Item), a.mustParse(from.List)
	for _, filter := range c.Filters {
		listURL.mustUse(filter)
	}
	keyName := keyVariable.FindStringSubmatch(c.Pattern)[1]
	from.PageKey = cmp.Or(from.PageKey, "page")

	c.Get = func(ctx context.Context, req *resources.Request, key string) (item T, err error) {
		u, err := itemURL.expand(req, router.Value{Name: keyName, Text: key})
		if err != nil {
			return item, err
		}
		r, err := a.get(ctx, req, u)
		if err != nil {
			return item, err
		}
		return decodeItem[T](r.body, from.ItemField, func(item T) bool { return c.Key(item) == key })
	}
	c.GetTokenPage = func(ctx context.Context, req *resources.Request, token string, _ int) (items []T, next string, err error) {
		u, err := listURL.expand(req)
		if err != nil {
			return nil, "", err
		}
		// A client can forge the token, so it is only ever this one value.
		if query := u.Query(); token != "" {
			query.Set(from.PageKey, token)
			u.RawQuery = query.Encode()
		}
		r, err := a.get(ctx, req, u)
		if err != nil {
			return nil, "", err
		}
		if items, err = decodeItems[T](r.body, from.ItemsField); err != nil {
			return nil, "", err
		}
		next, err = from.nextToken(r, token, len(items))
		return items, next, err
	}
	c.Watch, c.WatchPerCaller = a.poll, true
	return c.Routes()
}

// nextToken returns the token of the page after one, or "" if that is the last.
func (e Endpoints) nextToken(page *reply, token string, items int) (string, error) {
	switch {
	case e.Numbered && items == 0:
		return "", nil
	case e.Numbered:
		number, err := strconv.Atoi(cmp.Or(token, "1"))
		return strconv.Itoa(number + 1), err
	case e.NextField == "":
		return e.tokenInLink(nextLink(page.link))
	}
	decoder := newDecoder(page.body)
	if found, err := seek(decoder, e.NextField); !found {
		return "", err
	}
	value, err := decoder.Token()
	switch value := value.(type) {
	case nil:
		return "", err
	case json.Number:
		return value.String(), nil
	case string:
		if strings.Contains(value, "?") {
			return e.tokenInLink(value)
		}
		return value, nil
	}
	return "", resources.Failf("the backend's field %q holds no token for the next page", e.NextField)
}

func (e Endpoints) tokenInLink(link string) (string, error) {
	if link == "" {
		return "", nil
	}
	if u, err := url.Parse(link); err == nil && u.Query().Get(e.PageKey) != "" {
		return u.Query().Get(e.PageKey), nil
	}
	return "", resources.Failf("the backend has more, but its link to the next page has no key %q (PageKey)", e.PageKey)
}

var linkAndRelations = regexp.MustCompile(`(?i)<([^>]*)>[^<]*?;\s*rel\s*=\s*("[^"]*"|[^\s;,]+)`)

// nextLink returns the URL that a Link header (RFC 8288) calls "next", or "".
func nextLink(header string) string {
	for _, match := range linkAndRelations.FindAllStringSubmatch(header, -1) {
		if slices.Contains(strings.Fields(strings.ToLower(strings.Trim(match[2], `"`))), "next") {
			return match[1]
		}
	}
	return ""
}
