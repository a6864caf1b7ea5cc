package resources_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources"
)

func returning(pattern string, res *result) route {
	return reading(pattern, func(context.Context, *request) (*result, error) { return res, nil })
}

func ok(res *result, _ error) *result { return res }

func TestResults(t *testing.T) {
	type contents = []*mcp.ResourceContents
	eachTransport(t, func(s setup) {
		markdown := returning("md", ok(resources.Text("# é")))
		markdown.MIMEType = "text/markdown"
		_, c := s.serve(nil, markdown,
			returning("json", ok(resources.JSON(map[string]string{"a": "<b>"}))),
			returning("blob", ok(resources.Blob([]byte{0, 255}, "image/x-raw"))),
			returning("no-text", ok(resources.Text(""))),
			returning("no-bytes", ok(resources.Blob(nil, ""))),
			returning("no-parts", &result{}),
			returning("latin1", ok(resources.Text("caf\xe9"))),
			returning("parts", &result{Contents: contents{{Text: "1"}, nil, {URI: "app://other", Blob: []byte("2")}}}),
		)
		for name, want := range map[string]contents{
			"md":       {{MIMEType: "text/markdown", Text: "# é"}},
			"json":     {{MIMEType: "application/json", Text: `{"a":"<b>"}`}},
			"blob":     {{MIMEType: "image/x-raw", Blob: []byte{0, 255}}},
			"no-text":  {{MIMEType: "text/plain"}},
			"no-bytes": {{MIMEType: "application/octet-stream", Blob: []byte{}}},
			"no-parts": {},
			"latin1":   {{MIMEType: "application/octet-stream", Blob: []byte("caf\xe9")}},
			"parts":    {{MIMEType: "text/plain", Text: "1"}, {URI: "app://other", MIMEType: "application/octet-stream", Blob: []byte("2")}},
		} {
			uri := "APP://" + name + "/"
			if len(want) > 0 {
				want[0].URI = uri
			}
			got := read(s, c.ClientSession, uri).Contents
			equal(s, got, want)
			if got == nil || len(got) > 0 && (got[0].Blob == nil) != (want[0].Blob == nil) {
				s.Errorf("%s: null, or text and blob mixed up", name)
			}
		}
	})
}

func TestOneResultServesManyRequests(t *testing.T) {
	eachSetup(t, func(s setup) {
		shared := &result{Meta: mcp.Meta{"k": "v"}, Contents: []*mcp.ResourceContents{{Text: "x"}}}
		_, c := s.serve(nil, returning("s/{id}", shared))
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				uri := fmt.Sprint("app://s/", i)
				if res, err := c.ReadResource(s.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil || res.Contents[0].URI != uri {
					s.Errorf("%s: got %v, %v", uri, res, err)
				}
			})
		}
		wg.Wait()
		equal(s, shared.Meta, mcp.Meta{"k": "v"})
		equal(s, shared.Contents, []*mcp.ResourceContents{{Text: "x"}})
	})
}

func TestErrorTable(t *testing.T) {
	secret := errors.New("hunter2")
	eachTransport(t, func(s setup) {
		log := new(logBuffer)
		_, c := s.serve(&resources.Options{Logger: log.logger()},
			failing("missing", fmt.Errorf("%w: %w", secret, resources.ErrNotFound)),
			failing("sdk", mcp.ResourceNotFoundError("x")),
			failing("on-disk", &fs.PathError{Op: "open", Path: "/srv/hunter2", Err: fs.ErrNotExist}),
			failing("partly", resources.NotFoundf("no transform")),
			failing("bad", resources.Invalidf("want a number")),
			failing("shown", fmt.Errorf("%w: %w", secret, resources.Failf("a.yaml:3: %w", resources.ErrNotFound))),
			failing("own", &jsonrpc.Error{Code: 42, Message: "mine"}),
			failing("long", resources.Failf("%s", strings.Repeat("x", 20<<20))),
			failing("hidden/plain", secret),
			failing("hidden/file", fmt.Errorf("loading credentials: %w", &fs.PathError{Op: "open", Path: "/srv/key", Err: fs.ErrNotExist})),
			failing("hidden/upstream", fmt.Errorf("calling: %w", &jsonrpc.Error{Code: 42, Message: "hunter2"})),
			reading("hidden/panic", func(context.Context, *request) (*result, error) { panic(resources.Failf("hunter2")) }),
			reading("hidden/exit", func(context.Context, *request) (*result, error) { runtime.Goexit(); return nil, nil }),
			returning("hidden/nil", nil),
			returning("hidden/meta", &result{Meta: mcp.Meta{"f": func() {}}}),
			failing("hidden/typed-nil", (*jsonrpc.Error)(nil)),
			failing("hidden/wrapped-nil", fmt.Errorf("%w", (*resources.Error)(nil))),
			echo("fine"),
		)
		for name, want := range map[string]jsonrpc.Error{
			"no/route": {Code: s.notFoundCode(), Message: "Resource not found: app://no/route"},
			"no route": {Code: s.notFoundCode(), Message: "Resource not found: app://no route"},
			"missing":  {Code: s.notFoundCode(), Message: "Resource not found: app://missing"},
			"sdk":      {Code: s.notFoundCode(), Message: "Resource not found: app://sdk"},
			"on-disk":  {Code: s.notFoundCode(), Message: "Resource not found: app://on-disk"},
			"partly":   {Code: s.notFoundCode(), Message: "Resource not found: app://partly (no transform)"},
			"bad":      {Code: -32602, Message: "want a number"},
			"shown":    {Code: -32603, Message: "a.yaml:3: resource not found"},
			"own":      {Code: 42, Message: "mine"},
		} {
			if strings.HasPrefix(want.Message, "Resource not found") {
				want.Data = json.RawMessage(`{"uri":"app://` + name + `","suggestions":[]}`)
			}
			equal(s, *c.Error("app://" + name), want)
		}
		equal(s, strings.Contains(log.String(), "hunter2: a.yaml:3"), true)
		wantError(s, c.Error("app://long"), -32603, "xxx...")
		for name, detail := range map[string]string{
			"plain": "hunter2", "file": "loading credentials", "upstream": "hunter2", "panic": "read_test.go", "exit": "goroutine", "nil": "no result", "meta": "_meta",
			"typed-nil": "nil pointer", "wrapped-nil": "nil pointer",
		} {
			err := c.Error("app://hidden/" + name)
			id := regexp.MustCompile(`^internal error \(id (\w+)\)$`).FindStringSubmatch(err.Message)
			if err.Code != -32603 || id == nil || !regexp.MustCompile("id="+id[1]+".*"+detail).MatchString(log.String()) {
				s.Errorf("%s: got %v, and the log\n%s", name, err, log)
			}
		}
		equal(s, c.Text("app://fine"), "app://fine")
	})
}

func TestSlowProviderCostsOneRequest(t *testing.T) {
	inBubble(t, func(s setup) {
		release, ended := make(chan struct{}), make(chan error, 1)
		defer close(release)
		_, c := s.serve(&resources.Options{ReadTimeout: 200 * time.Millisecond}, echo("fine"),
			reading("deaf", func(context.Context, *request) (*result, error) { <-release; return nil, nil }),
			reading("polite", func(ctx context.Context, _ *request) (*result, error) {
				<-ctx.Done()
				ended <- ctx.Err()
				return nil, ctx.Err()
			}))
		wantError(s, c.Error("app://deaf"), -32603, "limit of 200ms")
		wantError(s, c.Error("app://polite"), -32603, "limit of 200ms")
		equal(s, receive(s, ended).Error(), context.DeadlineExceeded.Error())
		equal(s, c.Text("app://fine"), "app://fine")
	})
}

func TestCancellationReachesTheProvider(t *testing.T) {
	eachSetup(t, func(s setup) {
		ctx, cancel := context.WithCancel(s.Context())
		ended := make(chan error, 1)
		_, c := s.serve(&resources.Options{ReadTimeout: time.Hour}, reading("wait", func(ctx context.Context, _ *request) (*result, error) {
			cancel()
			<-ctx.Done()
			ended <- ctx.Err()
			return nil, ctx.Err()
		}))
		_, _ = c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "app://wait"})
		equal(s, receive(s, ended).Error(), context.Canceled.Error())
	})
}

func repeating() route {
	return reading("{kind}/{n}", func(_ context.Context, req *request) (*result, error) {
		n, _ := strconv.Atoi(req.Var("n"))
		if req.Var("kind") == "blob" {
			return resources.Blob(make([]byte, n), "")
		}
		return resources.Text(strings.Repeat(req.Var("kind"), n))
	})
}

func TestDefaultLimits(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(nil, repeating(), echo("echo/{x}"))
		for _, uri := range []string{"x/10360000", "blob/7800000", "%3C/1800000"} {
			wantError(s, c.Error("app://"+uri), -32603, "limit of 10354688")
		}
		longest := "app://echo/" + strings.Repeat("x", 8<<10-len("app://echo/"))
		equal(s, c.Text(longest), longest)
		wantError(s, c.Error(longest+"x"), -32602, "limit of 8192")
		wantError(s, c.Error(strings.Repeat(longest, 128)), -32602, "limit of 8192")
	})
	s := setup{T: t}
	_, c := s.serve(nil, repeating())
	equal(t, len(c.Text("app://x/10354000")), 10354000)
}

// The largest result that passes is within a few bytes of the limit, as encoded.
func TestResultLimitIsMeasuredAsEncoded(t *testing.T) {
	const limit = 2000
	mux := newMux(t, &resources.Options{MaxResultBytes: limit}, repeating())
	for _, kind := range []string{"x", "blob", "%22", "%0A", "%08", "%01", "%26", "%C3%A9", "%E2%80%A8"} {
		size := 0
		for n := range limit {
			res, err := mux.Read(t.Context(), fmt.Sprintf("app://%s/%d", kind, n))
			if err != nil {
				break
			}
			data, err := json.Marshal(res)
			check.Must(t, err)
			size = len(data)
		}
		if size > limit || size < limit-8 {
			t.Errorf("%s: the largest result has %d bytes", kind, size)
		}
	}
}

func TestResultLimitCountsTheClientsSpelling(t *testing.T) {
	mux := newMux(t, &resources.Options{MaxResultBytes: 1000}, echo("x"))
	equal(t, textOf(t.Context(), mux, "x"), "app://x")
	equal(t, strings.Contains(textOf(t.Context(), mux, "x?"+strings.Repeat("&", 1000)), "limit of 1000"), true)
}

func TestCacheHints(t *testing.T) {
	eachSetup(t, func(s setup) {
		public, overridden := echo("public"), returning("own", &result{Cacheable: mcp.Cacheable{TTLMs: 7, CacheScope: "private"}})
		public.Cacheable = mcp.Cacheable{TTLMs: 500, CacheScope: "public"}
		overridden.Cacheable = public.Cacheable
		_, c := s.serve(nil, echo("plain"), public, overridden)
		equal(s, read(s, c.ClientSession, "app://plain").Cacheable, mcp.Cacheable{CacheScope: "private"})
		equal(s, read(s, c.ClientSession, "app://public").Cacheable, public.Cacheable)
		equal(s, read(s, c.ClientSession, "app://own").Cacheable, mcp.Cacheable{TTLMs: 7, CacheScope: "private"})
		list, err := c.ListResources(s.Context(), nil)
		check.Must(s, err)
		equal(s, list.Cacheable, mcp.Cacheable{CacheScope: "private"})
	})
}

func TestHandlerAsksForInput(t *testing.T) {
	eachSetup(t, func(s setup) {
		calls := 0
		mux := cached(s, nil, reading("ask/{id}", func(_ context.Context, req *request) (*result, error) {
			calls++
			if answer, ok := req.MCP.Params.InputResponses["q"].(*mcp.ElicitResult); ok {
				return resources.Text(answer.Action + " " + req.Var("id"))
			}
			return &result{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: "sure?"}}}, nil
		}))
		c := s.connectAs(s.server(mux, nil, mux.AddTools), "ann", &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "decline"}, nil
			},
		})
		equal(s, read(s, c, "app://ask/a b").Contents, []*mcp.ResourceContents{{URI: "app://ask/a b", MIMEType: "text/plain", Text: "decline a b"}})
		read(s, c, "app://ask/a b")
		equal(s, calls, 4) // an answer is never cached
		equal(s, toolText(callTool(s, c, "read_resource", "uri", "app://ask/t")), "decline t")
	})
}
