package view_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

// A document is the resource app://doc, which a test can change.
type document struct {
	content  atomic.Pointer[mcp.ResourceContents] // nil if it is gone
	reads    atomic.Int64
	notifier resources.Notifier
	mimeType string
}

func newDocument(mimeType, text string) *document {
	d := &document{mimeType: mimeType}
	d.set(text)
	return d
}

func (d *document) set(text string) { d.store(&mcp.ResourceContents{MIMEType: d.mimeType, Text: text}) }

func (d *document) store(c *mcp.ResourceContents) {
	d.content.Store(c)
	d.notifier.Notify(nil)
}

// unwatched returns the route without a Watch.
func (d *document) unwatched() resources.Route {
	return resources.Route{Pattern: "doc", Name: "doc", Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
		c := d.content.Load()
		d.reads.Add(1)
		if c == nil {
			return nil, resources.ErrNotFound
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{c}}, nil
	}}
}

func (d *document) route() resources.Route {
	route := d.unwatched()
	route.Watch = d.notifier.Watch
	return route
}

type change struct {
	Rev, Next, Note, Diff string
	Changed               bool
}

func parseChange(t testing.TB, text string) (c change) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &c); err != nil || c.Rev == "" {
		t.Fatalf("%v: %.300s", err, text)
	}
	return c
}

func readChange(t testing.TB, from view.Reader, uri string) change {
	t.Helper()
	res, err := view.ReadAll(t.Context(), from, uri)
	check.Must(t, err)
	return parseChange(t, res.Contents[0].Text)
}

func wantChange(t testing.TB, got change, changed bool, diff, note string) {
	t.Helper()
	hunks := strings.TrimPrefix(got.Diff, "--- before\n+++ after\n")
	if got.Changed != changed || hunks != diff || !strings.Contains(got.Note, note) || note == "" && got.Note != "" {
		t.Errorf("got %+v,\nwant changed %v, the diff %q and the note %q", got, changed, diff, note)
	}
}

func TestSince(t *testing.T) {
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		doc := newDocument("text/plain", numberedLines(20))
		route := doc.route()
		route.Cacheable.TTLMs = 60_000 // the client must not keep an answer for that long
		c := connect(newMux(t, resources.Options{View: view.New(40_000)}, route))
		first := c.Text("app://doc?since=now")
		start := parseChange(t, first)
		if want := fmt.Sprintf(`{"rev":%q,"next":"app://doc?since=%[2]s"}`, start.Rev, start.Rev); first != want {
			t.Errorf("got %s, want %s", first, want)
		}
		contains(t, c.Text(start.Next), `"changed":false`, start.Next)

		doc.set(strings.Replace(numberedLines(20), "line 0010", "ten", 1))
		const diff = "@@ -7,7 +7,7 @@\n line 0007\n line 0008\n line 0009\n-line 0010\n+ten\n line 0011\n line 0012\n line 0013\n"
		second := readChange(t, c, start.Next)
		wantChange(t, second, true, diff, "")
		wantChange(t, readChange(t, c, second.Next), false, "", "")
		wantChange(t, readChange(t, c, start.Next), true, diff, "") // a retry

		doc.store(nil)
		contains(t, c.Error(second.Next).Message, "not found")
	})
}

func TestSinceByKindOfContent(t *testing.T) {
	deep := func(n int) string { return strings.Repeat("[", 9000) + fmt.Sprint(n) + strings.Repeat("]", 9000) }
	for name, tt := range map[string]struct{ mimeType, keys, before, after, diff, note string }{
		"JSON is indented": {"application/json", "", `{"a":1,"b":2}`, `{"a":1,"b":3}`, "@@ -1,4 +1,4 @@\n {\n   \"a\": 1,\n-  \"b\": 2\n+  \"b\": 3\n }\n", ""},
		"only its layout":  {"application/json", "", `{"a":1}`, "{ \"a\": 1 }\n", "", "layout"},
		"broken JSON":      {"application/json", "", "{\"a\":1}\n", "{\"a\":\n", "@@ -1,1 +1,1 @@\n-{\"a\":1}\n+{\"a\":\n", ""},
		"too deep":         {"application/json", "", deep(1) + "\n", deep(2) + "\n", "@@ -1,1 +1,1 @@\n-" + deep(1) + "\n+" + deep(2) + "\n", ""},
		"after select":     {"application/json", "select=$.b&", `{"a":1,"b":2}`, `{"a":9,"b":3}`, "@@ -1,3 +1,3 @@\n [\n-  2\n+  3\n ]\n", ""},
		"after lines":      {"text/plain", "lines=-1&", "a\nb\n", "a\nb\nc\n", "@@ -1,1 +1,1 @@\n-b\n+c\n", ""},
		"from nothing":     {"text/plain", "", "", "a\n", "@@ -0,0 +1,1 @@\n+a\n", ""},
		"a blob":           {"image/png", "", "\xff1", "\xff2", "", "binary"},
		"a blob to text":   {"text/plain", "", "\xff", "a", "", "read the whole"},
		"one page of a list": {"application/json", "select=$.a&", `{"a":1,"next":"app://doc?cursor=x"}`, `{"a":2,"next":"app://doc?cursor=x"}`,
			"@@ -1,3 +1,3 @@\n [\n-  1\n+  2\n ]\n", "one page of a list"},
	} {
		t.Run(name, func(t *testing.T) {
			doc := newDocument(tt.mimeType, tt.before)
			c := connect(t, 0, doc.route())
			start := readChange(t, c, "app://doc?"+tt.keys+"since=now")
			doc.set(tt.after)
			wantChange(t, readChange(t, c, start.Next), true, tt.diff, tt.note)
		})
	}
}

func TestSinceSeesAllOfWhatAHandlerWouldPage(t *testing.T) {
	c := connect(t, 1000, resources.Route{Pattern: "doc", Name: "doc", Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return resources.JSON([]int{req.Budget()})
	}})
	if got := c.Text("app://doc") + c.Text("app://doc?select=$[0]") + c.Text("app://doc?until=$[0]"); got != "[1000][0][0]" {
		t.Errorf("the handler's budgets were %s", got)
	}
}

func TestSinceOnALargeSource(t *testing.T) {
	f, _ := newLog(1 << 30)
	var cut atomic.Int64
	c := connect(t, 40_000, resources.Route{Pattern: "log", Name: "log", Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
		return view.ReadPart(ctx, req, view.Source{Data: f, Size: f.size - cut.Load()})
	}})
	wantError(t, c, "app://log?since=now", failed, "too large", "lines=-20")
	start := readChange(t, c, "app://log?lines=-2&since=now")
	cut.Store(7)
	contains(t, readChange(t, c, start.Next).Diff, "-"+logLine, "served\"\n\\ No newline")
}

func TestRevisionOfAnotherReplica(t *testing.T) {
	doc := newDocument("", "a\n")
	start := readChange(t, connect(t, 0, doc.route()), "app://doc?since=now")
	wantChange(t, readChange(t, connect(t, 0, doc.route()), start.Next), false, "", "")
	doc.set("b\n")
	wantChange(t, readChange(t, connect(t, 0, doc.route()), start.Next), true, "", "read the whole")
}

func TestLongDiffCanBeReadOnWhileTheContentChanges(t *testing.T) {
	doc := newDocument("", "")
	c := connect(t, 1000, doc.route())
	next := readChange(t, c, "app://doc?lines=1-&since=now").Next
	doc.set(numberedLines(500))
	first := read(t, c, next)
	part, _ := view.PartOf(first[0])
	start, note := splitPage(first[0])
	contains(t, note, part.Next)

	doc.set("something else")
	rest, _ := follow(t, c, part.Next, 1000)
	wantChange(t, parseChange(t, start+rest), true, "@@ -0,0 +1,500 @@\n"+strings.ReplaceAll(numberedLines(500), "line", "+line"), "")
	doc.store(nil)
	contains(t, c.Error(part.Next).Message, "not found")
}

func TestDiffOverTheLimitOnAResultIsCut(t *testing.T) {
	doc := newDocument("", numberedLines(300))
	mux := newMux(t, resources.Options{View: view.New(0), MaxResultBytes: 4000}, doc.route())
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	next := readChange(t, c, "app://doc?since=now").Next
	doc.set(strings.ToUpper(numberedLines(300)))
	contains(t, readChange(t, c, next).Diff, "-line 0001\n", "+LINE 0300\n")
}

func TestMemoryIsBoundedAndShared(t *testing.T) {
	doc := newDocument("", "small\n")
	server := newMux(t, resources.Options{View: view.New(1000)}, doc.route()).NewServer(impl, nil)
	modest, greedy := resourcetest.Connect(t, server, nil), resourcetest.Connect(t, server, nil)
	small := readChange(t, modest, "app://doc?since=now")
	var revisions []change
	for i := range 10 {
		doc.set(strings.Repeat("123456789\n", 800_000) + fmt.Sprintln(i))
		revisions = append(revisions, readChange(t, greedy, "app://doc?since=now"))
	}
	wantChange(t, readChange(t, greedy, revisions[0].Next), true, "", "not kept")
	contains(t, readChange(t, greedy, revisions[8].Next).Diff, "-8\n+9\n")
	doc.set("other\n")
	contains(t, readChange(t, modest, small.Next).Diff, "-small\n")
}

func TestBadChangeKeys(t *testing.T) {
	c := connect(t, 0, textRoute("doc", "application/json", "{}"), textRoute("text", "", "a"))
	for query, example := range map[string]string{
		"since=": "since=now", "since=yesterday": "since=now", "since=5f3a09c1": "since=now", "since=2026-01-01T00:00": "since=now",
		"since=now&wait=": "wait=20", "since=now&wait=-1": "wait=20", "since=now&wait=5s": "wait=20", "since=now&wait=NaN": "wait=20",
		"since=now&wait=1e3": "wait=20", "wait=5": "since=now&wait=20", "since=now&until=$": "until=$.matches[0]",
		"until=": "until=$.matches[0]", "until=ready": "until=$.matches[0]", "until=$[?@.a=1]": "until=$.matches[0]",
		"since=now&bytes=0-9": "lines=-20&since=now",
	} {
		wantError(t, c, "app://doc?"+query, invalid, example)
	}
	wantError(t, c, "app://text?until=$.a", invalid, "needs JSON", "since=now&wait=20")
}

type userKey struct{}

// inProcess reads a Mux as its host does.
type inProcess struct {
	mux *resources.Mux
	ctx context.Context
}

func (p inProcess) ReadResource(_ context.Context, params *mcp.ReadResourceParams) (*mcp.ReadResourceResult, error) {
	return p.mux.Read(p.ctx, params.URI)
}

type withAPIKey string

func (key withAPIKey) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("X-Api-Key", string(key))
	return http.DefaultTransport.RoundTrip(req)
}

func connectWithAPIKey(t *testing.T, mux *resources.Mux, key string) view.Reader {
	server := mux.NewServer(impl, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	transport := &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: withAPIKey(key)}}
	session, err := mcp.NewClient(impl, nil).Connect(t.Context(), transport, nil)
	check.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestAnothersRevisionShowsNothing(t *testing.T) {
	client := func(opts resourcetest.Options, withToken bool) func(*testing.T, *resources.Mux, string) view.Reader {
		return func(t *testing.T, mux *resources.Mux, user string) view.Reader {
			if withToken {
				opts.Token = &auth.TokenInfo{UserID: user}
			}
			own := opts
			return resourcetest.Connect(t, mux.NewServer(impl, nil), &own)
		}
	}
	for name, connectAs := range map[string]func(t *testing.T, mux *resources.Mux, user string) view.Reader{
		"sessions":      client(resourcetest.Options{}, false),
		"HTTP sessions": client(resourcetest.Options{HTTP: true, ProtocolVersion: "2025-11-25"}, false),
		"HTTP tokens":   client(resourcetest.Options{HTTP: true}, true),
		"API keys":      connectWithAPIKey,
		"tokens in process": func(t *testing.T, mux *resources.Mux, user string) view.Reader {
			return inProcess{mux, resources.WithToken(t.Context(), &auth.TokenInfo{UserID: user})}
		},
		"unknown": func(t *testing.T, mux *resources.Mux, user string) view.Reader {
			return inProcess{mux, context.WithValue(t.Context(), userKey{}, user)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := newDocument("", "for Ann\n"+numberedLines(200))
			mux := newMux(t, resources.Options{View: view.New(1000)}, doc.route())
			ann, bob := connectAs(t, mux, "ann"), connectAs(t, mux, "bob")
			start := readChange(t, ann, "app://doc?since=now")
			doc.set("for both\n")
			wantChange(t, readChange(t, bob, start.Next), true, "", "read the whole")
			if name == "unknown" {
				contains(t, start.Note, "caller is not known")
				return
			}
			contains(t, readChange(t, ann, start.Next).Diff, "-for Ann\n")

			// Nor can he read on in her diff.
			page, err := ann.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: start.Next})
			check.Must(t, err)
			if part, cut := view.PartOf(page.Contents[0]); cut {
				_, err := bob.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: part.Next})
				contains(t, fmt.Sprint(err), "start again")
			}
		})
	}
}

// Callers whose headers are alike may still differ, by their certificates.
func TestRevisionOfAnAnonymousCallerCannotBeGuessed(t *testing.T) {
	doc := newDocument("", "for Ann\n")
	mux := newMux(t, resources.Options{View: view.New(0)}, doc.route())
	digest := readChange(t, inProcess{mux, t.Context()}, "app://doc?since=now").Rev
	c := connectWithAPIKey(t, mux, "")
	start := readChange(t, c, "app://doc?since=now")
	doc.set("for both\n")
	wantChange(t, readChange(t, c, "app://doc?since="+digest), true, "", "read the whole")
	contains(t, readChange(t, c, start.Next).Diff, "-for Ann\n")
}

func TestRevisionBelongsToItsTenant(t *testing.T) {
	var version atomic.Int32
	var fired atomic.Bool
	mux := resources.NewMux(&resources.Options{
		View:      view.New(0),
		Tenants:   func(context.Context, *resources.Request) ([]resources.Vars, error) { return nil, nil },
		Authorize: func(_ context.Context, req *resources.Request) bool { return req.Var("tenant") != "a" || !fired.Load() },
	})
	check.Must(t, mux.Add("app://{tenant}/", resources.Route{Pattern: "doc", Name: "doc",
		Read: func(_ context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			return resources.Text(fmt.Sprintln(req.Var("tenant"), version.Load()))
		}}))
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	start := readChange(t, c, "app://a/doc?since=now")
	version.Add(1)
	contains(t, readChange(t, c, start.Next).Diff, "-a 0\n+a 1\n")
	fired.Store(true)
	contains(t, c.Error(start.Next).Message, "not found")
	wantChange(t, readChange(t, c, "app://b/doc?since="+start.Rev), true, "", "read the whole")
}

func TestChangesShowNothingMasked(t *testing.T) {
	doc := newDocument("", `{"password":"***"}`+"\n")
	mux := newMux(t, resources.Options{View: view.New(0), Middleware: []resources.Middleware{mask}}, doc.route())
	c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
	start := readChange(t, c, "app://doc?since=now")
	doc.set(`{"password":"hunter2-and-more"}` + "\n")
	wantChange(t, readChange(t, c, start.Next), false, "", "")
	wantError(t, c, "app://doc?until=$[?search(@,'hunt')]&wait=0", failed, "matched nothing")
	doc.set(`{"key":"hunter2-and-more"}` + "\n")
	wantChange(t, readChange(t, c, start.Next), true, "@@ -1,1 +1,1 @@\n-{\"password\":\"***\"}\n+{\"key\":\"***\"}\n", "")
}
