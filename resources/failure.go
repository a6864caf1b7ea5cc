package resources

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpres/mcpres/internal/redact"
)

// maxMessageBytes keeps an error that quotes its input from closing the connection.
const maxMessageBytes = 16 << 10

// A failure is an error as a client may see it.
type failure struct {
	kind    errorKind
	message string

	uri         string         // that was not found
	suggestions []string       // for that URI
	own         *jsonrpc.Error // the handler's, to be sent as it is
}

// failure returns what the client may see of a read's error.
func (found *matchResult) failure(t *turn, c caller, err error) *failure {
	reason := asNotFound(err)
	if reason == nil {
		return found.mux.failure(t, found.rawURI, err)
	}
	f := &failure{kind: kindNotFound, message: "Resource not found: " + found.rawURI, uri: found.rawURI}
	if reason != ErrNotFound { //nolint:errorlint // only the bare sentinel has no reason
		f.message += " (" + found.mux.cutMessage(reason.Error()) + ")"
	}
	f.suggestions = found.suggest(t, c)
	return f
}

// failure returns what the client may see of an error that is about no single
// resource, and logs the rest. subject says in the log what was asked for.
func (m *Mux) failure(ctx context.Context, subject string, err error) *failure {
	var shown *Error
	if errors.As(err, &shown) {
		if shown.kind != kindFailed {
			return &failure{kind: kindInvalid, message: m.cutMessage(shown.Error())}
		}
		if err.Error() != shown.Error() {
			m.logger().WarnContext(ctx, "request failed", "uri", redact.URI(subject), "error", err)
		}
		return &failure{message: m.cutMessage(shown.Error())}
	}
	if own, ok := err.(*jsonrpc.Error); ok && own != nil { //nolint:errorlint // a wrapped one is some other server's
		return &failure{message: own.Message, own: own}
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return &failure{message: ctx.Err().Error()}
	}
	id := rand.Text()[:12]
	m.logger().ErrorContext(ctx, "request failed", "id", id, "uri", redact.URI(subject), "error", err)
	return &failure{message: "internal error (id " + id + ")"}
}

// asNotFound returns err's not-found error, or nil if it is another kind.
func asNotFound(err error) error {
	var shown *Error
	switch found := errors.As(err, &shown); {
	case found && shown.kind == kindNotFound:
		return shown
	case !found && (isSDKNotFound(err) || errors.Is(err, fs.ErrNotExist)):
		return ErrNotFound
	}
	return nil
}

func (m *Mux) cutMessage(text string) string {
	limit := maxMessageBytes
	if budget := m.opts.View.Budget; budget > 0 {
		limit = min(limit, max(budget/2, 1<<10))
	}
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

// plain returns the failure as an ordinary error, with the suggestions in its
// text. The SDK shows a tool's ordinary error to the model.
func (f *failure) plain() error {
	text := f.message
	if len(f.suggestions) > 0 {
		text += "\nDid you mean:\n" + strings.Join(f.suggestions, "\n")
	}
	return &Error{f.kind, errors.New(text)}
}
