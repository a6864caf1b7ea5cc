package air

import (
	"errors"
	"syscall"

	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

func (w *workspace) errTooLarge(name string) error {
	return resources.Failf("%s would be larger than the limit of %d bytes for a file", name, w.opts.MaxFileBytes)
}

func errReadOnly(what string) error {
	return resources.Invalidf("%s changes files, and the server is read-only; "+
		"start it with -allow-write, or set AllowWrite in air.Options", what)
}

// forClient marks an error whose text names only relative paths as fit to show.
func forClient(err error) error {
	if err == nil {
		return nil
	}
	return resources.Failf("%w", err)
}

// inFile is forClient for an error about the content of a file.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	return resources.Failf("%s: %w", name, err)
}

// systemError gives the cause of a failed file operation without the absolute
// paths that package os puts in. Errors of other kinds pass through.
func systemError(doing string, err error) error {
	var (
		visible  *resources.Error
		confined *confine.Error
		errno    syscall.Errno
	)
	switch {
	case errors.As(err, &visible):
		return err
	case errors.Is(err, store.ErrKeepsChanging):
		return forClient(err)
	case errors.As(err, &confined):
		return forClient(confined)
	case errors.As(err, &errno):
		return resources.Failf("%s: %w", doing, errno)
	}
	return err
}
