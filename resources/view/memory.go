package view

import (
	"container/list"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

const (
	maxMemoryBytes = 64 << 20
	memoryTime     = time.Hour // from the last use

	// entryBytes is what an entry counts as beside its text, and so bounds their number.
	entryBytes = 4 << 10
)

// A memory keeps the contents that callers have been given revisions of.
type memory struct {
	mu      sync.Mutex
	entries map[memoryKey]*list.Element
	recent  list.List // of *entry, last used first
	bytes   int
	held    map[owner]int // bytes, by owner
}

type memoryKey struct {
	owner owner
	route *resources.Route
	uri   string // with select and lines
	name  string
}

type entry struct {
	key      memoryKey
	contents []*mcp.ResourceContents
	bytes    int
	expiry   *time.Timer
}

func newMemory() *memory {
	return &memory{entries: map[memoryKey]*list.Element{}, held: map[owner]int{}}
}

func (r *read) memoryKey(q query, name string) memoryKey {
	return memoryKey{r.owner(), r.req.Route, withQuery(r.req.SentURI(), q.contentKeys(true)...), name}
}

// recall returns what was kept, which must not be changed, or nil.
func (m *memory) recall(key memoryKey) []*mcp.ResourceContents {
	m.mu.Lock()
	defer m.mu.Unlock()
	place := m.entries[key]
	if place == nil {
		return nil
	}
	m.recent.MoveToFront(place)
	e := place.Value.(*entry)
	e.expiry.Reset(memoryTime)
	return e.contents
}

// keep remembers text contents, or says why it cannot.
func (m *memory) keep(key memoryKey, contents []*mcp.ResourceContents) (whyNot string) {
	if key.owner == (owner{}) {
		return "the caller is not known (a host names one with resources.WithToken)"
	}
	if m.recall(key) != nil {
		return ""
	}
	e := &entry{key: key, contents: []*mcp.ResourceContents{}, bytes: len(key.uri)}
	for _, c := range contents {
		e.bytes += entryBytes + len(c.Text)
	}
	if e.bytes > maxMemoryBytes/2 {
		return fmt.Sprintf("it is over the limit of %d MiB", maxMemoryBytes/2>>20)
	}
	for _, c := range contents {
		kept := *c
		kept.Text = strings.Clone(c.Text) // it may be a slice of something far larger
		e.contents = append(e.contents, &kept)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.forget(key)
	for m.bytes+e.bytes > maxMemoryBytes {
		m.forget(m.oldest(key.owner))
	}
	m.entries[key] = m.recent.PushFront(e)
	m.bytes += e.bytes
	m.held[key.owner] += e.bytes
	e.expiry = time.AfterFunc(memoryTime, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.forget(key)
	})
	return ""
}

// oldest returns what to forget, to make room for an owner. One that holds half
// of the memory gives up its own, so that it cannot push out everyone else's.
func (m *memory) oldest(owner owner) memoryKey {
	place := m.recent.Back()
	for m.held[owner] > maxMemoryBytes/2 && place.Value.(*entry).key.owner != owner {
		place = place.Prev()
	}
	return place.Value.(*entry).key
}

func (m *memory) forget(key memoryKey) {
	place := m.entries[key]
	if place == nil {
		return
	}
	e := m.recent.Remove(place).(*entry)
	e.expiry.Stop()
	delete(m.entries, key)
	m.bytes -= e.bytes
	m.held[key.owner] -= e.bytes
	if m.held[key.owner] == 0 {
		delete(m.held, key.owner)
	}
}
