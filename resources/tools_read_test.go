package resources_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// readToolOf returns a function that calls read_resource with JSON arguments.
func readToolOf(t *testing.T, v *resources.View, route resources.Route) func(arguments string) string {
	mux := resources.NewMux(&resources.Options{View: v})
	check.Must(t, mux.Add("app://", route))
	server := mux.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mux.AddTools(server)
	c := resourcetest.Connect(t, server, nil)
	return func(arguments string) string {
		res, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_resource", Arguments: json.RawMessage(arguments)})
		if err != nil {
			return err.Error()
		}
		return res.Content[0].(*mcp.TextContent).Text
	}
}

func TestReadToolTakesAnyQueryKeys(t *testing.T) {
	route := resources.Route{Pattern: "x{?glob,id,tag*}", Name: "x", Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.Text(fmt.Sprintf("%q %q %q", req.Var("glob"), req.Var("id"), req.Values("tag")))
	}}
	for _, v := range []*resources.View{nil, view.New(0)} {
		read := readToolOf(t, v, route)
		for query, want := range map[string]string{
			`{}`:                                 `"" "1" []`,
			`{"glob":"**/*.{ts,tsx} && 100%#+"}`: `"**/*.{ts,tsx} && 100%#+" "1" []`,
			`{"id":9007199254740993}`:            `"" "9007199254740993" []`,
			`{"tag":["a",2,true]}`:               `["a" "2" "true"]`,
			`{"id=2&glob":"x"}`:                  `unknown query key "id=2&glob"`,
			`{"glob":{"a":1}}`:                   "validating",
		} {
			if got := read(`{"uri":"app://x?id=1","query":` + query + `}`); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
		}
		if got := read(`{"uri":"app://x","glob":"*"}`); !strings.Contains(got, "glob") {
			t.Errorf("a stray argument gave %s", got)
		}
	}
}

func TestReadToolFollowsChanges(t *testing.T) {
	var reads atomic.Int32
	read := readToolOf(t, view.New(40_000), resources.Route{Pattern: "x", Name: "x", Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.JSON([]int32{reads.Add(1)})
	}})
	var answer struct{ Rev, Diff string }
	check.Must(t, json.Unmarshal([]byte(read(`{"uri":"app://x","since":"now","until":"","lines":""}`)), &answer))
	check.Must(t, json.Unmarshal([]byte(read(`{"uri":"app://x","since":"`+answer.Rev+`","wait":5}`)), &answer))
	if !strings.Contains(answer.Diff, "-  1\n+  2\n") {
		t.Errorf("got %+v", answer)
	}
	if got := read(`{"uri":"app://x","until":"$[?@>3 && @<9]","wait":"5"}`); got != "[4]" {
		t.Errorf("got %s", got)
	}
}
