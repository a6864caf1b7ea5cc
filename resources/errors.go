package resources

import (
	"errors"
	"fmt"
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
