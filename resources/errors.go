package resources

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
)

// An Error is a failure that is fit to show to a client. [NotFoundf],
// [Invalidf] and [Failf] make one.
//
// A client sees the text of the first Error in a handler's error, and not what
// wraps it; a failure that is wrapped is logged in full. A JSON-RPC error that
// nothing wraps is sent as it is, and [io/fs.ErrNotExist], just as a file
// function returns it, counts as [ErrNotFound]. For any other error the client
// gets an id, under which the log has the detail.
type Error struct {
	kind errorKind
	err  error
}

type errorKind int

const (
	kindFailed errorKind = iota
	kindNotFound
	kindInvalid
	kindScope
)

var (
	// ErrNotFound says that there is no such resource. The client is told the
	// URI, and near ones that it may see.
	ErrNotFound error = &Error{kindNotFound, errors.New("resource not found")}

	// ErrInvalid says that a URI, a variable or a cursor is malformed.
	ErrInvalid error = &Error{kindInvalid, errors.New("invalid request")}

	// ErrMore is no failure. [Route.List] or [Route.Complete] returns it to say
	// that there may be more than it gave, and the client is told so.
	ErrMore = errors.New("there are more values")
)

// NotFoundf returns an error that is [ErrNotFound], with a reason. A denied
// resource never has a reason, so use plain ErrNotFound where a caller must not
// be able to tell missing from denied.
func NotFoundf(format string, args ...any) error {
	return &Error{kindNotFound, fmt.Errorf(format, args...)}
}

// Invalidf returns an error that is [ErrInvalid]. Say which part is wrong, and
// what was expected.
func Invalidf(format string, args ...any) error {
	return &Error{kindInvalid, fmt.Errorf(format, args...)}
}

// Failf returns a failure of the server's that the client may see, such as a
// broken file or a limit.
func Failf(format string, args ...any) error {
	return &Error{kindFailed, fmt.Errorf(format, args...)}
}

// Error returns the text that the client sees.
func (e *Error) Error() string { return e.err.Error() }

// Unwrap gives access to the errors that were formatted with %w.
func (e *Error) Unwrap() error { return e.err }

// Is reports whether target is the [ErrNotFound] or [ErrInvalid] of e's kind.
func (e *Error) Is(target error) bool {
	return e.kind == kindNotFound && target == ErrNotFound || e.kind == kindInvalid && target == ErrInvalid
}

// maxMessageBytes keeps an error that quotes its input from closing the connection.
const maxMessageBytes = 16 << 10

// A failure is an error as a client may see it.
type failure struct {
	kind    errorKind
	message string

	uri         string         // that was not found
	suggestions []string       // for that URI
	scopes      missingScopes  // that the caller needs
	own         *jsonrpc.Error // the handler's, to be sent as it is
}

// failure returns what the client may see of a read's error.
func (found *matchResult) failure(t *turn, c caller, err error) *failure {
	found.report(t, err)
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
	m.report(ctx, func(r *report) { r.err = err })
	var shown *Error
	if errors.As(err, &shown) {
		f := &failure{kind: shown.kind, message: m.cutMessage(shown.Error())}
		switch {
		case shown.kind == kindScope:
			errors.As(shown, &f.scopes)
		case shown.kind == kindNotFound:
			f.kind = kindInvalid
		case shown.kind == kindFailed && err.Error() != shown.Error():
			m.log(ctx, slog.LevelWarn, "request failed", err, "uri", redact.ForLog(subject))
		}
		return f
	}
	if own, ok := err.(*jsonrpc.Error); ok && own != nil { //nolint:errorlint // a wrapped one is some other server's
		return &failure{message: own.Message, own: own}
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return &failure{message: ctx.Err().Error()}
	}
	id := rand.Text()[:12]
	m.log(ctx, slog.LevelError, "request failed", err, "id", id, "uri", redact.ForLog(subject))
	return &failure{message: "internal error (id " + id + ")"}
}

// asNotFound returns err's not-found error, or nil if it is another kind.
func asNotFound(err error) error {
	var shown *Error
	switch found := errors.As(err, &shown); {
	case found && shown.kind == kindNotFound:
		return shown
	case !found && (isSDKNotFound(err) || isMissingFile(err)):
		return ErrNotFound
	}
	return nil
}

// isMissingFile reports whether err is what a file function returns for a
// missing file. Once it is wrapped, as in "loading credentials: %w", it is about
// something other than the resource.
func isMissingFile(err error) bool {
	if path, ok := err.(*fs.PathError); ok { //nolint:errorlint // as said
		return errors.Is(path.Err, fs.ErrNotExist)
	}
	return os.IsNotExist(err)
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
	if f.kind == kindScope {
		return &Error{kindScope, f.scopes}
	}
	text := f.message
	if len(f.suggestions) > 0 {
		text += "\nDid you mean:\n" + strings.Join(f.suggestions, "\n")
	}
	return &Error{f.kind, errors.New(text)}
}

const (
	codeLegacyNotFound = -32002
	firstModernVersion = "2026-07-28"
)

// isModern reports whether a request speaks protocol 2026-07-28 or later. The
// SDK's ProtocolVersion would give what a client asked for, not what it got.
func isModern(meta mcp.Meta) bool {
	version, _ := meta[mcp.MetaKeyProtocolVersion].(string)
	return version >= firstModernVersion
}

// isSDKNotFound reports whether err is what [mcp.ResourceNotFoundError]
// returns, whatever its wording is in this version of the SDK.
func isSDKNotFound(err error) bool {
	var got, want *jsonrpc.Error
	if !errors.As(err, &got) || !errors.As(mcp.ResourceNotFoundError(""), &want) {
		return false
	}
	return got.Message == want.Message && (got.Code == want.Code || got.Code == jsonrpc.CodeInvalidParams || got.Code == codeLegacyNotFound)
}

// wire returns the failure as the JSON-RPC error for a request that has meta.
func (f *failure) wire(meta mcp.Meta) error {
	switch {
	case f.own != nil:
		return f.own
	case f.kind == kindFailed:
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: f.message}
	case f.kind == kindScope:
		data, _ := json.Marshal(map[string][]string{"requiredScopes": f.scopes}) // strings always encode
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: f.message, Data: data}
	case f.kind == kindInvalid:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: f.message}
	}
	wire := &jsonrpc.Error{Code: codeLegacyNotFound, Message: f.message}
	if isModern(meta) {
		wire.Code = jsonrpc.CodeInvalidParams
	}
	wire.Data, _ = json.Marshal(struct { // strings always encode
		URI         string   `json:"uri"`
		Suggestions []string `json:"suggestions"`
	}{f.uri, append([]string{}, f.suggestions...)})
	return wire
}
