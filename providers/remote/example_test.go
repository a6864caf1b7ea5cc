package remote_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
)

// startWiki stands for some other server. It is written with the SDK alone.
func startWiki() *httptest.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "wiki://pages/{title}", Name: "page"},
		func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			text := fmt.Sprintf("%s, read with %q", req.Params.URI, req.Extra.Header.Get("Authorization"))
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: text}}}, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	return httptest.NewServer(handler)
}

func ExampleMount() {
	wiki := startWiki()
	defer wiki.Close()
	ctx := context.Background()

	mux := resources.NewMux(nil)
	upstream, err := remote.Mount(ctx, mux, remote.URL(wiki.URL, nil), &remote.Options{Prefix: "team+"})
	if err != nil {
		log.Fatal(err)
	}
	defer upstream.Close()

	res, err := mux.Read(ctx, "team+wiki://pages/Home")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: wiki://pages/Home, read with ""
}

// asCaller sends the upstream a token that the host holds for each user.
type asCaller struct {
	tokens map[string]string // by user; "" is the host itself
	next   http.RoundTripper
}

func (t asCaller) RoundTrip(out *http.Request) (*http.Response, error) {
	user := ""
	if req := resources.RequestFrom(out.Context()); req != nil && req.Token != nil {
		user = req.Token.UserID
	}
	out = out.Clone(out.Context())
	out.Header.Set("Authorization", "Bearer "+t.tokens[user])
	return t.next.RoundTrip(out)
}

func ExampleURL_credentials() {
	wiki := startWiki()
	defer wiki.Close()
	ctx := context.Background()

	tokens := map[string]string{"": "for-lists", "user-7": "for-user-7"}
	httpClient := &http.Client{Transport: asCaller{tokens, http.DefaultTransport}}
	mux := resources.NewMux(nil)
	upstream, err := remote.Mount(ctx, mux, remote.URL(wiki.URL, httpClient), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer upstream.Close()

	res, err := mux.Read(resources.WithToken(ctx, &auth.TokenInfo{UserID: "user-7"}), "wiki://pages/Home")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: wiki://pages/Home, read with "Bearer for-user-7"
}
