package serve

import (
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A replyWriter drops a client that stops reading. It has a deadline only while
// it writes, so a client that waits on a quiet stream stays.
type replyWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// WriteHeader adds the challenge that every 401 must have. The SDK leaves it
// out when a request has no token.
func (w *replyWriter) WriteHeader(status int) {
	if status == http.StatusUnauthorized && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *replyWriter) Write(p []byte) (int, error) {
	defer w.setDeadline(time.Time{})
	written := 0
	for chunk := range slices.Chunk(p, 64<<10) { // A slow client need only make progress.
		w.extendDeadline()
		n, err := w.ResponseWriter.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w *replyWriter) FlushError() error {
	defer w.setDeadline(time.Time{})
	w.extendDeadline()
	return w.control.Flush()
}

func (w *replyWriter) Flush() { _ = w.FlushError() }

func (w *replyWriter) extendDeadline() { w.setDeadline(time.Now().Add(w.timeout)) }

// setDeadline does nothing if the host's ResponseWriter has no deadlines.
func (w *replyWriter) setDeadline(t time.Time) { _ = w.control.SetWriteDeadline(t) }

func writeError(w http.ResponseWriter, status int, reply *jsonrpc.Response) {
	data, _ := jsonrpc.EncodeMessage(reply) // An ID, a code and a string always encode.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

func writeBusy(w http.ResponseWriter, id jsonrpc.ID, format string, args ...any) {
	w.Header().Set("Retry-After", "5")
	writeError(w, http.StatusServiceUnavailable, errorReply(id, jsonrpc.CodeInternalError, format, args...))
}
