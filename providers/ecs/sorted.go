package ecs

import (
	"iter"
	"reflect"
	"slices"
	"sort"
)

// maxRun bounds the memory moved by one insertion or removal.
const maxRun = 256

// A sortedSet keeps entries in order of id, as a list of short sorted runs:
// in effect a B-tree of two levels. Finding an id is two binary searches.
type sortedSet struct {
	runs [][]*entry // none is empty
	len  int
}

// search returns the place of the first entry whose id is not below id. If
// there is none, it returns the end of the last run.
func (s *sortedSet) search(id string) (run, i int) {
	if s.len == 0 {
		return 0, 0
	}
	run = sort.Search(len(s.runs)-1, func(r int) bool { return s.runs[r][len(s.runs[r])-1].id >= id })
	entries := s.runs[run]
	return run, sort.Search(len(entries), func(i int) bool { return entries[i].id >= id })
}

// insert adds e, whose id must be absent.
func (s *sortedSet) insert(e *entry) {
	run, i := s.search(e.id)
	s.len++
	if s.len == 1 {
		s.runs = [][]*entry{{e}}
		return
	}
	entries := slices.Insert(s.runs[run], i, e)
	if len(entries) > maxRun {
		half := len(entries) / 2
		s.runs = slices.Insert(s.runs, run+1, slices.Clone(entries[half:]))
		entries = slices.Delete(entries, half, len(entries))
	}
	s.runs[run] = entries
}

// remove drops e, which must be present.
func (s *sortedSet) remove(e *entry) {
	run, i := s.search(e.id)
	s.len--
	s.runs[run] = slices.Delete(s.runs[run], i, i+1)
	if len(s.runs[run]) == 0 {
		s.runs = slices.Delete(s.runs, run, run+1)
	}
}

// from yields the entries whose ids are not below id, in order.
func (s *sortedSet) from(id string) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for run, i := s.search(id); run < len(s.runs); run, i = run+1, 0 {
			for _, e := range s.runs[run][i:] {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// load fills buf, up to its capacity, with copies of the entries from id on.
//
// In a large world each entry, and each describe function, is a cache miss.
// Tight loops that only fetch them let the processor overlap those misses.
func (s *sortedSet) load(id string, buf []entry) []entry {
	for e := range s.from(id) {
		if len(buf) == cap(buf) {
			break
		}
		buf = append(buf, *e)
	}
	for i := range buf {
		_ = reflect.ValueOf(buf[i].describe).Pointer()
	}
	return buf
}
