package resources_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type userKey struct{}

func userOf(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

// withUser is a host's middleware that puts the user in the context.
func withUser(user func() string) func(*mcp.Server) {
	return func(server *mcp.Server) {
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				return next(context.WithValue(ctx, userKey{}, user()), method, req)
			}
		})
	}
}

func TestCacheKeepsNothingForAnUnknownCaller(t *testing.T) {
	eachTransport(t, func(s setup) {
		mux := cached(s, &resources.CacheOptions{TTL: time.Hour}, reading("me", func(ctx context.Context, _ *request) (*result, error) {
			return resources.Text(userOf(ctx))
		}))
		var user atomic.Value
		server := s.server(mux, nil, withUser(func() string { return user.Load().(string) }))
		mcp.AddTool(server, &mcp.Tool{Name: "me"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			contents, err := mux.Embed(ctx, "app://me")
			return &mcp.CallToolResult{Content: contents}, nil, err
		})
		for _, name := range []string{"ann", "bob"} {
			user.Store(name)
			c := s.connect(server)
			equal(s, callTool(s, c.ClientSession, "me", "", "").Content[0].(*mcp.EmbeddedResource).Resource.Text, name)
			equal(s, c.Text("app://me"), name)
			equal(s, textOf(context.WithValue(s.Context(), userKey{}, name), mux, "me"), name)
		}
	})
}

func TestEveryFunctionSeesTheContextOfARead(t *testing.T) {
	for _, early := range []bool{true, false} {
		eachSetup(t, func(s setup) {
			see := func(ctx context.Context, name string) {
				if userOf(ctx) != "guest" {
					s.Errorf("%s sees the user %q", name, userOf(ctx))
				}
			}
			notes := echo("notes/{id}")
			notes.Present = func(ctx context.Context) bool { see(ctx, "Present"); return true }
			notes.WatchList = new(resources.Notifier).Watch
			notes.List = func(ctx context.Context, _ *request, yield func(resources.Instance) bool) error {
				see(ctx, "List")
				_ = yield(resources.Instance{Vars: resources.Vars{"id": "open"}}) && yield(resources.Instance{Vars: resources.Vars{"id": "staff"}})
				return nil
			}
			mux := resources.NewMux(&resources.Options{
				Tenants: func(ctx context.Context, _ *request) ([]resources.Vars, error) {
					see(ctx, "Tenants")
					return []resources.Vars{{"tenant": "a"}}, nil
				},
				Authorize: func(ctx context.Context, req *request) bool {
					see(ctx, "Authorize")
					return userOf(ctx) != "guest" || req.Var("id") != "staff"
				},
			})
			check.Must(s, mux.Add("app://{tenant}/", notes))
			asGuest := withUser(func() string { return "guest" })
			server := s.server(mux, nil, func(server *mcp.Server) {
				server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "host://{+all}", Name: "host"}, hostHandler)
				if early {
					asGuest(server)
				}
			})
			if !early {
				asGuest(server)
			}
			c := s.connect(server)
			uris, _ := listURIs(s, c.ClientSession)
			equal(s, uris, []string{"app://a/notes/open"})
			equal(s, complete(s, c.ClientSession, "app://{tenant}/notes/{id}", "id", "", nil).Values, []string{"open"})
			wantError(s, c.Error("app://a/notes/staff"), s.notFoundCode(), "not found")
			wantError(s, c.Error("zzzz:mcpres"), s.notFoundCode(), "not found")
			changes := watch(s, c, "app://a/notes/open")
			check.Must(s, mux.Notify("app://a/notes/open"))
			receive(s, changes)
		})
	}
}

func TestListIsRefusedIfTheCallerCannotBeLearnt(t *testing.T) {
	s := setup{T: t, mount: true}
	noReads := onRead(func(*mcp.ReadResourceRequest) error { return errGuard })
	opts := &resources.Options{Authorize: ownOnly, Logger: new(logBuffer).logger()}
	_, err := s.connect(s.server(newMux(t, opts, echo("x")), nil, noReads)).ListResources(t.Context(), nil)
	wantError(t, err, -32603, "who is asking")
	uris, _ := listURIs(t, s.connect(s.server(newMux(t, nil, enumerated("n/{id}", ids("1")...)), nil, noReads)).ClientSession)
	equal(t, uris, []string{"app://n/1"})
}

func TestScopes(t *testing.T) {
	eachTransport(t, func(s setup) {
		routes := resources.WithScopes([]route{echo("report"), enumerated("notes/{id}", ids("ann", "bob")...), echo("admin")}, "notes", "read")
		mux := newMux(s, &resources.Options{Authorize: ownOnly}, routes...)
		server := s.server(mux, nil)
		mux.AddTools(server)
		for _, token := range []*auth.TokenInfo{nil, {UserID: "ann", Scopes: []string{"read"}}} {
			s.opts.Token = token
			c := s.connect(server)
			for _, uri := range []string{"report", "notes/ann", "notes/bob", "notes/nobody"} {
				err := c.Error("app://" + uri)
				wantError(s, err, jsonrpc.CodeInvalidRequest, "scopes notes read")
				equal(s, string(err.Data), `{"requiredScopes":["notes","read"]}`)
			}
			wantError(s, c.Error("app://admin"), s.notFoundCode(), "not found")
			_, err := c.Watch("app://report")
			wantError(s, err, jsonrpc.CodeInvalidRequest, "scopes")
			uris, templates := listURIs(s, c.ClientSession)
			equal(s, append(uris, templates...), []string{"app://report", "app://notes/{id}"})
			equal(s, complete(s, c.ClientSession, "app://notes/{id}", "id", "", nil).Values, nil)
			found := toolText(callTool(s, c.ClientSession, "search_resources", "query", "ann"))
			equal(s, []bool{strings.Contains(found, "notes/ann"), strings.Contains(found, "needs the scopes")}, []bool{false, true})
			refused := callTool(s, c.ClientSession, "read_resource", "uri", "app://report")
			equal(s, refused.Meta["mcpres/requiredScopes"], any([]any{"notes", "read"}))
			equal(s, mux.Allows(resources.WithToken(s.Context(), token), "app://report"), false)
		}
		s.opts.Token = &auth.TokenInfo{UserID: "ann", Scopes: []string{"read", "notes"}}
		c := s.connect(server)
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://notes/ann", "app://report"})
		equal(s, c.Text("app://notes/ann"), "app://notes/ann")
		wantError(s, c.Error("app://notes/bob"), s.notFoundCode(), "not found")
	})
	err := resources.NewMux(nil).Add("app://", resources.WithScopes([]route{echo("x")}, "a b")...)
	equal(t, strings.Contains(err.Error(), "no space"), true)
}

func TestEscapeLeadsAroundNoGuard(t *testing.T) {
	scoped := echo("d/paid/{+p}")
	scoped.Scopes = []string{"paid"}
	_, c := setup{T: t}.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Route.Pattern != "app://d/secret/{+p}" }},
		echo("d/{+path}"), echo("d/secret/{+p}"), scoped)
	wantError(t, c.Error("app://d/secret%2Fx"), -32602, "not found")
	wantError(t, c.Error("app://d/paid%2Fx"), jsonrpc.CodeInvalidRequest, "scopes paid")
	equal(t, c.Text("app://d/open%2Fx"), "app://d/open/x")
}

func TestDeniedFixedRouteIsNeverSuggested(t *testing.T) {
	opts := &resources.Options{Authorize: func(_ context.Context, req *request) bool { return !strings.HasSuffix(req.URI, "users/root") }}
	for _, base := range []string{"app://", "app://{tenant}/"} {
		mux := resources.NewMux(opts)
		check.Must(t, mux.Add(base, enumerated("users/{id}", ids("root")...), echo("users/root")))
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
		for _, uri := range []string{"user/root", "users/roo"} {
			equal(t, suggestions(t, c.Error(strings.Replace(base, "{tenant}", "a", 1)+uri)), nil)
		}
	}
}

func TestWatchPerCaller(t *testing.T) {
	inBubble(t, func(s setup) {
		var changes resources.Notifier
		me := echo("me{?ref}")
		me.WatchPerCaller = true
		me.Watch = func(ctx context.Context, req *request, changed func()) error {
			changes.WatchVars(ctx, resources.Vars{"user": req.Token.UserID, "ref": req.Var("ref")}, changed)
			return nil
		}
		mux := newMux(s, nil, me)
		server := s.server(mux, nil)
		var all []<-chan struct{}
		for _, user := range []string{"ann", "bob"} {
			s.opts.Token = &auth.TokenInfo{UserID: user}
			c := s.connect(server)
			all = append(all, watch(s, c, "app://me"), watch(s, c, "app://me?ref=dev"))
		}
		told := func() []bool {
			settle()
			return []bool{heard(all[0]), heard(all[1]), heard(all[2]), heard(all[3])}
		}
		changes.Notify(resources.Vars{"user": "ann", "ref": "dev"})
		equal(s, told(), []bool{false, true, false, false})
		check.Must(s, mux.Notify("app://me"))
		equal(s, told(), []bool{true, true, true, true})
	})
}

func TestListenGoesOnWithoutUnknownURIs(t *testing.T) {
	for _, mount := range []bool{false, true} {
		mux := newMux(t, &resources.Options{Authorize: ownOnly}, echo("x"), echo("admin"))
		server := setup{T: t, mount: mount}.server(mux, nil)
		c := rawConnect(t, server)
		next := func() string {
			message, err := c.Read(t.Context())
			check.Must(t, err)
			data, err := jsonrpc.EncodeMessage(message)
			check.Must(t, err)
			return string(data)
		}
		c.send(1, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["app://no","app://x","app://admin","app://%"]}`)
		equal(t, strings.Contains(next(), `"resourceSubscriptions":["app://x"]`), true)
		// The SDK has the denied URI too. The next message shows that it told nobody.
		check.Must(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "app://admin"}))
		check.Must(t, mux.Notify("app://x"))
		equal(t, strings.Contains(next(), `"uri":"app://x"`), true)

		c.send(2, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["app://no","app://admin"]}`)
		equal(t, strings.Contains(next(), "Resource not found"), true)
	}
}

func TestObserversSeeEveryRequest(t *testing.T) {
	type seen struct {
		Method, URI, Route string
		Outcome            resources.Outcome
		Code               int64
		Bytes              int
	}
	eachTransport(t, func(s setup) {
		events := make(chan *resources.Event, 100)
		log := new(logBuffer)
		scoped := echo("scoped")
		scoped.Scopes = []string{"read"}
		mux := newMux(s, &resources.Options{
			Authorize: ownOnly, MaxResultBytes: 2000, Logger: log.logger(),
			Observers: []resources.Observer{
				func(context.Context, *resources.Event) (context.Context, func()) { panic("costs nothing") },
				func(ctx context.Context, e *resources.Event) (context.Context, func()) {
					return context.WithValue(ctx, userKey{}, "span"), func() { events <- e }
				},
			},
		}, echo("admin"), scoped, repeating(), failing("db", errors.New("dial postgres://app:hunter2@db")),
			reading("span", func(ctx context.Context, _ *request) (*result, error) { return resources.Text(userOf(ctx)) }))
		server := s.server(mux, nil)
		mux.AddTools(server)
		c := s.connect(server)
		receive(s, events) // of connecting
		next := func() seen {
			e := receive(s, events)
			equal(s, e.Err != nil, e.Outcome != resources.OutcomeOK)
			equal(s, e.Err != nil && strings.Contains(e.Err.Error(), "hunter2"), false)
			return seen{e.Method, e.URI, e.Route, e.Outcome, e.Code, e.Bytes}
		}

		equal(s, c.Text("app://span"), "span")
		equal(s, next(), seen{"resources/read", "app://span", "app://span", resources.OutcomeOK, 0, 4})
		for uri, want := range map[string]seen{
			"app://none":   {Outcome: resources.OutcomeNotFound, Code: s.notFoundCode()},
			"app://admin":  {Route: "app://admin", Outcome: resources.OutcomeDenied, Code: s.notFoundCode()},
			"app://scoped": {Route: "app://scoped", Outcome: resources.OutcomeNeedsScope, Code: -32600},
			"app://span?a": {Route: "app://span", Outcome: resources.OutcomeInvalid, Code: -32602},
			"app://x/3000": {Route: "app://{kind}/{n}", Outcome: resources.OutcomeFailed, Code: -32603},
			"app://db":     {Route: "app://db", Outcome: resources.OutcomeFailed, Code: -32603},
		} {
			want.Method, want.URI = "resources/read", uri
			_ = c.Error(uri)
			equal(s, next(), want)

			want.Code = 0
			_, _ = mux.Read(s.Context(), uri)
			equal(s, next(), want)
			_, _ = mux.Embed(s.Context(), uri)
			equal(s, next(), want)

			want.Method = "tools/call"
			callTool(s, c.ClientSession, "read_resource", "uri", uri)
			equal(s, next(), want)
		}
		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		entries, err := json.Marshal(list.Resources)
		check.Must(s, err)
		listed := next()
		equal(s, []any{listed.Method, listed.Bytes > len(entries), len(events)}, []any{"resources/list", true, 0})
		equal(s, strings.Contains(log.String(), "hunter2"), false)
	})
}
