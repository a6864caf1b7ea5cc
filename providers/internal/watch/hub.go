package watch

import (
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// Linux allows a user as few as 128 watchers, so the process shares one.
var shared struct {
	sync.Mutex
	hub   *hub
	users int
}

// A hub maps the system's events to subscriptions.
type hub struct {
	watcher *fsnotify.Watcher // nil if the system had none left: then all is polled
	inbox   inbox
	clock   atomic.Uint64 // counts the times that a folder was armed

	// Watching a folder costs a descriptor for each of its entries with
	// kqueue, and on Windows stops its parents from being renamed. There,
	// folders are polled unless the contents of their entries matter.
	pollAncestors bool

	mu      sync.Mutex
	folders map[string]*folder
}

type folder struct {
	path    string
	state   state
	armedAt uint64
	entries map[string]*entry // by folded name
}

type state int

const (
	unarmed  state = iota // new, or replaced on disk
	passed                // polled, by choice
	refused               // polled, because the system does not watch it
	watching              // by the system
)

// An entry is a step that some subscriptions take.
type entry struct {
	name  string
	subs  map[*subscription]int // a count, as names may fold to one
	stamp stamp                 // if the folder is polled
}

// newWatcher is a variable so that a test can make it fail.
var newWatcher = fsnotify.NewWatcher

func acquireHub() *hub {
	shared.Lock()
	defer shared.Unlock()
	if shared.hub == nil {
		h := &hub{folders: map[string]*folder{}, pollAncestors: runtime.GOOS != "linux"}
		h.inbox.ready = make(chan struct{}, 1)
		if watcher, err := newWatcher(); err == nil {
			h.watcher = watcher
			go h.inbox.fill(watcher)
		}
		go h.run(pollInterval)
		shared.hub = h
	}
	shared.users++
	return shared.hub
}

func (h *hub) release() {
	shared.Lock()
	defer shared.Unlock()
	shared.users--
	if shared.users > 0 {
		return
	}
	shared.hub = nil
	if h.watcher != nil {
		h.watcher.Close()
	} else {
		close(h.inbox.ready)
	}
}

// update replaces the steps of s. It reports whether all of them were being
// watched for s when the clock read since.
func (h *hub) update(s *subscription, steps stepSet, since uint64) (covered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	covered = true
	for at, namesOnly := range steps {
		f := h.folders[at.dir]
		if f == nil {
			f = &folder{path: at.dir, entries: map[string]*entry{}}
			h.folders[at.dir] = f
		}
		if _, had := s.steps[at]; !had {
			f.join(at.name, s)
			covered = false
		}
		h.arm(f, namesOnly && h.pollAncestors)
		covered = covered && f.armedAt <= since
	}
	for at := range s.steps {
		if _, kept := steps[at]; !kept {
			h.leave(at, s)
		}
	}
	s.steps = steps
	return covered
}

func (f *folder) join(name string, s *subscription) {
	e := f.entries[fold(name)]
	if e == nil {
		e = &entry{name: name, subs: map[*subscription]int{}}
		f.entries[fold(name)] = e
		if f.polled() {
			e.stamp = takeStamp(f.path, name)
		}
	}
	e.subs[s]++
}

func (h *hub) leave(at step, s *subscription) {
	f := h.folders[at.dir]
	e := f.entries[fold(at.name)]
	e.subs[s]--
	if e.subs[s] == 0 {
		delete(e.subs, s)
	}
	if len(e.subs) == 0 {
		delete(f.entries, fold(at.name))
	}
	if len(f.entries) == 0 {
		h.disarm(f)
		delete(h.folders, at.dir)
	}
}

func (h *hub) arm(f *folder, poll bool) {
	switch {
	case f.state == unarmed && poll:
		f.startPolling(passed)
	case f.state == unarmed, f.state == passed && !poll:
		if h.watcher == nil || h.watcher.Add(f.path) != nil {
			f.startPolling(refused)
			break
		}
		if f.state == passed {
			h.poll(f) // for what happened since the last round
		}
		f.state = watching
	default:
		return
	}
	f.armedAt = h.clock.Add(1)
}

func (h *hub) disarm(f *folder) {
	if f.state == watching {
		_ = h.watcher.Remove(f.path) // fails if the folder took its watch with it
	}
	f.state = unarmed
}

// invalidate drops the watches at and below path, which follow the folders
// that used to be there. Their subscriptions set up new ones.
func (h *hub) invalidate(path string) {
	f := h.folders[path]
	if f == nil {
		return
	}
	h.disarm(f)
	for _, e := range f.entries {
		f.kick(e, e.name)
		if isEntry(e.name) {
			h.invalidate(filepath.Join(path, e.name))
		}
	}
}

// kick tells the subscriptions of e, which may be nil, that name has changed.
func (f *folder) kick(e *entry, name string) {
	if e != nil {
		for s := range e.subs {
			s.kick(cause{step{f.path, e.name}, name})
		}
	}
}

// fold lets an event match a path that is spelled in another case, on systems
// where that is usually the same file.
func fold(name string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}
