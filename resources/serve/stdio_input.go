package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// readInput takes the client's messages, one to a line, until the input ends or
// the shutdown begins.
func (c *stdioConn) readInput(in io.Reader) {
	reader := bufio.NewReaderSize(in, 64<<10)
	limit := max(mcp.DefaultMaxLineLength, c.opts.MaxMessageBytes)
	for c.waitForSDK() {
		line, err := readLine(reader, limit)
		if line.tooLong {
			c.refuseLine(line, "the message is over the limit of %d bytes", limit)
		} else {
			c.takeLine(line)
		}
		if err != nil {
			c.endInput(err)
		}
	}
}

// waitForSDK waits until the SDK has taken the urgent messages. It returns false
// if no more input is wanted.
func (c *stdioConn) waitForSDK() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.urgent) > 0 && !c.closed {
		c.changed.Wait()
	}
	return c.inputErr == nil && !c.closed
}

func (c *stdioConn) takeLine(line line) {
	line.data = bytes.TrimPrefix(line.data, []byte("\uFEFF")) // A file of requests may start with it.
	if len(bytes.TrimSpace(line.data)) == 0 {
		return
	}
	if !json.Valid(line.data) {
		c.refuse(nil, errorReply(jsonrpc.ID{}, jsonrpc.CodeParseError, "the line is not JSON; send one whole message on each line"))
		return
	}
	msgs, isBatch, err := decodeMessages(line.data)
	if err != nil {
		c.refuseLine(line, "the line is not a JSON-RPC message: %.200s", err)
		return
	}
	var replies *batch
	if isBatch {
		c.mu.Lock()
		version := c.version
		c.mu.Unlock()
		if version == "" || version >= firstUnbatchedVersion {
			c.refuseLine(line, "this protocol version has no batches; send one message on each line")
			return
		}
		if len(msgs) > maxQueued {
			c.refuseLine(line, "the batch is over the limit of %d messages", maxQueued)
			return
		}
		replies = newBatch(msgs)
	}
	for _, msg := range msgs {
		c.take(msg, replies)
	}
}

// refuseLine answers a line that cannot be served. If the line was the client's
// reply to the server, it is the server's call that fails.
func (c *stdioConn) refuseLine(line line, format string, args ...any) {
	id, isReply := line.identify()
	refusal := errorReply(id, jsonrpc.CodeInvalidRequest, format, args...)
	if isReply {
		c.take(refusal, nil)
	} else {
		c.refuse(nil, refusal)
	}
}

// refuse waits until the refusal is written, so that refusals cannot pile up.
func (c *stdioConn) refuse(replies *batch, refusal *jsonrpc.Response) {
	_ = c.writeReply(context.Background(), &call{batch: replies}, refusal) // A failed write closes the connection.
}

func (c *stdioConn) take(msg jsonrpc.Message, replies *batch) {
	switch msg := msg.(type) {
	case *jsonrpc.Response:
		c.update(func() {
			delete(c.serverCalls, msg.ID)
			c.urgent = append(c.urgent, msg)
		})
	case *jsonrpc.Request:
		if msg.IsCall() {
			if refusal := c.accept(&call{Request: msg, batch: replies}); refusal != nil {
				c.refuse(replies, refusal)
			}
			return
		}
		if msg.Method == methodCancelled {
			c.cancelQueued(decodeID(paramsOf(msg).RequestID))
		}
		c.passNotification(msg)
	}
}

// passNotification gives the SDK a notification after the calls that came before
// it, as notifications/initialized needs, but does not wait for calls that have
// to wait themselves.
func (c *stdioConn) passNotification(msg *jsonrpc.Request) {
	c.update(func() {
		for c.hasCallToStart() && !c.closed {
			c.changed.Wait()
		}
		c.urgent = append(c.urgent, msg)
	})
}

// accept queues a call when there is room for it, or returns its refusal.
func (c *stdioConn) accept(call *call) *jsonrpc.Response {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.changed.Broadcast()
	for c.queueIsFull(len(call.Params)) && c.inputErr == nil && !c.closed {
		if !c.waitUnlessStuck(fullQueuePatience) {
			return errorReply(call.ID, jsonrpc.CodeInternalError,
				"the server is at its limit with %d requests on this connection; try again when some have finished", len(c.calls))
		}
	}
	switch {
	case c.inputErr != nil || c.closed:
		return errorReply(call.ID, jsonrpc.CodeInternalError, "the server is shutting down")
	case c.calls[call.ID] != nil:
		// With the ID, this would read as the reply to the other request.
		return errorReply(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, "a request in progress already has the id %v", call.ID.Raw())
	case call.Method != methodListen:
		c.callBytes += len(call.Params)
	case c.listens+listenWeight(call.Request) > maxListens:
		return errorReply(call.ID, jsonrpc.CodeInternalError, "this connection is at its limit of %d listen streams", maxListens)
	default:
		c.listens += listenWeight(call.Request)
	}
	if call.Method == methodInitialize && c.version == "" {
		c.version = paramsOf(call.Request).ProtocolVersion
	}
	c.calls[call.ID] = call
	c.queue = append(c.queue, call)
	return nil
}

func (c *stdioConn) queueIsFull(paramBytes int) bool {
	return len(c.queue) >= maxQueued || (c.callBytes > 0 && c.callBytes+paramBytes > maxCallBytes)
}

// cancelQueued cancels a call if it is still in the queue, where the SDK cannot.
func (c *stdioConn) cancelQueued(id jsonrpc.ID) {
	var cancelled *call
	var answer bool
	c.update(func() {
		i := slices.IndexFunc(c.queue, func(call *call) bool { return call.ID == id })
		if i < 0 {
			return
		}
		cancelled, answer = c.queue[i], c.answersCancelledCalls()
		c.queue = slices.Delete(c.queue, i, i+1)
		delete(c.calls, id)
		c.release(cancelled)
	})
	if answer {
		c.refuse(cancelled.batch, errorReply(id, jsonrpc.CodeInternalError, "request cancelled by the peer"))
	}
}
