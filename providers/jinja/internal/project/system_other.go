//go:build !linux && !darwin

package project

import (
	"io/fs"
	"os"
)

const openFlags = os.O_RDONLY

// changeTime returns zeros, as fs.FileInfo has no time of the last change here.
func changeTime(fs.FileInfo) (nanos int64, inode uint64) { return 0, 0 }
