package project

import (
	"io/fs"
	"syscall"
)

// openFlags do not block on a file that was swapped for a FIFO.
const openFlags = syscall.O_RDONLY | syscall.O_NONBLOCK

// changeTime returns when a file's content or attributes last changed, and its inode.
func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return st.Ctim.Nano(), st.Ino
	}
	return 0, 0
}
