package serve

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A replyWriter drops a client that stops reading. It has a deadline only while
// it writes, so a client that waits on a quiet stream stays. It also gives
// refusals the status and the challenge that OAuth clients act on.
type replyWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	oauth   *OAuth // may be nil

	status int    // 0 until it is sent
	reason []byte // the start of the body, if the status is a failure
	user   string // for the log

	isLone bool // the request has one reply at most
	cuts   cutSlot
}

// replyKey is the context key of a request's *replyWriter.
type replyKey struct{}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// WriteHeader adds the challenge that every 401 must have. The SDK leaves it
// out when a request has no token.
func (w *replyWriter) WriteHeader(status int) {
	if status == http.StatusUnauthorized && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *replyWriter) Write(p []byte) (int, error) {
	if w.status == 0 {
		if refusal, scopes := findScopeRefusal(p); refusal != nil {
			w.Header().Set("WWW-Authenticate", w.oauth.scopeChallenge(scopes))
			writeError(w, http.StatusForbidden, refusal)
			return len(p), nil
		}
		w.status = http.StatusOK
		if reply, ok := loneReply(p); ok && w.isLone {
			// Nothing comes before it or after it, so it needs no stream of events.
			message := w.cuts.load().splice(reply)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(message.size()))
			w.Header().Del("X-Accel-Buffering")
			return w.send(message, len(p))
		}
	}
	if w.status >= http.StatusBadRequest && w.reason == nil {
		w.reason = bytes.Clone(p[:min(len(p), maxRefusalBytes)])
	}
	return w.send(w.cuts.load().splice(p), len(p))
}

// send writes a message in place of the n bytes that Write was given.
func (w *replyWriter) send(message encoded, n int) (int, error) {
	defer w.setDeadline(time.Time{})
	for _, part := range message {
		for chunk := range slices.Chunk(part, 64<<10) { // A slow client need only make progress.
			w.extendDeadline()
			if _, err := w.ResponseWriter.Write(chunk); err != nil {
				return 0, err
			}
		}
	}
	return n, nil
}

func (w *replyWriter) FlushError() error {
	w.status = cmp.Or(w.status, http.StatusOK)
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
