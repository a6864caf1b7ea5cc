package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/traceparent"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// library returns a Mux with a fixed resource, and a template that has instances.
func library() *resources.Mux {
	icons, notes := []mcp.Icon{{Source: "data:,x"}}, &mcp.Annotations{Priority: 0.5}
	logo := resources.Route{
		Pattern: "lib://logo", Name: "logo", Title: "Logo", Description: "The logo.", MIMEType: "image/x-logo",
		Size: 3, Icons: icons, Meta: mcp.Meta{"k": "v"}, Annotations: notes,
		Cacheable: mcp.Cacheable{TTLMs: 60_000, CacheScope: "public"},
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{
				{Blob: []byte{0, 1, 255}, Meta: mcp.Meta{"k": "v"}}, {URI: "lib://books/emma", Text: "credit"},
			}}, nil
		},
	}
	books := echo("lib://books/{title}{?format}")
	books.Icons, books.Meta = icons, mcp.Meta{"k": "t"}
	books.List = func(_ context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
		for _, title := range []string{"dracula", "dune", "emma"} {
			yield(resources.Instance{Vars: resources.Vars{"title": title}, Title: title, Size: 9, Icons: icons, Meta: mcp.Meta{"k": title}, Annotations: notes})
		}
		return nil
	}
	return muxOf(nil, logo, books)
}

func complete(t *testing.T, c *resourcetest.Client, template, name, prefix string) mcp.CompletionResultDetails {
	return check.Value(c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
		Argument: mcp.CompleteParamsArgument{Name: name, Value: prefix},
	})).Completion
}

// Through the gateway a client gets what it would get directly, but for the prefix.
func TestMirrorsTheUpstream(t *testing.T) {
	eachLink(t, func(t *testing.T, l link) {
		for _, prefix := range []string{"", "up+", "app://up/"} {
			server := library().NewServer(impl, nil)
			direct := resourcetest.Connect(t, server, nil)
			c := gateway(t, startUpstream(t, l, server), nil, remote.Options{Prefix: prefix})
			all := func(c *resourcetest.Client, prefix string) string {
				return string(check.Value(json.Marshal([]any{
					check.Value(c.ListResources(t.Context(), nil)).Resources,
					check.Value(c.ListResourceTemplates(t.Context(), nil)).ResourceTemplates,
					check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: prefix + "lib://logo"})).Contents,
					complete(t, c, prefix+"lib://books/{title}{?format}", "title", "d"),
				})))
			}
			want := strings.NewReplacer(`"uri":"`, `"uri":"`+prefix, `"uriTemplate":"`, `"uriTemplate":"`+prefix).Replace(all(direct, ""))
			if diff := cmp.Diff(want, all(c, prefix)); diff != "" {
				t.Errorf("prefix %q: %s", prefix, diff)
			}
			equal(t, c.Text(prefix+"lib://books/a%2Fb c?format=md"), "lib://books/a%2Fb%20c?format=md")
		}
	})
}

func TestResultsAreNeverPublic(t *testing.T) {
	c := gateway(t, startUpstream(t, inMemory, library().NewServer(impl, nil)), nil, remote.Options{})
	res := check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "lib://logo"}))
	equal(t, res.Cacheable, mcp.Cacheable{TTLMs: 60_000, CacheScope: "private"})
}

func TestListsEveryPageAndInstance(t *testing.T) {
	server := mcp.NewServer(impl, &mcp.ServerOptions{PageSize: 100})
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "n://{i}", Name: "n", Meta: mcp.Meta{"k": "v"}}, nil)
	for i := range 450 {
		server.AddResource(&mcp.Resource{URI: fmt.Sprint("n://", i), Name: "n"}, nil)
	}
	c := gateway(t, startUpstream(t, inMemory, server), &resources.Options{PageSize: 70}, remote.Options{})
	equal(t, listed(t, c.ClientSession), listed(t, resourcetest.Connect(t, server, nil).ClientSession))
	equal(t, len(check.Value(c.ListResources(t.Context(), nil)).Resources[0].Meta), 0)
	// This upstream has no completion, so its list supplies the values.
	equal(t, fmt.Sprint(complete(t, c, "n://{i}", "i", "44").Values), "[44 440 441 442 443 444 445 446 447 448 449]")
}

func TestCompletionSaysThatThereIsMore(t *testing.T) {
	route := echo("n://{shelf}/{i}")
	route.Complete = func(_ context.Context, req *resources.Request, _, _ string) (values []string, _ error) {
		for i := range 150 {
			values = append(values, fmt.Sprint(req.Var("shelf"), i))
		}
		return values, nil
	}
	c := gateway(t, startUpstream(t, inMemory, muxOf(nil, route).NewServer(impl, nil)), nil, remote.Options{})
	got := check.Value(c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: route.Pattern},
		Argument: mcp.CompleteParamsArgument{Name: "i"},
		Context:  &mcp.CompleteContext{Arguments: map[string]string{"shelf": "top"}},
	})).Completion
	equal(t, fmt.Sprintln(len(got.Values), got.Values[0], got.HasMore), "100 top0 true\n")
}

func TestUnlistedQueryKeysReachTheUpstream(t *testing.T) {
	template, fixed := echo("a://dir/{+path}"), echo("a://root")
	template.ParsesURI, fixed.ParsesURI = true, true
	c := gateway(t, startUpstream(t, inMemory, muxOf(nil, template, fixed).NewServer(impl, nil)), nil, remote.Options{})
	equal(t, listed(t, c.ClientSession), "a://dir/{+path} a://root")
	equal(t, c.Text("a://dir/x?grep=y"), "a://dir/x?grep=y")
	equal(t, c.Text("a://root?grep=y"), "a://root?grep=y")
}

func TestUpstreamWithoutAListOfTemplates(t *testing.T) {
	server := listing("a://b")
	answer(server, "resources/templates/list", func(context.Context, mcp.Request) (mcp.Result, error) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"}
	})
	equal(t, gateway(t, startUpstream(t, inMemory, server), nil, remote.Options{}).Text("a://b"), "a://b")
}

func TestErrorsAreKept(t *testing.T) {
	const missing = "Resource not found: up+e://x"
	kept := []*jsonrpc.Error{
		{Code: 4290, Message: "slow down", Data: json.RawMessage(`{"retryAfter":3}`)},
		{Code: -32602, Message: "x must be a number"},
		{Code: -32603, Message: "the disk is full"},
	}
	notFound := map[*jsonrpc.Error]string{
		{Code: -32002, Message: "Resource not found"}:                         missing,
		{Code: -32602, Message: "MCP error -32602: Resource e://x not found"}: missing,
		{Code: -32002, Message: "Unknown resource: 'e://x'"}:                  missing,
		{Code: -32602, Message: "Resource not found: e://x (it was deleted)"}: missing + " (it was deleted)",
		{Code: -32002, Message: "no such user"}:                               missing + " (no such user)",
	}
	eachLink(t, func(t *testing.T, l link) {
		var failure atomic.Pointer[jsonrpc.Error]
		server := listing("e://{name}")
		answer(server, "resources/read", func(context.Context, mcp.Request) (mcp.Result, error) { return nil, failure.Load() })
		mux := resources.NewMux(nil)
		mount(t, mux, startUpstream(t, l, server).connect, remote.Options{Prefix: "up+"})

		for version, notFoundCode := range map[string]int64{legacy: -32002, modern: -32602} {
			c := resourcetest.Connect(t, mux.NewServer(impl, nil), &resourcetest.Options{ProtocolVersion: version})
			for _, sent := range kept {
				failure.Store(sent)
				if diff := cmp.Diff(sent, c.Error("up+e://x")); diff != "" {
					t.Error(diff)
				}
			}
			for sent, want := range notFound {
				failure.Store(sent)
				got := c.Error("up+e://x")
				equal(t, got.Message, want)
				equal(t, got.Code, notFoundCode)
			}
		}
	})
}

func TestAuthorizeGovernsTheUpstream(t *testing.T) {
	upstreamMux := library()
	check.Must(t, upstreamMux.Add("", echo("lib://books/dunes")))
	opts := &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool { return !strings.Contains(req.URI, "dune") }}
	c := gateway(t, startUpstream(t, inMemory, upstreamMux.NewServer(impl, nil)), opts, remote.Options{Prefix: "up+"})
	equal(t, listed(t, c.ClientSession), "up+lib://books/dracula up+lib://books/emma up+lib://books/{title}{?format} up+lib://logo")
	equal(t, c.Error("up+lib://books/dune").Message, "Resource not found: up+lib://books/dune")
	equal(t, fmt.Sprint(complete(t, c, "up+lib://books/{title}{?format}", "title", "d").Values), "[dracula]")
}

func TestMissSuggestsPrefixedURIs(t *testing.T) {
	server := listing("lib://books/{title}", "lib://books/emma")
	answer(server, "resources/read", func(context.Context, mcp.Request) (mcp.Result, error) {
		return nil, mcp.ResourceNotFoundError("lib://books/ema")
	})
	c := gateway(t, startUpstream(t, inMemory, server), nil, remote.Options{Prefix: "up+"})
	contains(t, string(c.Error("up+lib://books/ema").Data), `"suggestions":["up+lib://books/emma"]`)
}

// whoAsks returns an upstream whose one resource tells what came with the read.
// It allows caching, as the SDK's client would then mix up its callers.
func whoAsks(t *testing.T) *upstream {
	return startUpstream(t, link{modern, true}, muxOf(nil, resources.Route{
		Pattern: "who://me", Name: "me", Cacheable: mcp.Cacheable{TTLMs: 60_000},
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text(fmt.Sprintf("%q %v", req.Header.Get("Authorization"), req.MCP.Params.Meta["mine"]))
		},
	}).NewServer(impl, nil))
}

func TestNothingOfTheCallersIsPassedOn(t *testing.T) {
	up, mux := whoAsks(t), resources.NewMux(nil)
	mount(t, mux, remote.URL(up.web.URL, up.web.Client()), remote.Options{})
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), &resourcetest.Options{HTTP: true, Token: &auth.TokenInfo{UserID: "ann"}})
	res := check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "who://me", Meta: mcp.Meta{"mine": "secret"}}))
	equal(t, res.Contents[0].Text, `"" <nil>`)
}

func TestHostCanActForEachCaller(t *testing.T) {
	up, mux := whoAsks(t), resources.NewMux(nil)
	tokens := map[string]string{"ann": "a-token", "bob": "b-token"}
	mount(t, mux, remote.URL(up.web.URL, &http.Client{Transport: asCaller{tokens, up.web.Client().Transport}}), remote.Options{})
	for user, token := range tokens {
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), &resourcetest.Options{HTTP: true, Token: &auth.TokenInfo{UserID: user}})
		equal(t, c.Text("who://me"), `"Bearer `+token+`" <nil>`)
	}
}

func TestMountFails(t *testing.T) {
	up := startUpstream(t, inMemory, library().NewServer(impl, nil))
	mux := muxOf(nil, echo("lib://books/{id}"))
	failure := func(ctx context.Context, connect remote.ConnectFunc, opts remote.Options) string {
		opts.Logger = quiet
		_, err := remote.Mount(ctx, mux, connect, &opts)
		return fmt.Sprint(err)
	}
	contains(t, failure(t.Context(), up.connect, remote.Options{}), `conflicts with "lib://books/{id}"`)
	for _, prefix := range []string{"/up/", "app://{tenant}/", "a b", "app://x?", "app://é/"} {
		contains(t, failure(t.Context(), up.connect, remote.Options{Prefix: prefix}), "cannot start a URI")
	}
	contains(t, failure(t.Context(), remote.Command("mcpres-no-such-program"), remote.Options{}), "mcpres-no-such-program")

	silent := func(ctx context.Context, _ *mcp.Client) (*mcp.ClientSession, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	contains(t, failure(t.Context(), silent, remote.Options{Timeout: time.Millisecond}), "no answer within 1ms")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	contains(t, failure(ctx, silent, remote.Options{}), "deadline exceeded")

	equal(t, listed(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil).ClientSession), "lib://books/{id}")
}

func TestCloseRemovesOnlyItsRoutes(t *testing.T) {
	up, mux := startUpstream(t, inMemory, listing("a://b")), muxOf(nil, echo("own://x"))
	first := mount(t, mux, up.connect, remote.Options{Prefix: "one+"})
	mount(t, mux, up.connect, remote.Options{Prefix: "two+"})
	first.Close()
	equal(t, listed(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil).ClientSession), "own://x two+a://b")
}

func TestTraceGoesOnToTheUpstream(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	eachLink(t, func(t *testing.T, l link) {
		server := listing("a://b")
		answer(server, "resources/read", func(_ context.Context, req mcp.Request) (mcp.Result, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "a://b", Text: fmt.Sprint(req.GetParams().GetMeta()["traceparent"])}}}, nil
		})
		mux := resources.NewMux(nil)
		mount(t, mux, startUpstream(t, l, server).connect, remote.Options{})
		ctx := traceparent.With(t.Context(), func(context.Context) map[string]string { return map[string]string{"traceparent": parent} })
		equal(t, check.Value(mux.Read(ctx, "a://b")).Contents[0].Text, parent)
	})
}

func TestUnlistedURIsGoUp(t *testing.T) {
	up := startUpstream(t, inMemory, listing("a://listed", "a://dir/{name}"))
	opts := &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool { return !strings.Contains(req.URI, "secret") }}
	for _, prefix := range []string{"", "up+", "app://up/"} {
		c := gateway(t, up, opts, remote.Options{Prefix: prefix})
		equal(t, listed(t, c.ClientSession), prefix+"a://dir/{name} "+prefix+"a://listed")
		for _, uri := range []string{"a://other", "a://dir/x/y?version=3", "a://listed?version=3", "a://dir/x?version=3#top", "a:///x%2Fy", "a:opaque"} {
			equal(t, c.Text(prefix+uri), uri)
		}
		for _, uri := range []string{prefix + "a://secret", prefix + "a://%73ecret", "else+a://other"} {
			contains(t, c.Error(uri).Message, "not found")
		}
	}
	equal(t, gateway(t, up, nil, remote.Options{Prefix: "app://up/"}).Text("app://up/b://other"), "b://other")
}

func TestUpstreamsMayShareAScheme(t *testing.T) {
	mux := muxOf(nil, echo("a://own/{name}"))
	mount(t, mux, startUpstream(t, inMemory, listing("a://one")).connect, remote.Options{})
	mount(t, mux, startUpstream(t, inMemory, listing("a://two")).connect, remote.Options{})
	equal(t, listed(t, resourcetest.Connect(t, mux.NewServer(impl, nil), nil).ClientSession), "a://one a://own/{name} a://two")
}

func TestLargeErrorsFitTheBudget(t *testing.T) {
	server := listing("a://b")
	long := strings.Repeat("<é", 1<<20)
	answer(server, "resources/read", func(context.Context, mcp.Request) (mcp.Result, error) {
		return nil, &jsonrpc.Error{Code: 7, Message: "why: " + long[:3<<16], Data: json.RawMessage(`"` + long + `"`)}
	})
	got := gateway(t, startUpstream(t, inMemory, server), &resources.Options{View: view.New(2000)}, remote.Options{}).Error("a://b")
	equal(t, got.Code, 7)
	contains(t, got.Message, "why: <é")
	contains(t, got.Message, "bytes of data are left out")
	if size := len(check.Value(json.Marshal(got))); size > 2000 {
		t.Errorf("the error has %d bytes", size)
	}
}
