//go:build !linux && !darwin

package parsed

import "io/fs"

// changeTime returns zeros, as fs.FileInfo has no time of the last change here.
func changeTime(fs.FileInfo) (nanos int64, inode uint64) { return 0, 0 }
