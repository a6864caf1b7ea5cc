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

// openFolders keeps the folders open that a snapshot last read from. A path
// costs two system calls for each of its elements, and files are mostly read
// folder by folder.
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
	if o.root == nil || dir == "." {
		return o.root
	}
	from, rest := o.root, dir
	for _, open := range o.recent {
		if open.path == dir {
			return open.root
		}
		if inside, ok := below(open.path, dir); ok && open.root != nil && len(inside) < len(rest) {
			from, rest = open.root, inside
		}
	}
	opened, err := from.OpenRoot(rest + "/.")
	if err != nil {
		return nil
	}
	if old := o.recent[o.next].root; old != nil {
		old.Close()
	}
	o.recent[o.next], o.next = openFolder{dir, opened}, (o.next+1)%maxOpenFolders
	return opened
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
