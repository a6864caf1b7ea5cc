//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// The test binary doubles as a replica.
func TestMain(m *testing.M) {
	if os.Getenv("CLUSTER_REPLICA") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func freeAddr(t *testing.T) string {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check.Must(t, err)
	defer ln.Close()
	return ln.Addr().String()
}

type process struct {
	*exec.Cmd
	stdout bytes.Buffer
}

// start runs a server until the test ends, and waits until it listens on addr.
func start(t *testing.T, addr, program string, args ...string) *process {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...)}
	var stderr bytes.Buffer
	p.Stdout, p.Stderr, p.WaitDelay = &p.stdout, &stderr, 10*time.Second
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) }
	t.Cleanup(func() {
		cancel()
		if _ = p.Wait(); t.Failed() {
			t.Logf("%s:\n%s", program, &stderr)
		}
	})
	check.Must(t, p.Start())
	for {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			return p
		}
		check.Must(t, ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
}

// A client notes which replica nginx gave its last request to.
type client struct {
	*mcp.ClientSession
	replica      atomic.Value
	acknowledged chan struct{}
	updated      chan string
}

func (c *client) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		c.replica.Store(res.Header.Get("X-Replica"))
	}
	return res, err
}

func connect(t *testing.T, addr string) *client {
	c := &client{acknowledged: make(chan struct{}, 1), updated: make(chan string, 8)}
	sdk := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { c.updated <- req.Params.URI },
	})
	sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				c.acknowledged <- struct{}{}
			}
			return next(ctx, method, req)
		}
	})
	var err error
	c.ClientSession, err = sdk.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: "http://" + addr + "/mcp", HTTPClient: &http.Client{Transport: c}}, nil)
	check.Must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func receive[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(30 * time.Second):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func TestCluster(t *testing.T) {
	dir, prefix := t.TempDir(), t.TempDir()
	for i := range 30 {
		check.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("n%02d.txt", i)), []byte("old"), 0o644))
	}
	bus := freeAddr(t)
	start(t, bus, "nats-server", "-a", "127.0.0.1", "-p", strings.TrimPrefix(bus, "127.0.0.1:"))
	t.Setenv("CLUSTER_REPLICA", "1")
	var addrs [2]string
	var replicas [2]*process
	for i := range replicas {
		addrs[i] = freeAddr(t)
		replicas[i] = start(t, addrs[i], os.Args[0], "-http", addrs[i], "-nats", "nats://"+bus, "-dir", dir)
	}
	front := freeAddr(t)
	conf, err := os.ReadFile("nginx.conf")
	check.Must(t, err)
	ports := strings.NewReplacer("127.0.0.1:8080", front, "127.0.0.1:8081", addrs[0], "127.0.0.1:8082", addrs[1])
	check.Must(t, os.WriteFile(filepath.Join(prefix, "nginx.conf"), []byte(ports.Replace(string(conf))), 0o644))
	start(t, front, "nginx", "-p", prefix, "-e", "stderr", "-c", filepath.Join(prefix, "nginx.conf"))
	c, ctx := connect(t, front), t.Context()

	t.Run("a cursor works on the other replica", func(t *testing.T) {
		first, err := c.ListResources(ctx, nil)
		check.Must(t, err)
		issuer := c.replica.Load()
		second, err := c.ListResources(ctx, &mcp.ListResourcesParams{Cursor: first.NextCursor})
		check.Must(t, err)
		if c.replica.Load() == issuer {
			t.Fatalf("both pages came from %s", issuer)
		}
		if len(first.Resources) != 20 || len(second.Resources) != 10 || second.Resources[0].URI != "cluster://notes/n20" {
			t.Errorf("got pages of %d and %d", len(first.Resources), len(second.Resources))
		}
	})

	const uri = "cluster://notes/n07"
	t.Run("a change reaches a subscriber on the other replica", func(t *testing.T) {
		subscriber := connect(t, front)
		check.Must(t, subscriber.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}))
		receive(t, subscriber.acknowledged)
		res, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "put_note", Arguments: note{"n07", "new"}})
		check.Must(t, err)
		if res.IsError || c.replica.Load() == subscriber.replica.Load() {
			t.Fatalf("the write failed (%t), or went to the subscriber's replica", res.IsError)
		}
		if got := receive(t, subscriber.updated); got != uri {
			t.Errorf("heard of %s", got)
		}
	})

	t.Run("reads go on when one is killed", func(t *testing.T) {
		check.Must(t, replicas[0].Process.Kill())
		_ = replicas[0].Wait()
		for range 10 {
			res, err := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
			check.Must(t, err)
			if res.Contents[0].Text != "new" {
				t.Errorf("read %q", res.Contents[0].Text)
			}
		}
	})

	t.Run("each read is a span that names its route", func(t *testing.T) {
		check.Must(t, replicas[1].Process.Signal(syscall.SIGTERM))
		check.Must(t, replicas[1].Wait())
		if n := strings.Count(replicas[1].stdout.String(), `"cluster://notes/{id}"`); n != 10 {
			t.Errorf("got %d spans in\n%s", n, &replicas[1].stdout)
		}
	})
}
