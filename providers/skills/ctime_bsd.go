//go:build darwin || freebsd || netbsd

package skills

import (
	"io/fs"
	"syscall"
	"time"
)

func systemChangeTime(info fs.FileInfo) (time.Time, bool) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctimespec.Unix()), true
	}
	return time.Time{}, false
}
