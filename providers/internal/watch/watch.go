// Package watch tells callers when files change.
//
// A watch on a file is lost when an editor saves by rename, and a watch on a
// folder when the folder is replaced. So each path is broken into the steps
// that the system takes to find it. If /w/c.yaml links to /d/c.yaml, they are
//
//	(/, w)  (/w, c.yaml)  (/, d)  (/d, c.yaml)
//
// Only folders are watched, all through one system watcher. An event at any
// step makes the subscription work out its steps again, and only then announce
// the change, so whatever happened in between is covered by the announcement.
// Steps in a folder that the system cannot watch are polled, and so are all
// steps if it has no watcher left to give.
package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// settle gathers the events of one save, such as truncating and writing.
const settle = 15 * time.Millisecond

// Paths calls changed after any change to the files or folders that paths
// returns, until ctx ends. It returns once the watch is in place.
//
// A folder stands for its direct entries and their contents. A path need not
// exist, nor need its parents, and links are followed anywhere. paths is asked
// again after each change, before changed is called. The two are never called
// concurrently. A burst gives few calls, the last of them after its last
// change; a call with nothing changed is possible.
func Paths(ctx context.Context, paths func() []string, changed func()) error {
	return subscribe(ctx, settle, func() stepSet { return findSteps(paths()) }, func([]cause) { changed() })
}

// subscribe watches the steps that find returns. It announces a change once
// delay has passed.
func subscribe(ctx context.Context, delay time.Duration, find func() stepSet, changed func([]cause)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := &subscription{ctx: ctx, hub: acquireHub(), delay: delay, find: find, changed: changed}
	// Registered first, so that a panic in find leaks nothing.
	context.AfterFunc(ctx, s.stop)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return nil
}

// Fixed returns a paths function for a list that never changes.
func Fixed(paths ...string) func() []string {
	return func() []string { return paths }
}

type subscription struct {
	ctx     context.Context
	hub     *hub
	delay   time.Duration
	find    func() stepSet
	changed func([]cause)

	causesMu sync.Mutex
	causes   map[cause]bool // of the call of run that is on its way, if one is

	mu    sync.Mutex // held while refreshing, announcing or stopping
	steps stepSet    // guarded by hub.mu
}

// A cause is a change to the named entry, seen at a step. The zero cause could
// be any change.
type cause struct {
	at   step
	name string
}

const maxCauses = 4096

// kick schedules an announcement. Each runs on a goroutine of its own, so that
// one slow paths function delays nobody else.
func (s *subscription) kick(why cause) {
	s.causesMu.Lock()
	defer s.causesMu.Unlock()
	if s.causes == nil {
		s.causes = map[cause]bool{}
		time.AfterFunc(s.delay, s.run)
	}
	if len(s.causes) >= maxCauses {
		why = cause{}
	}
	s.causes[why] = true
}

func (s *subscription) run() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.causesMu.Lock()
	causes := slices.Collect(maps.Keys(s.causes))
	s.causes = nil
	s.causesMu.Unlock()
	s.refresh()
	if s.ctx.Err() == nil {
		s.changed(causes)
	}
}

// refresh repeats until every step was already watched when it was worked out.
func (s *subscription) refresh() {
	for range 4 {
		if s.ctx.Err() != nil {
			return
		}
		since := s.hub.clock.Load()
		if s.hub.update(s, s.find(), since) {
			return
		}
	}
	s.kick(cause{}) // the tree is still growing
}

func (s *subscription) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hub.update(s, nil, 0)
	s.hub.release()
}
