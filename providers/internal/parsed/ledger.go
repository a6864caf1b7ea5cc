package parsed

import (
	"container/list"
	"sync"
)

const (
	// keptBytes bounds what all caches keep. Only one value that is larger is kept.
	keptBytes = 128 << 20

	// entryBytes is about what an entry takes besides its value.
	entryBytes = 512
)

// A ledger counts what the caches keep, and drops what was used longest ago.
type ledger struct {
	mu    sync.Mutex
	order list.List // of *item, the last used first
	bytes int64
}

type item struct {
	bytes int64
	drop  func()
}

var kept ledger

// add needs l.mu.
func (l *ledger) add(drop func()) *list.Element {
	place := l.order.PushFront(&item{entryBytes, drop})
	l.bytes += entryBytes
	l.trim()
	return place
}

func (l *ledger) resize(place **list.Element, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if *place == nil {
		return
	}
	it := (*place).Value.(*item)
	// A value counts for less than the whole, so that small ones do not push it out.
	bytes = min(bytes+entryBytes, keptBytes*3/4)
	l.bytes += bytes - it.bytes
	it.bytes = bytes
	l.order.MoveToFront(*place)
	l.trim()
}

func (l *ledger) trim() {
	for l.bytes > keptBytes {
		it := l.order.Remove(l.order.Back()).(*item)
		l.bytes -= it.bytes
		it.drop()
	}
}
