package serve

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxBodyBytes = mcp.DefaultMaxRequestBodyBytes
	// A body over smallBodyBytes waits until those being served leave room for
	// it, since decoding makes several copies of each.
	smallBodyBytes       = 64 << 10
	maxBodyBytesInFlight = 4 * maxBodyBytes
)

// A requestBody is the body of an HTTP request, read ahead of the SDK.
type requestBody struct {
	data    []byte
	release func() // gives back its room; it may be called twice
}

// readBody reads r's body, and leaves it to be read again. If it cannot, it
// answers r and returns false.
func (h *handler) readBody(w http.ResponseWriter, r *http.Request) (*requestBody, bool) {
	body := &requestBody{release: func() {}}
	if r.Method != http.MethodPost {
		return body, true
	}
	var buf bytes.Buffer
	_, err := buf.ReadFrom(io.LimitReader(r.Body, smallBodyBytes+1))
	if err == nil && buf.Len() > smallBodyBytes {
		size := int64(maxBodyBytes)
		if r.ContentLength > 0 {
			size = min(size, r.ContentLength)
		}
		ctx, cancel := context.WithTimeout(r.Context(), h.opts.IOTimeout)
		defer cancel()
		if h.bodyRoom.Acquire(ctx, size) != nil {
			writeBusy(w, jsonrpc.ID{}, "the server is at its limit of %d bytes of large requests; try again later", maxBodyBytesInFlight)
			return nil, false
		}
		body.release = sync.OnceFunc(func() { h.bodyRoom.Release(size) })
		// The wait was ours, so it does not count against the client.
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(h.opts.IOTimeout))
		_, err = buf.ReadFrom(io.LimitReader(r.Body, int64(maxBodyBytes+1-buf.Len())))
		if err == nil {
			_ = control.SetReadDeadline(time.Time{}) // It would end a slow reply.
		}
	}
	switch {
	case err != nil:
		http.Error(w, "failed to read body", http.StatusBadRequest)
	case buf.Len() > maxBodyBytes:
		http.Error(w, fmt.Sprintf("request body exceeds %d bytes", maxBodyBytes), http.StatusRequestEntityTooLarge)
	default:
		body.data = buf.Bytes()
		r.Body = io.NopCloser(&buf)
		return body, true
	}
	body.release()
	return nil, false
}

// requests returns none if the body is malformed, which is for the SDK to report.
func (b *requestBody) requests() []*jsonrpc.Request {
	msgs, _, _ := decodeMessages(b.data)
	var requests []*jsonrpc.Request
	for _, msg := range msgs {
		if req, ok := msg.(*jsonrpc.Request); ok {
			requests = append(requests, req)
		}
	}
	return requests
}

// id returns the ID of the body's request, or the zero ID.
func (b *requestBody) id() jsonrpc.ID {
	ends := line{data: b.data[:min(len(b.data), lineEndBytes)], tail: lastBytes(b.data)}
	id, _ := ends.identify() // A refusal should not cost the decoding of a large body.
	return id
}
