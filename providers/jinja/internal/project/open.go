package project

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/parsed"
)

// maxOpenFolders is small because the system is slow to enlarge a process's
// table of open files.
const maxOpenFolders = 24

// openFolders keeps the folders open that a snapshot last used. A path costs two
// system calls for each of its elements, and files are mostly read folder by folder.
type openFolders struct {
	mu     sync.Mutex
	recent []*confine.Dir // the one used last is at the end
}

// hold returns a folder that is open already, or nil. The caller closes it.
func (o *openFolders) hold(dir string) *confine.Dir {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, d := range slices.Backward(o.recent) {
		if cmp.Or(d.Path(), ".") == dir {
			o.recent = append(slices.Delete(o.recent, i, i+1), d)
			d.Hold()
			return d
		}
	}
	return nil
}

func (o *openFolders) keep(d *confine.Dir) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.recent) == maxOpenFolders {
		o.recent[0].Close()
		o.recent = slices.Delete(o.recent, 0, 1)
	}
	d.Hold()
	o.recent = append(o.recent, d)
}

func (o *openFolders) close() {
	for _, d := range o.recent {
		d.Close()
	}
}

// openDir returns a folder, which the caller closes.
func (s *Snapshot) openDir(dir string) (d *confine.Dir, err error) {
	if d := s.opened.hold(dir); d != nil {
		return d, nil
	}
	if e, ok := s.openEntry(dir); ok {
		defer e.Dir.Close()
		d, err = e.OpenDir(s.ctx)
	} else {
		d, err = s.root.OpenDir(s.ctx, dir)
	}
	if err == nil {
		s.opened.keep(d)
	}
	return d, err
}

// openEntry finds a name in its folder. The caller closes the entry's Dir.
func (s *Snapshot) openEntry(name string) (confine.Entry, bool) {
	if name == "." {
		return confine.Entry{}, false
	}
	dir, base := split(name)
	d, err := s.openDir(dir)
	if err != nil {
		return confine.Entry{}, false
	}
	for e := range d.SelectNear(base, 2, func(other string) bool { return other == base }) {
		return e, true
	}
	d.Close()
	return confine.Entry{}, false
}

// withFile calls use with what the system says of a file, and a function that
// reads it. Whatever goes wrong on the quick way is left to the root to explain.
func (s *Snapshot) withFile(name string, use func(parsed.File) error) error {
	limit := s.project.opts.MaxFileBytes
	file := parsed.File{Key: name, Read: func(ctx context.Context) ([]byte, error) { return s.root.Read(ctx, name, limit) }}
	var err error
	e, listed := s.openEntry(name)
	if listed {
		defer e.Dir.Close()
		file.Info, err = e.Info()
	}
	if !listed || err != nil {
		if file.Info, err = s.root.Stat(name); err != nil {
			return explain(err)
		}
	}
	size := file.Info.Size()
	if size > limit {
		return explain(confine.Rename(confine.TooLarge(limit), name))
	}
	// Only a read's first reservation waits, so it covers the tree too.
	if err := s.reserve((2 + treeBytesPerByte) * size); err != nil {
		return err
	}
	if slowly := file.Read; listed {
		file.Read = func(ctx context.Context) ([]byte, error) {
			if data, ok := readAtRest(e, size); ok {
				return data, nil
			}
			return slowly(ctx)
		}
	}
	return use(file)
}

// readAtRest reads a file of a known size in one call. The spare byte shows that it has ended.
func readAtRest(e confine.Entry, size int64) ([]byte, bool) {
	f, _, err := e.OpenFile()
	if err != nil {
		return nil, false
	}
	defer f.Close()
	data := make([]byte, size+1)
	n, err := f.Read(data)
	return data[:n], int64(n) == size && (err == nil || errors.Is(err, io.EOF))
}
