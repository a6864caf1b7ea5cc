//go:build unix

package confine

import (
	"os"
	"syscall"
)

// Without O_NONBLOCK, opening a FIFO waits for a writer.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY
