package resources_test

// Each test here holds one thing that the sdk_*.go files assume of the SDK, on
// the bare SDK where it can. docs/architecture.md says what rests on each.

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// bareServer has templates that answer with their own text.
func bareServer(templates ...string) *mcp.Server {
	server := mcp.NewServer(impl, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	for _, template := range templates {
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: template, Name: "t"},
			func(context.Context, *mcp.ReadResourceRequest) (*result, error) { return resources.Text(template) })
	}
	return server
}

func TestSDKTriesTemplatesInByteOrder(t *testing.T) {
	for _, hosts := range []string{"app://{x}", "zzzz://{x}", "{+uri}", "{scheme}://{x}"} {
		c := resourcetest.Connect(t, bareServer(append(slices.Clone(resources.CatchAlls), hosts)...), nil)
		uri := "app://x"
		if strings.HasPrefix(hosts, "zzzz") {
			uri = "zzzz://x"
		}
		equal(t, c.Text(uri), hosts)
	}
}

func TestSDKTriesResourcesBeforeTemplates(t *testing.T) {
	server := bareServer("{+uri}")
	server.AddResource(&mcp.Resource{URI: "zzzz:own", Name: "own"}, hostHandler)
	equal(t, resourcetest.Connect(t, server, nil).Text("zzzz:own"), "host zzzz:own")
}

func TestSDKGivesEveryCanonicalURIToACatchAll(t *testing.T) {
	c := resourcetest.Connect(t, bareServer(resources.CatchAlls...), nil)
	for _, uri := range []string{"app://a/b%20c?d=e&f=g#h", "file:///", "urn:a:b", "git+ssh://u@h:22/x,y;z=1", "a.b-c://[::1]/!$'()*~"} {
		equal(t, slices.Contains(resources.CatchAlls, c.Text(uri)), true)
	}
	wantError(t, c.Error("app://a b"), -32602, "") // so the canonical spelling is passed down
}

func TestSDKAnswersListsThatMiddlewareMakesUp(t *testing.T) {
	server := bareServer("app://{x}")
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			read, ok := req.(*mcp.ReadResourceRequest)
			if !ok {
				return next(ctx, method, req)
			}
			res, err := next(ctx, "resources/templates/list", &mcp.ListResourceTemplatesRequest{Session: read.Session, Params: &mcp.ListResourceTemplatesParams{}})
			check.Must(t, err)
			return resources.Text(res.(*mcp.ListResourceTemplatesResult).ResourceTemplates[0].URITemplate)
		}
	})
	equal(t, resourcetest.Connect(t, server, nil).Text("other://x"), "app://{x}")
}

func TestSDKMissesWithResourceNotFoundError(t *testing.T) {
	server := bareServer("app://{x}")
	var missed atomic.Bool
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			res, err := next(ctx, method, req)
			missed.Store(resources.IsSDKNotFound(err))
			return res, err
		}
	})
	_ = resourcetest.Connect(t, server, nil).Error("other://x")
	equal(t, missed.Load(), true)
}

func TestSDKRunsLaterMiddlewareFirst(t *testing.T) {
	server := bareServer("app://{x}")
	for _, name := range []string{"earlier", "later"} {
		onRead(func(*mcp.ReadResourceRequest) error { return resources.Failf("%s", name) })(server)
	}
	equal(t, resourcetest.Connect(t, server, nil).Error("app://x").Message, "later")
}

func TestSDKPassesMetaToSendingMiddleware(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, nil, echo("x"))
		server := s.server(mux, nil)
		const room = 1000 // for repeats of the change, so that none blocks
		outer := make(chan map[string]any, room)
		server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "notifications/resources/updated" {
					outer <- req.GetParams().GetMeta()
				}
				return next(ctx, method, req)
			}
		})
		received := make(chan mcp.Meta, room)
		c := s.connectAs(server, "ann", &mcp.ClientOptions{
			ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { received <- req.Params.Meta },
		})
		check.Must(s, c.Subscribe(s.Context(), &mcp.SubscribeParams{URI: "app://x"}))
		var meta map[string]any
		for meta == nil {
			check.Must(s, mux.Notify("app://x"))
			select {
			case meta = <-outer:
			case <-time.After(100 * time.Millisecond): // not subscribed yet
			}
		}
		_, isText := meta["mcpres/announcedBy"].(string) // and no pointer of ours
		equal(s, isText, true)
		equal(s, receive(s, received)["mcpres/announcedBy"], nil)
	})
}

func TestSDKAnnouncesTheListWhenATemplateIsAddedAgain(t *testing.T) {
	inBubble(t, func(s setup) {
		server := bareServer("app://{x}")
		_, count := hearLists(s, s.Context(), server)
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "app://{x}", Name: "t"}, hostHandler)
		settle()
		equal(s, count.Load(), 1)
	})
}

func TestSDKEndsARequestsContextOnceItsReplyIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := make(chan context.Context, 1)
		server := bareServer()
		server.AddResource(&mcp.Resource{URI: "app://x", Name: "x"}, func(ctx context.Context, _ *mcp.ReadResourceRequest) (*result, error) {
			requests <- ctx
			return resources.Text("")
		})
		near, far := mcp.NewInMemoryTransports()
		stalled := &stallingTransport{Transport: far, resume: make(chan struct{})}
		session, err := server.Connect(t.Context(), stalled, nil)
		check.Must(t, err)
		defer session.Close()
		c, err := mcp.NewClient(impl, nil).Connect(t.Context(), near, nil)
		check.Must(t, err)
		defer c.Close()

		stalled.stall.Store(true)
		var wg sync.WaitGroup
		wg.Go(func() { read(t, c, "app://x") })
		ctx := <-requests
		synctest.Wait()
		check.Must(t, ctx.Err())
		close(stalled.resume)
		wg.Wait()
		synctest.Wait()
		equal(t, ctx.Err() != nil, true)
	})
}

func TestSDKMarksAListensNotificationsWithItsID(t *testing.T) {
	server := bareServer("app://{x}")
	ids := make(chan any, 3)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ids <- req.GetID().Raw()
			return next(ctx, method, req)
		}
	})
	server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ids <- req.GetParams().GetMeta()[mcp.MetaKeySubscriptionID]
			return next(ctx, method, req)
		}
	})
	c := rawConnect(t, server)
	c.send(7, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["app://x"]}`)
	equal(t, c.nextMethod(), "notifications/subscriptions/acknowledged")
	check.Must(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "app://x"}))
	equal(t, []any{<-ids, <-ids, <-ids}, []any{int64(7), int64(7), int64(7)})
}

func TestSDKEncodesAsEncodingJSONDoes(t *testing.T) {
	data, err := json.Marshal(&result{Cacheable: mcp.Cacheable{CacheScope: "private"}, Contents: []*mcp.ResourceContents{{URI: "u", MIMEType: "m", Text: "<"}}})
	check.Must(t, err)
	equal(t, string(data), `{"ttlMs":0,"cacheScope":"private","contents":[{"uri":"u","mimeType":"m","text":"\u003c"}]}`)
}
