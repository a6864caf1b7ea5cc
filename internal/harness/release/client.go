package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An object is decoded JSON. The check looks at the wire, so it uses none of the
// SDK's types, which would hide a missing key.
type object = map[string]any

// An exchange is a request and its answer, which has "result" or "error".
type exchange struct {
	method string
	params object
	answer object
}

func (e exchange) String() string { return fmt.Sprintf("%s %.200s", e.method, show(e.params)) }

// A client talks to one binary over stdio. After an error it sends nothing more.
type client struct {
	ctx       context.Context
	conn      mcp.Connection
	version   string
	exchanges []exchange
	err       error
}

// record starts a binary in the workspace, and returns what ask asked of it.
func (w *workspace) record(binary, version string, ask func(*client)) ([]exchange, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, append([]string{"serve", "-tools"}, w.flags...)...)
	cmd.Dir, cmd.Env = w.dir, w.env()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	conn, err := (&mcp.CommandTransport{Command: cmd}).Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &client{ctx: ctx, conn: conn, version: version}
	ask(c)
	if err := errors.Join(c.err, conn.Close()); err != nil {
		os.Stderr.Write(stderr.Bytes())
		return nil, fmt.Errorf("%s: %w", binary, err)
	}
	return c.exchanges, nil
}

func (c *client) isModern() bool { return c.version >= "2026-07-28" }

func (c *client) connect() {
	if c.isModern() {
		c.ask("server/discover", object{})
		return
	}
	c.ask("initialize", object{"protocolVersion": c.version, "capabilities": object{}, "clientInfo": object{"name": "release", "version": "1"}})
}

// ask records an exchange, and returns its result, or nil after an error. The
// pages of a list are joined, since their bounds are no promise.
func (c *client) ask(method string, params object) object {
	answer := c.call(method, params)
	result, _ := answer["result"].(object)
	for result["nextCursor"] != nil {
		page, _ := c.call(method, object{"cursor": result["nextCursor"]})["result"].(object)
		for key, value := range page {
			if entries, ok := value.([]any); ok {
				result[key] = append(list(result, key), entries...)
			}
		}
		result["nextCursor"] = page["nextCursor"]
	}
	delete(result, "nextCursor")
	if method == "initialize" && c.err == nil {
		c.err = c.conn.Write(c.ctx, &jsonrpc.Request{Method: "notifications/initialized"})
	}
	c.exchanges = append(c.exchanges, exchange{method, params, answer})
	return result
}

func (c *client) call(method string, params object) object {
	if c.isModern() {
		params = maps.Clone(params)
		params["_meta"] = object{mcp.MetaKeyProtocolVersion: c.version, "io.modelcontextprotocol/clientCapabilities": object{}}
	}
	id, _ := jsonrpc.MakeID(fmt.Sprint(len(c.exchanges)))
	if c.err == nil {
		c.err = c.conn.Write(c.ctx, &jsonrpc.Request{ID: id, Method: method, Params: []byte(show(params))})
	}
	for c.err == nil {
		var msg jsonrpc.Message
		msg, c.err = c.conn.Read(c.ctx)
		if reply, ok := msg.(*jsonrpc.Response); ok {
			var data []byte
			data, c.err = jsonrpc.EncodeMessage(&jsonrpc.Response{ID: reply.ID, Result: reply.Result, Error: reply.Error})
			answer, _ := decode(withoutChance(data)).(object)
			return answer
		}
	}
	return nil
}

// decode keeps the digits of numbers. It returns nil for bad JSON.
func decode(data []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	return value
}

func list(o object, key string) []any {
	entries, _ := o[key].([]any)
	return entries
}

// byChance matches what differs between two runs of one binary.
var byChance = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`("name":"mcpres","version":")[^"]*`), "${1}VERSION"},
	{regexp.MustCompile(`(\\?"timestamp\\?":\\?")[^"\\]*`), "${1}VARIES"},
	{regexp.MustCompile(`\d{8}-\d{6}-[0-9a-f]{12}`), "REVIEW"},
}

func withoutChance(data []byte) []byte {
	for _, c := range byChance {
		data = c.pattern.ReplaceAll(data, []byte(c.replacement))
	}
	return data
}
