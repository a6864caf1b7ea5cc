package remote_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// A mock is an upstream of protocol 2025-03-26 that writes its JSON by hand. A
// read of m://ACTION/ARGUMENT makes it behave or misbehave in the way named.
type mock struct {
	quirk string // how it treats discover, or its lists

	sessions atomic.Int32 // how many there have been; only the last is known
	held     atomic.Int32
	release  chan struct{}

	mu     sync.Mutex
	stream *output // of the older HTTP transport
}

func newMock(quirk string) *mock { return &mock{quirk: quirk, release: make(chan struct{})} }

type mockRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		URI    string
		Cursor *string
	}
}

// hugeBytes is over the limit that the tests set.
const (
	messageLimit = 100_000
	hugeBytes    = 3 * messageLimit
)

// answer returns the messages for a request.
func (m *mock) answer(ctx context.Context, req mockRequest) []string {
	reply := func(key, value string) []string {
		return []string{fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, req.ID, key, value)}
	}
	contents := func(text string) string {
		return fmt.Sprintf(`{"contents":[{"uri":%q,"text":%q}]}`, req.Params.URI, text)
	}
	switch req.Method {
	case "server/discover":
		if m.quirk == "ignores" {
			return nil
		}
	case "initialize":
		m.sessions.Add(1)
		return reply("result", `{"protocolVersion":"2025-03-26","capabilities":{"resources":{}},"serverInfo":{"name":"mock","version":"1"}}`)
	case "ping":
		return reply("result", `{}`)
	case "resources/list":
		return reply(m.page(req.Params.Cursor))
	case "resources/read":
		action, argument, _ := strings.Cut(strings.TrimPrefix(req.Params.URI, "m://"), "/")
		switch action {
		case "session":
			return reply("result", contents(fmt.Sprint(os.Getpid(), m.sessions.Load())))
		case "held":
			return reply("result", contents(fmt.Sprint(m.held.Load())))
		case "hold":
			m.held.Add(1)
			select {
			case <-m.release:
			case <-ctx.Done():
			}
		case "release":
			close(m.release)
		case "stray":
			return append([]string{"Loading " + argument, `{"level":"info"}`, `[1]`, `{"level":"info"} and more`}, reply("result", contents(req.Params.URI))...)
		case "huge":
			size, _ := strconv.Atoi(argument)
			return reply("result", contents(strings.Repeat("x", max(size, hugeBytes))))
		case "huge-id-last":
			return []string{fmt.Sprintf(`{"result":%s,"jsonrpc":"2.0","id":%s}`, contents(strings.Repeat("x", hugeBytes)), req.ID)}
		case "broken":
			return reply("result", `{"contents":[`)
		case "wrong-type":
			return reply("result", `{"contents":5}`)
		case "bad-blob":
			return reply("result", `{"contents":[{"uri":"m://x","blob":"!"}]}`)
		case "empty":
			return reply("result", `{}`)
		case "error":
			return reply("error", fmt.Sprintf(`{"code":-32004,"message":"no %s"}`, argument))
		case "crash":
			os.Exit(1)
		}
		return reply("result", contents(req.Params.URI))
	}
	if req.ID == nil {
		return nil
	}
	return reply("error", `{"code":-32601,"message":"no such method"}`)
}

// page gives a list whose first page has the empty cursor, if the quirk is about that.
func (m *mock) page(cursor *string) (key, value string) {
	switch {
	case !strings.HasPrefix(m.quirk, "cursor"):
		return "result", `{"resources":[{"uri":"m://a","name":"a"}]}`
	case cursor == nil || m.quirk == "cursor starts again":
		return "result", `{"resources":[{"uri":"m://a","name":"a"}], "nextCursor": ""}`
	case *cursor == "" && m.quirk == "cursor leads on":
		return "result", `{"resources":[{"uri":"m://b","name":"b"}]}`
	}
	return "error", `{"code":-32602,"message":"bad cursor"}`
}

// An output writes whole messages.
type output struct {
	mu     sync.Mutex
	w      io.Writer // nil once it is closed
	format string
}

func (o *output) send(messages ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.w == nil {
		return
	}
	for _, message := range messages {
		fmt.Fprintf(o.w, o.format, message)
	}
	if flusher, ok := o.w.(http.Flusher); ok {
		flusher.Flush()
	}
}

// serveIfAsked makes the test binary an upstream on standard input and output.
// Its arguments are "serve" and a quirk.
func serveIfAsked() {
	if len(os.Args) < 3 || os.Args[1] != "serve" {
		return
	}
	defer os.Exit(0)
	m, out := newMock(os.Args[2]), &output{w: os.Stdout, format: "%s\n"}
	switch m.quirk {
	case "banner":
		out.send("Starting, with password=hunter2hunter2", "")
	case "slow and modern":
		time.Sleep(3500 * time.Millisecond)
		_ = muxOf(nil, echo("m://a")).NewServer(impl, nil).Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req mockRequest
		_ = json.Unmarshal(lines.Bytes(), &req)
		fmt.Fprintln(os.Stderr, req.Method)
		if m.quirk == "exits" && req.Method == "server/discover" {
			os.Exit(1)
		}
		go func() { out.send(m.answer(context.Background(), req)...) }()
	}
	if m.quirk == "lingers" {
		time.Sleep(2 * patience)
	}
}

// handler serves the mock over HTTP, in one of three styles.
func (m *mock) handler(style string) http.HandlerFunc {
	const eventFormat = "event: message\r\ndata: %s\r\n\r\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if style == "sse" && r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "text/event-stream")
			stream := &output{w: w, format: eventFormat}
			m.mu.Lock()
			m.stream = stream
			m.mu.Unlock()
			fmt.Fprint(w, ": hello\n\nevent: endpoint\ndata: /messages\n\n")
			stream.send()
			<-r.Context().Done()
			stream.mu.Lock()
			defer stream.mu.Unlock()
			stream.w = nil
			return
		}
		var req mockRequest
		if json.Unmarshal(check.Value(io.ReadAll(r.Body)), &req) != nil || style == "sse" && r.URL.Path != "/messages" {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		if id := r.Header.Get("Mcp-Session-Id"); id != "" && id != fmt.Sprint(m.sessions.Load()) {
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no valid session"}}`, http.StatusBadRequest)
			return
		}
		if m.misbehaveInHTTP(w, req.Params.URI, style) {
			return
		}

		messages := m.answer(r.Context(), req)
		if req.Method == "initialize" {
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(m.sessions.Load()))
		}
		switch {
		case style == "sse":
			m.mu.Lock()
			defer m.mu.Unlock()
			m.stream.send(messages...)
			w.WriteHeader(http.StatusAccepted)
		case req.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case messages == nil:
			<-r.Context().Done()
		case style == "json":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, messages[len(messages)-1])
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			(&output{w: w, format: eventFormat}).send(messages...)
		}
	}
}

// misbehaveInHTTP reports whether uri asked for a fault that only HTTP has.
func (m *mock) misbehaveInHTTP(w http.ResponseWriter, uri, style string) bool {
	action, argument, _ := strings.Cut(strings.TrimPrefix(uri, "m://"), "/")
	mediaType, start := "application/json", `{"jsonrpc":"2.0",`
	if style == "events" {
		mediaType, start = "text/event-stream", "data: "+start
	}
	w.Header().Set("Content-Type", mediaType)
	switch action {
	case "status":
		http.Error(w, "<html>refused</html>", check.Value(strconv.Atoi(argument[:3])))
	case "page":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<html>sign in</html>")
	case "other-id":
		fmt.Fprint(w, start, `"id":`, argument, `,"result":{"contents":[{"uri":"m://x","text":"wrong"}]}}`, "\n\n")
	case "endless":
		_, err := fmt.Fprint(w, start, `"result":"`)
		for sent := 0; err == nil && sent < 1<<30; sent += 1 << 16 {
			_, err = w.Write([]byte(strings.Repeat("x", 1<<16)))
		}
	default:
		return false
	}
	return true
}

var styles = []string{"stdio", "json", "events", "sse"}

// startMock returns the way to connect to a new mock.
func startMock(t *testing.T, style, quirk string) remote.ConnectFunc {
	if style == "stdio" {
		return program(io.Discard, self, "serve", quirk)
	}
	web := httptest.NewServer(newMock(quirk).handler(style))
	t.Cleanup(web.Close)
	return remote.URL(web.URL, web.Client())
}

// clientOf mounts an upstream on a new Mux, and returns a client of that.
func clientOf(t *testing.T, connect remote.ConnectFunc, opts remote.Options) *resourcetest.Client {
	t.Helper()
	mux := resources.NewMux(nil)
	mount(t, mux, connect, opts)
	return resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
}

func eachStyle(t *testing.T, test func(t *testing.T, style string)) {
	for _, style := range styles {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			test(t, style)
		})
	}
}

// A record is a log that may be read while it is written.
type record struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *record) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func (r *record) logger() *slog.Logger { return slog.New(slog.NewTextHandler(r, nil)) }

var self = check.Value(os.Executable())

func program(stderr io.Writer, name string, args ...string) remote.ConnectFunc {
	return remote.CommandFunc(func() *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Stderr = stderr
		return cmd
	})
}
