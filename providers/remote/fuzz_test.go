package remote

import (
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// Whatever a program prints, the SDK is given only messages.
func FuzzWire(f *testing.F) {
	f.Add("hello\n{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"nextCursor\":\"\"}}\r\n{\"id\":2,\"error\":")
	f.Add(`{"result":"` + strings.Repeat("x", 600) + `","id":99999999999999999999}`)
	f.Fuzz(func(t *testing.T, text string) {
		w := &wire{opts: Options{MaxMessageBytes: 550, Logger: slog.New(slog.DiscardHandler)}}
		out, err := io.ReadAll(w.filterLines(strings.NewReader(text)))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			if _, err := jsonrpc.DecodeMessage([]byte(line)); err != nil && line != "\n" {
				t.Errorf("%q: %v", line, err)
			}
		}
	})
}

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
