// Tutorial is the host that docs/tutorial.md builds: a shop's orders, as
// resources, served on stdio.
package main

import (
	"context"
	"log"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
	"github.com/mcpres/mcpres/resources/view"
)

func main() {
	server, err := newServer(newShop())
	if err != nil {
		log.Fatal(err)
	}
	if err := serve.Stdio(context.Background(), server, nil); err != nil {
		log.Fatal(err)
	}
}

func newServer(shop *shop) (*mcp.Server, error) {
	mux := resources.NewMux(&resources.Options{
		Authorize: authorize,
		View:      view.New(40_000),
	})
	if err := mux.Add("shop://", hours(), sales(shop)); err != nil {
		return nil, err
	}
	orders := newOrders(shop)
	if err := mux.Add("shop://", orders.Routes()...); err != nil {
		return nil, err
	}

	server := mux.NewServer(&mcp.Implementation{Name: "shop", Version: "1.0.0"}, nil)
	mux.AddTools(server)
	addShipTool(server, mux, shop, orders)
	return server, nil
}

func hours() resources.Route {
	return resources.Route{
		Pattern:     "hours",
		Name:        "hours",
		Description: "When the shop is open.",
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text("Monday to Friday, 9 to 17")
		},
	}
}

func sales(shop *shop) resources.Route {
	type args struct {
		Item     string
		MinCount int `default:"1" jsonschema:"leave out smaller orders"`
	}
	type report struct {
		Sold int `json:"sold"`
	}
	route := resources.Route{Pattern: "sales/{item}{?min_count}", Name: "sales", Description: "How many of an item were sold."}
	return resources.Typed(route, func(_ context.Context, _ *resources.Request, in args) (report, error) {
		sold, ok := shop.sold(in.Item, in.MinCount)
		if !ok {
			return report{}, resources.ErrNotFound
		}
		return report{Sold: sold}, nil
	})
}

func newOrders(shop *shop) *resources.Collection[order] {
	return &resources.Collection[order]{
		Pattern:     "orders/{id}",
		Description: "The shop's orders.",
		Filters:     []string{"status"},
		Key:         func(o order) string { return o.ID },
		Get: func(_ context.Context, _ *resources.Request, id string) (order, error) {
			o, ok := shop.order(id)
			if !ok {
				return order{}, resources.ErrNotFound
			}
			return o, nil
		},
		GetPage: func(_ context.Context, req *resources.Request, after string, limit int) ([]order, error) {
			return shop.ordersAfter(after, req.Var("status"), limit), nil
		},
	}
}

func addShipTool(server *mcp.Server, mux *resources.Mux, shop *shop, orders *resources.Collection[order]) {
	type args struct {
		ID string `json:"id"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "ship", Description: "Mark an order as shipped."},
		func(ctx context.Context, _ *mcp.CallToolRequest, in args) (*mcp.CallToolResult, any, error) {
			shop.ship(in.ID)
			orders.Notify(resources.Vars{"id": in.ID})

			uri, err := mux.URIFor("orders", resources.Vars{"id": in.ID})
			if err != nil {
				return nil, nil, err
			}
			content, err := mux.Embed(ctx, uri)
			return &mcp.CallToolResult{Content: content}, nil, err
		})
}

func authorize(_ context.Context, req *resources.Request) bool {
	if req.Token == nil { // on stdio, the caller is whoever started the program
		return true
	}
	if strings.HasPrefix(req.Route.Pattern, "shop://sales/") {
		return slices.Contains(req.Token.Scopes, "manager")
	}
	return true
}
