package project

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// A once holds a value that is worked out on its first use.
type once[V any] struct {
	once  sync.Once
	done  atomic.Bool
	value V
}

func (o *once[V]) get(compute func() V) V {
	o.once.Do(func() {
		o.value = compute()
		o.done.Store(true)
	})
	return o.value
}

// peek returns the value, if it has been worked out.
func (o *once[V]) peek() (value V, ok bool) {
	if !o.done.Load() {
		return value, false
	}
	return o.value, true
}

// A memo is a once for each key. The zero value is empty.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*once[V]
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	value := m.values[key]
	if value == nil {
		if m.values == nil {
			m.values = map[K]*once[V]{}
		}
		value = new(once[V])
		m.values[key] = value
	}
	m.mu.Unlock()
	return value.get(compute)
}

// peek returns the value for a key, if it has been worked out.
func (m *memo[K, V]) peek(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.values[key]; o != nil {
		return o.peek()
	}
	return value, false
}

func (m *memo[K, V]) keys() []K {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.values))
}

// mapParallel applies f to each path, on all cores. Once ctx ends, the results
// that are left stay zero. A panic in f is passed on to the caller.
func mapParallel[T any](ctx context.Context, paths []string, f func(path string) T) []T {
	results := make([]T, len(paths))
	var next atomic.Int64
	var panicked atomic.Pointer[string]
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)) {
		workers.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					report := fmt.Sprintf("%v\n%s", p, debug.Stack())
					panicked.Store(&report)
				}
			}()
			for i := int(next.Add(1)) - 1; i < len(paths) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				results[i] = f(paths[i])
			}
		})
	}
	workers.Wait()
	if report := panicked.Load(); report != nil {
		panic(*report)
	}
	return results
}
