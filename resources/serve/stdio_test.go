package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// testServer serves test://size/N, a text of N bytes; test://sleep/D, which
// takes the duration D; test://report/D, which first reports its progress;
// test://ask/x, which needs the client's answer to a ping; and test://input/x,
// which asks for input.
func testServer(started *atomic.Int64) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	template := &mcp.ResourceTemplate{Name: "any", URITemplate: "test://{+path}"}
	server.AddResourceTemplate(template, func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		started.Add(1)
		text := "done"
		switch kind, arg, _ := strings.Cut(strings.TrimPrefix(req.Params.URI, "test://"), "/"); kind {
		case "size":
			n, _ := strconv.Atoi(arg)
			text = strings.Repeat("x", n)
		case "report":
			if err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "t"}); err != nil {
				return nil, err
			}
			fallthrough
		case "sleep":
			d, _ := time.ParseDuration(arg)
			select {
			case <-time.After(d):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		case "ask":
			if err := req.Session.Ping(ctx, &mcp.PingParams{Meta: mcp.Meta{"pad": arg}}); err != nil {
				return nil, err
			}
		case "input":
			return &mcp.ReadResourceResult{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Mode: "url", Message: "Sign in.", URL: "https://example.com"}}}, nil
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: text}}}, nil
	})
	return server
}

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{"url":{}}}}`

func read(id int, path string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"resources/read","params":{"uri":"test://%s",%s}}`, id, path, modernMeta)
}

func legacyRead(id int, path string) string {
	return strings.Replace(read(id, path), ","+modernMeta, "", 1)
}

func listen(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["test://%d"]},%s}}`, id, id, modernMeta)
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

// numbered returns n lines, with the IDs from first on.
func numbered(first, n int, line func(id int) string) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = line(first + i)
	}
	return lines
}

// A pipeClient is the far end of stdio. Its pipes hold nothing, and its clock is synctest's.
type pipeClient struct {
	*testing.T
	server  *mcp.Server
	in      *io.PipeWriter
	out     *io.PipeReader
	lines   *bufio.Reader
	signal  context.CancelFunc
	done    chan error
	started atomic.Int64 // reads that reached the handler
	sent    atomic.Int64 // lines that the server has taken
}

func overStdio(t *testing.T, opts Options, test func(*pipeClient)) {
	synctest.Test(t, func(t *testing.T) {
		serverIn, in := io.Pipe()
		out, serverOut := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		c := &pipeClient{T: t, in: in, out: out, lines: bufio.NewReader(out), signal: cancel, done: make(chan error, 1)}
		c.server = testServer(&c.started)
		opts.Logger = slog.New(slog.DiscardHandler)
		go func() {
			c.done <- serveStreams(ctx, serverIn, serverOut, c.server, opts.withDefaults())
			serverOut.Close()
		}()
		defer out.Close()
		defer in.Close()
		test(c)
	})
}

func (c *pipeClient) send(lines ...string) {
	for _, line := range lines {
		if _, err := io.WriteString(c.in, line+"\n"); err != nil {
			return
		}
		c.sent.Add(1)
	}
}

type wireMessage struct {
	ID     json.RawMessage
	Method string
	Result json.RawMessage
	Error  *jsonrpc.Error
	raw    string
}

// next returns nil once the server has stopped.
func (c *pipeClient) next() *wireMessage {
	c.Helper()
	line, err := c.lines.ReadString('\n')
	if errors.Is(err, io.EOF) && line == "" {
		return nil
	}
	msg := &wireMessage{raw: line}
	if line[0] != '[' {
		check.Must(c.T, json.Unmarshal([]byte(line), msg))
	}
	return msg
}

// expect takes a reply. The code 0 stands for success, and the ID "" for none.
func (c *pipeClient) expect(id string, code int64, text string) *wireMessage {
	c.Helper()
	msg := c.next()
	if msg == nil {
		c.Fatalf("the server stopped before it answered %q", id)
	}
	var got int64
	if msg.Error != nil {
		got = msg.Error.Code
	}
	if string(msg.ID) != id || got != code || !strings.Contains(msg.raw, text) {
		c.Fatalf("got %.300s, want id %q, code %d and %q", msg.raw, id, code, text)
	}
	return msg
}

func (c *pipeClient) initialize(version string) {
	c.send(strings.Replace(initialize, oldVersion, version, 1))
	c.expect("1", 0, version)
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// rest counts the results and errors until the server stops, which it must do cleanly.
func (c *pipeClient) rest() (results, failures int) {
	c.Helper()
	for msg := c.next(); msg != nil; msg = c.next() {
		if msg.Error != nil {
			if failures == 0 {
				c.Logf("the first error is %.300s", msg.raw)
			}
			failures++
		} else if msg.Result != nil {
			results++
		}
	}
	check.Must(c.T, <-c.done)
	return results, failures
}

func (c *pipeClient) expectRest(wantResults, wantFailures int) {
	c.Helper()
	if results, failures := c.rest(); results != wantResults || failures != wantFailures {
		c.Errorf("%d results and %d errors, want %d and %d", results, failures, wantResults, wantFailures)
	}
}

func TestBadLineCostsOneRequest(t *testing.T) {
	long := strings.Repeat("x", mcp.DefaultMaxLineLength)
	overStdio(t, Options{}, func(c *pipeClient) {
		for _, tt := range []struct {
			line, id string
			code     int64
			text     string
		}{
			{`hello`, "", -32700, "not JSON"},
			{"\xff\x00", "", -32700, "not JSON"},
			{`{"jsonrpc":"2.0","id":1,`, "", -32700, "not JSON"},
			{read(1, "a") + read(2, "a"), "", -32700, "not JSON"},
			{`7`, "", -32600, "not a JSON-RPC message"},
			{`null`, "", -32600, "not a JSON-RPC message"},
			{`[]`, "", -32600, "empty"},
			{`{"id":"a","method":"ping"}`, `"a"`, -32600, "version"},
			{`{"jsonrpc":"2.0","id":3,"method":5}`, "3", -32600, "not a JSON-RPC message"},
			{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "", -32600, "ID"},
			{"[" + read(1, "a") + "]", "", -32600, "no batches"},
			{read(4, long), "4", -32600, "over the limit"},
			{`{"method":"ping","params":{"id":9,"a":"` + long + `"},"jsonrpc":"2.0","id":5}`, "5", -32600, "over the limit"},
			{`{"method":"ping","params":{"a":"` + long + `","id":9}}`, "", -32600, "over the limit"},
		} {
			go c.send(tt.line, "", " \r", "\uFEFF"+read(100, "a")+"\r")
			c.expect(tt.id, tt.code, tt.text)
			c.expect("100", 0, "done")
		}
	})
}

func TestOldVersionsKeepBatches(t *testing.T) {
	overStdio(t, Options{MaxMessageBytes: 10_000}, func(c *pipeClient) {
		c.initialize("2025-03-26")
		c.send("[" + legacyRead(2, "size/6000") + "," + cancellation(77) + "," + legacyRead(3, "size/6000") + "]")
		var replies []wireMessage
		line := c.next().raw
		check.Must(c.T, json.Unmarshal([]byte(line), &replies))
		if len(replies) != 2 || replies[0].Result == nil || replies[1].Error == nil || len(line) > 10_000 {
			c.Errorf("want one result and one refusal, got %.200s", line)
		}
	})
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send("[" + legacyRead(2, "a") + "]")
		c.expect("", -32600, "no batches")
	})
}

func TestNoMessagePassesTheLimit(t *testing.T) {
	const limit = 8000
	overStdio(t, Options{MaxMessageBytes: limit}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send(legacyRead(2, "size/1000"))
		fits := limit - (len(c.expect("2", 0, "xxx").raw) - 1000)
		c.send(legacyRead(3, fmt.Sprint("size/", fits)))
		if n := len(c.expect("3", 0, "xxx").raw); n != limit {
			c.Errorf("the largest reply has %d bytes", n)
		}
		c.send(legacyRead(4, fmt.Sprint("size/", fits+1)))
		c.expect("4", -32603, fmt.Sprintf("test://size/%d?bytes=0-999", fits+1))

		long := strings.Repeat("x", limit)
		c.send(`{"jsonrpc":"2.0","method":"ping","id":"` + long + `"}`)
		c.expect("", -32603, "Ask for less")
		c.send(legacyRead(5, "ask/"+long))
		c.expect("5", -32603, "the request has")
		for session := range c.server.Sessions() {
			check.Must(c.T, session.NotifyProgress(c.Context(), &mcp.ProgressNotificationParams{ProgressToken: 1, Message: long}))
		}
		c.send(legacyRead(6, "a"))
		c.expect("6", 0, "done")
	})
}

func TestEndOfInputKeepsReplies(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		const n = maxRunning + maxQueued + 200
		go func() {
			c.send(initialize, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
			c.send(numbered(2, n, func(id int) string { return legacyRead(id, "sleep/3s") })...)
			_, _ = io.WriteString(c.in, legacyRead(0, "sleep/20s")) // no newline
			c.in.Close()
		}()
		c.expectRest(n+2, 0)
	})
}

func TestEndOfInputEndsWhatCannotFinish(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.send(listen(1))
		c.in.Close()
		c.expect("", 0, methodAcknowledged)
		c.expect("1", 0, `"resultType":"complete"`)
		c.expectRest(0, 0)
	})
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send(legacyRead(2, "ask/x"), legacyRead(3, "sleep/24h"))
		c.in.Close()
		start := time.Now()
		c.expectRest(0, 1)
		if took := time.Since(start); took != endOfInputPatience {
			c.Errorf("stopped after %v", took)
		}
	})
}

func TestSignalFinishesRequests(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.send(listen(1), read(2, "sleep/4s"))
		synctest.Wait()
		c.signal()
		c.expectRest(2, 0)
	})
	for _, path := range []string{"sleep/1h", "size/100000"} { // The second is never collected.
		overStdio(t, Options{}, func(c *pipeClient) {
			c.send(read(1, path))
			synctest.Wait()
			start := time.Now()
			c.signal()
			check.Must(c.T, <-c.done)
			if took := time.Since(start); took != 5*time.Second {
				c.Errorf("%s: stopped after %v", path, took)
			}
		})
	}
}

func TestClientThatDoesNotCollectWaits(t *testing.T) {
	const n = 2000
	for name, tt := range map[string]struct {
		line              func(int) string
		maxTaken          int64
		results, failures int
	}{
		"replies":  {func(id int) string { return read(id, "a") }, maxRunning + maxQueued + 1, n, 0},
		"listens":  {listen, maxRunning + maxQueued + 1, n, 0},
		"refusals": {func(int) string { return "nonsense" }, 1, 0, n},
	} {
		overStdio(t, Options{}, func(c *pipeClient) {
			go func() {
				c.send(numbered(1, n, tt.line)...)
				c.in.Close()
			}()
			time.Sleep(time.Hour)
			if c.started.Load() > maxRunning || c.sent.Load() > tt.maxTaken {
				c.Errorf("%s: took %d lines and started %d reads", name, c.sent.Load(), c.started.Load())
			}
			c.expectRest(tt.results, tt.failures)
		})
	}
}

func TestSlowClientDoesNotMakeACallLookStuck(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send(legacyRead(2, "report/1s"))
		c.in.Close()
		time.Sleep(time.Hour)
		c.expect("", 0, "notifications/progress")
		c.expectRest(1, 0)
	})
}

// A burst can fill the queue before the SDK has taken its first call.
func TestBurstAfterAQuietHourIsNotRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := newStdioConn(io.Discard, new(Options).withDefaults())
		time.Sleep(time.Hour)
		go func() {
			for _, text := range numbered(1, maxQueued+1, func(id int) string { return read(id, "a") }) {
				conn.takeLine(line{data: []byte(text)})
			}
		}()
		synctest.Wait()
		if _, err := conn.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if len(conn.calls) != maxQueued+1 {
			t.Errorf("accepted %d calls, want %d", len(conn.calls), maxQueued+1)
		}
	})
}

func TestListensLeaveRoomForCalls(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		go c.send(numbered(1, 2*maxRunning, listen)...)
		for range 2 * maxRunning {
			c.expect("", 0, methodAcknowledged)
		}
		c.send(read(0, "a"))
		c.expect("0", 0, "done")
		c.send(strings.Replace(listen(-1), "test://", strings.Repeat("x", (maxListens-maxRunning)*sessionUnitBytes), 1))
		c.expect("-1", -32603, "limit of 4096")
	})
}

func TestCancellationPassesWaitingCalls(t *testing.T) {
	slow := func(id int) string { return read(id, "sleep/24h") }
	overStdio(t, Options{}, func(c *pipeClient) {
		c.send(numbered(1, maxRunning, slow)...)
		synctest.Wait() // until each has reached its handler
		c.send(slow(1001), read(1002, "a"), cancellation(1001), cancellation(1))
		start := time.Now()
		c.expect("1002", 0, "done") // Under this protocol, the cancelled get no reply.
		if time.Since(start) > 0 || c.started.Load() != maxRunning+1 {
			c.Errorf("took %v, and started %d reads", time.Since(start), c.started.Load())
		}
		c.signal()
		c.expectRest(0, 0)
	})
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send(numbered(2, maxRunning+1, func(id int) string { return legacyRead(id, "sleep/1s") })...)
		c.send(cancellation(maxRunning + 2))
		c.expect(fmt.Sprint(maxRunning+2), -32603, "cancelled")
		c.in.Close()
		c.expectRest(maxRunning, 0)
	})
}

// The answers that the running calls need come after more calls than the queue holds.
func TestFullQueueDoesNotDeadlock(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		const admitted, excess = maxRunning + maxQueued, 50
		answers := make(chan string, admitted)
		defer close(answers)
		go func() {
			c.send(numbered(2, admitted+excess, func(id int) string { return legacyRead(id, "ask/x") })...)
			for answer := range answers {
				c.send(answer)
			}
		}()
		results, refusals := 0, 0
		for results+refusals < admitted+excess {
			switch msg := c.next(); {
			case msg.Method == "ping":
				answers <- fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{}}`, msg.ID)
			case msg.Error == nil:
				results++
			case strings.Contains(msg.Error.Message, "at its limit"):
				refusals++
			default:
				c.Fatal(msg.raw)
			}
		}
		if refusals != excess {
			c.Errorf("%d refusals, want %d", refusals, excess)
		}
	})
}

func TestBadReplyFailsTheServersCall(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.initialize(oldVersion)
		c.send(legacyRead(2, "ask/x"))
		c.send(`{"jsonrpc":"2.0","error":{"code":-32700,"message":"not to be answered"}}`, fmt.Sprintf(`{"id":%s,"result":{}}`, c.next().ID))
		c.expect("2", -32600, "not a JSON-RPC message")
	})
}

func TestIDInUse(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.send(read(1, "sleep/1s"), read(1, "a"))
		c.expect("", -32600, "already has the id 1")
		for range 3 {
			c.expect("1", 0, "done")
			c.send(read(1, "a"))
		}
		c.in.Close()
		c.expectRest(1, 0)
	})
}

func TestClosedOutputStopsTheServer(t *testing.T) {
	for _, line := range []string{read(2, "a"), "nonsense"} {
		overStdio(t, Options{}, func(c *pipeClient) {
			c.out.Close()
			c.send(read(1, "sleep/24h"), line)
			if err := <-c.done; !errors.Is(err, io.ErrClosedPipe) {
				c.Errorf("got %v", err)
			}
		})
	}
}

func TestStdioInputRequiredHasNoCacheHints(t *testing.T) {
	overStdio(t, Options{}, func(c *pipeClient) {
		c.send(read(1, "input/x"))
		checkInterim(c.T, c.next().raw)
		c.send(read(2, "a"))
		c.expect("2", 0, `"ttlMs":0,"cacheScope":"public"`)
	})
}

func checkInterim(t *testing.T, reply string) {
	t.Helper()
	for text, want := range map[string]bool{`"resultType":"input_required"`: true, "Sign in.": true, "serverInfo": true, "ttlMs": false, "cacheScope": false} {
		if strings.Contains(reply, text) != want {
			t.Errorf("has %s is not %v: %s", text, want, reply)
		}
	}
}

// Whatever comes in, the server sends only JSON within the limit, answers the
// next request, and stops cleanly.
func FuzzStdio(f *testing.F) {
	for _, seed := range []string{
		"", "x", read(1, "a"), listen(1) + "\n" + cancellation(1), `{"id":1,"error":7}`,
		strings.Replace(initialize, oldVersion, "2025-03-26", 1) + "\n[" + legacyRead(2, "a") + "," + legacyRead(2, "a") + "]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if strings.Contains(input, "size") || strings.Contains(input, "987654") {
			t.Skip()
		}
		overStdio(t, Options{MaxMessageBytes: 2000}, func(c *pipeClient) {
			go func() {
				c.send(input, read(987654, "a"))
				c.in.Close()
			}()
			answered := false
			for msg := c.next(); msg != nil; msg = c.next() {
				if len(msg.raw) > 2000 || !json.Valid([]byte(msg.raw)) {
					c.Errorf("sent %s", msg.raw)
				}
				answered = answered || string(msg.ID) == "987654"
			}
			if err := <-c.done; err != nil || !answered {
				c.Errorf("answered: %v, error: %v", answered, err)
			}
		})
	})
}
