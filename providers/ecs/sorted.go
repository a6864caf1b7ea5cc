package ecs

import (
	"iter"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/mcpres/mcpres/providers/ecs/internal/prefetch"
)

// maxRun bounds the memory moved by one insertion or removal.
const maxRun = 128

// A member is what a walk needs of an object. Sets hold it by value, so that a
// walk reads their memory in order.
type member struct {
	id       string
	describe func() Entity
	address  uintptr // for prefetching; never read through
}

// A sortedSet keeps objects in order of id, as a list of short sorted runs:
// in effect a B-tree of two levels. Finding an id is two binary searches.
type sortedSet struct {
	runs [][]member // none is empty
	len  int
}

// search returns the place of the first member whose id is not below id. If
// there is none, it returns the end of the last run.
func (s *sortedSet) search(id string) (run, i int) {
	if s.len == 0 {
		return 0, 0
	}
	run = sort.Search(len(s.runs)-1, func(r int) bool { return s.runs[r][len(s.runs[r])-1].id >= id })
	members := s.runs[run]
	return run, sort.Search(len(members), func(i int) bool { return members[i].id >= id })
}

// insert adds e, whose id must be absent.
func (s *sortedSet) insert(e member) {
	run, i := s.search(e.id)
	s.len++
	if s.len == 1 {
		s.runs = [][]member{{e}}
		return
	}
	members := slices.Insert(s.runs[run], i, e)
	if len(members) > maxRun {
		half := len(members) / 2
		s.runs = slices.Insert(s.runs, run+1, slices.Clone(members[half:]))
		members = slices.Delete(members, half, len(members))
	}
	s.runs[run] = members
}

// remove drops e, which must be present.
func (s *sortedSet) remove(e member) {
	run, i := s.search(e.id)
	s.len--
	s.runs[run] = slices.Delete(s.runs[run], i, i+1)
	if len(s.runs[run]) == 0 {
		s.runs = slices.Delete(s.runs, run, run+1)
	}
}

// from yields the members whose ids are not below id, in order.
//
// In a large world, each describe function and each object is a cache miss, and
// those would take most of a query's time. So it has them loaded a little ahead,
// which more than halves the time that a client waits in BenchmarkQuery.
func (s *sortedSet) from(id string) iter.Seq[*member] {
	const ahead = 8
	return func(yield func(*member) bool) {
		for run, first := s.search(id); run < len(s.runs); run, first = run+1, 0 {
			members := s.runs[run][first:]
			for i := -ahead; i < len(members); i++ {
				if i+ahead < len(members) {
					members[i+ahead].prefetch()
				}
				if i >= 0 && !yield(&members[i]) {
					return
				}
			}
		}
	}
}

func (m *member) prefetch() {
	prefetch.Address(*(*uintptr)(unsafe.Pointer(&m.describe))) // a func value points to its closure
	prefetch.Address(m.address)
}

// addressOf guesses where the game keeps an object: where its first component
// that is a pointer points, or else its transform. A wrong guess costs only time.
func addressOf(e *Entity) uintptr {
	for _, c := range e.Components {
		if v := reflect.ValueOf(c.Value); v.Kind() == reflect.Pointer {
			return v.Pointer()
		}
	}
	return uintptr(unsafe.Pointer(e.Transform))
}
