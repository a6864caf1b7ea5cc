package skills

import (
	"embed"
	"io/fs"
	"sync"
	"time"
)

// A fileCache keeps what was worked out from each file until the file changes.
type fileCache[T any] struct {
	mu      sync.Mutex
	entries map[fileKey]cached[T]
}

type fileKey struct {
	location *Location
	name     string
}

type cached[T any] struct {
	version fileVersion
	value   T
}

// A fileVersion differs after any write to a file. The time of the last status
// change, which no program can set, catches a copy that keeps size and time.
type fileVersion struct{ size, modified, statusChanged int64 }

// maxCachedFiles bounds what is kept for files that no longer exist.
const maxCachedFiles = 100_000

// get returns the value for the file as it was when it was found, or newer.
func (c *fileCache[T]) get(f *file, compute func() (T, error)) (T, error) {
	key := fileKey{f.source.Location, f.name}
	statusChanged := statusChangeTime(f.info)
	version := fileVersion{f.info.Size(), f.info.ModTime().UnixNano(), statusChanged.UnixNano()}
	c.mu.Lock()
	entry, ok := c.entries[key]
	c.mu.Unlock()
	if ok && entry.version == version {
		return entry.value, nil
	}

	_, embedded := f.source.FS.(embed.FS)
	keep := embedded || isSettled(statusChanged)
	value, err := compute()
	if err != nil || !keep {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) == maxCachedFiles {
		c.entries = map[fileKey]cached[T]{}
	}
	c.entries[key] = cached[T]{version, value}
	return value, nil
}

// isSettled reports whether a further write would give a file another time. A
// file system's clock ticks, and two writes within one tick get the same time.
func isSettled(changed time.Time) bool {
	if changed.IsZero() {
		return false
	}
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 { // The file system may count whole seconds.
		tick = 2 * time.Second
	}
	return time.Since(changed) > tick
}

// statusChangeTime falls back to the time of modification where there is no better.
func statusChangeTime(info fs.FileInfo) time.Time {
	if changed, ok := systemChangeTime(info); ok {
		return changed
	}
	return info.ModTime()
}
