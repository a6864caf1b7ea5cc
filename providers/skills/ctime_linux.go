package skills

import (
	"io/fs"
	"syscall"
	"time"
)

func systemChangeTime(info fs.FileInfo) (time.Time, bool) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix()), true
	}
	return time.Time{}, false
}
