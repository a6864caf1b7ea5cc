package serve

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/mcpres/mcpres/internal/redact"
)

// A refusalLog logs the HTTP requests that are refused before they reach the
// server, and so would otherwise leave no trace. A flood is counted, not logged.
type refusalLog struct {
	logger   *slog.Logger
	lines    *rate.Limiter
	unlogged atomic.Int64
}

func newRefusalLog(logger *slog.Logger) *refusalLog {
	return &refusalLog{logger: logger, lines: rate.NewLimiter(10, 100)}
}

func (l *refusalLog) log(r *http.Request, reply *replyWriter) {
	// Clients expect a 405: it is how they learn that there is no stream to GET.
	if reply.status < http.StatusBadRequest || reply.status == http.StatusMethodNotAllowed {
		return
	}
	var body struct{ Error jsonrpc.Error }
	_ = json.Unmarshal(reply.reason, &body) // Some refusals are plain text.
	if isServersOwn(reply, body.Error.Code) {
		return
	}
	if !l.lines.Allow() {
		l.unlogged.Add(1)
		return
	}
	reason := cmp.Or(body.Error.Message, strings.TrimSpace(string(reply.reason)))
	attrs := []any{"status", reply.status, "reason", redact.ForLog(reason), "from", r.RemoteAddr}
	if reply.user != "" {
		attrs = append(attrs, "user", reply.user)
	}
	if n := l.unlogged.Swap(0); n > 0 {
		attrs = append(attrs, "unlogged_before", n)
	}
	l.logger.InfoContext(r.Context(), "request refused", attrs...)
}

// isServersOwn reports whether a reply is a handler's error, such as for a
// missing resource, to which protocol 2026-07-28 gives the status 400.
func isServersOwn(reply *replyWriter, code int64) bool {
	isJSON := reply.Header().Get("Content-Type") == "application/json"
	return reply.status == http.StatusBadRequest && isJSON && code != mcp.CodeHeaderMismatch && code != mcp.CodeUnsupportedProtocolVersion
}
