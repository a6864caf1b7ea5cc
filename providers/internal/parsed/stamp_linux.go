package parsed

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(info fs.FileInfo) (nanos int64, inode uint64) {
	switch st := info.Sys().(type) {
	case *syscall.Stat_t:
		return st.Ctim.Nano(), st.Ino
	case *unix.Stat_t:
		return st.Ctim.Nano(), st.Ino
	}
	return 0, 0
}
