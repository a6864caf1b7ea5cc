package project

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
)

// maxRecords bounds the cache. A full one starts again.
const maxRecords = 200_000

// A record is what has been worked out from one content of a file.
type record struct {
	hash uint64

	mu      sync.Mutex
	stamp   stamp // zero if it cannot be trusted
	results map[resultKey]result
}

// A resultKey names something that is worked out from a file.
type resultKey struct {
	what   string
	marker *dialect.Marker
}

type result struct {
	value     any // of the type that its key implies
	questions questions
}

// questions are what a computation asked about other files. Each reports
// whether a snapshot gives the answer that the computation got.
type questions []func(*Snapshot) bool

// ask returns the answer to a question, and notes both.
func ask[T comparable](s *Snapshot, asked *questions, question func(*Snapshot) T) T {
	answer := question(s)
	*asked = append(*asked, func(s *Snapshot) bool { return question(s) == answer })
	return answer
}

func (asked questions) stillHold(s *Snapshot) bool {
	for _, holds := range asked {
		if !holds(s) {
			return false
		}
	}
	return true
}

// derive returns what compute makes of a file's text, from the cache if it can.
// Whatever else compute depends on, it must get through ask.
func derive[T any](s *Snapshot, name string, key resultKey, compute func(text string, asked *questions) (T, error)) (T, error) {
	var none T
	v := s.version(name)
	if v.err != nil {
		return none, v.err
	}
	v.record.mu.Lock()
	cached, ok := v.record.results[key]
	v.record.mu.Unlock()
	if value, isT := cached.value.(T); ok && isT && cached.questions.stillHold(s) {
		return value, nil
	}

	text, current, err := s.text(v)
	if err != nil {
		return none, err
	}
	var asked questions
	value, err := compute(text, &asked)
	if err = cmp.Or(s.ctx.Err(), err); err != nil {
		return none, err
	}
	if current {
		v.record.mu.Lock()
		v.record.results[key] = result{value, asked}
		v.record.mu.Unlock()
	}
	return value, nil
}

// unchangedRecord returns the record of a file, if stat shows that the file is as it was.
func (p *Project) unchangedRecord(name string, stat func() (fs.FileInfo, error)) *record {
	p.mu.Lock()
	r := p.records[name]
	p.mu.Unlock()
	if r == nil {
		return nil
	}
	r.mu.Lock()
	known := r.stamp
	r.mu.Unlock()
	if known == (stamp{}) {
		return nil
	}
	if info, err := stat(); err != nil || stampOf(info) != known {
		return nil
	}
	return r
}

// recordFor returns the record of a file that has just been read. One that was
// saved with the same content keeps its results.
func (p *Project) recordFor(name string, hash uint64, seen stamp) *record {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.records[name]
	if r == nil || r.hash != hash {
		if len(p.records) >= maxRecords {
			clear(p.records)
		}
		r = &record{hash: hash, results: map[resultKey]result{}}
		p.records[name] = r
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stamp = seen
	return r
}

// forgetMissing drops the records of files that are gone. It needs a whole walk.
func (s *Snapshot) forgetMissing() {
	p := s.project
	p.mu.Lock()
	names := slices.Collect(maps.Keys(p.records))
	p.mu.Unlock()
	names = slices.DeleteFunc(names, s.isFile)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		delete(p.records, name)
	}
}
