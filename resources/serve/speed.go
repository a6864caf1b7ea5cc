package serve

// The SDK scans a reply's text three more times after it has encoded it, which is
// most of the cost of a large read. This file takes the long values past it:
//
//	our middleware   {"text":"a long text"} -> {"text":"MARK"}, and encodes the text once
//	the SDK          encodes all the rest, so no field of its types can be lost
//	our transport    puts the text where the mark is
//
// The reply has the very bytes that the SDK would have sent. At the end of the
// file are three smaller savings, which a short read feels.

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math/bits"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The marks are random and are never sent, so nothing else in a reply is one.
// The text and the blob have the same JSON.
var (
	markBlob = []byte(rand.Text()[:18])
	markText = base64.StdEncoding.EncodeToString(markBlob)
	markJSON = []byte(`"` + markText + `"`)
)

// A value shorter than minCutBytes costs less to scan than to cut out.
const minCutBytes = 256

// A cut is a value that has been taken out of a result.
type cut struct {
	mark []byte        // the JSON that stands in for it
	json *bytes.Buffer // its own JSON
}

// cuts are those of one result, in the order of its JSON.
type cuts []cut

var cutBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// cutResult returns a copy of res with marks for its long values. It changes
// nothing that it is given, since a handler may return one result many times.
func cutResult(res mcp.Result) (mcp.Result, cuts) {
	var c cuts
	if res == nil || reflect.ValueOf(res).IsZero() {
		return res, nil
	}
	switch res := res.(type) {
	case *mcp.ReadResourceResult:
		copied := *res
		copied.Contents = mapped(res.Contents, c.resource)
		return &copied, c
	case *mcp.CallToolResult:
		if res.IsError { // It may be a refusal, which findScopeRefusal has to read.
			break
		}
		copied := *res
		copied.Content = mapped(res.Content, c.content)
		return &copied, c
	case *mcp.ListResourcesResult:
		copied := *res
		copied.Resources = cutList(&c, res.Resources, &mcp.Resource{Name: markText})
		return &copied, c
	case *mcp.ListResourceTemplatesResult:
		copied := *res
		copied.ResourceTemplates = cutList(&c, res.ResourceTemplates, &mcp.ResourceTemplate{Name: markText})
		return &copied, c
	}
	return res, nil
}

func (c *cuts) content(content mcp.Content) mcp.Content {
	if content == nil || reflect.ValueOf(content).IsZero() {
		return content
	}
	switch content := content.(type) {
	case *mcp.TextContent:
		copied := *content
		copied.Text = c.text(content.Text)
		return &copied
	case *mcp.ImageContent:
		copied := *content
		copied.Data = c.blob(content.Data)
		return &copied
	case *mcp.EmbeddedResource:
		copied := *content
		copied.Resource = c.resource(content.Resource)
		return &copied
	}
	return content
}

func (c *cuts) resource(contents *mcp.ResourceContents) *mcp.ResourceContents {
	if contents == nil {
		return nil
	}
	copied := *contents
	if contents.Blob != nil { // The SDK then sends no text.
		copied.Blob = c.blob(contents.Blob)
	} else {
		copied.Text = c.text(contents.Text)
	}
	return &copied
}

// text returns the mark if it has cut s out, or else s.
func (c *cuts) text(s string) string {
	if len(s) < minCutBytes {
		return s
	}
	buf := cutBuffers.Get().(*bytes.Buffer)
	buf.Grow(len(s) + len(s)/4)
	buf.Write(appendJSONString(buf.AvailableBuffer(), s))
	*c = append(*c, cut{markJSON, buf})
	return markText
}

func (c *cuts) blob(data []byte) []byte {
	if len(data) < minCutBytes {
		return data
	}
	buf := cutBuffers.Get().(*bytes.Buffer)
	buf.Grow(base64.StdEncoding.EncodedLen(len(data)) + len(`""`))
	buf.WriteByte('"')
	buf.Write(base64.StdEncoding.AppendEncode(buf.AvailableBuffer(), data))
	buf.WriteByte('"')
	*c = append(*c, cut{markJSON, buf})
	return markBlob
}

// cutList cuts out a list's items. Its mark is a list of one item.
func cutList[T any](c *cuts, items []T, markItem T) []T {
	const minItems = 8
	if len(items) < minItems {
		return items
	}
	buf := cutBuffers.Get().(*bytes.Buffer)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false) // The SDK escapes it in contents, but not in lists.
	if encoder.Encode(items) != nil {
		return items // The SDK reports it.
	}
	buf.Truncate(buf.Len() - len("\n"))
	mark := []T{markItem}
	data, _ := json.Marshal(mark) // It has only a name.
	*c = append(*c, cut{data, buf})
	return mark
}

// appendJSONString appends what json.Marshal(s) returns, in under half the time:
// it looks at eight bytes at once.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for len(s) > 0 {
		if len(s) >= 8 && s[0] < utf8.RuneSelf {
			word := binary.LittleEndian.Uint64([]byte(s[:8]))
			dst = binary.LittleEndian.AppendUint64(dst, word)
			special := specialBytes(word)
			if special == 0 {
				s = s[8:]
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			dst, s = dst[:len(dst)-8+plain], s[plain:]
		}
		if s[0] < utf8.RuneSelf {
			dst, s = append(dst, asciiJSON[s[0]]...), s[1:]
			continue
		}
		r, width := utf8.DecodeRuneInString(s)
		if width == 1 || r == '\u2028' || r == '\u2029' { // A width of 1 is invalid UTF-8.
			dst = strconv.AppendInt(append(dst, `\u`...), int64(r), 16)
		} else {
			dst = append(dst, s[:width]...)
		}
		s = s[width:]
	}
	return append(dst, '"')
}

// specialBytes sets the top bit of the first byte of word that JSON escapes or
// that is not ASCII. It may set those of later bytes too.
//
// Subtracting from a byte sets its top bit if it goes below zero. So b-' ' finds
// the control characters, and (b^c)-1 finds the character c.
func specialBytes(word uint64) uint64 {
	const each = 0x0101010101010101 // times a byte, it is that byte eight times
	control := word - each*' '
	backslash := (word ^ each*'\\') - each
	quoteOrAmpersand := ((word | each*4) ^ each*'&') - each // '"'|4 is '&'
	angleBracket := ((word | each*2) ^ each*'>') - each     // '<'|2 is '>'
	return (word | control | backslash | quoteOrAmpersand | angleBracket) & (each * 0x80)
}

// asciiJSON has each ASCII character as it stands in a JSON string.
var asciiJSON = func() (table [utf8.RuneSelf]string) {
	for char := range table {
		quoted, _ := json.Marshal(string(rune(char))) // A string always encodes.
		table[char] = string(quoted[1 : len(quoted)-1])
	}
	return table
}()

func mapped[T any](items []T, f func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = f(item)
	}
	return items
}

// splice returns data with the values in place of their marks. A message with
// no marks, such as a notification or an error, stays as it is.
func (c cuts) splice(data []byte) encoded {
	parts := make(encoded, 0, 2*len(c)+1)
	for _, cut := range c {
		before, after, found := bytes.Cut(data, cut.mark)
		if !found {
			break
		}
		parts = append(parts, before, cut.json.Bytes())
		data = after
	}
	return append(parts, data)
}

// A cutSlot is where the cuts of one request's reply wait for its transport.
type cutSlot struct{ cuts atomic.Pointer[cuts] }

func (s *cutSlot) load() cuts {
	if c := s.cuts.Load(); c != nil {
		return *c
	}
	return nil
}

// recycle gives up the cuts' buffers, once the reply has been written.
func (s *cutSlot) recycle() {
	if c := s.cuts.Swap(nil); c != nil {
		for _, cut := range *c {
			cut.json.Reset()
			cutBuffers.Put(cut.json)
		}
	}
}

// slotFinders has a slotFinder for each stdio session and for the header of each
// HTTP request that we are serving. Other transports have none, and get no marks.
// A context would not do: a handler may pass its own on to another connection.
var slotFinders sync.Map

type slotFinder func(jsonrpc.ID) *cutSlot

// spliceSession has the replies of a session cut, until stop is called.
func spliceSession(session *mcp.ServerSession, find slotFinder) (stop func()) {
	slotFinders.Store(session, find)
	return func() { slotFinders.Delete(session) }
}

// spliceRequest has the one reply to r cut, until stop is called. The header is
// all that the SDK shows of r to middleware, so r gets one that no other has.
func spliceRequest(r *http.Request, slot *cutSlot) (stop func()) {
	r.Header = maps.Clone(r.Header)
	key := reflect.ValueOf(r.Header).UnsafePointer()
	stop = func() { slotFinders.Delete(key) }
	slotFinders.Store(key, slotFinder(func(jsonrpc.ID) *cutSlot {
		stop() // A handler may pass the header on, in a request of its own.
		return slot
	}))
	return stop
}

func findSlot(req mcp.Request) *cutSlot {
	var key any = req.GetSession()
	if extra := req.GetExtra(); extra != nil {
		key = reflect.ValueOf(extra.Header).UnsafePointer()
	}
	if find, ok := slotFinders.Load(key); ok {
		return find.(slotFinder)(req.GetID())
	}
	return nil
}

// A cutter is the middleware that cuts results. It does so only while it is its
// server's outermost, so that no other middleware ever sees a mark.
type cutter struct {
	server  *mcp.Server
	next    mcp.MethodHandler
	covered bool // a later cutter has taken over; the server's lock guards it
}

func newCutter(server *mcp.Server) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return (&cutter{server: server, next: next}).handle
	}
}

func (c *cutter) handle(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	slot := findSlot(req)
	if slot == nil || !c.isOutermost() {
		return c.next(ctx, method, req)
	}
	growStack(0)
	res, err := c.next(ctx, method, req)
	if err != nil {
		return res, err
	}
	marked, cuts := cutResult(res)
	if len(cuts) == 0 {
		return res, nil
	}
	slot.cuts.Store(&cuts)
	return marked, nil
}

// isOutermost reports whether the SDK calls c itself. If the host has added
// middleware since, it puts a new cutter around that for the requests to come.
func (c *cutter) isOutermost() (outermost bool) {
	// Only middleware that is being added is shown the outermost handler.
	c.server.AddReceivingMiddleware(func(handler mcp.MethodHandler) mcp.MethodHandler {
		isCutter := reflect.ValueOf(handler).Pointer() == reflect.ValueOf(c.handle).Pointer()
		if !isCutter && !c.covered {
			c.covered = true
			handler = newCutter(c.server)(handler)
		}
		outermost = !c.covered
		return handler
	})
	return outermost
}

// growStack makes a request's new goroutine grow its stack now. Left to itself it
// does so in several steps, deep in the handler, where each copies more frames.
//
//go:noinline
func growStack(i int) byte {
	var frame [10 << 10]byte
	return frame[i]
}

// loneReply returns the reply in an event of the SDK's, if it has a result.
func loneReply(event []byte) (reply []byte, ok bool) {
	reply, ok = bytes.CutPrefix(event, []byte("event: message\ndata: "))
	afterKey, hasID := bytes.CutPrefix(reply, []byte(`{"jsonrpc":"2.0","id":`))
	_, afterID, _ := bytes.Cut(afterKey, []byte(`,"`))
	return bytes.TrimSuffix(reply, []byte("\n\n")), ok && hasID && bytes.HasPrefix(afterID, []byte(`result":`))
}

// isPlainRequest reports whether an older client's request is sure to be one that
// dispatch and checkLegacyRequest let pass, so that only the SDK need decode it.
func isPlainRequest(body []byte) bool {
	// An escape could spell any of the others.
	signs := []string{`\`, "protocolVersion", methodListen, methodInitialized, methodSetLevel}
	return !startsBatch(body) && !slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(body, []byte(sign)) })
}
