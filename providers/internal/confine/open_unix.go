//go:build unix

package confine

// A search opens every file of a tree, and most of its time goes on system
// calls. This file makes the fewest: it opens an entry from its folder's
// descriptor, and never follows a link, so it cannot leave the folder.

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"
)

// Without O_NONBLOCK, opening a FIFO waits for a writer.
const openFlags = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY

// openDirIn opens a folder so that ReadDir gives names and types only. On a
// file that comes from an os.Root, it would also describe every entry.
func openDirIn(root *os.Root, name string) (*os.File, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

func (d *Dir) openDirAt(name string) (*os.File, error) {
	fd, err := d.openEntry(name, os.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), d.file.Name()+"/"+name), nil
}

func (d *Dir) openAt(name string) (fs.File, error) {
	fd, err := d.openEntry(name, openFlags)
	return &plainFile{fd, name}, err
}

func (d *Dir) openEntry(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(int(d.file.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
}

func (d *Dir) lstatAt(name string) (fs.FileInfo, error) {
	return describe(path.Base(name), func(stat *unix.Stat_t) error {
		return unix.Fstatat(int(d.file.Fd()), name, stat, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// uninterrupted makes a system call again if a signal cuts it short.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// A plainFile is a descriptor, without the set-up that an os.File needs.
type plainFile struct {
	fd   int
	name string
}

func (f *plainFile) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(f.fd, p) })
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (f *plainFile) Stat() (fs.FileInfo, error) {
	return describe(f.name, func(stat *unix.Stat_t) error { return unix.Fstat(f.fd, stat) })
}

func (f *plainFile) Close() error {
	fd := f.fd
	f.fd = -1 // the number may be given to another file
	return unix.Close(fd)
}

type fileInfo struct {
	name string
	stat unix.Stat_t
}

func describe(name string, fill func(*unix.Stat_t) error) (fs.FileInfo, error) {
	info := &fileInfo{name: name}
	if _, err := uninterrupted(func() (int, error) { return 0, fill(&info.stat) }); err != nil {
		return nil, err
	}
	return info, nil
}

func (i *fileInfo) Mode() fs.FileMode {
	mode := fs.FileMode(i.stat.Mode).Perm()
	switch i.stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFDIR:
		return mode | fs.ModeDir
	case unix.S_IFLNK:
		return mode | fs.ModeSymlink
	}
	return mode | fs.ModeIrregular
}

func (i *fileInfo) Name() string       { return i.name }
func (i *fileInfo) Size() int64        { return i.stat.Size }
func (i *fileInfo) ModTime() time.Time { return time.Unix(i.stat.Mtim.Unix()) }
func (i *fileInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i *fileInfo) Sys() any           { return &i.stat }
