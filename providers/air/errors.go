package air

import (
	"errors"
	"syscall"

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

// shown marks an error whose text names only relative paths as fit to show.
func shown(err error) error {
	if err == nil {
		return nil
	}
	return resources.Failf("%w", err)
}

// inFile is shown for an error about the content of a file.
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
		fit      *resources.Error
		confined *confine.Error
		errno    syscall.Errno
	)
	switch {
	case errors.As(err, &fit):
		return err
	case errors.As(err, &confined):
		return shown(confined)
	case errors.As(err, &errno):
		return resources.Failf("%s: %w", doing, errno)
	}
	return err
}
