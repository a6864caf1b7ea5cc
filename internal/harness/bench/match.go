package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"
	"github.com/julienschmidt/httprouter"

	"github.com/mcpres/mcpres/router"
)

// Each benchmark asks in turn for this many routes, spread over all of them.
const sampled = 256

func sample(format string, routes int) *[sampled]string {
	var uris [sampled]string
	for i := range uris {
		uris[i] = fmt.Sprintf(format, i*7919%routes)
	}
	return &uris
}

var errWrongMatch = errors.New("wrong match")

// matching matches URIs whose last variable is want, or that miss if want is "".
func matching(name, patternFormat string, routes int, uris []string, want string) (*contender, error) {
	tree := new(router.Tree[int])
	for i := range routes {
		p, err := router.Parse(fmt.Sprintf(patternFormat, i))
		if err == nil {
			err = tree.Add(p, i)
		}
		if err != nil {
			return nil, err
		}
	}
	next := 0
	return &contender{name: name, do: func(n int) error {
		var room [4]router.Value
		for range n {
			next++
			if next == len(uris) {
				next = 0
			}
			_, values, err := tree.Match(uris[next], room[:0])
			if (err != nil) != (want == "") || err == nil && values[len(values)-1].Text != want {
				return errWrongMatch
			}
		}
		return nil
	}}, nil
}

func benchMatch() error {
	const routes = 1000
	ours, err := matching("mcpres", "app://r%d/{user}/posts/{post}", routes, sample("app://r%d/alice/posts/42", routes)[:], "42")
	if err != nil {
		return err
	}

	// The peers get the path alone, already parsed and decoded.
	paths := sample("/r%d/alice/posts/42", routes)
	var requests [sampled]*http.Request
	for i, path := range paths {
		requests[i] = &http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}}
	}
	var post string
	hr, cr, std := httprouter.New(), chi.NewRouter(), http.NewServeMux()
	for i := range routes {
		hr.GET(fmt.Sprintf("/r%d/:user/posts/:post", i), func(http.ResponseWriter, *http.Request, httprouter.Params) {})
		pattern := fmt.Sprintf("/r%d/{user}/posts/{post}", i)
		cr.Get(pattern, func(http.ResponseWriter, *http.Request) {})
		std.HandleFunc(pattern, func(_ http.ResponseWriter, r *http.Request) { post = r.PathValue("post") })
	}
	peer := func(name string, match func(i int) bool) *contender {
		return &contender{name: name, do: func(n int) error {
			for i := range n {
				if !match(i % sampled) {
					return errWrongMatch
				}
			}
			return nil
		}}
	}
	chiContext := chi.NewRouteContext()
	return report("1,000 routes, two variables", ours,
		peer("httprouter", func(i int) bool {
			_, params, _ := hr.Lookup(http.MethodGet, paths[i])
			return params[1].Value == "42"
		}),
		peer("chi", func(i int) bool {
			chiContext.Reset()
			return cr.Match(chiContext, http.MethodGet, paths[i]) && chiContext.URLParams.Values[1] == "42"
		}),
		peer("http.ServeMux", func(i int) bool {
			post = ""
			std.ServeHTTP(nil, requests[i])
			return post == "42"
		}))
}

func benchGrowth() error {
	largest := 100_000
	if *once {
		largest = 1000
	}
	for _, w := range []struct {
		title, pattern, uri, want string
		all                       bool
	}{
		{"two variables", "app://r%d/{user}/posts/{post}", "app://r%d/alice/posts/42", "42", false},
		{"a miss in the last segment", "app://r%d/{user}/posts/{post}", "app://r%d/alice/likes/42", "", false},
		{"{+path}", "app://r%d/{+path}", "app://r%d/docs/guide/intro.md", "docs/guide/intro.md", false},
		{"{+path} with routes that differ after it", "app://f/{+path}/op%05d", "app://f/docs/intro.md/op%05d", "docs/intro.md", false},
		{"queries", "app://r%d/items{?page,limit}", "app://r%d/items?limit=5&page=2", "2", false},
		{"two variables, asking for every route in turn", "app://r%d/{user}/posts/{post}", "app://r%d/alice/posts/42", "42", true},
	} {
		var sizes []*contender
		for _, routes := range []int{10, largest} {
			uris := sample(w.uri, routes)[:]
			for i := sampled; w.all && i < routes; i++ {
				uris = append(uris, fmt.Sprintf(w.uri, i*7919%routes))
			}
			c, err := matching(fmt.Sprint(routes, " routes"), w.pattern, routes, uris, w.want)
			if err != nil {
				return err
			}
			sizes = append(sizes, c)
		}
		if err := report(w.title, sizes...); err != nil {
			return err
		}
	}
	return nil
}
