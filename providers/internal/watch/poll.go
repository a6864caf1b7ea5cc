package watch

import (
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const pollInterval = time.Second

// A stamp is what polling remembers of a step.
type stamp struct {
	info fs.FileInfo // nil if missing, and for a whole folder
	sum  uint64
}

func takeStamp(dir, name string) stamp {
	sum := fnv.New64a()
	if name == nameList {
		// A folder's time changes when an entry comes or goes.
		if info, err := os.Lstat(dir); err == nil {
			fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
		}
		return stamp{sum: sum.Sum64()}
	}
	if name != anyName {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil {
			return stamp{}
		}
		os.SameFile(info, info) // Windows reads a file's identity on first use
		describe(sum, info)
		return stamp{info, sum.Sum64()}
	}
	entries, _ := os.ReadDir(dir) // unreadable is a state like any other
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			describe(sum, info)
		}
	}
	return stamp{sum: sum.Sum64()}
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
	for _, path := range h.watcher.WatchList() {
		live[path] = true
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
				e.kick()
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
		e.kick()
		if isEntry(e.name) {
			h.invalidate(filepath.Join(f.path, e.name))
		}
	}
}
