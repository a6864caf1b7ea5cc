package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// A backend is reached with no network between. It is told the user in a header.
type backend struct {
	*testing.T
	*API
	mux *resources.Mux

	mu      sync.Mutex
	handler http.HandlerFunc
	got     []*http.Request
}

func newBackend(t *testing.T, opts Options, handler http.HandlerFunc) *backend {
	b := &backend{T: t, handler: handler, mux: resources.NewMux(&resources.Options{Logger: slog.New(slog.DiscardHandler)})}
	opts.Client = &http.Client{Transport: b}
	opts.Header = func(_ context.Context, req *resources.Request, header http.Header) error {
		header.Set("User", req.Token.UserID)
		return nil
	}
	b.API = check.Value(New("https://backend.example/api", &opts))
	b.add(b.Route("users/{id}", resources.Route{Pattern: "users/{id}", Name: "user"}),
		b.Route("raw/{+path}?format=raw{&ref}", resources.Route{Pattern: "files/{+path}{?ref}", Name: "file", AllowDotDot: true}))
	return b
}

func (b *backend) add(routes ...resources.Route) { check.Must(b, b.mux.Add("test://", routes...)) }

func (b *backend) RoundTrip(r *http.Request) (*http.Response, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.got = append(b.got, r)
	if b.handler == nil {
		return nil, fmt.Errorf("dial %s: connection refused", r.URL.Host)
	}
	reply := httptest.NewRecorder()
	b.handler(reply, r)
	return reply.Result(), nil
}

func (b *backend) serve(handler http.HandlerFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handler = handler
}

// requests returns those since the last call.
func (b *backend) requests() []*http.Request {
	b.mu.Lock()
	defer b.mu.Unlock()
	got := b.got
	b.got = nil
	return got
}

func (b *backend) connect(user string, overHTTP bool) *resourcetest.Client {
	server := b.mux.NewServer(&mcp.Implementation{Name: "test"}, nil)
	return resourcetest.Connect(b, server, &resourcetest.Options{Token: &auth.TokenInfo{UserID: user}, HTTP: overHTTP})
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func wantError(t *testing.T, c *resourcetest.Client, uri, want string) {
	t.Helper()
	if got := c.Error(uri).Message; !strings.Contains(got, want) || strings.Contains(got, "internal detail") || strings.Contains(got, ".example") {
		t.Errorf("%s: got %q, want %q", uri, got, want)
	}
}

func TestValuesStayValues(t *testing.T) {
	b := newBackend(t, Options{}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.String()) })
	c := b.connect("ann", true)
	for uri, want := range map[string]string{
		"users/7":                    "users/7",
		"users/a%2Fb%3Fc=d%23e%25":   "users/a%2Fb%3Fc%3Dd%23e%25",
		"users/%2F%2Fother.example":  "users/%2F%2Fother.example",
		"files/a%20b/c%3Fd%23e%2541": "raw/a%20b/c%3Fd%23e%2541?format=raw",
		"files/a?ref=x%26sudo=boss+": "raw/a?format=raw&ref=x%26sudo%3Dboss%2B",
	} {
		if got := c.Text("test://" + uri); got != "https://backend.example/api/"+want {
			t.Errorf("%s asked for %s", uri, got)
		}
	}
	for _, r := range b.requests() {
		if len(r.Header) != 2 || r.Header.Get("User") != "ann" {
			t.Errorf("sent the headers %v", r.Header)
		}
	}
	for _, uri := range []string{"files/../admin", "files/a/%2E%2E/b", "files/a%5C..%5Cb", "files/..;x/admin", "users/%2E", "users/..;"} {
		wantError(t, c, "test://"+uri, `".."`)
	}
	if got := b.requests(); len(got) > 0 {
		t.Errorf("asked for %s", got[0].URL)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	b := newBackend(t, Options{MaxBodyBytes: 300_000}, nil)
	c := b.connect("ann", false)
	const detail = "internal detail"
	large := strings.Repeat("x", 300_000)
	for want, handler := range map[string]http.HandlerFunc{
		"not answering; try again":     nil,
		"not found":                    answer(404, detail),
		"must renew":                   answer(401, detail),
		"does not let you":             answer(403, detail),
		"(HTTP 403); try again in 1m":  answer(403, detail, "Retry-After", "60"),
		"(HTTP 429); try again in 7s":  answer(429, detail, "Retry-After", "7"),
		"(HTTP 502); try again later":  answer(502, detail),
		"refused the values":           answer(422, detail),
		"HTTP 304":                     answer(304, ""),
		"another host":                 answer(302, detail, "Location", "https://other.example/api/users/7"),
		"to another host":              answer(302, detail, "Location", "http://backend.example/api/users/7"),
		"redirects this to another":    answer(302, detail, "Location", "//backend.example:8443/api/users/7"),
		"in circles":                   answer(302, detail, "Location", "/api/users/7"),
		"limit of 300000 bytes":        answer(200, large+"x"),
		"300000 bytes (MaxBodyBytes);": answer(200, large+"x", "Content-Length", "300001"),
	} {
		b.serve(handler)
		wantError(t, c, "test://users/7", want)
	}
	for _, r := range b.requests() {
		if !strings.HasPrefix(r.URL.String(), "https://backend.example/") {
			t.Errorf("asked for %s", r.URL)
		}
	}
	b.serve(answer(200, large))
	if got := c.Text("test://users/7"); got != large {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestContentTypes(t *testing.T) {
	b := newBackend(t, Options{}, nil)
	c := b.connect("ann", false)
	for contentType, want := range map[string]mcp.ResourceContents{
		"application/json; charset=utf-8": {MIMEType: "application/json", Text: `{"é":1}`},
		"image/png":                       {MIMEType: "image/png", Blob: []byte("\x89PNG")},
	} {
		b.serve(answer(200, want.Text+string(want.Blob), "Content-Type", contentType))
		want.URI = "test://files/a"
		res := check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: want.URI}))
		if diff := cmp.Diff(&want, res.Contents[0]); diff != "" {
			t.Error(diff)
		}
	}
}

// Some backends give every user the same ETag.
func TestETagsAreKeptForEachCaller(t *testing.T) {
	var unchanged atomic.Int64
	b := newBackend(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == `"1"` {
			unchanged.Add(1)
			w.WriteHeader(http.StatusNotModified)
			return
		}
		answer(200, "for "+r.Header.Get("User"), "ETag", `"1"`)(w, r)
	})
	clients := map[string]*resourcetest.Client{"ann": b.connect("ann", true), "bob": b.connect("bob", true)}
	for range 2 {
		for user, c := range clients {
			if got := c.Text("test://users/me"); got != "for "+user {
				t.Errorf("%s got %q", user, got)
			}
		}
	}
	if unchanged.Load() != 2 {
		t.Errorf("%d replies were 304", unchanged.Load())
	}
	b.serve(answer(403, ""))
	wantError(t, clients["ann"], "test://users/me", "HTTP 403")
}

func TestKeptRepliesAreBounded(t *testing.T) {
	var c replyCache
	r := &reply{body: strings.Repeat("x", 1<<20)}
	for i := range 200 {
		c.put(replyKey{byte(i / 2)}, r)
	}
	if len(c.replies) != 31 || c.bytes != 31*r.size() {
		t.Errorf("%d replies count as %d bytes", len(c.replies), c.bytes)
	}
}

func TestSubscriptionsPollAsTheSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		annGets := func(handler http.HandlerFunc) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("User") == "ann" && r.URL.Query().Get("ref") == "dev" {
					handler(w, r)
				}
			}
		}
		var log strings.Builder
		b := newBackend(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, annGets(answer(200, "old")))
		const uri = "test://files/a?ref=dev"
		annClient := b.connect("ann", false)
		ann, bob := check.Value(annClient.Watch(uri)), check.Value(b.connect("bob", false).Watch(uri))
		for i, step := range []struct {
			handler http.HandlerFunc
			changed bool
		}{
			{annGets(answer(200, "old")), false},
			{annGets(answer(200, "new")), true},
			{nil, false},
			{annGets(answer(500, "")), false},
			{annGets(func(http.ResponseWriter, *http.Request) { panic("a fault") }), false},
			{annGets(answer(200, "new")), false},
			{annGets(answer(404, "")), true},
			{annGets(answer(403, "")), true},
			{annGets(answer(200, "new")), true},
			{annGets(answer(429, "", "Retry-After", "60")), false},
			{annGets(answer(200, "newer")), false},
			{annGets(answer(200, "newer")), true},
		} {
			b.serve(step.handler)
			time.Sleep(30 * time.Second)
			synctest.Wait()
			if len(bob) > 0 || (len(ann) > 0) != step.changed {
				t.Fatalf("step %d: ann heard %d and bob %d", i, len(ann), len(bob))
			}
			if step.changed {
				<-ann
			}
		}
		if !strings.Contains(log.String(), "connection refused") {
			t.Errorf("logged %q", log.String())
		}
		check.Must(t, annClient.Close())
		synctest.Wait()
		b.requests()
		time.Sleep(time.Minute)
		if slices.ContainsFunc(b.requests(), func(r *http.Request) bool { return r.Header.Get("User") == "ann" }) {
			t.Error("still polling for a subscriber who has left")
		}
	})
}

type item struct {
	ID int `json:"id"`
}

func items(b *backend, from Endpoints) []resources.Route {
	from.Item, from.List = "items/{id}", "items?size=30{&state}"
	return Collection(b.API, from, &resources.Collection[item]{
		Pattern: "items/{id}", Filters: []string{"state"}, Key: func(i item) string { return strconv.Itoa(i.ID) },
	})
}

// pagesOf serves 100 items, 30 to a page. write is given the next page's number, or 0.
func pagesOf(write func(w http.ResponseWriter, list string, next int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id, isItem := strings.CutPrefix(r.URL.Path, "/api/items/"); isItem {
			if n, err := strconv.Atoi(id); err != nil || n >= 100 {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprintf(w, `{"id":%s,"private":true}`, id)
			return
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("page") + r.URL.Query().Get("after"))
		page = max(page, 1)
		list := []item{}
		for id := (page - 1) * 30; id < min(page*30, 100); id++ {
			list = append(list, item{id})
		}
		write(w, string(check.Value(json.Marshal(list))), (page+1)%5)
	}
}

func linked(w http.ResponseWriter, list string, next int) {
	w.Header().Add("Link", `<https://backend.example/api/items?page=1>; rel="first"`)
	if next > 0 {
		w.Header().Add("Link", fmt.Sprintf(`<https://other.example/a,b?page=%d&sudo=boss>; title="x"; rel="more NEXT"`, next))
	}
	fmt.Fprint(w, list)
}

func TestEachWayOfPaging(t *testing.T) {
	inBody := func(format, last string) func(http.ResponseWriter, string, int) {
		return func(w http.ResponseWriter, list string, next int) {
			token := last
			if next > 0 {
				token = fmt.Sprintf(format, next)
			}
			fmt.Fprintf(w, `{"data":{"items":%s},"next":%s}`, list, token)
		}
	}
	body := Endpoints{PageKey: "after", ItemsField: "data.items", NextField: "next"}
	for name, tt := range map[string]struct {
		from  Endpoints
		write func(http.ResponseWriter, string, int)
	}{
		"Link":     {Endpoints{}, linked},
		"numbered": {Endpoints{Numbered: true}, func(w http.ResponseWriter, list string, _ int) { fmt.Fprint(w, "\uFEFF"+list) }},
		"token":    {body, inBody(`"%d"`, `""`)},
		"number":   {body, inBody(`%d`, `null`)},
		"URL":      {body, inBody(`"https://other.example/?after=%d"`, `null`)},
	} {
		b := newBackend(t, Options{}, pagesOf(tt.write))
		b.add(items(b, tt.from)...)
		c := b.connect("ann", false)
		var got []item
		for uri := "test://items?state=open&limit=40"; uri != ""; {
			var page struct {
				Items []item
				Next  string
			}
			check.Must(t, json.Unmarshal([]byte(c.Text(uri)), &page))
			got, uri = append(got, page.Items...), page.Next
		}
		if len(got) != 100 || !slices.IsSortedFunc(got, func(a, b item) int { return a.ID - b.ID }) || len(slices.Compact(got)) != 100 {
			t.Errorf("%s: got %v", name, got)
		}
		for _, r := range b.requests() {
			query := r.URL.Query()
			query.Del("page")
			query.Del("after")
			if r.URL.Host+r.URL.Path != "backend.example/api/items" || !cmp.Equal(query, url.Values{"size": {"30"}, "state": {"open"}}) {
				t.Errorf("%s: asked for %s", name, r.URL)
			}
		}
	}
}

func TestCollectionKeepsTheContract(t *testing.T) {
	b := newBackend(t, Options{}, pagesOf(linked))
	resourcetest.Check(t, items(b, Endpoints{}), &resourcetest.Options{Token: &auth.TokenInfo{UserID: "ann"}}, "items/99")
	b.add(items(b, Endpoints{})...)
	if got := b.connect("ann", false).Text("test://items/7"); got != `{"id":7}` {
		t.Errorf("got %s", got)
	}
}

func TestItemThatIsNotUnderstoodIsNotEmpty(t *testing.T) {
	connect := func(body, field string) *resourcetest.Client {
		b := newBackend(t, Options{}, answer(200, body))
		b.add(items(b, Endpoints{ItemField: field})...)
		return b.connect("ann", false)
	}
	const wrapped = `{"ok":true,"data":{"id":7}}`
	wantError(t, connect(wrapped, ""), "test://items/7", "not the JSON")
	wantError(t, connect(`null`, ""), "test://items/7", "not the JSON")
	wantError(t, connect(wrapped, "result"), "test://items/7", `no field "result"`)
	got := connect(wrapped, "data").Text("test://items/7") + connect(`{"id":0}`, "").Text("test://items/0")
	if got != `{"id":7}{"id":0}` {
		t.Errorf("got %s", got)
	}
}

func TestPageThatIsNotUnderstoodIsNotEmpty(t *testing.T) {
	for want, tt := range map[string]struct {
		from    Endpoints
		handler http.HandlerFunc
	}{
		"not the JSON":          {Endpoints{}, answer(200, "<html>internal detail")},
		"that this server":      {Endpoints{}, answer(200, `{"data":[]}`)},
		`no field "results"`:    {Endpoints{ItemsField: "results"}, answer(200, `{"data":[]}`)},
		`no key "page"`:         {Endpoints{}, answer(200, `[]`, "Link", "</items?since=5>; rel=next")},
		"server expects":        {Endpoints{}, answer(200, `[{"id":1},{"id":2}`)},
		"limit of 10000 items":  {Endpoints{}, answer(200, "["+strings.Repeat("{},", maxPageItems)+"{}]")},
		"is not the JSON":       {Endpoints{ItemsField: "data", NextField: "next"}, answer(200, `{"data":[],"ne`)},
		"limit of 10000 fields": {Endpoints{ItemsField: "data"}, answer(200, "{"+strings.Repeat(`"a":0,`, maxPageItems)+`"data":[]}`)},
		"holds no token":        {Endpoints{ItemsField: "data", NextField: "more"}, answer(200, `{"data":[],"more":true}`)},
	} {
		b := newBackend(t, Options{}, tt.handler)
		b.add(items(b, tt.from)...)
		wantError(t, b.connect("ann", false), "test://items", want)
	}
}

// BenchmarkWorstPages reads 64 pages of the greatest size at once, and reports
// how much memory the process then has.
func BenchmarkWorstPages(b *testing.B) {
	const size = 8<<20 - 100
	for name, body := range map[string]string{
		"small items": `{"data":[` + strings.Repeat(`{},`, size/3) + `{}]}`,
		"many fields": `{` + strings.Repeat(`"a":0,`, size/6) + `"data":[]}`,
		"deep":        `{"data":[` + strings.Repeat(`[`, size),
	} {
		b.Run(name, func(b *testing.B) {
			web := httptest.NewServer(answer(200, body))
			defer web.Close()
			mux := resources.NewMux(&resources.Options{Logger: slog.New(slog.DiscardHandler), ReadTimeout: time.Hour})
			api := check.Value(New(web.URL, nil))
			check.Must(b, mux.Add("test://", items(&backend{API: api}, Endpoints{ItemsField: "data"})...))
			for b.Loop() {
				var reads sync.WaitGroup
				for range 64 {
					reads.Go(func() { _, _ = mux.Read(b.Context(), "test://items") })
				}
				reads.Wait()
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB")
			if memory.Sys > 768<<20 {
				b.Errorf("took %d MiB", memory.Sys>>20)
			}
		})
	}
}

func TestBadSetUp(t *testing.T) {
	for _, base := range []string{"", "/api", "ftp://a.example", "https://a.example?token=hunter2hunter2"} {
		if _, err := New(base, nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", base, err)
		}
	}
	api := newBackend(t, Options{}, nil).API
	for want, setUp := range map[string]func(){
		`"users/{id"`: func() { api.Route("users/{id", resources.Route{}) },
		`"users" does not use the route's "team"`: func() { api.Route("users", resources.Route{Pattern: "users{?team}"}) },
		`"items" does not use the route's "state"`: func() {
			Collection(api, Endpoints{Item: "items/{id}", List: "items"}, &resources.Collection[item]{Pattern: "items/{id}", Filters: []string{"state"}})
		},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if p := fmt.Sprint(recover()); !strings.Contains(p, want) {
					t.Errorf("got %s", p)
				}
			}()
			setUp()
		})
	}
}
