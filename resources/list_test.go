package resources_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func numbered(n int) []resources.Vars {
	var all []resources.Vars
	for i := range n {
		all = append(all, resources.Vars{"id": fmt.Sprintf("%03d", i)})
	}
	return all
}

func TestListEntries(t *testing.T) {
	eachTransport(t, func(s setup) {
		notes := &mcp.Annotations{Priority: 0.5}
		shot := route{Pattern: "shot{?max}", Name: "shot", Title: "T", Description: "D", MIMEType: "image/png", Annotations: notes, Read: echo("").Read}
		users := enumerated("u/{id}", ids("b c", "me", "..", "", "a", "a")...)
		users.MIMEType = "text/csv"
		docs := echo("v/{id}")
		docs.List = func(_ context.Context, _ *request, yield func(resources.Instance) bool) error {
			yield(resources.Instance{Vars: resources.Vars{"id": "1"}, Name: "N", Title: "T", Description: "D", MIMEType: "a/b", Size: 3})
			return nil
		}
		_, c := s.serve(&resources.Options{Logger: new(logBuffer).logger()}, users, shot, echo("u/me"), docs)

		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, list.Resources, []*mcp.Resource{
			{URI: "app://shot", Name: "shot", Title: "T", Description: "D", MIMEType: "image/png", Annotations: notes},
			{URI: "app://u/me", Name: "u/me"},
			{URI: "app://u/a", Name: "a", MIMEType: "text/csv"},
			{URI: "app://u/b%20c", Name: "b c", MIMEType: "text/csv"},
			{URI: "app://v/1", Name: "N", Title: "T", Description: "D", MIMEType: "a/b", Size: 3},
		})
		templates, err := c.ListResourceTemplates(s.Context(), nil)
		check.Must(s, err)
		equal(s, templates.ResourceTemplates, []*mcp.ResourceTemplate{
			{URITemplate: "app://shot{?max}", Name: "shot", Title: "T", Description: "D", MIMEType: "image/png", Annotations: notes},
			{URITemplate: "app://u/{id}", Name: "u/{id}", MIMEType: "text/csv"},
			{URITemplate: "app://v/{id}", Name: "v/{id}"},
		})
	})
}

func TestInstancesAreCapped(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(nil, enumerated("n/{id}", numbered(250)...))
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, len(uris), 200)
		equal(s, c.Text("app://n/249"), "app://n/249")
		equal(s, complete(s, c.ClientSession, "app://n/{id}", "id", "249", nil).Values, []string{"249"})
	})
}

func TestCursorsWorkOnAnotherReplica(t *testing.T) {
	eachSetup(t, func(s setup) {
		routes := []route{echo("a"), enumerated("n/{id}", numbered(7)...), echo("z")}
		replica := func() *mcp.ClientSession {
			slices.Reverse(routes)
			mux := newMux(s, &resources.Options{PageSize: 3}, routes...)
			return s.connect(s.server(mux, &mcp.ServerOptions{PageSize: 3}, func(server *mcp.Server) {
				for _, uri := range []string{"app://n/004", "h://1", "h://2", "h://3"} {
					server.AddResource(&mcp.Resource{URI: uri, Name: "host"}, hostHandler)
				}
			})).ClientSession
		}
		var pages []string
		for cursor := ""; len(pages) == 0 || cursor != ""; {
			page, err := replica().ListResources(s.Context(), &mcp.ListResourcesParams{Cursor: cursor})
			check.Must(s, err)
			var uris []string
			for _, r := range page.Resources {
				uris = append(uris, strings.TrimPrefix(r.URI, "app://"))
			}
			pages, cursor = append(pages, strings.Join(uris, " ")), page.NextCursor
		}
		equal(s, pages, []string{"n/004 h://1 h://2", "h://3 a n/000", "n/001 n/002 n/003", "n/005 n/006 z"})
	})
}

func TestPagingSurvivesChanges(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(&resources.Options{PageSize: 2}, echo("b"), echo("c"), echo("d"))
		first, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		mux.Remove("app://c")
		check.Must(s, mux.Add("app://", echo("a")))
		second, err := c.ListResources(s.Context(), &mcp.ListResourcesParams{Cursor: first.NextCursor})
		check.Must(s, err)
		equal(s, second.Resources, []*mcp.Resource{{URI: "app://d", Name: "d"}})

		_, err = c.ListResourceTemplates(s.Context(), &mcp.ListResourceTemplatesParams{Cursor: first.NextCursor})
		wantError(s, err, -32602, "invalid cursor")
		_, err = c.ListResources(s.Context(), &mcp.ListResourcesParams{Cursor: "junk"})
		wantError(s, err, -32602, "invalid cursor")
	})
}

func TestHostRefusesEveryPage(t *testing.T) {
	eachSetup(t, func(s setup) {
		var closed atomic.Bool
		c := s.connect(s.server(newMux(s, &resources.Options{PageSize: 1}, echo("a"), echo("b")), nil, func(server *mcp.Server) {
			server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if closed.Load() && method == "resources/list" {
						return nil, errGuard
					}
					return next(ctx, method, req)
				}
			})
		}))
		first, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		closed.Store(true)
		_, err = c.ListResources(s.Context(), &mcp.ListResourcesParams{Cursor: first.NextCursor})
		wantError(s, err, 403, "guard")
		equal(s, c.Text("APP://a"), "app://a")
	})
}

func TestFailingListersAreLogged(t *testing.T) {
	inBubble(t, func(s setup) {
		release := make(chan struct{})
		defer close(release)
		routes := []route{enumerated("good/{id}", ids("1")...)}
		for name, fail := range map[string]func() error{
			"error": func() error { return errors.New("no database") },
			"panic": func() error { panic("no database") },
			"slow":  func() error { <-release; return nil },
		} {
			r := echo(name + "/{id}")
			r.List = func(context.Context, *request, func(resources.Instance) bool) error { return fail() }
			routes = append(routes, r)
		}
		log := new(logBuffer)
		_, c := s.serve(&resources.Options{Logger: log.logger(), ReadTimeout: 300 * time.Millisecond}, routes...)
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://good/1"})
		equal(s, strings.Count(log.String(), "List failed"), 3)
	})
}

func TestRouteAbsentForNow(t *testing.T) {
	eachSetup(t, func(s setup) {
		var exists atomic.Bool
		routes := []route{echo("config"), enumerated("u/{id}", ids("ann")...)}
		for i := range routes {
			routes[i].Present = func(context.Context) bool { return exists.Load() }
		}
		_, c := s.serve(nil, routes...)
		visible := func() []string {
			uris, templates := listURIs(s, c.ClientSession)
			return slices.Concat(uris, templates, complete(s, c.ClientSession, "app://u/{id}", "id", "", nil).Values,
				suggestions(s, c.Error("app://confg")), suggestions(s, c.Error("app://u/an")))
		}
		equal(s, visible(), nil)
		equal(s, c.Text("app://config"), "app://config")
		exists.Store(true)
		equal(s, visible(), []string{"app://config", "app://u/ann", "app://u/{id}", "ann", "app://config", "app://u/ann"})
	})
}

// Any cursor is refused as invalid, or gives a part of the list.
func FuzzCursor(f *testing.F) {
	mux := newMux(f, &resources.Options{PageSize: 2}, echo("a"), enumerated("n/{id}", numbered(5)...))
	c := resourcetest.Connect(f, mux.NewServer(impl, nil), nil)
	first, err := c.ListResources(f.Context(), nil)
	check.Must(f, err)
	f.Add(first.NextCursor)
	f.Add("eyJsIjoicmVzb3VyY2VzL2xpc3QiLCJoIjoieCJ9") // with a bad cursor of the host's
	f.Fuzz(func(t *testing.T, cursor string) {
		page, err := c.ListResources(t.Context(), &mcp.ListResourcesParams{Cursor: cursor})
		if err != nil {
			wantError(t, err, -32602, "invalid")
		} else if len(page.Resources) > 2 {
			t.Errorf("got %d resources", len(page.Resources))
		}
	})
}

func TestListThatMayVaryIsPrivate(t *testing.T) {
	eachSetup(t, func(s setup) {
		r := echo("notes/{id}")
		r.List = func(_ context.Context, req *request, yield func(resources.Instance) bool) error {
			yield(resources.Instance{Vars: resources.Vars{"id": req.Token.UserID}})
			return nil
		}
		opts := &mcp.ServerOptions{SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.TTLMs = 60000 }}
		res, err := s.connectAs(s.server(newMux(s, nil, r), opts), "ann", nil).ListResources(s.Context(), nil)
		check.Must(s, err)
		if res.CacheScope != "private" {
			s.Errorf("%s listed with %+v", res.Resources[0].URI, res.Cacheable)
		}
	})
}

func TestPagesFitTheResultLimit(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(&resources.Options{MaxResultBytes: 200}, enumerated("n/{id}", numbered(20)...))
		first, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, []int{len(first.Resources), len(uris)}, []int{5, 20})

		huge := echo("huge")
		huge.Description = strings.Repeat("x", 200)
		check.Must(s, mux.Add("app://", huge))
		_, err = c.ListResources(s.Context(), nil)
		wantError(s, err, -32603, `"app://huge" is over the limit`)
	})
}
