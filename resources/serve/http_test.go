package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const oldVersion, newVersion = "2025-11-25", "2026-07-28"

type fixture struct {
	*testing.T
	server *mcp.Server
	ln     net.Listener
	stop   func() error // shuts down and waits
}

const uri = "test://a"

// start serves one resource, whose text comes from read.
func start(t *testing.T, opts Options, read func() string) *fixture {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	server.AddResource(&mcp.Resource{URI: uri, Name: "a"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: read()}}}, nil
	})
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	opts.Logger = slog.New(slog.DiscardHandler)
	go func() { done <- HTTP(ctx, ln, server, &opts) }()
	f := &fixture{t, server, ln, sync.OnceValue(func() error { cancel(); return <-done })}
	t.Cleanup(func() { check.Must(t, f.stop()) })
	return f
}

func (f *fixture) url() string { return "http://" + f.ln.Addr().String() + "/mcp" }

func hello() string { return "hello" }

func (f *fixture) sessions() int { return len(slices.Collect(f.server.Sessions())) }

// connect returns a client, and a function that waits until it is notified.
func (f *fixture) connect(version string) (*mcp.ClientSession, func()) {
	updates := make(chan struct{}, 1000)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates <- struct{}{} },
	})
	cs, err := client.Connect(f.Context(), &mcp.StreamableClientTransport{Endpoint: f.url()}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check.Must(f.T, err)
	f.Cleanup(func() { cs.Close() })
	if got := cs.InitializeResult().ProtocolVersion; got != version {
		f.Fatalf("negotiated %s, want %s", got, version)
	}
	return cs, func() {
		check.Must(f.T, cs.Subscribe(f.Context(), &mcp.SubscribeParams{URI: uri}))
		before := len(updates)
		check.Eventually(f.T, "a notification", func() bool {
			check.Must(f.T, f.server.ResourceUpdated(f.Context(), &mcp.ResourceUpdatedNotificationParams{URI: uri}))
			return len(updates) > before
		})
	}
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func (f *fixture) post(body string, headers ...string) (status int, sessionID string) {
	req, err := http.NewRequest(http.MethodPost, f.url(), strings.NewReader(body))
	check.Must(f.T, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	res, err := http.DefaultClient.Do(req)
	check.Must(f.T, err)
	defer res.Body.Close()
	_, err = io.Copy(io.Discard, res.Body)
	check.Must(f.T, err)
	return res.StatusCode, res.Header.Get("Mcp-Session-Id")
}

func (f *fixture) get(path string) (status int, body string) {
	res, err := http.Get("http://" + f.ln.Addr().String() + path)
	check.Must(f, err)
	defer res.Body.Close()
	return res.StatusCode, string(check.Value(io.ReadAll(res.Body)))
}

func (f *fixture) dial(send string) net.Conn {
	conn, err := net.Dial("tcp", f.ln.Addr().String())
	check.Must(f.T, err)
	f.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, send)
	check.Must(f.T, err)
	check.Must(f.T, conn.SetDeadline(time.Now().Add(20*time.Second)))
	return conn
}

func TestResolve(t *testing.T) {
	for _, tt := range []struct{ addr, token, want string }{
		{":8080", "", "127.0.0.1:8080"},
		{":8080", "secret", "127.0.0.1:8080"},
		{"[::1]:1", "", "[::1]:1"},
		{"0.0.0.0:1", "secret", "0.0.0.0:1"},
		{"0.0.0.0:1", "", ErrNeedsAuth.Error()},
		{"[::]:1", "", ErrNeedsAuth.Error()},
		{"8080", "", "address 8080: missing port in address"},
	} {
		var opts Options
		if tt.token != "" {
			opts.Auth = BearerToken(tt.token)
		}
		addr, err := resolve(tt.addr, opts)
		got := addr.String()
		if err != nil {
			got = err.Error()
		}
		if got != tt.want {
			t.Errorf("Resolve(%q, %q) = %s, want %s", tt.addr, tt.token, got, tt.want)
		}
	}
}

func TestStateless(t *testing.T) {
	f := start(t, Options{Stateless: true}, hello)
	old, _ := f.connect(oldVersion)
	if old.ID() != "" || old.InitializeResult().Capabilities.Resources.Subscribe {
		t.Errorf("session %q, capabilities %+v", old.ID(), old.InitializeResult().Capabilities.Resources)
	}
	_, err := old.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	check.Must(t, err)
	_, notified := f.connect(newVersion)
	notified()
}

func TestGuards(t *testing.T) {
	open, guarded := start(t, Options{}, hello), start(t, Options{Auth: BearerToken("secret")}, hello)
	for _, tt := range []struct {
		f       *fixture
		headers []string
		want    int
	}{
		{open, nil, 200},
		{open, []string{"Host", "other.example"}, 403},
		{open, []string{"Origin", "http://other.example"}, 403},
		{guarded, nil, 401},
		{guarded, []string{"Mcp-Protocol-Version", newVersion}, 401},
		{guarded, []string{"Authorization", "Bearer secre"}, 401},
		{guarded, []string{"Authorization", "Bearer secret"}, 200},
		{guarded, []string{"Authorization", "Bearer secret", "Host", "other.example"}, 200},
	} {
		if got, _ := tt.f.post(initialize, tt.headers...); got != tt.want {
			t.Errorf("%q: status %d, want %d", tt.headers, got, tt.want)
		}
	}
}

// brief is a timeout that a test can wait out, but a prompt client on a busy machine does not meet.
const brief = 2 * time.Second

func TestQuietSubscribersOutliveTimeouts(t *testing.T) {
	t.Parallel()
	f := start(t, Options{SessionTimeout: brief, IOTimeout: brief}, hello)
	_, oldNotified := f.connect(oldVersion)
	_, newNotified := f.connect(newVersion)
	oldNotified()
	newNotified()
	_, abandoned := f.post(initialize)
	check.Eventually(t, "the abandoned session to end", func() bool {
		for session := range f.server.Sessions() {
			if session.ID() == abandoned {
				return false
			}
		}
		return true
	})
	if n := f.sessions(); n != 2 {
		t.Errorf("%d sessions left, want the two subscribers", n)
	}
	oldNotified()
	newNotified()
}

func TestSlowClients(t *testing.T) {
	t.Parallel()
	reading := make(chan struct{})
	f := start(t, Options{Stateless: true, IOTimeout: brief}, func() string {
		close(reading)
		return strings.Repeat("x", 12<<20) // more than the sockets hold
	})
	const body = `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"test://a"}}`
	request := fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: */*\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	unfinished := map[string]net.Conn{}
	for _, part := range []string{"", request[:30], request[:len(request)-1]} {
		unfinished[part] = f.dial(part)
	}
	f.dial(request)
	for part, conn := range unfinished {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("still connected after sending only %q", part)
		}
	}
	<-reading
	check.Eventually(t, "a client that does not read to be dropped", func() bool { return f.sessions() == 0 })
}

func TestShutdown(t *testing.T) {
	for _, version := range []string{oldVersion, newVersion} {
		t.Run(version, func(t *testing.T) {
			reading, finish := make(chan struct{}), make(chan struct{})
			// With this grace, waiting for a stream would time the test out.
			f := start(t, Options{Grace: time.Hour}, func() string { close(reading); <-finish; return "late" })
			spare := f.dial("")
			cs, notified := f.connect(version)
			notified()
			go func() {
				<-reading
				go f.stop() //nolint:errcheck // checked below
				_, _ = spare.Read(make([]byte, 1))
				close(finish)
			}()
			res, err := cs.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if err != nil || res.Contents[0].Text != "late" {
				t.Errorf("read in flight: %v, %v", res, err)
			}
			check.Must(t, f.stop())
			if n := f.sessions(); n != 0 {
				t.Errorf("%d sessions left", n)
			}
		})
	}
}

func TestShutdownCutsOffAfterGrace(t *testing.T) {
	reading, finish := make(chan struct{}), make(chan struct{})
	f := start(t, Options{Grace: 50 * time.Millisecond}, func() string { close(reading); <-finish; return "" })
	defer close(finish)
	cs, _ := f.connect(oldVersion)
	go func() { <-reading; _ = f.stop() }()
	if _, err := cs.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err == nil {
		t.Error("the read was not cut off")
	}
	check.Must(t, f.stop())
}

func TestListenerFails(t *testing.T) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check.Must(t, err)
	ln.Close()
	if err := HTTP(t.Context(), ln, mcp.NewServer(&mcp.Implementation{}, nil), nil); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
