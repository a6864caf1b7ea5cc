package project

import (
	"cmp"
	"hash/maphash"
	"sync"

	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
)

// A record is what has been worked out from one content of a file.
type record struct {
	hash uint64
	room int // about the most bytes that its results take

	mu      sync.Mutex
	results map[resultKey]result

	turns memo[resultKey, *sync.Mutex] // of a large file: held while a result is worked out
}

func newRecord(text string) *record {
	return &record{hash: maphash.String(hashSeed, text), room: 2048 + 2*len(text), results: map[resultKey]result{}}
}

func (r *record) result(key resultKey) (result, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.results[key]
	return found, ok
}

func (r *record) forget(key resultKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.results, key)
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
	// Requests take turns at a large file, so that only the first parses it. Each
	// has its room in the server by now, so none waits for that during its turn.
	if v.size > maxUncountedBytes/treeBytesPerByte {
		turn := v.record.turns.get(key, func() *sync.Mutex { return new(sync.Mutex) })
		turn.Lock()
		defer turn.Unlock()
	}
	cached, ok := v.record.result(key)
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
