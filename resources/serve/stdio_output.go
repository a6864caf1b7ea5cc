package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Write sends a message of the SDK's. It returns when the client has taken it,
// so whatever a handler holds until its reply is sent stays counted.
func (c *stdioConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	if req, ok := msg.(*jsonrpc.Request); ok {
		return c.writeRequest(ctx, req)
	}
	reply := msg.(*jsonrpc.Response)
	var answered *call
	c.update(func() {
		// The client may use the ID again as soon as it has the reply.
		answered = c.calls[reply.ID]
		delete(c.calls, reply.ID)
	})
	if answered == nil {
		return c.writeReply(ctx, &call{}, reply)
	}
	defer c.update(func() { c.release(answered) })
	if answered.dropReply {
		return nil
	}
	defer answered.cuts.recycle()
	return c.writeReply(ctx, answered, reply)
}

// writeRequest sends a notification, or a call of the server's own. It does not
// return an error for one that is too large, as the SDK would close the connection.
func (c *stdioConn) writeRequest(ctx context.Context, req *jsonrpc.Request) error {
	data, err := jsonrpc.EncodeMessage(req)
	if err != nil {
		return err
	}
	if limit := c.opts.MaxMessageBytes; len(data) >= limit {
		c.opts.Logger.Warn("message too large for stdio was not sent", "method", req.Method, "bytes", len(data), "limit", limit)
		if req.IsCall() {
			c.take(errorReply(req.ID, jsonrpc.CodeInternalError,
				"the request has %d bytes, and does not fit the limit of %d for a message on stdio", len(data), limit), nil)
		}
		return nil
	}
	switch {
	case req.IsCall():
		c.update(func() { c.serverCalls[req.ID] = true })
	case req.Method == methodCancelled:
		c.update(func() { delete(c.serverCalls, decodeID(paramsOf(req).RequestID)) })
	case req.Method == methodAcknowledged:
		defer c.startListening(decodeID(paramsOf(req).Meta.SubscriptionID))
	}
	return c.writeLine(ctx, encoded{data})
}

func (c *stdioConn) startListening(id jsonrpc.ID) {
	c.update(func() {
		if call := c.calls[id]; call != nil && call.Method == methodListen && call.state == running {
			call.state = listening
			c.running--
			c.progress = time.Now()
		}
	})
}

// writeReply sends the reply to a call, or an error if the reply is too large. A
// reply to a call of a batch waits for the others. The call's Request may be nil.
func (c *stdioConn) writeReply(ctx context.Context, to *call, reply *jsonrpc.Response) error {
	limit := c.opts.MaxMessageBytes
	message, err := encodeReply(reply, to.cuts.load())
	if err != nil {
		return err
	}
	tooLarge := func(id jsonrpc.ID) encoded {
		refusal, _ := encodeReply(errorReply(id, jsonrpc.CodeInternalError, // An error of ours always encodes.
			"the reply has %d bytes, and does not fit the limit of %d for a message on stdio. %s", message.size(), limit, howToAskForLess(to.Request, limit)), nil)
		return refusal
	}
	if to.batch != nil {
		whole := to.batch.add(message, limit, func() encoded { return tooLarge(reply.ID) })
		if whole == nil {
			return nil
		}
		message, reply = whole, &jsonrpc.Response{}
	}
	if message.size() < limit {
		return c.writeLine(ctx, message)
	}
	if refusal := tooLarge(reply.ID); refusal.size() < max(limit, maxRefusalBytes) {
		return c.writeLine(ctx, refusal)
	}
	return c.writeLine(ctx, tooLarge(jsonrpc.ID{})) // The ID itself is too large.
}

// maxRefusalBytes is room enough for the error that replaces a reply.
const maxRefusalBytes = 1024

// howToAskForLess returns advice for a request whose reply was too large. For a
// read of "file:///a.png", it suggests "file:///a.png?bytes=0-999999".
func howToAskForLess(req *jsonrpc.Request, limit int) string {
	var uri string
	if req != nil {
		p := paramsOf(req)
		uri = cmp.Or(p.URI, p.Arguments.URI)
	}
	if uri == "" {
		return "Ask for less at a time."
	}
	// JSON may take six bytes for one.
	part := fmt.Sprintf("bytes=0-%d", max(1, min(limit/8, 1_000_000))-1)
	parsed, err := url.Parse(uri)
	switch {
	case err != nil || len(uri) > 200 || strings.Contains(uri, "#") || parsed.Query().Has("bytes"):
		return fmt.Sprintf("If this server can read in parts, ask for a range at a time, as with %s in the URI's query.", part)
	case strings.Contains(uri, "?"):
		uri += "&" + part
	default:
		uri += "?" + part
	}
	return "If this server can read in parts, ask for a range at a time: " + uri
}

// An encoded message is the parts of one line, without its newline.
type encoded [][]byte

func (e encoded) size() int {
	size := 0
	for _, part := range e {
		size += len(part)
	}
	return size
}

// encodeReply does not copy or scan the result, which the SDK has just encoded.
func encodeReply(reply *jsonrpc.Response, cuts cuts) (encoded, error) {
	if reply.Error != nil || len(reply.Result) == 0 {
		data, err := jsonrpc.EncodeMessage(reply)
		return encoded{data}, err
	}
	envelope, err := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: reply.ID})
	if err != nil {
		return nil, err
	}
	return slices.Concat(encoded{envelope[:len(envelope)-len("}")], []byte(`,"result":`)}, cuts.splice(reply.Result), encoded{[]byte("}")}), nil
}

func (c *stdioConn) writeLine(ctx context.Context, message encoded) error {
	c.update(c.startWriting)
	defer c.update(c.stopWriting)
	select {
	case c.outputTurn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-c.outputTurn }()
	// A bufio.Writer keeps its first error for Flush.
	for _, part := range message {
		_, _ = c.output.Write(part)
	}
	_ = c.output.WriteByte('\n')
	err := c.output.Flush()
	if err != nil {
		// Nobody can be answered now, so the calls in the queue need not run.
		c.update(func() { c.closed, c.outputErr = true, err })
	}
	return err
}
