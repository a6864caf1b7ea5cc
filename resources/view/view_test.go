package view_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func TestPartsShareOneCachedRead(t *testing.T) {
	text := "[\n" + strings.Repeat("1234567,\n", 500) + "0]"
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		var reads atomic.Int32
		cache := resources.Cache(&resources.CacheOptions{TTL: time.Hour})
		c := connect(newMux(t, resources.Options{View: view.New(1000), Middleware: []resources.Middleware{cache}},
			resources.Route{Pattern: "a", Name: "a", Cacheable: mcp.Cacheable{CacheScope: "public"},
				Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
					reads.Add(1)
					return resources.Text(text)
				}},
			sourceRoute("large", textSource(text))))
		parts := c.Text("app://a?lines=-1") + c.Text("app://a?bytes=0-0")
		if got, _ := follow(t, c, "app://a", 1000); got != text || parts != "0][" || reads.Load() != 1 {
			t.Errorf("got %q and %d bytes from %d reads", parts, len(got), reads.Load())
		}
		// These have no budget, which a handler could tell, so they share another.
		if got := c.Text("app://a?select=$[-1]") + c.Text("app://a?select=$[0]"); got != "[0][1234567]" || reads.Load() != 2 {
			t.Errorf("got %q from %d reads", got, reads.Load())
		}
		if got, _ := follow(t, c, "app://large", 1000); got != text {
			t.Errorf("the cache kept a part of a source: %q", got)
		}
	})
}

func TestSubscriptionsWithViewKeys(t *testing.T) {
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		mux := newMux(t, resources.Options{View: view.New(1000)}, textRoute("a", "application/json", `{"a":1}`))
		c := connect(mux)
		changes := map[string]<-chan struct{}{}
		for _, uri := range []string{"app://a", "app://a?lines=-20", "app://a?select=$.a", "app://a?bytes=0-&rev=old"} {
			changed, err := c.Watch(uri)
			if err != nil {
				t.Fatalf("%s: %v", uri, err)
			}
			changes[uri] = changed
		}
		if err := mux.Notify("app://a"); err != nil {
			t.Fatal(err)
		}
		for uri, changed := range changes {
			select {
			case <-changed:
			case <-time.After(30 * time.Second):
				t.Fatalf("%s was not told", uri)
			}
		}
	})
}

func mask(next resources.Handler) resources.Handler {
	return func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		res, err := next(ctx, req)
		if err != nil {
			return nil, err
		}
		return resources.Text(strings.ReplaceAll(res.Contents[0].Text, "hunter2-and-more", "***"))
	}
}

// A masked resource must answer exactly as one that only ever held the mask.
func TestKeysSeeOnlyMaskedContent(t *testing.T) {
	document := func(secret string) string {
		return `{"password":"` + secret + `",` + "\n" + `"filler":"` + strings.Repeat("x", 900) + `"}`
	}
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		opts := resources.Options{View: view.New(800), Middleware: []resources.Middleware{mask}}
		secret := connect(newMux(t, opts, textRoute("a", "", document("hunter2-and-more"))))
		plain := connect(newMux(t, opts, textRoute("a", "", document("***"))))
		for _, query := range []string{"", "?lines=1", "?bytes=13-15", "?select=$.password", "?select=$[?search(@,'hunt')]", "?select=$[?length(@)==16]", "?since=now", "?until=$.password"} {
			if got, want := asJSON(read(t, secret, "app://a"+query)), asJSON(read(t, plain, "app://a"+query)); got != want {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
		}
	})
}

func TestDeniedLooksMissingWhateverTheKeys(t *testing.T) {
	missing := resources.Route{Pattern: "a", Name: "a", Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		return nil, resources.ErrNotFound
	}}
	deny := func(_ context.Context, req *resources.Request) bool { return req.URI != "app://a" }
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		denied := connect(newMux(t, resources.Options{View: view.New(10), Authorize: deny}, textRoute("a", "", numberedLines(9))))
		absent := connect(newMux(t, resources.Options{View: view.New(10), Authorize: func(context.Context, *resources.Request) bool { return true }}, missing))
		for _, query := range []string{"lines=1", "lines=bad", "bytes=0-&rev=1", "select=$", "select=$..a..b", "_part=0-", "since=now", "since=bad", "until=$.a", "until=bad", "wait=1"} {
			got, want := denied.Error("app://a?"+query), absent.Error("app://a?"+query)
			if got.Code != want.Code || got.Message != want.Message || !strings.Contains(got.Message, "not found") {
				t.Errorf("%s: denied gives %v, and missing %v", query, got, want)
			}
		}
	})
}

func TestNestedReadsInheritNothing(t *testing.T) {
	text := numberedLines(300)
	var mux *resources.Mux
	plain := newMux(t, resources.Options{}, sourceRoute("large", textSource(text)))
	alias := func(name string, from **resources.Mux, uri string) resources.Route {
		return resources.Route{Pattern: name, Name: name, Read: func(ctx context.Context, _ *resources.Request) (*mcp.ReadResourceResult, error) {
			return (*from).Read(ctx, uri)
		}}
	}
	mux = newMux(t, resources.Options{View: view.New(1000)}, textRoute("small", "", text), sourceRoute("large", textSource(text)),
		alias("whole", &mux, "app://small"), alias("tail", &mux, "app://large?lines=101-"), alias("other", &plain, "app://large"))
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	for uri, want := range map[string]string{
		"app://whole": text, "app://whole?lines=2": "line 0002\n", "app://tail": text[1000:], "app://tail?lines=2": "line 0102\n",
	} {
		if got, _ := follow(t, c, uri, 1000); got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
	wantError(t, c, "app://other?lines=2", -32603, "too large to read whole")
}

func TestForward(t *testing.T) {
	text := "[\n" + strings.Repeat("\"é😀\",\n", 600) + "0]"
	for _, budgets := range [][2]int{{700, 0}, {700, 2000}, {2000, 700}, {0, 700}} {
		upstream := connect(t, budgets[0], textRoute("a", "application/json", text))
		c := connect(t, budgets[1], resources.Route{Pattern: "relayed", Name: "relayed",
			Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
				return upstream.ReadResource(ctx, &mcp.ReadResourceParams{URI: "app://a?" + view.Forward(ctx, req)})
			}})
		for query, want := range map[string]string{
			"": text, "?lines=2-401": strings.Repeat("\"é😀\",\n", 400), "?select=$[*]": strings.ReplaceAll(text, "\n", ""), "?select=$[-1]": "[0]",
		} {
			got, pages := follow(t, c, "app://relayed"+query, budgets[1])
			if got != want || (pages[0][0].MIMEType == "application/json") != (want == "[0]") {
				t.Errorf("%s under %v: got %s %q", query, budgets, pages[0][0].MIMEType, got)
			}
			if len(pages) > 1 {
				contains(t, noteOf(pages[0]), "app://relayed?")
			}
		}
	}
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
