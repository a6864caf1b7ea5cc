package project

import (
	"context"
	"hash/maphash"
	"sync/atomic"

	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
	"github.com/mcpres/mcpres/resources"
)

// maxHeldBytes bounds the texts and trees that a snapshot keeps so as not to
// read or parse a file twice.
const maxHeldBytes = 32 << 20

// A version is a file as a snapshot first saw it.
type version struct {
	name   string
	record *record
	size   int64
	stamp  parsed.Stamp
	err    error

	text    atomic.Pointer[string]         // if it has been read, and there was room
	reading atomic.Pointer[reading]        // likewise, until it is linted
	tasks   atomic.Pointer[playbook.Tasks] // likewise
}

var hashSeed = maphash.MakeSeed()

func (s *Snapshot) version(name string) *version {
	return s.versions.get(name, func() *version {
		v := &version{name: name}
		v.err = s.withFile(name, func(f parsed.File) (err error) {
			v.size, v.stamp = f.Info.Size(), parsed.StampOf(f.Info)
			v.record, err = s.project.records.Get(s.ctx, f, func(_ context.Context, data []byte) (*record, error) {
				text, err := decode(name, data)
				if err != nil {
					return nil, err
				}
				s.holdText(v, text)
				return newRecord(text), nil
			})
			return explain(err)
		})
		return v
	})
}

// text returns a file's text, and whether that is still the version's.
func (s *Snapshot) text(v *version) (text string, current bool, err error) {
	if held := v.text.Load(); held != nil {
		return *held, true, nil
	}
	err = s.withFile(v.name, func(f parsed.File) error {
		data, err := f.Read(s.ctx)
		if err == nil {
			text, err = decode(v.name, data)
		}
		return explain(err)
	})
	current = err == nil && maphash.String(hashSeed, text) == v.record.hash
	if current {
		s.holdText(v, text)
	}
	return text, current, err
}

func (s *Snapshot) holdText(v *version, text string) {
	if s.hasRoom(len(text)) {
		v.text.Store(&text)
	}
}

func (s *Snapshot) hasRoom(size int) bool {
	if s.heldBytes.Add(int64(size)) <= maxHeldBytes {
		return true
	}
	s.heldBytes.Add(-int64(size))
	return false
}

// release lets go of a file's text and tree, once it is done with.
func (s *Snapshot) release(name string) {
	v := s.version(name)
	if text := v.text.Swap(nil); text != nil {
		s.heldBytes.Add(-int64(len(*text)))
	}
	if p := v.reading.Swap(nil); p != nil {
		s.heldBytes.Add(-int64(p.size()))
	}
}

// maxUncountedBytes is the most that resources.Reserve grants without counting it.
const maxUncountedBytes = 256 << 10

// reserve waits until the server has room for a file of that many bytes, or for
// its tree. A snapshot lets go of each, so it asks only for the largest.
func (s *Snapshot) reserve(size int64) error {
	for {
		before := s.reservedBytes.Load()
		if size <= before {
			return nil
		}
		if s.reservedBytes.CompareAndSwap(before, size) {
			if before <= maxUncountedBytes {
				before = 0
			}
			return resources.Reserve(s.ctx, size-before)
		}
	}
}

// decode returns a file as UTF-8. The byte order mark of a UTF-8 file stays, so
// that offsets are the file's.
func decode(name string, data []byte) (string, error) {
	text, encoding, err := textenc.Decode(data)
	if err != nil {
		return "", resources.Failf("%s: %w", name, err)
	}
	if encoding == textenc.UTF8BOM {
		text = data
	}
	return string(text), nil
}
