package serve

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A line is one line of input. Of one that is too long, only the ends are kept.
type line struct {
	data    []byte // all of it, or its start
	tooLong bool
	tail    []byte // its end, if it is too long
}

const lineEndBytes = 1024

// readLine reads up to the next newline. With an error it also returns what came
// before it, since the last line may have no newline.
func readLine(r *bufio.Reader, limit int) (line, error) {
	var l line
	for {
		chunk, err := r.ReadSlice('\n')
		chunk = bytes.TrimSuffix(chunk, []byte("\n"))
		if l.tooLong {
			l.tail = lastBytes(append(l.tail, chunk...))
		} else {
			l.data = append(l.data, chunk...)
		}
		if len(l.data) > limit && !l.tooLong {
			l = line{data: bytes.Clone(l.data[:min(len(l.data), lineEndBytes)]), tooLong: true, tail: lastBytes(l.data)}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return l, err
		}
	}
}

func lastBytes(data []byte) []byte { return bytes.Clone(data[max(0, len(data)-lineEndBytes):]) }

// idAtEnd matches an id that ends a message, where the TypeScript SDK puts it.
var idAtEnd = regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?}\s*$`)

// identify finds the ID of a line that could not be decoded, so that the client
// learns which request failed, and whether the line is a reply. For the start
// of a long line, `{"id":7,"method":"tools/call","params":{"a":"xx`, it returns 7
// and false. It returns the zero ID if it finds none.
func (l line) identify() (id jsonrpc.ID, isReply bool) {
	decoder := json.NewDecoder(bytes.NewReader(l.data))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return jsonrpc.ID{}, false
	}
	for decoder.More() {
		key, _ := decoder.Token()
		isReply = isReply || key == "result" || key == "error"
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		if key == "id" {
			id = decodeID(value)
		}
	}
	if match := idAtEnd.FindSubmatch(l.tail); match != nil {
		id = decodeID(match[1])
	}
	return id, isReply
}
