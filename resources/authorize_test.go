package resources_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

// ownOnly hides the admin routes, and each user's notes from the others.
func ownOnly(_ context.Context, req *request) bool {
	if strings.HasPrefix(req.Route.Pattern, "app://admin") {
		return false
	}
	return req.Var("id") == "" || req.Token != nil && req.Var("id") == req.Token.UserID
}

// Whatever ann asks, a server that hides things from her answers exactly as one
// that does not have them.
func TestDeniedLooksMissing(t *testing.T) {
	eachSetup(t, func(s setup) {
		completing := func(r route, values ...string) route {
			r.Complete = func(context.Context, *request, string, string) ([]string, error) { return values, nil }
			return r
		}
		admin := resources.Typed(echo("admin/{n}"), func(context.Context, *request, struct{ N int }) (int, error) { return 0, nil })
		hiding := newMux(s, &resources.Options{Authorize: ownOnly},
			enumerated("notes/{id}", ids("ann", "anna")...), completing(enumerated("mail/{id}", ids("ann", "anna")...), "ann", "anna"),
			echo("admin"), completing(admin, "1"), echo("admit"))
		lacking := newMux(s, nil,
			enumerated("notes/{id}", ids("ann")...), completing(enumerated("mail/{id}", ids("ann")...), "ann"), echo("admit"))

		observe := func(mux *resources.Mux) []any {
			c := s.connectAs(s.server(mux, nil, mux.AddTools), "ann", nil)
			uris, templates := listURIs(s, c)
			seen := []any{uris, templates, read(s, c, "app://notes/ann").Contents, toolText(callTool(s, c, "list_resources", "cursor", ""))}
			for _, uri := range []string{"notes/anna", "NOTES/%61nna/", "notes/annaa", "mail/anna", "mail/annaa", "admin", "admim", "admin/1", "admin/x", "admin/..", "admim/1"} {
				seen = append(seen, readError(s, c, "app://"+uri), toolText(callTool(s, c, "read_resource", "uri", "app://"+uri)))
			}
			for _, ask := range [][2]string{{"notes/{id}", "id"}, {"mail/{id}", "id"}, {"admin/{n}", "n"}, {"admin/{n}", "wrong"}} {
				seen = append(seen, complete(s, c, "app://"+ask[0], ask[1], "", nil))
			}
			return seen
		}
		got := observe(hiding)
		equal(s, got, observe(lacking))
		equal(s, got[0], any([]string{"app://admit", "app://mail/ann", "app://notes/ann"}))
	})
}

func TestAuthorizeGovernsSubscriptions(t *testing.T) {
	eachSetup(t, func(s setup) {
		var revoked atomic.Bool
		var refusals atomic.Int32
		mux := newMux(s, &resources.Options{Authorize: func(ctx context.Context, req *request) bool {
			if revoked.Load() && req.Var("id") == "ann" {
				refusals.Add(1)
				return false
			}
			return ownOnly(ctx, req)
		}}, echo("notes/{id}"))
		updates, listens := make(chan string, 100), make(chan error, 2)
		c := s.connectAs(s.server(mux, nil), "ann", &mcp.ClientOptions{
			ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { updates <- req.Params.URI },
		}, func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				res, err := next(ctx, method, req)
				if method == "subscriptions/listen" {
					listens <- err
				}
				return res, err
			}
		})
		err := c.Subscribe(s.Context(), &mcp.SubscribeParams{URI: "app://notes/bob"})
		if s.opts.ProtocolVersion == modern {
			err = receive(s, listens)
		}
		wantError(s, err, s.notFoundCode(), "Resource not found: app://notes/bob")

		check.Must(s, c.Subscribe(s.Context(), &mcp.SubscribeParams{URI: "app://notes/ann"}))
		check.Eventually(s, "ann hears of her notes", func() bool { return mux.Notify("app://notes/ann") == nil && len(updates) > 0 })
		revoked.Store(true)
		check.Eventually(s, "a notification is refused", func() bool { return mux.Notify("app://notes/ann") == nil && refusals.Load() > 1 })
		heard := len(updates)
		check.Eventually(s, "more are refused", func() bool { return mux.Notify("app://notes/ann") == nil && refusals.Load() > 3 })
		equal(s, len(updates), heard)
	})
}

func TestPanickingHookDenies(t *testing.T) {
	eachSetup(t, func(s setup) {
		log := new(logBuffer)
		_, c := s.serve(&resources.Options{
			Logger:    log.logger(),
			Authorize: func(_ context.Context, req *request) bool { return req.Token.UserID == "ann" }, // there is no token
		}, echo("x"), echo("t/{id}"))
		wantError(s, c.Error("app://x"), s.notFoundCode(), "not found")
		uris, templates := listURIs(s, c.ClientSession)
		equal(s, append(uris, templates...), nil)
		equal(s, strings.Contains(log.String(), "Authorize failed"), true)
	})
}

func TestHostsHandlerCannotLetADeniedCallerListen(t *testing.T) {
	inBubble(t, func(s setup) {
		var unsubscribed atomic.Int32
		mux := newMux(s, &resources.Options{Authorize: ownOnly}, echo("notes/{id}"))
		server := s.server(mux, &mcp.ServerOptions{
			SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
			UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { unsubscribed.Add(1); return nil },
		})
		s.opts.Token = &auth.TokenInfo{UserID: "ann"}
		ann := watch(s, s.connect(server), "app://notes/ann")
		s.opts.Token = &auth.TokenInfo{UserID: "bob"}
		c := s.connect(server)
		bob := watch(s, c, "app://notes/ann")
		check.Must(s, mux.Notify("app://notes/ann"))
		settle()
		equal(s, []bool{heard(ann), heard(bob)}, []bool{true, false})
		check.Must(s, c.Unsubscribe(s.Context(), &mcp.UnsubscribeParams{URI: "app://notes/ann"}))
		settle()
		equal(s, unsubscribed.Load(), 1)
	})
}

func TestTokenReachesEveryTransport(t *testing.T) {
	eachTransport(t, func(s setup) {
		s.opts.Token = &auth.TokenInfo{UserID: "ann"}
		mux, c := s.serve(&resources.Options{Authorize: ownOnly}, echo("notes/{id}"))
		equal(s, c.Text("app://notes/ann"), "app://notes/ann")
		wantError(s, c.Error("app://notes/bob"), s.notFoundCode(), "not found")
		equal(s, textOf(resources.WithToken(s.Context(), s.opts.Token), mux, "notes/ann"), "app://notes/ann")
		equal(s, textOf(s.Context(), mux, "notes/ann"), "error resource not found")
	})
}

// A stateful session's context keeps the token that opened it.
func TestTheLatestTokenCounts(t *testing.T) {
	var scope atomic.Value
	var refusals atomic.Int32
	scope.Store("admin")
	mux := newMux(t, &resources.Options{Authorize: func(_ context.Context, req *request) bool {
		if req.Token.Scopes[0] != "admin" {
			refusals.Add(1)
		}
		return req.Token.Scopes[0] == "admin"
	}}, echo("stats"))
	server := mux.NewServer(impl, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "peek"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: textOf(ctx, mux, "stats")}}}, nil, nil
	})
	s := setup{T: t, scope: func() string { return scope.Load().(string) }}
	s.opts.ProtocolVersion = legacy
	c := s.connectAs(server, "ann", nil)
	check.Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "app://stats"}))
	equal(t, toolText(callTool(t, c, "peek", "", "")), "app://stats")
	scope.Store("plain")
	equal(t, toolText(callTool(t, c, "peek", "", "")), "error resource not found")
	refusals.Store(0)
	check.Must(t, mux.Notify("app://stats"))
	check.Eventually(t, "the notification is refused", func() bool { return refusals.Load() > 0 })
}

func TestInstanceOfADeniedRouteIsHidden(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Route.Pattern != "app://d/secret/{+p}" }},
			enumerated("d/{+id}", ids("open", "secret/layoffs.txt")...), echo("d/secret/{+p}"))
		wantError(s, c.Error("app://d/secret/layoffs.txt"), s.notFoundCode(), "Resource not found")
		uris, _ := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://d/open"})
		equal(s, complete(s, c.ClientSession, "app://d/{+id}", "id", "", nil).Values, []string{"open"})
	})
}

func TestSuggestionsForADeniedFixedRoute(t *testing.T) {
	eachSetup(t, func(s setup) {
		opts := &resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.URI != "app://user/root" }}
		_, hiding := s.serve(opts, echo("users/{id}"), echo("user/root"))
		_, lacking := s.serve(opts, echo("users/{id}"))
		equal(s, suggestions(s, hiding.Error("app://user/root")), suggestions(s, lacking.Error("app://user/root")))
	})
}

func TestCompletionErrorAboutADeniedValueIsHidden(t *testing.T) {
	eachSetup(t, func(s setup) {
		r := echo("u/{id}/{note}")
		r.Complete = func(context.Context, *request, string, string) ([]string, error) {
			return nil, resources.Failf("bob/diary.yaml:3: bad indent")
		}
		_, c := s.serve(&resources.Options{Authorize: ownOnly}, r)
		equal(s, complete(s, c.ClientSession, "app://u/{id}/{note}", "note", "", map[string]string{"id": "bob"}).Values, nil)
	})
}

func TestSubscribingToDeniedLooksLikeMissing(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Var("id") != "secret" }},
			enumerated("d/{id}", ids("secret", "open")...))
		watch(s, c, "app://d/open")
		for _, uri := range []string{"app://d/secret", "app://d/nothing"} {
			_, err := c.Watch(uri)
			equal(s, wireError(s, err), c.Error(uri))
		}
	})
}

// Neither a slip elsewhere in the URI nor a bad query tells the two apart.
func TestMistakesDoNotTellDeniedFromMissing(t *testing.T) {
	eachSetup(t, func(s setup) {
		posts := resources.Typed(echo("users/{id}/posts{?limit}"), func(context.Context, *request, struct {
			ID    string
			Limit int
		}) (int, error) {
			return 0, resources.ErrNotFound
		})
		_, c := s.serve(&resources.Options{
			Authorize: func(_ context.Context, req *request) bool { return !strings.HasPrefix(req.Var("id"), "denied") },
		}, posts)
		for _, uri := range []string{"users/ID/posts", "user/ID/posts", "users/ID/x/posts", "users/ID/posts?limit=x", "users/ID/posts?nope=1"} {
			answer := func(id string) string {
				err := c.Error("app://" + strings.Replace(uri, "ID", id, 1))
				return strings.ReplaceAll(fmt.Sprint(err.Code, err.Message, string(err.Data)), id, "ID")
			}
			equal(s, answer("denied"), answer("absent"))
		}
	})
}
