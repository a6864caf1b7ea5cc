package parsed

import (
	"io/fs"
	"syscall"
)

func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return st.Ctimespec.Nano(), st.Ino
	}
	return 0, 0
}
