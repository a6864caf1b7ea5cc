package resources_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// dial connects a client in memory.
func dial(server *mcp.Server, opts *mcp.ClientOptions) *mcp.ClientSession {
	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(ctx, far, nil)
	exitOn(err)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, opts).
		Connect(ctx, near, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	exitOn(err)
	return client
}

func show(res *mcp.ReadResourceResult, err error) {
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(res.Contents[0].Text)
}

func greet(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
	return resources.Text("Hello, " + req.Var("name") + "!")
}

func Example() {
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet}))
	server := mux.NewServer(&mcp.Implementation{Name: "app"}, nil)

	client := dial(server, nil)
	defer client.Close()
	show(client.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: "app://greetings/new%20world"}))
	// Output: Hello, new world!
}

func ExampleMux_Mount() {
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet}))

	opts := &mcp.ServerOptions{Instructions: "The host's own options."}
	server := mcp.NewServer(&mcp.Implementation{Name: "app"}, mux.ServerOptions(opts))
	mux.Mount(server)

	client := dial(server, nil)
	defer client.Close()
	show(client.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: "app://greetings/host"}))
	// Output: Hello, host!
}

func ExampleTyped() {
	type args struct {
		ID    int
		Limit int `default:"20"`
	}
	type page struct {
		Order int `json:"order"`
		Limit int `json:"limit"`
	}
	lines := resources.Typed(
		resources.Route{Pattern: "orders/{id}/lines{?limit}", Name: "order-lines"},
		func(_ context.Context, _ *resources.Request, in args) (page, error) {
			return page{Order: in.ID, Limit: in.Limit}, nil
		})

	mux := resources.NewMux(nil)
	exitOn(mux.Add("shop://", lines))
	show(mux.Read(context.Background(), "shop://orders/7/lines"))
	show(mux.Read(context.Background(), "shop://orders/abc/lines"))
	// Output:
	// {"order":7,"limit":20}
	// invalid variable "id": got "abc", want an integer
}

// A group with instances, completion, suggestions and live updates.
func ExampleRoute() {
	stock := map[string]int{"mug": 12, "teapot": 3}

	var changes resources.Notifier
	item := resources.Route{
		Pattern: "stock/{item}",
		Name:    "stock",
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			count, ok := stock[req.Var("item")]
			if !ok {
				return nil, resources.ErrNotFound
			}
			return resources.Text(strconv.Itoa(count))
		},
		List: func(_ context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
			for _, name := range slices.Sorted(maps.Keys(stock)) {
				if !yield(resources.Instance{Vars: resources.Vars{"item": name}}) {
					break
				}
			}
			return nil
		},
		Watch: changes.Watch,
	}

	mux := resources.NewMux(nil)
	exitOn(mux.Add("shop://", item))
	ctx, updated := context.Background(), make(chan string, 1)
	client := dial(mux.NewServer(&mcp.Implementation{Name: "shop"}, nil), &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { updated <- req.Params.URI },
	})
	defer client.Close()
	for r, err := range client.Resources(ctx, nil) {
		exitOn(err)
		fmt.Println("listed", r.URI)
	}
	exitOn(client.Subscribe(ctx, &mcp.SubscribeParams{URI: "shop://stock/mug"}))

	changes.Notify(resources.Vars{"item": "mug"})

	fmt.Println("updated", <-updated)
	// Output:
	// listed shop://stock/mug
	// listed shop://stock/teapot
	// updated shop://stock/mug
}

func ExampleOptions_authorize() {
	mux := resources.NewMux(&resources.Options{
		Authorize: func(_ context.Context, req *resources.Request) bool {
			if strings.HasPrefix(req.Route.Pattern, "app://admin/") {
				return req.Token != nil && slices.Contains(req.Token.Scopes, "admin")
			}
			return true
		},
	})
	exitOn(mux.Add("app://",
		resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet},
		resources.Route{Pattern: "admin/{name}", Name: "admin", Read: greet},
	))
	show(mux.Read(context.Background(), "app://greetings/guest"))
	show(mux.Read(context.Background(), "app://admin/guest"))
	// Output:
	// Hello, guest!
	// resource not found
}

func ExampleWith() {
	logger, reads := slog.New(slog.DiscardHandler), 0
	reports := []resources.Route{{
		Pattern: "report", Name: "report", Cacheable: mcp.Cacheable{CacheScope: "public"},
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			reads++
			return resources.Text(fmt.Sprint("read ", reads))
		},
	}}

	mux := resources.NewMux(&resources.Options{Observers: []resources.Observer{resources.Log(logger)}})
	cache := resources.Cache(&resources.CacheOptions{TTL: time.Minute})
	err := mux.Add("app://", resources.With(reports, cache)...)

	exitOn(err)
	show(mux.Read(context.Background(), "app://report"))
	show(mux.Read(context.Background(), "app://report"))
	// Output:
	// read 1
	// read 1
}

func ExampleCollection() {
	names := []string{"ash", "birch", "cedar"}
	trees := &resources.Collection[string]{
		Pattern: "trees/{name}",
		Key:     func(name string) string { return name },
		Get: func(_ context.Context, _ *resources.Request, name string) (string, error) {
			if !slices.Contains(names, name) {
				return "", resources.ErrNotFound
			}
			return name, nil
		},
		GetPage: func(_ context.Context, _ *resources.Request, after string, limit int) ([]string, error) {
			start, found := slices.BinarySearch(names, after)
			if found {
				start++
			}
			return names[start:min(start+limit, len(names))], nil
		},
	}
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", trees.Routes()...))

	show(mux.Read(context.Background(), "app://trees/birch"))
	show(mux.Read(context.Background(), "app://trees?limit=2"))
	// Output:
	// "birch"
	// {"items":["ash","birch"],"next":"app://trees?limit=2&cursor=R4Yf02JpcmNo"}
}

func ExampleRequest_Page() {
	words := []string{"ant", "bee", "cat"}
	type answer struct {
		Words []string `json:"words"`
		Next  string   `json:"next,omitempty"`
	}
	read := func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		page, err := req.Page(2, 100)
		if err != nil {
			return nil, err
		}
		var out answer
		for _, word := range words {
			if len(out.Words) == page.Limit {
				out.Next, err = page.Next(out.Words[len(out.Words)-1])
				break
			}
			if word > page.After {
				out.Words = append(out.Words, word)
			}
		}
		if err != nil {
			return nil, err
		}
		return resources.JSON(out)
	}
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "words{?limit,cursor}", Name: "words", Read: read}))

	for uri := "app://words"; uri != ""; {
		res, err := mux.Read(context.Background(), uri)
		exitOn(err)
		var got answer
		exitOn(json.Unmarshal([]byte(res.Contents[0].Text), &got))
		fmt.Println(got.Words)
		uri = got.Next
	}
	// Output:
	// [ant bee]
	// [cat]
}

func ExampleMux_Embed() {
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet}))
	server := mux.NewServer(&mcp.Implementation{Name: "app"}, nil)

	mcp.AddTool(server, &mcp.Tool{Name: "greet"},
		func(ctx context.Context, _ *mcp.CallToolRequest, in struct{ Name string }) (*mcp.CallToolResult, any, error) {
			uri, err := mux.URIFor("greeting", resources.Vars{"name": in.Name})
			if err != nil {
				return nil, nil, err
			}
			content, err := mux.Embed(ctx, uri)
			return &mcp.CallToolResult{Content: content}, nil, err
		})

	client := dial(server, nil)
	defer client.Close()
	res, err := client.CallTool(context.Background(), &mcp.CallToolParams{Name: "greet", Arguments: map[string]string{"Name": "a/b"}})
	exitOn(err)
	embedded := res.Content[0].(*mcp.EmbeddedResource).Resource
	fmt.Println(embedded.URI, embedded.Text)
	// Output: app://greetings/a%2Fb Hello, a/b!
}

func ExampleMux_Link() {
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", MIMEType: "text/plain", Read: greet}))

	link, err := mux.Link(context.Background(), "app://greetings/new world")
	exitOn(err)
	fmt.Println(link.URI, link.MIMEType)
	// Output: app://greetings/new%20world text/plain
}

func ExampleOptions_tenants() {
	group := []resources.Route{{
		Pattern: "plan", Name: "plan",
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("the plan of " + req.Var("tenant"))
		},
	}}
	tenantsOf := func(token *auth.TokenInfo) []string {
		if token == nil {
			return []string{"public"}
		}
		return token.Scopes
	}

	mux := resources.NewMux(&resources.Options{
		Tenants: func(_ context.Context, req *resources.Request) ([]resources.Vars, error) {
			var all []resources.Vars
			for _, name := range tenantsOf(req.Token) {
				all = append(all, resources.Vars{"tenant": name})
			}
			return all, nil
		},
		Authorize: func(_ context.Context, req *resources.Request) bool {
			tenant := req.Var("tenant") // "" when a template is being listed
			return tenant == "" || slices.Contains(tenantsOf(req.Token), tenant)
		},
	})
	err := mux.Add("app://{tenant}/", group...)

	exitOn(err)
	client := dial(mux.NewServer(&mcp.Implementation{Name: "app"}, nil), nil)
	defer client.Close()
	for resource, err := range client.Resources(context.Background(), nil) {
		exitOn(err)
		fmt.Println(resource.URI)
	}
	show(mux.Read(context.Background(), "app://public/plan"))
	show(mux.Read(context.Background(), "app://acme/plan"))
	// Output:
	// app://public/plan
	// the plan of public
	// resource not found
}

func ExampleFromSDK() {
	readNote := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		id := strings.TrimPrefix(req.Params.URI, "app://notes/")
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "note " + id}}}, nil
	}
	mux := resources.NewMux(nil)

	err := mux.Add("", resources.Route{Pattern: "app://notes/{id}", Name: "note", Read: resources.FromSDK(readNote)})

	exitOn(err)
	show(mux.Read(context.Background(), "app://notes/7"))
	// Output: note 7
}

func ExampleReserve() {
	const size = 4 << 20
	read := func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
		if err := resources.Reserve(ctx, size); err != nil {
			return nil, err
		}
		return resources.Blob(make([]byte, size), "application/zip")
	}
	mux := resources.NewMux(nil)
	exitOn(mux.Add("app://", resources.Route{Pattern: "export", Name: "export", Read: read}))

	res, err := mux.Read(context.Background(), "app://export")
	exitOn(err)
	fmt.Println(len(res.Contents[0].Blob))
	// Output: 4194304
}
