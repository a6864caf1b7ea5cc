package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// maxOpenFolders is small because the system is slow to enlarge a process's
// table of open files.
const maxOpenFolders = 16

// openFolders keeps the folders open that a snapshot last read from, and those
// above them. A path costs two system calls for each of its elements, and files
// are mostly read folder by folder.
type openFolders struct {
	mu     sync.Mutex
	root   *os.Root
	recent [maxOpenFolders]openFolder
	next   int
}

type openFolder struct {
	path string
	root *os.Root
}

// get returns a folder under rootDir, or nil. Another call may close it at any
// time, after which its methods fail.
func (o *openFolders) get(rootDir, dir string) *os.Root {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.root == nil {
		// The separator makes a FIFO fail instead of block.
		o.root, _ = os.OpenRoot(rootDir + string(filepath.Separator))
	}
	return o.open(dir)
}

// open returns a folder that is open already, or opens it from its parent.
func (o *openFolders) open(dir string) *os.Root {
	if dir == "." {
		return o.root
	}
	for _, open := range o.recent {
		if open.path == dir {
			return open.root
		}
	}
	above, name := split(dir)
	from := o.open(above)
	if from == nil {
		return nil
	}
	opened, err := from.OpenRoot(name + "/.")
	if err != nil {
		return nil
	}
	o.keep(openFolder{dir, opened})
	return opened
}

// keep puts a folder in place of an older one. It spares the folders above it if
// it can, since the next to be opened is likely to be in one of them.
func (o *openFolders) keep(f openFolder) {
	for range maxOpenFolders {
		if _, isAbove := below(o.recent[o.next].path, f.path); !isAbove {
			break
		}
		o.next = (o.next + 1) % maxOpenFolders
	}
	if old := o.recent[o.next].root; old != nil {
		old.Close()
	}
	o.recent[o.next] = f
	o.next = (o.next + 1) % maxOpenFolders
}

func (o *openFolders) close() {
	for _, open := range append(o.recent[:], openFolder{root: o.root}) {
		if open.root != nil {
			open.root.Close()
		}
	}
}

// folderOf returns the open folder of a file that a listing has shown to be
// behind no link, or nil. Such a file needs no further checks.
func (s *Snapshot) folderOf(name string) *os.Root {
	if !s.isDirect(name) {
		return nil
	}
	return s.opened.get(s.project.folder.Dir(), parent(name))
}

// open opens a regular file. Whatever goes wrong on the quick way is left to
// package confine to explain.
func (s *Snapshot) open(name string) (fs.File, fs.FileInfo, error) {
	if dir := s.folderOf(name); dir != nil {
		if f, err := dir.OpenFile(path.Base(name), openFlags, 0); err == nil {
			if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
				return f, info, nil
			}
			f.Close()
		}
	}
	return s.root.OpenFile(name)
}

func (s *Snapshot) stat(name string) (fs.FileInfo, error) {
	if dir := s.folderOf(name); dir != nil {
		if info, err := dir.Lstat(path.Base(name)); err == nil {
			return info, nil
		}
	}
	return s.root.Stat(name)
}
