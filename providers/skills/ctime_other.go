//go:build !linux && !darwin && !freebsd && !netbsd

package skills

import (
	"io/fs"
	"time"
)

func systemChangeTime(fs.FileInfo) (time.Time, bool) { return time.Time{}, false }
