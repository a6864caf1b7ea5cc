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
// refusals the status and the challenge that OAuth clients act on, and puts back
// what speed.go has cut out.
type replyWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	oauth   *OAuth // may be nil

	status int    // 0 until it is sent
	reason []byte // the start of the body, if the status is a failure
	user   string // for the log

	isLone   bool // the request has one reply at most
	finished bool // that reply is written, and its deadline stays
	cuts     cutSlot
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
			return len(p), w.sendLone(reply)
		}
	}
	if w.status >= http.StatusBadRequest && w.reason == nil {
		w.reason = bytes.Clone(p[:min(len(p), maxRefusalBytes)])
	}
	defer w.setDeadline(time.Time{})
	return len(p), w.send(w.cuts.load().splice(p))
}

// sendLone sends a reply that nothing comes before or after, and that therefore
// needs no stream of events.
func (w *replyWriter) sendLone(reply []byte) error {
	message := w.cuts.load().splice(reply)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(message.size()))
	delete(w.Header(), "X-Accel-Buffering")
	delete(w.Header(), "Connection")
	err := w.send(message)
	w.finished = true
	return err
}

func (w *replyWriter) send(message encoded) error {
	const step = 64 << 10 // A slow client need only take this much in time.
	w.extendDeadline()
	sent := 0
	for _, part := range message {
		for chunk := range slices.Chunk(part, step) {
			if sent += len(chunk); sent > step {
				w.extendDeadline()
				sent = len(chunk)
			}
			if _, err := w.ResponseWriter.Write(chunk); err != nil {
				return err
			}
		}
	}
	return nil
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
func (w *replyWriter) setDeadline(t time.Time) {
	if !w.finished {
		_ = w.control.SetWriteDeadline(t)
	}
}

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
