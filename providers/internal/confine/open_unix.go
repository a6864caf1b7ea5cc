//go:build unix

package confine

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Without O_NONBLOCK, opening a FIFO waits for a writer.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// openForListing opens dir so that ReadDir gives names and types only. On a
// file that comes from an os.Root, it would also describe every entry, at the
// cost of a system call each.
func openForListing(dir *os.Root) (*os.File, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}
