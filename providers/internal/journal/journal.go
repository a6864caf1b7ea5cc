// Package journal keeps the newest entries of a stream, such as a game's log,
// and serves them by number.
package journal

import (
	"slices"
	"sync"
)

// A Journal keeps the last entries that were added. They are numbered from 1.
// The zero value is empty, and a Journal is safe for concurrent use.
type Journal[T any] struct {
	mu      sync.Mutex
	entries []T   // a ring: entry n is at (n-1) % len(entries)
	last    int64 // the number of the newest entry
}

// Add adds an entry, and drops the oldest if the journal already holds size of
// them. size must be the same in each call.
func (j *Journal[T]) Add(entry T, size int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.entries) < size {
		j.entries = append(j.entries, entry)
	} else {
		j.entries[j.last%int64(size)] = entry
	}
	j.last++
}

// Entries returns a copy of the entries, oldest first, and the number of the
// newest.
func (j *Journal[T]) Entries() (entries []T, last int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.last == 0 {
		return nil, 0
	}
	oldest := j.last % int64(len(j.entries))
	return slices.Concat(j.entries[oldest:], j.entries[:oldest]), j.last
}
