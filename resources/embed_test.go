package resources_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func TestEmbedShowsOnlyWhatIsFit(t *testing.T) {
	eachTransport(t, func(s setup) {
		log := new(logBuffer)
		mux := newMux(s, &resources.Options{Authorize: ownOnly, Logger: log.logger()},
			enumerated("notes/{id}", ids("ann", "bob")...), returning("png", ok(resources.Blob([]byte(pngMark), "image/png"))),
			failing("db", errors.New("dial postgres://app:hunter2@db")), failing("own", &jsonrpc.Error{Code: 42, Message: "mine"}),
			reading("panic", func(context.Context, *request) (*result, error) { panic("hunter2") }))
		server := s.server(mux, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "show"}, func(ctx context.Context, _ *mcp.CallToolRequest, in struct{ URI string }) (*mcp.CallToolResult, any, error) {
			contents, err := mux.Embed(ctx, in.URI)
			return &mcp.CallToolResult{Content: contents}, nil, err
		})
		server.AddPrompt(&mcp.Prompt{Name: "show"}, func(ctx context.Context, _ *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			_, err := mux.Embed(ctx, "app://db")
			return nil, err
		})
		s.opts.Token = &auth.TokenInfo{UserID: "ann"}
		c := s.connect(server).ClientSession
		show := func(uri string) *mcp.CallToolResult { return callTool(s, c, "show", "URI", "app://"+uri) }

		equal(s, show("notes/ann").Content, []mcp.Content{
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "app://notes/ann", MIMEType: "text/plain", Text: "app://notes/ann"}},
		})
		equal(s, show("png").Content, []mcp.Content{&mcp.ImageContent{Data: []byte(pngMark), MIMEType: "image/png"}})
		for uri, want := range map[string]string{
			"db": "internal error (id ", "panic": "internal error (id ", "own": "mine",
			"notes/bob": "Resource not found: app://notes/bob", "notes/an": "Did you mean:\napp://notes/ann",
		} {
			if res := show(uri); !res.IsError || !strings.Contains(toolText(res), want) || strings.Contains(toolText(res), "hunter2") {
				s.Errorf("%s: got %q", uri, toolText(res))
			}
		}
		_, err := c.GetPrompt(s.Context(), &mcp.GetPromptParams{Name: "show"})
		equal(s, strings.HasPrefix(wireError(s, err).Message, "internal error (id "), true)
		equal(s, strings.Contains(log.String(), "embed_test.go"), true)
		_, err = mux.Embed(s.Context(), "app://nothing")
		equal(s, errors.Is(err, resources.ErrNotFound), true)
	})
}

func TestLinkAndURIFor(t *testing.T) {
	eachSetup(t, func(s setup) {
		size := int64(7)
		about, notes := echo("about"), echo("notes/{id}")
		about.Size, about.Title, notes.Name, notes.MIMEType = size, "About", "note", "text/markdown"
		mux := newMux(s, &resources.Options{Authorize: ownOnly, View: showKeys(0)}, about, notes)
		server := s.server(mux, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "link"}, func(ctx context.Context, _ *mcp.CallToolRequest, in struct{ URI string }) (*mcp.CallToolResult, any, error) {
			link, err := mux.Link(ctx, in.URI)
			if err != nil {
				return nil, nil, err
			}
			equal(s, mux.Allows(ctx, in.URI), true)
			return &mcp.CallToolResult{Content: []mcp.Content{link}}, nil, nil
		})
		s.opts.Token = &auth.TokenInfo{UserID: "a n"}
		c := s.connect(server).ClientSession

		uri, err := mux.URIFor("note", resources.Vars{"id": "a n"})
		check.Must(s, err)
		equal(s, callTool(s, c, "link", "URI", uri+"?lines=1-2").Content, []mcp.Content{&mcp.ResourceLink{URI: "app://notes/a%20n?lines=1-2", Name: "a n", MIMEType: "text/markdown"}})
		equal(s, callTool(s, c, "link", "URI", "APP://about").Content, []mcp.Content{&mcp.ResourceLink{URI: "app://about", Name: "about", Title: "About", Size: &size}})
		equal(s, toolText(callTool(s, c, "link", "URI", "app://notes/bob")), "Resource not found: app://notes/bob")
		equal(s, mux.Allows(s.Context(), uri), false)

		check.Must(s, mux.Add("other://", notes))
		_, err = mux.URIFor("note", resources.Vars{"id": "1"})
		equal(s, strings.Contains(err.Error(), "both named"), true)
		uri, err = mux.URIFor("other://notes/{id}", resources.Vars{"id": "1"})
		check.Must(s, err)
		equal(s, uri, "other://notes/1")
	})
}

func TestURIForForgetsARemovedRoute(t *testing.T) {
	old, replacement := echo("old/{id}"), echo("new/{id}")
	old.Name, replacement.Name = "item", "item"
	mux := newMux(t, nil, old, reading("link", func(_ context.Context, req *request) (*result, error) {
		uri, err := req.URIFor("item", resources.Vars{"id": "1"})
		if err != nil {
			return nil, err
		}
		return resources.Text(uri)
	}))
	mux.Remove("app://old/{id}")
	equal(t, textOf(t.Context(), mux, "link"), `error no route is named "item" under "app://"`)
	check.Must(t, mux.Add("app://", replacement))
	equal(t, textOf(t.Context(), mux, "link"), "app://new/1")
}

func TestFromSDK(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux, c := s.serve(nil, reading("u/{id}", resources.FromSDK(func(ctx context.Context, req *mcp.ReadResourceRequest) (*result, error) {
			if req.Extra.TokenInfo != nil {
				return resources.Text(req.Extra.TokenInfo.UserID)
			}
			return hostHandler(ctx, req)
		})))
		equal(s, c.Text("APP://u/a b"), "host app://u/a%20b")
		wantError(s, c.Error("app://u/missing"), s.notFoundCode(), "Resource not found: app://u/missing")
		equal(s, textOf(s.Context(), mux, "u/1"), "host app://u/1")
		equal(s, textOf(resources.WithToken(s.Context(), &auth.TokenInfo{UserID: "ann"}), mux, "u/1"), "ann")
	})
}

func TestRequestReadGoesThroughMiddleware(t *testing.T) {
	shout := func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *request) (*result, error) {
			res, err := next(ctx, req)
			if err != nil {
				return nil, err
			}
			return resources.Text(strings.ToUpper(res.Contents[0].Text))
		}
	}
	notes := echo("notes/{id}")
	notes.Middleware = []resources.Middleware{shout}
	mux := newMux(t, &resources.Options{Authorize: ownOnly, View: showKeys(0)}, notes, reading("peek/{whose}", func(ctx context.Context, req *request) (*result, error) {
		equal(t, []bool{req.HasMiddleware(), req.HasView()}, []bool{false, true})
		return req.Read(ctx, "app://notes/"+req.Var("whose"))
	}))
	ctx := resources.WithToken(t.Context(), &auth.TokenInfo{UserID: "ann"})
	equal(t, textOf(ctx, mux, "peek/ann"), "APP://NOTES/ANN")
	equal(t, textOf(ctx, mux, "peek/bob"), "error resource not found")
	equal(t, textOf(ctx, mux, "peek/ann%3Flines=1"), `error invalid URI: a read from inside another is whole, and takes no "lines"`)
	req, err := mux.Lookup("app://notes/ann")
	check.Must(t, err)
	equal(t, req.HasMiddleware(), true)
}

func TestFromSDKGetsWhatTheClientSent(t *testing.T) {
	eachSetup(t, func(s setup) {
		mux := newMux(s, &resources.Options{View: showKeys(0), Authorize: ownOnly, Middleware: []resources.Middleware{resources.Cache(nil)}},
			reading("f/{+path}{?v}", resources.FromSDK(hostHandler)), reading("admin/{n}", resources.FromSDK(hostHandler)))
		c := s.connect(s.server(mux, &mcp.ServerOptions{CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"a"}}}, nil
		}}))
		for _, uri := range []string{"app://f/a/b", "app://f/a%2Fb", "app://f/a/b?version=3", "app://f/a/b?version=4&v=%2B&version=5#top"} {
			content := read(s, c.ClientSession, uri).Contents[0]
			equal(s, []string{content.URI, content.Text}, []string{uri, "host " + uri})
		}
		equal(s, c.Text("APP://F/a%2Fb?lines=1&x=y"), "host app://f/a%2Fb?x=y lines=1")
		equal(s, check.Value(mux.Link(s.Context(), "app://f/a%2Fb?x=y")).URI, "app://f/a%2Fb?x=y")
		wantError(s, c.Error("app://f/a?v=1&v=2"), -32602, "repeated") // Authorize would see only one
		equal(s, complete(s, c.ClientSession, "app://f/{+path}{?v}", "path", "", nil).Values, []string{"a"})
		equal(s, complete(s, c.ClientSession, "app://admin/{n}", "n", "", nil).Values, nil)
	})
}
