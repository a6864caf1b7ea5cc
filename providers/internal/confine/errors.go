package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/mcpres/mcpres/providers/internal/policy"
)

// The causes of an [Error], besides fs.ErrNotExist, fs.ErrPermission and a
// [*policy.Refusal].
var (
	ErrOutside    = errors.New("leads outside the root folder")
	ErrLoop       = errors.New("too many levels of symbolic links")
	ErrNotRegular = errors.New("not a regular file")
	ErrIsDir      = fmt.Errorf("is a folder, %w", ErrNotRegular)
	ErrNotDir     = errors.New("not a folder")
	ErrTooLarge   = errors.New("file is larger than the limit")
)

// An Error is a failure to read Name. Its text holds no other path.
type Error struct {
	Name string
	Err  error
}

func (e *Error) Error() string {
	name := e.Name
	if name == "" || name == "." {
		name = "root folder"
	}
	return name + ": " + cause(e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// cause leaves out the text of an unknown error, which may come from any
// fs.FS and hold anything.
func cause(err error) string {
	for _, known := range []error{ErrOutside, ErrLoop, ErrNotRegular, ErrNotDir, ErrTooLarge} {
		if errors.Is(err, known) {
			return err.Error()
		}
	}
	var errno syscall.Errno
	switch {
	case refusalIn(err) != nil:
		return err.Error()
	case errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist.Error()
	case errors.Is(err, fs.ErrPermission):
		return fs.ErrPermission.Error()
	case errors.As(err, &errno):
		return errno.Error()
	}
	return "cannot be read"
}

func newError(name string, err error) error {
	var inner *Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &inner):
		err = inner.Err
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		err = fs.ErrNotExist
	case errors.Is(err, syscall.ELOOP):
		err = ErrLoop
	case errors.Is(err, syscall.ENXIO): // a socket
		err = ErrNotRegular
	}
	return &Error{Name: name, Err: err}
}

// TooLarge returns an error that is [ErrTooLarge], and names the limit.
func TooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("%w of %d bytes (%d MiB)", ErrTooLarge, limit, limit>>20)
	}
	return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
}

// refusalIn returns the refusal that err wraps, or nil.
func refusalIn(err error) *policy.Refusal {
	var why *policy.Refusal
	errors.As(err, &why)
	return why
}
