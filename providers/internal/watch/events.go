package watch

import (
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const maxPending = 1 << 16

// An inbox drains the watcher without waiting for the hub, because the
// watcher's Add and Remove can block until its events are taken.
type inbox struct {
	ready chan struct{} // closed with the watcher

	mu     sync.Mutex
	events map[string]fsnotify.Op
	lost   bool
}

func (in *inbox) fill(w *fsnotify.Watcher) {
	defer close(in.ready)
	for {
		select {
		case event, ok := <-w.Events:
			if !ok {
				return
			}
			in.put(event, false)
		case _, ok := <-w.Errors:
			if !ok {
				return
			}
			in.put(fsnotify.Event{}, true) // an overflow, or as good as one
		}
	}
}

func (in *inbox) put(event fsnotify.Event, lost bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lost = in.lost || lost || len(in.events) >= maxPending
	if !in.lost {
		if in.events == nil {
			in.events = map[string]fsnotify.Op{}
		}
		in.events[filepath.Clean(event.Name)] |= event.Op
	}
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

func (in *inbox) take() (events map[string]fsnotify.Op, lost bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	events, lost = in.events, in.lost
	in.events, in.lost = nil, false
	return events, lost
}

func (h *hub) run(pollEvery time.Duration) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case _, ok := <-h.inbox.ready:
			if !ok {
				return
			}
			h.dispatch(h.inbox.take())
		case <-ticker.C:
			h.pollAll()
		}
	}
}

func (h *hub) dispatch(events map[string]fsnotify.Op, lost bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if lost {
		for path := range h.folders {
			if filepath.Dir(path) == path {
				h.invalidate(path)
			}
		}
		return
	}
	for path, op := range events {
		namesChanged := op.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
		if namesChanged {
			h.invalidate(path)
		} else if op == fsnotify.Write && h.folders[path] != nil {
			continue // Windows says this of a folder when any entry changes
		}
		if f := h.folders[filepath.Dir(path)]; f != nil {
			name := filepath.Base(path)
			f.kick(f.entries[fold(name)], name)
			f.kick(f.entries[anyName], name)
			if namesChanged {
				f.kick(f.entries[nameList], name)
			}
		}
	}
}
