package remote

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// filterEvents checks a stream of server-sent events. call is the request that
// it answers, if any.
func (w *httpWire) filterEvents(stream io.ReadCloser, call jsonrpc.ID) io.ReadCloser {
	lines := bufio.NewReader(stream)
	resumable := false
	return &filter{Closer: stream, next: func() ([]byte, error) {
		e, err := w.readEvent(lines, call.IsValid())
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		resumable = resumable || e.id != ""
		data, answers := e.data.data, jsonrpc.ID{}
		switch {
		case e.name == "" || e.name == "message" || e.data.tooLarge:
			e.name = ""
			data, answers = w.check(e.data, call)
		case e.name == "endpoint" && call.IsValid():
			w.maySpeakSSE.Store(true)
			e.name = ""
			data, answers = faultf("opened a stream of the older SSE transport").replyTo(call), call
		}
		out := e.encode(data)
		switch {
		case !call.IsValid():
		case answers == call:
			err = io.EOF
		case err != nil && !resumable:
			out = append(out, new(event).encode(faultf("ended its reply without an answer").replyTo(call))...)
		}
		return out, err
	}}
}

// An event is one of a stream of server-sent events.
type event struct {
	name, id, retry string
	data            *message
}

// readEvent reads the next event. If giveUp is set, it stops at the limit.
func (w *wire) readEvent(r *bufio.Reader, giveUp bool) (*event, error) {
	e := &event{data: w.newMessage()}
	for {
		line := w.newMessage()
		err := line.addLine(r, giveUp)
		text := bytes.TrimRight(line.data, "\r\n")
		field, value, _ := bytes.Cut(text, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		e.data.tooLarge = e.data.tooLarge || line.tooLarge
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			e.id = string(value)
		case "retry":
			e.retry = string(value)
		case "data":
			e.data.add(value)
			e.data.add([]byte(" ")) // to JSON, as good as the line's end
		}
		if err != nil || len(text) == 0 || giveUp && e.data.tooLarge {
			return e, err
		}
	}
}

func (e *event) encode(data []byte) []byte {
	var out bytes.Buffer
	for _, field := range [][2]string{{"event", e.name}, {"id", e.id}, {"retry", e.retry}} {
		if field[1] != "" {
			out.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	if len(data) > 0 {
		out.WriteString("data: ")
		out.Write(bytes.TrimSpace(data))
		out.WriteString("\n")
	}
	out.WriteString("\n")
	return out.Bytes()
}
