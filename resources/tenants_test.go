package resources_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

// tenantMux serves a group that knows nothing of tenants under a base that has
// one. A caller's scopes are its tenants.
func tenantMux(s setup, opts resources.Options, routes ...route) *resources.Mux {
	opts.Tenants = func(_ context.Context, req *request) ([]resources.Vars, error) {
		var all []resources.Vars
		for _, scope := range req.Token.Scopes {
			all = append(all, resources.Vars{"tenant": scope})
		}
		return all, nil
	}
	opts.Authorize = func(_ context.Context, req *request) bool {
		return req.Var("tenant") == "" || slices.Contains(req.Token.Scopes, req.Var("tenant"))
	}
	mux := resources.NewMux(&opts)
	check.Must(s, mux.Add("app://{tenant}/", routes...))
	return mux
}

func (s setup) as(scopes ...string) setup {
	s.opts.Token = &auth.TokenInfo{UserID: "ann", Scopes: scopes}
	return s
}

func TestTenants(t *testing.T) {
	eachTransport(t, func(s setup) {
		var changes resources.Notifier
		tenantOf := func(ctx context.Context) string { return resources.RequestFrom(ctx).Var("tenant") }
		config := resources.Typed(route{Pattern: "config{?n}", Name: "config", Watch: changes.Watch},
			func(ctx context.Context, req *request, _ struct{ N int }) (string, error) {
				return req.URIFor("notes/{id}", resources.Vars{"id": tenantOf(ctx) + "-note"})
			})
		config.Present = func(ctx context.Context) bool { return tenantOf(ctx) != "empty" }
		notes := failing("notes/{id}", resources.ErrNotFound)
		notes.List = func(ctx context.Context, _ *request, yield func(resources.Instance) bool) error {
			yield(resources.Instance{Vars: resources.Vars{"id": tenantOf(ctx) + "-note"}})
			return nil
		}
		mux := tenantMux(s, resources.Options{PageSize: 1}, config, notes)
		c := s.as("zen", "acme", "empty", "acme").connect(s.server(mux, nil, mux.AddTools))

		uris, templates := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://acme/config", "app://zen/config", "app://acme/notes/acme-note", "app://empty/notes/empty-note", "app://zen/notes/zen-note"})
		equal(s, templates, []string{"app://{tenant}/config{?n}", "app://{tenant}/notes/{id}"})
		equal(s, c.Text("app://zen/config"), `"app://zen/notes/zen-note"`)
		wantError(s, c.Error("app://other/config"), s.notFoundCode(), "not found")

		const pattern = "app://{tenant}/notes/{id}"
		equal(s, complete(s, c.ClientSession, pattern, "tenant", "", nil).Values, []string{"acme", "empty", "zen"})
		equal(s, complete(s, c.ClientSession, pattern, "id", "", map[string]string{"tenant": "zen"}).Values, []string{"zen-note"})
		equal(s, complete(s, c.ClientSession, pattern, "id", "a", nil).Values, []string{"acme-note"})
		equal(s, complete(s, c.ClientSession, pattern, "id", "", map[string]string{"tenant": "other"}).Values, nil)
		equal(s, suggestions(s, c.Error("app://zen/notes/zen-not")), []string{"app://zen/notes/zen-note"})
		equal(s, suggestions(s, c.Error("app://zen/confg")), []string{"app://zen/config"})
		equal(s, suggestions(s, c.Error("app://other/notes/other-not")), nil)
		equal(s, suggestions(s, c.Error("app://other/confg")), nil)
		equal(s, searchURIs(s, c.ClientSession, "zen note")[0], "app://zen/notes/zen-note")
	})
}

func TestTenantsHearTheirOwnChanges(t *testing.T) {
	inBubble(t, func(s setup) {
		var changes resources.Notifier
		var mu sync.Mutex
		var watched []string
		r := echo("config")
		r.Watch = changes.Watch
		r.WatchList = func(_ context.Context, req *request, _ func()) error {
			mu.Lock()
			defer mu.Unlock()
			watched = append(watched, req.Var("tenant"))
			return nil
		}
		server := s.server(tenantMux(s, resources.Options{}, r), nil)
		c := s.as("acme", "zen").connect(server)
		acme, zen := watch(s, c, "app://acme/config"), watch(s, c, "app://zen/config")
		changes.Notify(resources.Vars{"tenant": "zen"})
		settle()
		equal(s, []bool{heard(acme), heard(zen)}, []bool{false, true})

		hearLists(s, resources.WithToken(s.Context(), &auth.TokenInfo{Scopes: []string{"acme", "zen"}}), server)
		mu.Lock()
		defer mu.Unlock()
		slices.Sort(watched)
		equal(s, watched, []string{"acme", "zen"})
	})
}

// A group may list the base's values itself, with no Tenants option.
func TestBaseWhoseValuesTheRouteLists(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := resources.NewMux(nil)
		check.Must(s, mux.Add("app://{org}/", enumerated("{id}", resources.Vars{"org": "acme", "id": "one"})))
		c := s.connect(s.server(mux, nil))
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://acme/one"})
		equal(s, complete(s, c.ClientSession, "app://{org}/{id}", "org", "", nil).Values, []string{"acme"})
		equal(s, suggestions(s, c.Error("app://acne/one")), []string{"app://acme/one"})
	})
}

func TestHooksSeeTheHeaders(t *testing.T) {
	eachSetup(t, func(s setup) {
		var mu sync.Mutex
		seen := map[string]string{}
		note := func(who string, req *request) {
			mu.Lock()
			defer mu.Unlock()
			if header := req.Header.Get("Authorization"); seen[who] == "" || header == "" {
				seen[who] = header + "."
			}
		}
		r := reading("{id}", func(_ context.Context, req *request) (*result, error) { note("Read", req); return resources.Text("") })
		r.Present = func(ctx context.Context) bool { note("Present", resources.RequestFrom(ctx)); return true }
		r.List = func(_ context.Context, req *request, _ func(resources.Instance) bool) error {
			note("List", req)
			return nil
		}
		r.Complete = func(_ context.Context, req *request, _, _ string) ([]string, error) {
			note("Complete", req)
			return nil, nil
		}
		mux := resources.NewMux(&resources.Options{
			Authorize: func(_ context.Context, req *request) bool { note("Authorize", req); return true },
			Tenants: func(_ context.Context, req *request) ([]resources.Vars, error) {
				note("Tenants", req)
				return []resources.Vars{{"tenant": "a"}}, nil
			},
		})
		check.Must(s, mux.Add("app://{tenant}/", r))
		server := s.server(mux, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "peek"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			contents, err := mux.Embed(ctx, "app://a/x")
			return &mcp.CallToolResult{Content: contents}, nil, err
		})
		c := s.connectAs(server, "ann", nil)
		listURIs(s, c)
		read(s, c, "app://a/x")
		callTool(s, c, "peek", "", "")
		complete(s, c, "app://{tenant}/{id}", "id", "", nil)
		for _, who := range strings.Fields("Read Present List Complete Authorize Tenants") {
			equal(s, who+" "+seen[who], who+" Bearer ann.")
		}
	})
}

func TestTenantsShareTheBudget(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := tenantMux(s, resources.Options{View: showKeys(3000)}, echo("config"), enumerated("n/{id}", numbered(100)...))
		server := s.server(mux, nil)
		uris, _ := listURIs(s, s.as("a", "b").connect(server).ClientSession)
		equal(s, uris[:6], []string{"app://a/config", "app://b/config", "app://a/n/000", "app://b/n/000", "app://a/n/001", "app://b/n/001"})

		var many []string
		for _, vars := range numbered(100) {
			many = append(many, vars["id"])
		}
		c := s.as(many...).connect(server).ClientSession
		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, jsonSize(s, list) <= 3000 && list.NextCursor == "", true)
		equal(s, strings.Contains(descriptions(s, c)["app://{tenant}/config"], "is cut"), true)
	})
}

func TestPrefixUnderATenant(t *testing.T) {
	s := setup{T: t}
	mux := tenantMux(s, resources.Options{}, echo("config{?a}"), echo("notes/{id}"), echo("f/{+path}/ast"), echo("tree{/path*}"))
	c := s.as().connect(s.server(mux, nil, mux.AddTools)).ClientSession
	for prefix, want := range map[string]string{
		"app://acme": "config f notes tree", "app://acme/no": "notes", "app://acme/notes/7": "notes", "app://acme/notes/7/x": "",
		"app://acme/f/a/b/c/d": "f", "app://acme/tree/a/b": "tree", "app://acme/config?": "config", "apq:": "",
	} {
		var got []string
		for _, found := range regexp.MustCompile(`"uriTemplate":"app://\{tenant\}/(\w+)`).FindAllStringSubmatch(toolText(callTool(t, c, "list_resources", "prefix", prefix)), -1) {
			got = append(got, found[1])
		}
		equal(t, prefix+" "+strings.Join(got, " "), prefix+" "+want)
	}
}
