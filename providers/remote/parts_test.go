package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// document is 7 KB of JSON, with one item to a line.
var document = func() string {
	var b strings.Builder
	for i := range 300 {
		fmt.Fprintf(&b, "{\"n\":%d,\"s\":\"héllo\"},\n", i)
	}
	return `{"items":[` + b.String() + `null],"pay":1234}`
}()

// documents returns an upstream with large resources, and the count of its reads.
func documents(t *testing.T, v *resources.View) (*upstream, *atomic.Int32) {
	var reads atomic.Int32
	route := func(pattern string, contents ...*mcp.ResourceContents) resources.Route {
		return resources.Route{Pattern: pattern, Name: pattern,
			Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
				reads.Add(1)
				return &mcp.ReadResourceResult{Contents: contents}, nil
			}}
	}
	text := &mcp.ResourceContents{Text: document, MIMEType: "application/json"}
	blob := &mcp.ResourceContents{Blob: []byte(document), MIMEType: "application/zip"}
	other := &mcp.ResourceContents{URI: "d://other", Text: document}
	mux := muxOf(&resources.Options{View: v},
		route("d://json", text), route("d://blob", blob), route("d://three", text, other, blob), route("d://own{?bytes}", text))
	return startUpstream(t, inMemory, mux.NewServer(impl, nil)), &reads
}

// A checkedReader checks each reply against the budget.
type checkedReader struct {
	t      *testing.T
	client *resourcetest.Client
	budget int
}

func (r checkedReader) ReadResource(ctx context.Context, params *mcp.ReadResourceParams) (*mcp.ReadResourceResult, error) {
	res, err := r.client.ReadResource(ctx, params)
	if err == nil && r.budget > 0 {
		if c := res.Contents[0]; len(res.Contents) > 1 || len(c.Text)+len(c.Blob)*4/3 > r.budget {
			r.t.Errorf("%s: over the budget of %d", params.URI, r.budget)
		}
	}
	return res, err
}

// follow joins the parts of a resource.
func follow(t *testing.T, c *resourcetest.Client, uri string, budget int) string {
	t.Helper()
	res, err := view.ReadAll(t.Context(), checkedReader{t, c, budget}, uri)
	if err != nil {
		t.Fatalf("%s: %v", uri, err)
	}
	return res.Contents[0].Text + string(res.Contents[0].Blob)
}

func passThrough(next resources.Handler) resources.Handler { return next }

// The answers are the same whichever side has views, and whichever cuts first.
func TestViews(t *testing.T) {
	lines := strings.SplitAfter(document, "\n")
	for name, upstreamView := range map[string]*resources.View{"no views": nil, "no budget": view.New(0), "budget": view.New(3000)} {
		for _, budget := range []int{0, 1500, 5000} {
			for _, middleware := range [][]resources.Middleware{nil, {passThrough}} {
				t.Run(fmt.Sprint(name, budget, len(middleware)), func(t *testing.T) {
					t.Parallel()
					up, _ := documents(t, upstreamView)
					opts := &resources.Options{View: view.New(budget)}
					c := gateway(t, up, opts, remote.Options{Prefix: "up+", Middleware: middleware})
					for uri, want := range map[string]string{
						"json":                   document,
						"blob":                   document,
						"own?bytes=mine":         document,
						"json?lines=200-201":     lines[199] + lines[200],
						"json?lines=5-250":       strings.Join(lines[4:250], ""),
						"json?select=$.pay":      "[1234]",
						"blob?bytes=6000-6009":   document[6000:6010],
						"json?select=$.items[7]": `[{"n":7,"s":"héllo"}]`,
					} {
						if got := follow(t, c, "up+d://"+uri, budget); got != want {
							t.Errorf("%s: %s", uri, cmp.Diff(want, got))
						}
					}
					contains(t, c.Error("up+d://json?lines=x").Message, "not a range of lines")
					contains(t, c.Error("up+d://json?colour=red").Message, "colour")
				})
			}
		}
	}
}

func TestMuxWithoutViewsGetsTheWhole(t *testing.T) {
	plain, _ := documents(t, nil)
	cutting, _ := documents(t, view.New(2000))
	want, got := gateway(t, plain, nil, remote.Options{}), gateway(t, cutting, nil, remote.Options{})
	for _, uri := range []string{"d://json", "d://blob", "d://three"} {
		params := &mcp.ReadResourceParams{URI: uri}
		if diff := cmp.Diff(check.Value(want.ReadResource(t.Context(), params)).Contents, check.Value(got.ReadResource(t.Context(), params)).Contents); diff != "" {
			t.Errorf("%s: %s", uri, diff)
		}
	}
	small := gateway(t, cutting, &resources.Options{MaxResultBytes: 5000}, remote.Options{})
	contains(t, small.Error("d://json").Message, "over the limit of 5000")
}

func TestAPartCostsTwoReads(t *testing.T) {
	up, reads := documents(t, view.New(1000))
	gateway(t, up, &resources.Options{View: view.New(1000)}, remote.Options{}).Text("d://json?select=$.pay")
	equal(t, reads.Load(), 2)
}

// With no budget, such an upstream refuses the whole instead of cutting it.
func TestPartOfAFileTooLargeToRead(t *testing.T) {
	dir := t.TempDir()
	check.Must(t, os.WriteFile(filepath.Join(dir, "log.txt"), []byte(document), 0o600))
	mux := resources.NewMux(&resources.Options{View: view.New(0)})
	check.Must(t, mux.Add("file:///", files.New(dir, &files.Options{MaxFileBytes: 1000}).Routes()...))
	c := gateway(t, startUpstream(t, inMemory, mux.NewServer(impl, nil)), &resources.Options{View: view.New(0)}, remote.Options{})
	contains(t, c.Error("file:///log.txt").Message, "lines=")
	equal(t, follow(t, c, "file:///log.txt?lines=-1", 0), `null],"pay":1234}`)
}

func TestViewKeysSeeOnlyWhatMiddlewareLeaves(t *testing.T) {
	hidePay := func(next resources.Handler) resources.Handler {
		return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			res, err := next(ctx, req)
			if err == nil {
				res.Contents[0].Text = strings.Replace(res.Contents[0].Text, `"pay":1234`, `"pay":0`, 1)
			}
			return res, err
		}
	}
	up, _ := documents(t, view.New(2000))
	c := gateway(t, up, &resources.Options{View: view.New(2000), Middleware: []resources.Middleware{hidePay}}, remote.Options{})
	equal(t, c.Text("d://json?select=$.pay"), "[0]")
}

func TestPartsThatDoNotJoin(t *testing.T) {
	for _, part := range []view.Part{
		{End: 2, Total: 9, Next: "a://b"}, // the same part for ever
		{End: 2, Total: 9},
		{End: 5, Total: 5},
		{Start: 1, End: 3, Total: 3},
	} {
		server := listing("a://b")
		answer(server, "resources/read", func(context.Context, mcp.Request) (mcp.Result, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "ab", Meta: mcp.Meta{"mcpres/part": part}}}}, nil
		})
		contains(t, gateway(t, startUpstream(t, inMemory, server), nil, remote.Options{}).Error("a://b").Message, "do not join")
	}
}

func TestToolsAndTheBudgetCoverALongList(t *testing.T) {
	patterns := []string{"n://notes/{name}", "n://about", "n://notes/zebra-crossing"}
	for i := range 500 {
		patterns = append(patterns, fmt.Sprint("n://notes/", i))
	}
	c := gateway(t, startUpstream(t, inMemory, listing(patterns...)), &resources.Options{View: view.New(4000)}, remote.Options{})
	all := listed(t, c.ClientSession)
	contains(t, all, "n://about")
	if len(all) > 4000 || strings.Contains(all, "zebra") {
		t.Errorf("the list was not cut: %s", all)
	}
	found := check.Value(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_resources", Arguments: map[string]string{"query": "zebra"}}))
	contains(t, string(check.Value(json.Marshal(found))), "n://notes/zebra-crossing")
}

func TestSearchGoesPastTheUpstreamsList(t *testing.T) {
	route := echo("n://{name}")
	route.MaxInstances = 2
	route.List = func(_ context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
		for _, name := range []string{"zebra-1", "ant", "bee", "zebra-2"} {
			yield(resources.Instance{Vars: resources.Vars{"name": name}})
		}
		return nil
	}
	for hasTools, want := range map[bool]string{
		true:  `{"matches":[{"name":"zebra-1","uri":"up+n://zebra-1"},{"name":"zebra-2","uri":"up+n://zebra-2"}]}`,
		false: `{"matches":[{"name":"zebra-1","uri":"up+n://zebra-1"}],"note":"Not all the resources of these could be searched: up+n://{name}"}`,
	} {
		mux := muxOf(nil, route)
		server := mux.NewServer(impl, nil)
		if hasTools {
			mux.AddTools(server)
		}
		c := gateway(t, startUpstream(t, inMemory, server), nil, remote.Options{Prefix: "up+"})
		found := check.Value(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_resources", Arguments: map[string]string{"query": "zebra"}}))
		equal(t, string(check.Value(json.Marshal(found.StructuredContent))), want)
	}
}
