package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// A rawClient speaks to a server in another process. It writes its messages by
// hand, so that no library's client is part of the measurement.
type rawClient struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader

	url     string // "" over stdio
	session string
	lastID  int
}

func startChild(transport, kind string, templates int) (*rawClient, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &rawClient{cmd: exec.Command(self,
		"-serve", fmt.Sprintf("%s-%s-%d", transport, kind, templates), "-profile", flag.Lookup("profile").Value.String())}
	c.cmd.Stderr = os.Stderr
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.stdout = bufio.NewReader(stdout)
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	if transport == "http" {
		addr, err := c.stdout.ReadString('\n')
		if err != nil {
			return nil, err
		}
		c.url = "http://" + strings.TrimSpace(addr) + "/mcp"
	}
	if _, err := c.call("initialize", `{"protocolVersion":"`+legacy+`","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}`); err != nil {
		return nil, err
	}
	_, err = c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, false)
	return c, err
}

func (c *rawClient) stop() {
	c.stdin.Close()
	_ = c.cmd.Wait()
}

func (c *rawClient) call(method, params string) ([]byte, error) {
	c.lastID++
	return c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`, c.lastID, method, params), true)
}

func (c *rawClient) send(message string, answered bool) ([]byte, error) {
	if c.url == "" {
		if _, err := io.WriteString(c.stdin, message+"\n"); err != nil || !answered {
			return nil, err
		}
		return c.stdout.ReadSlice('\n')
	}
	req, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader(message))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.session != "" {
		req.Header.Set("Mcp-Session-Id", c.session)
		req.Header.Set("Mcp-Protocol-Version", legacy)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if c.session == "" {
		c.session = res.Header.Get("Mcp-Session-Id")
	}
	return io.ReadAll(res.Body)
}

func benchWire(transport string) error {
	for _, templates := range []int{10, 100, 1000} {
		if err := benchWireAt(transport, templates); err != nil {
			return err
		}
	}
	return nil
}

func benchWireAt(transport string, templates int) error {
	uris, want := sample(uriFormat, templates), []byte(`"text":"`+answer+`"`)
	var contenders []*contender
	for _, kind := range []string{"mcpres", "serve", "floor", "sdk", "mcpgo"} {
		c, err := startChild(transport, kind, templates)
		if err != nil {
			return err
		}
		defer c.stop()
		contenders = append(contenders, each(childKinds[kind], func(i int) error {
			reply, err := c.call("resources/read", `{"uri":"`+uris[i%sampled]+`"}`)
			if err == nil && !bytes.Contains(reply, want) {
				err = fmt.Errorf("got %s", reply)
			}
			return err
		}))
	}
	return report(fmt.Sprint(templates, " templates (allocations are the client's)"), contenders...)
}
