package resources_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

var errGuard = &jsonrpc.Error{Code: 403, Message: "guard says no"}

// onRead is a host's middleware, which may refuse a read.
func onRead(judge func(req *mcp.ReadResourceRequest) error) func(*mcp.Server) {
	return func(server *mcp.Server) {
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if read, ok := req.(*mcp.ReadResourceRequest); ok {
					if err := judge(read); err != nil {
						return nil, err
					}
				}
				return next(ctx, method, req)
			}
		})
	}
}

func TestHostRefusalsStand(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, nil, reading("u/{id}", func(_ context.Context, req *request) (*result, error) {
			if req.Var("id") != "open" {
				s.Errorf("%s was read", req.URI)
			}
			return resources.Text("open")
		}))
		refuse := func(id string, refusal error) func(*mcp.Server) {
			return onRead(func(read *mcp.ReadResourceRequest) error {
				if req, err := mux.Lookup(read.Params.URI); err == nil && req.Var("id") == id {
					return refusal
				}
				return nil
			})
		}
		server := s.server(mux, nil, refuse("early", errGuard), refuse("dis guised", mcp.ResourceNotFoundError("x")))
		refuse("late", errGuard)(server)
		c := s.connect(server)
		for _, uri := range []string{"app://u/early", "APP://u/%65arly/?", "app://u/late", "app://U/late/"} {
			wantError(s, c.Error(uri), 403, "guard")
		}
		wantError(s, c.Error("app://u/dis guised"), jsonrpc.CodeInvalidParams, "not found")
		equal(s, c.Text("app://u/open"), "open")
	})
}

func TestEarlierMiddlewareGetsTheCanonicalSpelling(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	s := setup{T: t, mount: true}
	c := s.connect(s.server(newMux(t, nil, echo("u/{id}")), nil, onRead(func(req *mcp.ReadResourceRequest) error {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, req.Params.URI)
		return nil
	})))
	equal(t, read(t, c.ClientSession, "APP://U/é x/?").Contents[0].URI, "APP://U/é x/?")
	_ = c.Error("APP://not/ours é")
	equal(t, seen, []string{"app://u/%C3%A9%20x", "APP://not/ours é"})
}

func TestEarlierMiddlewareMayRewrite(t *testing.T) {
	s := setup{T: t, mount: true}
	c := s.connect(s.server(newMux(t, nil, echo("u/{id}")), nil, onRead(func(req *mcp.ReadResourceRequest) error {
		req.Params.URI = strings.NewReplacer("u/me", "u/7", "old://", "app://").Replace(req.Params.URI)
		return nil
	})))
	equal(t, c.Text("app://u/me"), "app://u/7")
	equal(t, c.Text("old://u/8"), "app://u/8")
}

func TestHostsOwnThingsWin(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, nil, echo("u/{id}"), echo("t/{id}"), echo("both"), echo("any/{id}"))
		server := s.server(mux, &mcp.ServerOptions{PageSize: 2}, func(server *mcp.Server) {
			for _, uri := range []string{"app://both", "app://u/a@b", "app://u/missing", "other://x"} {
				server.AddResource(&mcp.Resource{URI: uri, Name: "host"}, hostHandler)
			}
		})
		for _, template := range []string{"app://t/{id}{?rev}", "{scheme}://any/{id}", "urn:{id}"} {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: template, Name: "host"}, hostHandler)
		}
		server.AddPrompt(&mcp.Prompt{Name: "p"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Description: "host"}, nil
		})
		c := s.connect(server)

		for _, uri := range []string{"app://both", "app://u/a@b", "other://x", "app://t/1", "app://t/1?rev=2", "app://any/1", "x://any/1", "urn:1"} {
			equal(s, c.Text(uri), "host "+uri)
		}
		equal(s, read(s, c.ClientSession, "APP://both/").Contents[0], &mcp.ResourceContents{URI: "APP://both/", Text: "host app://both"})
		equal(s, c.Text("app://u/1"), "app://u/1")
		for _, uri := range []string{"app://u/missing", "app://t/missing"} {
			equal(s, c.Error(uri).Message, "Resource not found") // the host's answer, not our route's
		}
		uris, templates := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://both", "app://u/a@b", "app://u/missing", "other://x"})
		equal(s, templates, []string{"app://t/{id}{?rev}", "urn:{id}", "{scheme}://any/{id}", "app://any/{id}", "app://t/{id}", "app://u/{id}"})
		prompt, err := c.GetPrompt(s.Context(), &mcp.GetPromptParams{Name: "p"})
		check.Must(s, err)
		equal(s, prompt.Description, "host")
	})
}

func TestSetCacheable(t *testing.T) {
	eachSetup(t, func(s setup) {
		opts := &mcp.ServerOptions{SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.TTLMs += 5 }}
		r := echo("x")
		r.Cacheable.TTLMs = 10
		c := s.connect(s.server(newMux(s, nil, r), opts))
		equal(s, read(s, c.ClientSession, "app://x").Cacheable, mcp.Cacheable{TTLMs: 15, CacheScope: "private"})
		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, list.TTLMs, 5)

		guarded := newMux(s, &resources.Options{Authorize: func(context.Context, *request) bool { return true }}, r)
		list, err = s.connect(s.server(guarded, opts)).ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, list.Cacheable, mcp.Cacheable{TTLMs: 5, CacheScope: "private"})
	})
}

func TestSecondMux(t *testing.T) {
	eachSetup(t, func(s setup) {
		small := &resources.Options{PageSize: 2}
		first := newMux(s, small, echo("a1"), echo("a2"), echo("a3"), enumerated("first/{id}", ids("x")...), echo("second/fixed"))
		second := newMux(s, small, echo("b1"), enumerated("second/{id}", ids("y z")...))
		server := s.server(first, second.ServerOptions(nil))
		second.Mount(server)
		second.Mount(server)
		c := s.connect(server)

		for uri, want := range map[string]string{"APP://first/x/": "app://first/x", "app://second/y z": "app://second/y%20z", "APP://second/fixed": "app://second/fixed"} {
			equal(s, read(s, c.ClientSession, uri).Contents[0], &mcp.ResourceContents{URI: uri, MIMEType: "text/plain", Text: want})
		}
		uris, templates := listURIs(s, c.ClientSession)
		equal(s, uris, []string{"app://a1", "app://a2", "app://a3", "app://first/x", "app://second/fixed", "app://b1", "app://second/y%20z"})
		equal(s, templates, []string{"app://first/{id}", "app://second/{id}"})
		equal(s, suggestions(s, c.Error("app://c1"))[:2], []string{"app://a1", "app://b1"})
		wantError(s, c.Error("app://second/.."), -32602, `".."`)
		wantError(s, c.Error("app://first/.."), -32602, `".."`)
		equal(s, complete(s, c.ClientSession, "app://first/{id}", "id", "", nil).Values, []string{"x"})
		equal(s, complete(s, c.ClientSession, "app://second/{id}", "id", "", nil).Values, []string{"y z"})
		for uri, mux := range map[string]*resources.Mux{"app://a1": first, "app://b1": second} {
			changes, err := c.Watch(uri)
			check.Must(s, err)
			check.Must(s, mux.Notify(uri))
			receive(s, changes)
		}
	})
}

func TestMountWithoutOptionsGivesListsAndReads(t *testing.T) {
	server := mcp.NewServer(impl, nil)
	newMux(t, nil, echo("x")).Mount(server)
	c := resourcetest.Connect(t, server, nil)
	equal(t, c.Text("app://x"), "app://x")
	equal(t, c.InitializeResult().Capabilities.Resources, &mcp.ResourceCapabilities{ListChanged: true})
	if _, err := c.Watch("app://x"); err == nil {
		t.Error("a subscription was accepted")
	}
}

func TestMountingCostsNothingPerRoute(t *testing.T) {
	cost := func(n int) float64 {
		mux := resources.NewMux(nil)
		for i := range n {
			check.Must(t, mux.Add("app://", echo(fmt.Sprintf("r%d/{id}", i))))
		}
		return testing.AllocsPerRun(50, func() { mux.NewServer(impl, nil) })
	}
	if one, many := cost(1), cost(1000); many > one+2 {
		t.Errorf("%v allocations with one route, and %v with 1,000", one, many)
	}
}

func TestMuxKeepsNoServerAlive(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, &resources.Options{Middleware: []resources.Middleware{resources.Cache(nil)}}, echo("x"))
		var used weak.Pointer[mcp.Server]
		s.Run("use", func(t *testing.T) {
			server := s.server(mux, nil)
			used = weak.Make(server)
			c := resourcetest.Connect(t, server, &s.opts)
			c.Text("app://x")
			changes, err := c.Watch("app://x")
			check.Must(t, err)
			check.Must(t, mux.Notify("app://x"))
			receive(t, changes)
		})
		check.Eventually(s, "the server is collected", func() bool {
			runtime.GC()
			return used.Value() == nil
		})
		check.Must(s, mux.Add("app://", echo("y")))
	})
}

func TestEarlierMiddlewareMayReplaceTheContext(t *testing.T) {
	s := setup{T: t, mount: true}
	c := s.connect(s.server(newMux(t, nil, echo("u/{id}")), nil, func(server *mcp.Server) {
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "resources/read" {
					ctx = context.Background()
				}
				return next(ctx, method, req)
			}
		})
	}))
	equal(t, c.Text("app://u/a b"), "app://u/a%20b")
}

func TestReadCostsTheSameHoweverManyResourcesTheHostHas(t *testing.T) {
	eachSetup(t, func(s setup) {
		cost := func(n int) float64 {
			server := s.server(newMux(s, nil, echo("x")), nil)
			for i := range n {
				server.AddResource(&mcp.Resource{URI: fmt.Sprint("host://r/", i), Name: "r"}, hostHandler)
			}
			c := s.connect(server)
			return testing.AllocsPerRun(20, func() {
				c.Text("app://x")
				c.Text("APP://x/")
				c.Text("app://x?")
			})
		}
		if few, many := cost(1000), cost(10_000); many > few*1.5 {
			s.Errorf("%v allocations beside 1,000 resources, and %v beside 10,000", few, many)
		}
	})
}

// Beside many resources the host is asked another way, with the same outcome.
func TestHostsOwnSpellingWinsBesideManyResources(t *testing.T) {
	eachSetup(t, func(s setup) {
		var guarded atomic.Bool
		server := s.server(newMux(s, nil, echo("u/{id}")), nil, onRead(func(req *mcp.ReadResourceRequest) error {
			if guarded.Load() && req.Params.URI != "app://u/1" {
				return errGuard
			}
			return nil
		}))
		for i := range 600 {
			server.AddResource(&mcp.Resource{URI: fmt.Sprint("host://r/", i), Name: "r"}, hostHandler)
		}
		c := s.connect(server)
		equal(s, c.Text("app://u/a@b"), "app://u/a%40b")
		for _, uri := range []string{"app://u/a@b", "app://u/é", "app://u/@missing"} {
			server.AddResource(&mcp.Resource{URI: uri, Name: "host"}, hostHandler)
		}
		equal(s, c.Text("app://u/a@b"), "host app://u/a@b")
		equal(s, c.Text("app://u/é"), "host app://u/é")
		equal(s, c.Error("app://u/@missing").Message, "Resource not found")
		equal(s, c.Text("app://u/è"), "app://u/%C3%A8")
		if s.mount { // then the guard is given the canonical spelling
			guarded.Store(true)
			equal(s, c.Text("APP://u/1"), "app://u/1")
			wantError(s, c.Error("APP://u/2"), 403, "guard")
		}
	})
}

func TestHostsCapabilitiesStand(t *testing.T) {
	eachSetup(t, func(s setup) {
		for _, want := range []*mcp.ResourceCapabilities{{}, {Subscribe: true}} {
			c := s.connect(s.server(newMux(s, nil, echo("x")), &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Resources: want}}))
			equal(s, c.InitializeResult().Capabilities.Resources, want)
			_, err := c.Watch("app://x")
			equal(s, err == nil, want.Subscribe)
		}
	})
}

func TestHostsToolIsKept(t *testing.T) {
	eachSetup(t, func(s setup) {
		log := new(logBuffer)
		mux := newMux(s, &resources.Options{Logger: log.logger()}, echo("x"))
		server := s.server(mux, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "search_resources"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "host"}}}, nil, nil
		})
		mux.AddTools(server)
		mux.AddTools(server)
		c := s.connect(server).ClientSession
		equal(s, toolText(callTool(s, c, "search_resources", "query", "x")), "host")
		equal(s, toolText(callTool(s, c, "read_resource", "uri", "app://x")), "app://x")
		equal(s, []int{strings.Count(log.String(), "search_resources"), strings.Count(log.String(), "read_resource")}, []int{2, 0})
	})
}
