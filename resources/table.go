package resources

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpres/mcpres/resources/internal/guard"
	"github.com/mcpres/mcpres/router"
)

// A table holds the routes of a Mux. Matching takes no lock.
type table struct {
	matcher Matcher

	mu        sync.RWMutex
	byPattern map[string]*entry
	sorted    atomic.Pointer[[]*entry] // nil until it is needed after a change

	listsVary    atomic.Bool // some route's list entries may depend on the caller
	watchesLists atomic.Bool // some route has had a WatchList
}

func (t *table) insert(g *group, entries []*entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, e := range entries {
		if err := t.put(e); err != nil {
			for _, added := range entries[:i] {
				t.drop(added)
			}
			return err
		}
	}
	g.added.Store(true)
	return nil
}

func (t *table) put(e *entry) error {
	if t.byPattern[e.route.Pattern] != nil {
		return fmt.Errorf(`pattern "%s" is added twice`, e.route.Pattern)
	}
	if err := t.matcher.Add(e.pattern, &e.route); err != nil {
		return err
	}
	t.byPattern[e.route.Pattern] = e
	t.sorted.Store(nil)
	if e.route.List != nil || e.route.Present != nil {
		t.listsVary.Store(true)
	}
	if e.route.WatchList != nil {
		t.watchesLists.Store(true)
	}
	return nil
}

// remove reports whether any of the patterns had a route.
func (t *table) remove(patterns []string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := len(t.byPattern)
	for _, pattern := range patterns {
		if e := t.byPattern[pattern]; e != nil {
			t.drop(e)
		}
	}
	return len(t.byPattern) < before
}

func (t *table) drop(e *entry) {
	t.matcher.Remove(e.pattern)
	delete(t.byPattern, e.route.Pattern)
	t.sorted.Store(nil)
	e.removed.Store(true)
}

// find returns the entry for a URI, and its values appended to buf.
func (t *table) find(uri string, buf router.Values) (e *entry, values router.Values, err error) {
	defer func() {
		if p := recover(); p != nil { // in a host's Matcher
			e, err = nil, guard.PanicError(p)
		}
	}()
	route, values, err := t.matcher.Match(uri, buf)
	if err == nil && !route.entry.group.added.Load() {
		// An Add is half done, and may yet fail. Wait for it.
		t.mu.RLock()
		defer t.mu.RUnlock()
		route, values, err = t.matcher.Match(uri, buf)
	}
	switch {
	case err == nil:
		return route.entry, values, nil
	case errors.Is(err, router.ErrNoMatch):
		return nil, nil, ErrNotFound
	}
	return nil, nil, Invalidf("%w", err)
}

// get returns the entry that has a pattern, or nil.
func (t *table) get(pattern string) *entry {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byPattern[pattern]
}

// all returns the entries sorted by pattern, which every replica agrees on.
func (t *table) all() []*entry {
	if sorted := t.sorted.Load(); sorted != nil {
		return *sorted
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	sorted := slices.SortedFunc(maps.Values(t.byPattern), func(a, b *entry) int { return a.comparePattern(b.route.Pattern) })
	t.sorted.Store(&sorted)
	return sorted
}

// from returns the entries whose pattern is not before the given one.
func (t *table) from(pattern string) []*entry {
	all := t.all()
	i, _ := slices.BinarySearchFunc(all, pattern, (*entry).comparePattern)
	return all[i:]
}
