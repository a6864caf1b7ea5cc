package confine

import (
	"errors"
	"io/fs"

	"github.com/mcpres/mcpres/resources"
)

// Explain turns an [*Error] into one for a handler to return, which still
// wraps it. Other errors, and nil, stay as they are.
func Explain(err error) error {
	var failure *Error
	switch {
	case !errors.As(err, &failure):
		return err
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrNotDir):
		return missingError{err}
	case errors.Is(err, ErrOutside), refusalIn(err) != nil:
		return resources.NotFoundf("%w", err)
	}
	return resources.Failf("%w", err)
}

// Rename returns an error with the cause of err, about name.
func Rename(err error, name string) error { return newError(name, err) }

// A missingError names the file to the program. A client is given no reason,
// so that it cannot tell a missing file from one that it is denied.
type missingError struct{ error }

func (e missingError) Unwrap() []error { return []error{resources.ErrNotFound, e.error} }
