package resources_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// dial connects a client in memory.
func dial(server *mcp.Server, opts *mcp.ClientOptions) *mcp.ClientSession {
	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(ctx, far, nil)
	check(err)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, opts).
		Connect(ctx, near, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	check(err)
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
	check(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet}))
	server := mux.NewServer(&mcp.Implementation{Name: "app"}, nil)

	client := dial(server, nil)
	defer client.Close()
	show(client.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: "app://greetings/new%20world"}))
	// Output: Hello, new world!
}

func ExampleMux_Mount() {
	mux := resources.NewMux(nil)
	check(mux.Add("app://", resources.Route{Pattern: "greetings/{name}", Name: "greeting", Read: greet}))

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
	check(mux.Add("shop://", lines))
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
	check(mux.Add("shop://", item))
	ctx, updated := context.Background(), make(chan string, 1)
	client := dial(mux.NewServer(&mcp.Implementation{Name: "shop"}, nil), &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { updated <- req.Params.URI },
	})
	defer client.Close()
	for r, err := range client.Resources(ctx, nil) {
		check(err)
		fmt.Println("listed", r.URI)
	}
	check(client.Subscribe(ctx, &mcp.SubscribeParams{URI: "shop://stock/mug"}))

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
	check(mux.Add("app://",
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
		Pattern: "report", Name: "report",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			reads++
			return resources.Text(fmt.Sprint("read ", reads))
		},
	}}

	mux := resources.NewMux(&resources.Options{Middleware: []resources.Middleware{resources.Log(logger)}})
	cache := resources.Cache(&resources.CacheOptions{TTL: time.Minute})
	err := mux.Add("app://", resources.With(reports, cache)...)

	check(err)
	show(mux.Read(context.Background(), "app://report"))
	show(mux.Read(context.Background(), "app://report"))
	// Output:
	// read 1
	// read 1
}
