package watch

import (
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// pollInterval is a variable so that a test need not wait for it.
var pollInterval = time.Second

// In a larger folder, polling misses writes to the other entries.
const maxPolledEntries = 5000

// A stamp is what polling remembers of a step.
type stamp struct {
	info fs.FileInfo // nil if missing, and for a whole folder
	sum  uint64
}

func takeStamp(dir, name string) stamp {
	sum := fnv.New64a()
	var info fs.FileInfo
	switch name {
	case nameList:
		describeNames(sum, dir)
	case anyName:
		describeEntries(sum, dir)
	default:
		var err error
		info, err = os.Lstat(filepath.Join(dir, name))
		if err != nil {
			return stamp{}
		}
		os.SameFile(info, info) // Windows reads a file's identity on first use
		describe(sum, info)
	}
	return stamp{info, sum.Sum64()}
}

// describeNames uses the folder's time, which changes when an entry comes or goes.
func describeNames(w io.Writer, dir string) {
	if info, err := os.Lstat(dir); err == nil {
		fmt.Fprintln(w, info.Size(), info.ModTime().UnixNano())
	}
}

// describeEntries writes nothing for a folder that cannot be read, which is a
// state like any other.
func describeEntries(w io.Writer, dir string) {
	f, err := os.Open(dir + string(filepath.Separator)) // the separator keeps a FIFO from blocking
	if err != nil {
		return
	}
	defer f.Close()
	infos, _ := f.Readdir(maxPolledEntries)
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, info := range infos {
		describe(w, info)
	}
	if len(infos) == maxPolledEntries {
		describeNames(w, dir)
	}
}

func describe(w io.Writer, info fs.FileInfo) {
	fmt.Fprintln(w, info.Name(), info.Mode())
	if !info.IsDir() { // a folder's size and time follow its entries
		fmt.Fprintln(w, info.Size(), info.ModTime().UnixNano())
	}
}

func (s stamp) equal(t stamp) bool {
	return s.sum == t.sum && (s.info == nil || os.SameFile(s.info, t.info))
}

func (f *folder) polled() bool { return f.state == passed || f.state == refused }

func (f *folder) startPolling(why state) {
	if !f.polled() {
		for _, e := range f.entries {
			e.stamp = takeStamp(f.path, e.name)
		}
	}
	f.state = why
}

func (h *hub) pollAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	live := make(map[string]bool, len(h.folders))
	if h.watcher != nil {
		for _, path := range h.watcher.WatchList() {
			live[path] = true
		}
	}
	for _, f := range h.folders {
		switch {
		case f.polled():
			h.poll(f)
		case f.state == watching && !live[f.path]:
			// fsnotify says nothing when a folder is unmounted, or when it
			// already knows the folder under another path.
			f.startPolling(refused)
			for _, e := range f.entries {
				f.kick(e, e.name)
			}
		}
	}
}

func (h *hub) poll(f *folder) {
	for _, e := range f.entries {
		now := takeStamp(f.path, e.name)
		if e.stamp.equal(now) {
			continue
		}
		e.stamp = now
		f.kick(e, e.name)
		if isEntry(e.name) {
			h.invalidate(filepath.Join(f.path, e.name))
		}
	}
}
