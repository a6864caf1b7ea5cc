package project

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

// maxHeldBytes bounds the texts and trees that a snapshot keeps so as not to
// read or parse a file twice.
const maxHeldBytes = 32 << 20

// A version is a file as a snapshot first saw it.
type version struct {
	name   string
	record *record
	stamp  stamp
	err    error

	text   atomic.Pointer[string] // if it has been read, and there was room
	parsed atomic.Pointer[parsed] // likewise, until it is linted
}

// A stamp changes whenever a file's content does. It has the time of the last
// change of any kind, where the system keeps one, because a program can set the
// modification time back.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

func stampOf(info fs.FileInfo) stamp {
	changed, inode := changeTime(info)
	return stamp{info.Size(), info.ModTime().UnixNano(), changed, inode}
}

// settled returns the stamp if the file was last changed well before it was
// read, and otherwise the zero stamp. A file system's clock moves in steps, and
// a second write within one step leaves the stamp as it is.
func (st stamp) settled(readAt time.Time) stamp {
	step := 50 * time.Millisecond
	if st.modified%int64(10*time.Millisecond) == 0 {
		step = 3 * time.Second // as on FAT
	}
	if max(st.modified, st.changed) > readAt.Add(-step).UnixNano() {
		return stamp{}
	}
	return st
}

var hashSeed = maphash.MakeSeed()

func (s *Snapshot) version(name string) *version {
	return s.versions.get(name, func() *version {
		v := &version{name: name}
		v.record = s.project.unchangedRecord(name, func() (fs.FileInfo, error) {
			info, err := s.stat(name)
			if err == nil {
				v.stamp = stampOf(info)
			}
			return info, err
		})
		if v.record != nil {
			return v
		}
		now := time.Now()
		text, seen, err := s.read(name)
		if err != nil {
			return &version{err: err}
		}
		v.stamp, v.record = seen, s.project.recordFor(name, maphash.String(hashSeed, text), seen.settled(now))
		s.holdText(v, text)
		return v
	})
}

// text returns a file's text, and whether that is still the version's.
func (s *Snapshot) text(v *version) (text string, current bool, err error) {
	if held := v.text.Load(); held != nil {
		return *held, true, nil
	}
	text, _, err = s.read(v.name)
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
	if p := v.parsed.Swap(nil); p != nil {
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

// read returns a file as UTF-8. The byte order mark of a UTF-8 file stays, so
// that offsets are the file's.
func (s *Snapshot) read(name string) (string, stamp, error) {
	data, seen, err := s.readBytes(name)
	if err != nil {
		return "", stamp{}, cmp.Or(s.ctx.Err(), explain(err))
	}
	text, encoding, err := textenc.Decode(data)
	if err != nil {
		return "", stamp{}, resources.Failf("%s: %w", name, err)
	}
	if encoding == textenc.UTF8BOM {
		text = data
	}
	return string(text), seen, nil
}

func (s *Snapshot) readBytes(name string) ([]byte, stamp, error) {
	limit := s.project.opts.MaxFileBytes
	f, info, err := s.open(name)
	if err != nil {
		return nil, stamp{}, err
	}
	defer f.Close()
	if info.Size() <= limit {
		// Only a read's first reservation waits, so it covers the tree too.
		if err := s.reserve((2 + treeBytesPerByte) * info.Size()); err != nil {
			return nil, stamp{}, err
		}
		// One call reads a file at rest, and the spare byte shows that it has ended.
		data := make([]byte, info.Size()+1)
		if n, err := f.Read(data); int64(n) == info.Size() && (err == nil || errors.Is(err, io.EOF)) {
			return data[:n], stampOf(info), nil
		}
	}
	// This explains a file that is too large, and copes with one that is being written.
	data, err := s.root.Read(s.ctx, name, limit)
	return data, stamp{}, err
}
