package project

import (
	"io/fs"
	"syscall"
)

// changeTime returns when a file's content or attributes last changed, and its inode.
func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return st.Ctim.Nano(), st.Ino
	}
	return 0, 0
}
