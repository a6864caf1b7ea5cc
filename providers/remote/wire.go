package remote

// The SDK's transports drop the connection at a message that is too large or is
// not JSON-RPC. So what an upstream sends is checked first: a bad reply becomes
// an error for its own request, and anything else that is bad is only logged.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	noLimit = -1 // for the SDK, as the wire has applied ours

	edgeBytes       = 256 // of each end of a message, where its id is
	maxStraysLogged = 100 // for one connection

	// emptyCursor stands for the cursor "", which the SDK takes for no cursor.
	emptyCursor = "mcpres: the empty cursor"
)

// A wire checks the messages of one connection.
type wire struct {
	opts   Options
	strays atomic.Int64

	// programs is held for reading while a program runs, so that locking it
	// waits for them all.
	programs sync.RWMutex
}

type wireKey struct{}

// wireOf returns the wire for the context that a ConnectFunc was given.
func wireOf(ctx context.Context) *wire {
	if w, ok := ctx.Value(wireKey{}).(*wire); ok {
		return w
	}
	return &wire{opts: new(Options).withDefaults()}
}

// A message gathers bytes up to a limit. Past that it keeps only their two ends.
type message struct {
	data     []byte
	limit    int
	tooLarge bool
}

func (w *wire) newMessage() *message { return &message{limit: w.opts.MaxMessageBytes} }

func (m *message) add(p []byte) {
	m.data = append(m.data, p...)
	m.tooLarge = m.tooLarge || len(m.data) > m.limit
	if m.tooLarge && len(m.data) > 2*edgeBytes {
		m.data = append(m.data[:edgeBytes:edgeBytes], m.data[len(m.data)-edgeBytes:]...)
	}
}

// addLine adds the rest of a line. If giveUp is set, it stops at the limit.
func (m *message) addLine(r *bufio.Reader, giveUp bool) error {
	for {
		piece, err := r.ReadSlice('\n')
		m.add(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if giveUp && m.tooLarge {
			return nil
		}
	}
}

// A reply has a version, an id and a body, so its id is at one end.
const (
	versionField = `(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?`
	idField      = `"id"\s*:\s*(\d+)\s*`
)

var (
	replyStart = regexp.MustCompile(`^\{\s*` + versionField + `(?:` + idField + `,\s*)?` + versionField + `"(?:result|error)"`)
	replyEnd   = regexp.MustCompile(idField + `(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}$`)
)

// replyID returns the id of what looks like a reply but cannot be decoded.
func replyID(data []byte) (id jsonrpc.ID) {
	found := replyStart.FindSubmatch(data[:min(len(data), edgeBytes)])
	if found != nil && found[1] == nil {
		found = replyEnd.FindSubmatch(data[max(0, len(data)-edgeBytes):])
	}
	if found != nil {
		number, _ := strconv.ParseFloat(string(found[1]), 64) // it is digits
		id, _ = jsonrpc.MakeID(number)
	}
	return id
}

// check returns what to give the SDK for a message, which may be nothing, and the
// request that this answers, if any. call is the request on whose own HTTP
// response the message came, if any.
func (w *wire) check(m *message, call jsonrpc.ID) (data []byte, answers jsonrpc.ID) {
	data = bytes.TrimSpace(bytes.TrimPrefix(m.data, []byte("\uFEFF")))
	fail := func(id jsonrpc.ID, cause *fault) ([]byte, jsonrpc.ID) {
		if !id.IsValid() {
			w.logStray(data)
			return nil, id
		}
		return cause.replyTo(id), id
	}
	switch {
	case m.tooLarge && call.IsValid():
		return fail(call, tooLarge(m.limit))
	case m.tooLarge:
		return fail(replyID(data), tooLarge(m.limit))
	case len(data) == 0:
		return nil, answers
	}

	// The SDK's decoder would let text follow the message.
	decoded, err := jsonrpc.DecodeMessage(data)
	reply, isReply := decoded.(*jsonrpc.Response)
	switch {
	case err != nil || !json.Valid(data):
		if id := replyID(data); !call.IsValid() || id == call {
			return fail(id, errMalformed)
		}
		return fail(jsonrpc.ID{}, errMalformed)
	case !isReply:
		return data, answers
	case call.IsValid() && reply.ID != call:
		return fail(call, faultf("answered with the id of another request"))
	case reply.Error == nil && reply.Result == nil:
		return fail(reply.ID, errMalformed)
	case errors.Is(reply.Error, errSDKClosing): // the SDK would take this code for its own
		return fail(reply.ID, faultf("answered: %.1000s", reply.Error))
	case markEmptyCursor(reply):
		data, _ = jsonrpc.EncodeMessage(reply) // it was decoded
	}
	return data, reply.ID
}

// markEmptyCursor reports whether a reply had the empty cursor.
func markEmptyCursor(reply *jsonrpc.Response) bool {
	const key = "nextCursor"
	var fields map[string]json.RawMessage
	if !bytes.Contains(reply.Result, []byte(`"`+key+`"`)) || json.Unmarshal(reply.Result, &fields) != nil || string(fields[key]) != `""` {
		return false
	}
	fields[key] = json.RawMessage(strconv.Quote(emptyCursor))
	reply.Result, _ = json.Marshal(fields) // they were decoded
	return true
}

func (w *wire) logStray(data []byte) {
	if count := w.strays.Add(1); count <= maxStraysLogged {
		w.opts.Logger.Warn("the upstream server sent text that is no message", "prefix", w.opts.Prefix,
			"text", forLog(string(data[:min(len(data), 16<<10)])))
	} else if count == maxStraysLogged+1 {
		w.opts.Logger.Warn("further text that is no message is not logged", "prefix", w.opts.Prefix)
	}
}

// A filter is a stream whose bytes come from calls of next.
type filter struct {
	io.Closer
	next func() ([]byte, error)

	ready []byte
	err   error
}

func (f *filter) Read(p []byte) (int, error) {
	for len(f.ready) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.ready, f.err = f.next()
	}
	n := copy(p, f.ready)
	f.ready = f.ready[n:]
	return n, nil
}

// filterLines checks a stream that has one message to a line.
func (w *wire) filterLines(stream io.Reader) io.ReadCloser {
	lines := bufio.NewReaderSize(stream, 64<<10)
	// The stream stays open while its program stops, as that may write to it.
	return &filter{Closer: io.NopCloser(nil), next: func() ([]byte, error) {
		m := w.newMessage()
		err := m.addLine(lines, false)
		data, _ := w.check(m, jsonrpc.ID{})
		return append(data, '\n'), err
	}}
}
