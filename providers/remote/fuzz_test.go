package remote

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// Whatever an upstream lists, the Mux takes all the routes that are made of it.
func FuzzLists(f *testing.F) {
	f.Add("a://x a://x{?f} a://{x} a://{y}{#z} a://1?v=2")
	f.Add("a://h/{+p} a://h{/x*}{?f} a://h/{a}.x a://h/x.{a} a://{a}{b} /c {+u} a://%zz")
	f.Fuzz(func(t *testing.T, text string) {
		var l lists
		for _, item := range strings.Fields(text) {
			l.resources = append(l.resources, &mcp.Resource{URI: item})
			if strings.Contains(item, "{") {
				l.templates = append(l.templates, &mcp.ResourceTemplate{URITemplate: item})
			}
		}
		u := &Upstream{mux: resources.NewMux(nil), opts: Options{Logger: slog.New(slog.DiscardHandler)}, added: map[string]listing{}}
		u.catalog.Store(&catalog{})
		if err := u.install(l); err != nil {
			t.Error(err)
		}
		u.resourceUpdated(text)
		if relay(&jsonrpc.Error{Code: codeLegacyNotFound, Message: text}, "a://x", 0) == nil {
			t.Error("the error was lost")
		}
	})
}
