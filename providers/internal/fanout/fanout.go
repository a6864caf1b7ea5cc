// Package fanout tells watchers about changes, by key.
package fanout

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Set holds watchers. The zero value is empty, and a Set is safe for
// concurrent use. Notifying an empty Set costs one atomic load.
type Set struct {
	size  atomic.Int64
	mu    sync.Mutex
	byKey map[string]map[*func()]struct{}
}

// Watch has changed called for key until ctx ends. changed must not block.
func (s *Set) Watch(ctx context.Context, key string, changed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.byKey = map[string]map[*func()]struct{}{}
	}
	if s.byKey[key] == nil {
		s.byKey[key] = map[*func()]struct{}{}
	}
	s.byKey[key][&changed] = struct{}{}
	s.size.Add(1)

	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.byKey[key], &changed)
		if len(s.byKey[key]) == 0 {
			delete(s.byKey, key)
		}
		s.size.Add(-1)
	})
}

// Empty reports whether nobody watches.
func (s *Set) Empty() bool { return s.size.Load() == 0 }

// Notify calls the watchers of key.
func (s *Set) Notify(key string) {
	if s.Empty() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for changed := range s.byKey[key] {
		(*changed)()
	}
}

// NotifyAll calls every watcher.
func (s *Set) NotifyAll() {
	if s.Empty() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, watchers := range s.byKey {
		for changed := range watchers {
			(*changed)()
		}
	}
}
