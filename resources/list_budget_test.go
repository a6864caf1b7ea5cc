package resources_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func jsonSize(tb testing.TB, v any) int {
	data, err := json.Marshal(v)
	check.Must(tb, err)
	return len(data)
}

func descriptions(tb testing.TB, c *mcp.ClientSession) map[string]string {
	all := map[string]string{}
	for template, err := range c.ResourceTemplates(tb.Context(), nil) {
		check.Must(tb, err)
		all[template.URITemplate] = template.Description
	}
	return all
}

func TestCutListsSaySo(t *testing.T) {
	eachSetup(t, func(s setup) {
		cut, own, denied := enumerated("cut/{id}", numbered(6)...), enumerated("own/{id}", numbered(6)...), enumerated("denied/{id}", numbered(6)...)
		cut.Description, own.MaxInstances = "Things.", 6
		_, c := s.serve(&resources.Options{
			MaxInstances: 5,
			Authorize:    func(_ context.Context, req *request) bool { return req.URI != "app://denied/005" },
		}, cut, own, denied)
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, len(uris), 5+6+5)
		equal(s, descriptions(s, c.ClientSession), map[string]string{
			"app://cut/{id}": "Things. The list of resources is cut: it has only 5 of these. Complete the template or search to find the others.",
			"app://own/{id}": "", "app://denied/{id}": "",
		})
	})
}

func TestListsFitTheBudget(t *testing.T) {
	eachSetup(t, func(s setup) {
		for _, budget := range []int{1500, 4000, 9000} {
			mux := newMux(s, &resources.Options{View: showKeys(budget)},
				enumerated("a/{id}", numbered(150)...), enumerated("b/{id}", numbered(2)...), enumerated("c/{id}", numbered(150)...), echo("z"))
			c := s.connect(s.server(mux, nil, func(server *mcp.Server) {
				server.AddResource(&mcp.Resource{URI: "host://x", Name: "x", Description: strings.Repeat("long ", 80)}, hostHandler)
			})).ClientSession
			list, err := c.ListResources(s.Context(), nil)
			check.Must(s, err)
			if size := jsonSize(s, list); size > budget || size < budget-600 || list.NextCursor != "" {
				s.Errorf("the list takes %d of %d bytes, with cursor %q", size, budget, list.NextCursor)
			}
			equal(s, []string{list.Resources[0].URI, list.Resources[1].URI}, []string{"host://x", "app://z"})
			counts := map[byte]int{}
			for _, r := range list.Resources {
				counts[r.URI[len("app://")]]++
			}
			if counts['b'] != 2 || counts['a'] < 5 || max(counts['a'], counts['c'])-min(counts['a'], counts['c']) > 1 {
				s.Errorf("within %d bytes the templates have %v", budget, counts)
			}
			notes := descriptions(s, c)
			equal(s, strings.Contains(notes["app://a/{id}"], fmt.Sprintf("only %d of", counts['a'])), true)
			equal(s, notes["app://b/{id}"], "")
		}
	})
}

func TestFixedResourcesBeyondTheBudgetArePaged(t *testing.T) {
	eachSetup(t, func(s setup) {
		var routes []route
		for i := range 100 {
			routes = append(routes, echo(fmt.Sprintf("r%03d", i)))
		}
		_, c := s.serve(&resources.Options{View: showKeys(1000)}, routes...)
		first, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, []bool{jsonSize(s, first) <= 1000, len(uris) == 100}, []bool{true, true})
	})
}

// counted is a route of n instances that can resume, and counts what it yields.
func counted(pattern string, n int, yielded *atomic.Int64) route {
	r := echo(pattern)
	r.MaxInstances = n - 10
	r.List = func(_ context.Context, req *request, yield func(resources.Instance) bool) error {
		after, _ := strconv.Atoi(req.After())
		for i := after + 1; i <= n; i++ {
			yielded.Add(1)
			if id := strconv.Itoa(i); !yield(resources.Instance{Vars: resources.Vars{"id": id}, Key: id}) {
				break
			}
		}
		return nil
	}
	return r
}

func TestListingResumes(t *testing.T) {
	eachSetup(t, func(s setup) {
		var yielded atomic.Int64
		mux := tenantMux(s, resources.Options{PageSize: 50}, counted("n{/id}", 510, &yielded), echo("z"))
		c := s.as("a", "b").connect(s.server(mux, nil))
		var got, want []string
		for r, err := range c.Resources(s.Context(), nil) {
			check.Must(s, err)
			got = append(got, r.URI)
		}
		for _, tenant := range []string{"a", "b"} {
			want = append(want, "app://"+tenant+"/n")
			for i := 1; i <= 500; i++ {
				want = append(want, fmt.Sprintf("app://%s/n/%d", tenant, i))
			}
		}
		equal(s, got, append(want, "app://a/z", "app://b/z"))
		if yielded.Load() > 1100 {
			s.Errorf("List yielded %d rows for 1,000", yielded.Load())
		}
	})
}

func TestEverythingThatCanBeListed(t *testing.T) {
	eachSetup(t, func(s setup) {
		icons, meta, notes := []mcp.Icon{{Source: "data:,a"}}, mcp.Meta{"k": "route"}, &mcp.Annotations{LastModified: "2026-01-02T03:04:05Z"}
		own := resources.Instance{Vars: resources.Vars{"id": "own"}, Icons: []mcp.Icon{{Source: "data:,b"}}, Meta: mcp.Meta{"k": "own"}, Annotations: notes}
		fixed, template := echo("a"), echo("t/{id}")
		fixed.Icons, fixed.Meta, fixed.Size = icons, meta, 7
		template.Icons, template.Meta = icons, meta
		template.List = func(_ context.Context, _ *request, yield func(resources.Instance) bool) error {
			_ = yield(own) && yield(resources.Instance{Vars: resources.Vars{"id": "plain"}})
			return nil
		}
		_, c := s.serve(nil, fixed, template)
		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, list.Resources, []*mcp.Resource{
			{URI: "app://a", Name: "a", Icons: icons, Meta: meta, Size: 7},
			{URI: "app://t/own", Name: "own", Icons: own.Icons, Meta: own.Meta, Annotations: notes},
			{URI: "app://t/plain", Name: "plain", Icons: icons, Meta: meta},
		})
		templates, err := c.ListResourceTemplates(s.Context(), nil)
		check.Must(s, err)
		equal(s, templates.ResourceTemplates, []*mcp.ResourceTemplate{{URITemplate: "app://t/{id}", Name: "t/{id}", Icons: icons, Meta: meta}})
	})
}
