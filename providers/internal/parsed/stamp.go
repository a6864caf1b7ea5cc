package parsed

import (
	"io/fs"
	"time"
)

// A Stamp changes whenever a file's content does, once it has settled. It has
// the time of the last change of any kind, where the system keeps one, because
// a program can set the modification time back.
type Stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// StampOf returns the stamp of a file or folder.
func StampOf(info fs.FileInfo) Stamp {
	changed, inode := changeTime(info)
	return Stamp{info.Size(), info.ModTime().UnixNano(), changed, inode}
}

// Settled reports whether any write after readAt gives the file another stamp.
// A file system's clock moves in steps, and two writes in one step look alike.
func (s Stamp) Settled(readAt time.Time) bool {
	last := s.changed
	if last == 0 {
		last = s.modified
	}
	if last == noTime {
		return false
	}
	step := 50 * time.Millisecond
	if last%int64(10*time.Millisecond) == 0 {
		step = 3 * time.Second // as on FAT
	}
	return last < readAt.Add(-step).UnixNano()
}

// noTime is what an [fs.FS] that keeps no times gives.
var noTime = time.Time{}.UnixNano()
