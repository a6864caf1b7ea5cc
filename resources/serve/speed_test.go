package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// choices has the types that may stand in each interface of a result.
var choices = map[reflect.Type][]any{
	reflect.TypeFor[mcp.Result]():       {&mcp.ReadResourceResult{}, &mcp.CallToolResult{}, &mcp.ListResourcesResult{}, &mcp.ListResourceTemplatesResult{}},
	reflect.TypeFor[mcp.Content]():      {&mcp.TextContent{}, &mcp.ImageContent{}, &mcp.AudioContent{}, &mcp.ResourceLink{}, &mcp.EmbeddedResource{}},
	reflect.TypeFor[mcp.InputRequest](): {&mcp.ElicitParams{}},
	reflect.TypeFor[any]():              {"", 0, false},
}

var textPieces = []string{
	"a", "plain words of some length", `"`, `\`, "/", "<", ">", "&", "\n", "\r", "\t", "\b", "\f", "\x00", "\x1f", " ", "\x7f",
	"é", "語", "😀", "\u2028", "\u2029", "\ufffd", "\xff", "\xe2\x80", "\xed\xa0\x80", `,"result":`,
}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN([]int{5, 300}[r.IntN(2)]) {
		text.WriteString(textPieces[r.IntN(len(textPieces))])
	}
	return text.String()
}

// fill sets v at random, with whatever fields the SDK has given its type.
func fill(r *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(randomText(r))
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.Int64N(1000))
	case reflect.Float64:
		v.SetFloat(r.Float64())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem())
	case reflect.Interface:
		types := choices[v.Type()]
		value := reflect.New(reflect.TypeOf(types[r.IntN(len(types))])).Elem()
		fill(r, value)
		v.Set(value)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() && r.IntN(3) > 0 {
				fill(r, v.Field(i))
			}
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(r, key)
		fill(r, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(randomText(r)))
			return
		}
		n := []int{0, 1, 2, 9}[r.IntN(4)]
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			if r.IntN(10) > 0 {
				fill(r, v.Index(i))
			}
		}
	default:
		panic(fmt.Sprintf("the SDK has a new kind of field, %v: teach fill to make one", v.Type()))
	}
}

func randomResult(seed int64) (res mcp.Result) {
	fill(rand.New(rand.NewPCG(uint64(seed), 0)), reflect.ValueOf(&res).Elem())
	return res
}

// An asker sends a request, and returns the bytes of its reply.
type asker func(request string) string

func askOverPipes(t *testing.T, version string, serve func(io.ReadCloser, io.WriteCloser) error) asker {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	done := make(chan error)
	go func() { done <- serve(serverIn, serverOut) }()
	t.Cleanup(func() {
		in.Close()
		check.Must(t, <-done)
	})
	lines := bufio.NewReader(out)
	ask := func(request string) string {
		check.Value(io.WriteString(in, request+"\n"))
		return strings.TrimSuffix(check.Value(lines.ReadString('\n')), "\n")
	}
	if version != newVersion {
		ask(initialize)
	}
	return ask
}

func askOverHTTP(t *testing.T, version string, handler http.Handler) asker {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	session := ""
	ask := func(request string) string {
		req := check.Value(http.NewRequest(http.MethodPost, web.URL, strings.NewReader(request)))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, sessionHeader: {session}}
		if version == newVersion {
			_, uri, _ := strings.Cut(request, `"uri":"`)
			uri, _, _ = strings.Cut(uri, `"`)
			req.Header[versionHeader], req.Header[methodHeader], req.Header["Mcp-Name"] = []string{version}, []string{"resources/read"}, []string{uri}
		}
		res, err := web.Client().Do(req)
		check.Must(t, err)
		defer res.Body.Close()
		if session == "" {
			session = res.Header.Get(sessionHeader)
		}
		return string(check.Value(io.ReadAll(res.Body)))
	}
	if version != newVersion {
		ask(initialize)
	}
	return ask
}

// onEachTransport serves a new server on one of our transports and on the SDK's
// at once, and then runs the test. read makes a request in the right protocol.
func onEachTransport(t *testing.T, newServer func() *mcp.Server, test func(t *testing.T, server *mcp.Server, read func(int, string) string, ours, sdk asker)) {
	for version, read := range map[string]func(int, string) string{newVersion: read, oldVersion: legacyRead} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(transport+"/"+version, func(t *testing.T) {
				server := newServer()
				sdk := askOverPipes(t, version, func(in io.ReadCloser, out io.WriteCloser) error {
					return server.Run(context.Background(), &mcp.IOTransport{Reader: in, Writer: out})
				})
				ours := askOverHTTP(t, version, Handler(t.Context(), server, nil))
				if transport == "stdio" {
					ours = askOverPipes(t, version, func(in io.ReadCloser, out io.WriteCloser) error {
						return serveStreams(context.Background(), in, out, server, (*Options)(nil).withDefaults())
					})
				}
				test(t, server, read, ours, sdk)
			})
		}
	}
}

// onReads returns middleware that stands between the reads and their handler.
func onReads(f func(ctx context.Context, req *mcp.ReadResourceRequest, next func() (mcp.Result, error)) (mcp.Result, error)) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if read, ok := req.(*mcp.ReadResourceRequest); ok {
				return f(ctx, read, func() (mcp.Result, error) { return next(ctx, method, req) })
			}
			return next(ctx, method, req)
		}
	}
}

func TestRepliesAreTheSDKsToTheByte(t *testing.T) {
	newServer := func() *mcp.Server {
		server := testServer(new(atomic.Int64))
		server.AddReceivingMiddleware(onReads(func(_ context.Context, req *mcp.ReadResourceRequest, _ func() (mcp.Result, error)) (mcp.Result, error) {
			return randomResult(req.ID.Raw().(int64)), nil
		}))
		return server
	}
	onEachTransport(t, newServer, func(t *testing.T, _ *mcp.Server, read func(int, string) string, ours, sdk asker) {
		t.Parallel()
		for seed := range 60 {
			got, want := ours(read(seed, "x")), sdk(read(seed, "x"))
			if got != want || !strings.Contains(got, `"result":{`) {
				t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got, want)
			}
		}
	})
}

func checkJSONString(t *testing.T, s string) {
	if got, want := appendJSONString(nil, s), check.Value(json.Marshal(s)); !bytes.Equal(got, want) {
		t.Errorf("got %.300s, want %.300s", got, want)
	}
}

func TestJSONStringOfEveryPairOfBytes(t *testing.T) {
	for offset := range 8 { // at every place in a word
		var text []byte
		for pair := range 1 << 16 {
			text = append(append(text, "plain text"[:offset]...), byte(pair), byte(pair>>8))
		}
		checkJSONString(t, string(text))
	}
}

func FuzzJSONString(f *testing.F) {
	for _, piece := range textPieces {
		f.Add("text " + piece + " and more text")
	}
	f.Fuzz(checkJSONString)
}

// A handler may return one result many times, as a cache does.
func TestCuttingLeavesTheResultAlone(t *testing.T) {
	typesCut := map[reflect.Type]bool{}
	for seed := range int64(100) {
		res := randomResult(seed)
		if _, cuts := cutResult(res); len(cuts) > 0 {
			typesCut[reflect.TypeOf(res)] = true
		}
		if !reflect.DeepEqual(res, randomResult(seed)) {
			t.Fatalf("seed %d: the %T was changed", seed, res)
		}
	}
	if len(typesCut) != len(choices[reflect.TypeFor[mcp.Result]()]) {
		t.Errorf("only these were ever cut: %v", typesCut)
	}
}

const longText = 5000

func plainServer() *mcp.Server { return testServer(new(atomic.Int64)) }

func hasLongText(reply string) bool {
	return strings.Contains(reply, `"text":"`+strings.Repeat("x", longText)+`"`)
}

func TestLateMiddlewareSeesTheRealResult(t *testing.T) {
	onEachTransport(t, plainServer, func(t *testing.T, server *mcp.Server, read func(int, string) string, ours, _ asker) {
		var seen atomic.Int64
		inspect := onReads(func(_ context.Context, _ *mcp.ReadResourceRequest, next func() (mcp.Result, error)) (mcp.Result, error) {
			res, err := next()
			if text := res.(*mcp.ReadResourceResult).Contents[0].Text; len(text) != longText {
				t.Errorf("middleware saw %q", text)
			}
			seen.Add(1)
			return res, err
		})
		var adding sync.WaitGroup
		for id := range 30 {
			if id%3 == 0 {
				adding.Go(func() { server.AddReceivingMiddleware(inspect) })
			}
			if reply := ours(read(id, fmt.Sprint("size/", longText))); !hasLongText(reply) {
				t.Fatalf("got %s", reply)
			}
		}
		adding.Wait()
		seen.Store(0)
		ours(read(30, fmt.Sprint("size/", longText)))
		if n := seen.Load(); n != 10 {
			t.Errorf("%d of 10 middleware saw the read", n)
		}
	})
}

// A stack shows how many cutters a request has passed.
func TestOneCutterHoweverOftenServed(t *testing.T) {
	var cutters atomic.Int64
	newServer := func() *mcp.Server {
		server := plainServer()
		server.AddReceivingMiddleware(onReads(func(_ context.Context, _ *mcp.ReadResourceRequest, next func() (mcp.Result, error)) (mcp.Result, error) {
			cutters.Store(int64(bytes.Count(debug.Stack(), []byte("(*cutter).handle("))))
			return next()
		}))
		return server
	}
	onEachTransport(t, newServer, func(t *testing.T, server *mcp.Server, read func(int, string) string, ours, _ asker) {
		expect := func(want int64) {
			t.Helper()
			for id := range 3 {
				Handler(t.Context(), server, nil)
				ours(read(id, "size/1"))
			}
			if got := cutters.Load(); got != want {
				t.Errorf("%d cutters, want %d", got, want)
			}
		}
		expect(1)
		server.AddReceivingMiddleware(endListens)
		expect(2) // The first is now beneath the host's middleware.
	})
}

func TestHandlersOwnConnectionGetsNoMarks(t *testing.T) {
	newServer := func() *mcp.Server {
		server := plainServer()
		server.AddResource(&mcp.Resource{Name: "relay", URI: "test://relay"}, func(ctx context.Context, _ *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			near, far := mcp.NewInMemoryTransports()
			check.Value(server.Connect(ctx, far, nil))
			session := check.Value(mcp.NewClient(&mcp.Implementation{Name: "relay"}, nil).Connect(ctx, near, nil))
			defer session.Close()
			return session.ReadResource(ctx, &mcp.ReadResourceParams{URI: fmt.Sprint("test://size/", longText)})
		})
		return server
	}
	onEachTransport(t, newServer, func(t *testing.T, _ *mcp.Server, read func(int, string) string, ours, _ asker) {
		if reply := ours(read(1, "relay")); !hasLongText(reply) {
			t.Errorf("got %s", reply)
		}
	})
}

func TestLongReplyInAStreamOfEvents(t *testing.T) {
	direct(t, Options{}, func(c *directClient) {
		c.server.AddReceivingMiddleware(onReads(func(ctx context.Context, req *mcp.ReadResourceRequest, next func() (mcp.Result, error)) (mcp.Result, error) {
			if req.ID.Raw() == int64(2) {
				check.Must(c, req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "t"}))
			}
			return next()
		}))
		session, path := c.open(initialize), fmt.Sprint("size/", longText)
		for _, tt := range []struct {
			request, contentType string
			replies              int
		}{
			{legacyRead(1, path), "application/json", 1},
			{legacyRead(2, path), "text/event-stream", 1},
			{"[" + legacyRead(3, path) + "]", "text/event-stream", 1},
			{"[" + legacyRead(4, path) + "," + legacyRead(5, path) + "]", "text/event-stream", 2},
		} {
			reply := c.do("POST", tt.request, sessionHeader, session)
			contentType, texts := reply.Header().Get("Content-Type"), strings.Count(reply.Body.String(), strings.Repeat("x", longText))
			if contentType != tt.contentType || texts != tt.replies {
				t.Errorf("%s: got %s with %d texts: %.300s", tt.request, contentType, texts, reply.Body)
			}
		}
	})
}

func TestEscapedRequestIsStillChecked(t *testing.T) {
	direct(t, Options{}, func(c *directClient) {
		request := padded(`{"jsonrpc":"2.0","id":2,"method":"logging\/setLevel","params":{"level":"info"}}`, sessionUnitBytes)
		c.expect(400, "over the limit", "POST", request, sessionHeader, c.open(initialize))
	})
}

type recordingWriter struct {
	http.ResponseWriter
	record io.Writer
}

func (w recordingWriter) Write(p []byte) (int, error) {
	return io.MultiWriter(w.record, w.ResponseWriter).Write(p)
}

func TestWriterOfAuthGetsTheRealReply(t *testing.T) {
	var record strings.Builder
	auth := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(recordingWriter{w, &record}, r) })
	}
	direct(t, Options{Auth: auth}, func(c *directClient) {
		path := fmt.Sprint("size/", longText)
		c.do("POST", read(1, path), modernHeaders("resources/read", "test://"+path)...)
		if !hasLongText(record.String()) {
			t.Errorf("got %s", &record)
		}
	})
}
