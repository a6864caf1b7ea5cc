package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	mcpgoserver "github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/serve"
)

// serveChild serves a row's work as one kind of server, until stdin closes.
// Over HTTP it first prints its address.
func serveChild(spec string) error {
	var r wireRow
	var kind string
	if _, err := fmt.Sscan(strings.ReplaceAll(spec, "_", " "), &r.transport, &r.version, &r.templates, &r.work, &r.size, &kind); err != nil {
		return fmt.Errorf("-serve %q: %w", spec, err)
	}
	ctx, text, overStdio := context.Background(), sourceText(r.size), r.transport == "stdio"
	if kind == mcpGo {
		if overStdio {
			return mcpgoserver.ServeStdio(mcpGoServer(r.templates, text))
		}
		return serveHTTP(mcpgoserver.NewStreamableHTTPServer(mcpGoServer(r.templates, text)))
	}
	server, err := sdkServer(kind, r.templates, text)
	switch {
	case err != nil:
		return err
	case kind == withServe && overStdio:
		return serve.Stdio(ctx, server, nil)
	case kind == withServe:
		return serveHTTP(serve.Handler(ctx, server, &serve.Options{MaxRate: math.MaxInt}))
	case overStdio:
		return server.Run(ctx, &mcp.StdioTransport{})
	}
	// Plain JSON replies are the SDK's quickest, and are what mcp-go gives.
	opts := &mcp.StreamableHTTPOptions{JSONResponse: true, Stateless: r.version == modern}
	return serveHTTP(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, opts))
}

func serveHTTP(handler http.Handler) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer ln.Close()
	fmt.Println(ln.Addr())
	go func() { _ = http.Serve(ln, handler) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A rawClient speaks to a server in another process. It writes its messages by
// hand, so that no library's client is part of the measurement.
type rawClient struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	reply  bytes.Buffer

	version string
	url     string // "" over stdio
	session string
	calls   int
}

func startChild(r wireRow, kind string) (*rawClient, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	spec := fmt.Sprintf("%s_%s_%d_%s_%d_%s", r.transport, r.version, r.templates, r.work, r.size, kind)
	c := &rawClient{version: r.version, cmd: exec.Command(self, "-serve", spec, "-profile", flag.Lookup("profile").Value.String())}
	c.cmd.Stderr = os.Stderr
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.stdout = bufio.NewReaderSize(stdout, 64<<10)
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	if r.transport == "http" {
		addr, err := c.stdout.ReadString('\n')
		if err != nil {
			return nil, err
		}
		c.url = "http://" + strings.TrimSpace(addr) + "/mcp"
	}
	if r.version == modern {
		return c, nil
	}
	if _, err := c.call("initialize", "", `"protocolVersion":"`+legacy+`","capabilities":{},"clientInfo":{"name":"raw","version":"1"}`); err != nil {
		return nil, err
	}
	return c, c.send("", "", `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// stop ends the server, and returns the CPU time that it used for each call.
func (c *rawClient) stop() time.Duration {
	c.stdin.Close()
	_ = c.cmd.Wait() // A server that failed has failed a call.
	return (c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime()) / time.Duration(max(1, c.calls))
}

// call returns the reply, which lasts until the next call. name is the URI or the
// tool that the call is for, and params are its parameters without their braces.
func (c *rawClient) call(method, name, params string) ([]byte, error) {
	c.calls++
	c.reply.Reset()
	if c.version == modern {
		params = strings.TrimPrefix(params+","+modernMeta, ",")
	}
	err := c.send(method, name, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":{%s}}`, c.calls, method, params))
	if err == nil && c.url == "" {
		err = c.readLine()
	}
	return c.reply.Bytes(), err
}

func (c *rawClient) readLine() error {
	for {
		chunk, err := c.stdout.ReadSlice('\n')
		c.reply.Write(chunk)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (c *rawClient) send(method, name, message string) error {
	if c.url == "" {
		_, err := io.WriteString(c.stdin, message+"\n")
		return err
	}
	req, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader(message))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set("Mcp-Protocol-Version", c.version)
	if c.version == modern {
		req.Header.Set("Mcp-Method", method)
		req.Header.Set("Mcp-Name", name)
	} else if c.session != "" {
		req.Header.Set("Mcp-Session-Id", c.session)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if c.session == "" {
		c.session = res.Header.Get("Mcp-Session-Id")
	}
	_, err = c.reply.ReadFrom(res.Body)
	return err
}
