package pairs

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// payRoutes are wages, which need the scope "pay" and are cached for all who have
// it, and a summary that needs no scope, and quotes them if its caller may see them.
func payRoutes() []resources.Route {
	var reads atomic.Int32
	wages := resources.Route{
		Pattern: "wages/{name}", Name: "wages", Scopes: []string{"pay"},
		Cacheable: mcp.Cacheable{CacheScope: "public"},
		Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text(fmt.Sprint("salary ", reads.Add(1)))
		},
		List: func(_ context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
			yield(resources.Instance{Vars: resources.Vars{"name": "zelda"}})
			return nil
		},
	}
	summary := resources.Route{
		Pattern: "summary", Name: "summary",
		Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			uri := "app://" + req.Var("tenant") + "/wages/zelda"
			if !req.Allows(ctx, uri) {
				return resources.Text("nothing")
			}
			return req.Read(ctx, uri)
		},
	}
	return []resources.Route{wages, summary}
}

const wagesURI = "app://acme/wages/zelda"

// One user has two tokens, and only one has the scope.
func testScopedCache(t *testing.T, h host, acme, _ *client) {
	clerk := h.connect(t, "acme+pay")
	equal(t, "summary without the scope", acme.join("app://acme/summary"), "nothing")
	for _, uri := range []string{wagesURI, "app://acme/summary"} {
		first := clerk.join(uri)
		contains(t, first, "salary")
		equal(t, uri+" from the cache", clerk.join(uri), first)
	}
	equal(t, "summary without the scope, again", acme.join("app://acme/summary"), "nothing")
	start := clerk.change("app://acme/summary?since=now")
	equal(t, "diff from what the scope showed", acme.change(start.Next).Diff, "")

	for _, uri := range []string{wagesURI, wagesURI + "?lines=1", wagesURI + "?since=now"} {
		_, err := h.connect(t, "acme").ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		contains(t, fmt.Sprint(err), "Forbidden")
	}
	contains(t, h.connect(t, "bolt+pay").refusal(wagesURI), "Resource not found")
}

func testScopedTools(t *testing.T, h host, acme, _ *client) {
	clerk := h.connect(t, "acme+pay")
	read, search := map[string]any{"uri": wagesURI, "lines": "1"}, map[string]any{"query": "zeld"}
	contains(t, clerk.tool("read_resource", read), "salary")
	contains(t, clerk.tool("search_resources", search), wagesURI)
	contains(t, clerk.listByTool("app://acme/wages"), wagesURI)

	lacks(t, acme.tool("search_resources", search), "zelda")
	lacks(t, acme.listByTool("app://"), "zelda")
	lacks(t, acme.tool("read_resource", map[string]any{"uri": "app://acme/wage/zeld"}), "zelda")
	_, err := acme.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_resource", Arguments: read})
	contains(t, fmt.Sprint(err), "Forbidden")
}
