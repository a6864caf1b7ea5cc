// Package parsed keeps what was made of a file until the file changes.
//
// A file is parsed once, however many ask. A parsed file can be hundreds of times
// its size, so two limits hold for the whole process: one on the parses in
// progress (see [Room]), and one on what all caches keep.
package parsed

import (
	"container/list"
	"context"
	"hash/maphash"
	"io/fs"
	"time"

	"github.com/mcpres/mcpres/resources"
)

// A Cache keeps one kind of parsed file. The zero value is ready to use, and
// must not be copied after that. Callers share a value, so they must not change it.
type Cache[T any] struct {
	// Growth is the most bytes that a parse takes for each byte of the file.
	// The default is 50.
	Growth int64

	// Size returns about how many bytes a value keeps. The default is what its
	// parse was allowed.
	Size func(T) int64

	entries map[string]*entry[T] // under kept.mu
}

// A File is a file that its caller has just found, and is allowed to read.
type File struct {
	Key  string // tells it from the other files of the Cache, as its whole path does
	Info fs.FileInfo
	Read func(context.Context) ([]byte, error)
}

type entry[T any] struct {
	place *list.Element // in kept.order; nil once it is dropped

	lock    chan struct{} // held while it is read or filled
	filled  bool
	stamp   Stamp
	settled bool
	hash    uint64
	value   T
	err     error
}

// readShare is the most that a parse counts against a Mux's bytes in flight:
// about the largest result that a read can make of it.
const readShare = 16 << 20

var hashSeed = maphash.MakeSeed()

// Get returns what parse makes of the file, or its error. It calls parse only if
// the content is new, so the result must depend on nothing else. parse should
// stop when its context ends; another caller then takes over.
func (c *Cache[T]) Get(ctx context.Context, f File, parse func(ctx context.Context, data []byte) (T, error)) (T, error) {
	var none T
	e, stamp := c.entry(f.Key), StampOf(f.Info)
	if err := e.take(ctx); err != nil {
		return none, err
	}
	value, err, current := e.value, e.err, e.settled && e.stamp == stamp
	e.release()
	if current {
		return value, err
	}

	// Whoever holds an entry must not wait for room, so that comes first.
	cost := c.cost(f.Info.Size())
	if cost > smallParse {
		if err := resources.Reserve(ctx, min(cost, readShare)); err != nil {
			return none, err
		}
	}
	ctx, done, err := Room(ctx, cost)
	if err != nil {
		return none, err
	}
	defer done()
	if err := e.take(ctx); err != nil {
		return none, err
	}
	defer e.release()
	if e.settled && e.stamp == stamp {
		return e.value, e.err
	}

	settled := stamp.Settled(time.Now())
	data, err := f.Read(ctx)
	if err != nil {
		return none, err
	}
	if hash := maphash.Bytes(hashSeed, data); !e.filled || e.hash != hash {
		e.filled, e.settled, e.value, e.err = false, false, none, nil // the old value can go meanwhile
		value, err := parse(ctx, data)
		if ctx.Err() != nil {
			return none, ctx.Err()
		}
		e.filled, e.hash, e.value, e.err = true, hash, value, err
		kept.resize(&e.place, c.size(e, len(data)))
	}
	e.stamp, e.settled = stamp, settled
	return e.value, e.err
}

func (c *Cache[T]) cost(fileSize int64) int64 {
	if c.Growth == 0 {
		return 50 * fileSize
	}
	return c.Growth * fileSize
}

func (c *Cache[T]) size(e *entry[T], fileSize int) int64 {
	switch {
	case e.err != nil:
		return int64(len(e.err.Error()))
	case c.Size != nil:
		return c.Size(e.value)
	}
	return c.cost(int64(fileSize))
}

func (c *Cache[T]) entry(key string) *entry[T] {
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if e := c.entries[key]; e != nil {
		kept.order.MoveToFront(e.place)
		return e
	}
	if c.entries == nil {
		c.entries = map[string]*entry[T]{}
	}
	e := &entry[T]{lock: make(chan struct{}, 1)}
	c.entries[key] = e
	e.place = kept.add(func() {
		delete(c.entries, key)
		e.place = nil
	})
	return e
}

func (e *entry[T]) take(ctx context.Context) error {
	select {
	case e.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *entry[T]) release() { <-e.lock }
