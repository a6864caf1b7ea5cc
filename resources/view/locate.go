package view

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/mcpres/mcpres/resources"
)

// chunkSize is how much of a source is held while its lines are counted.
const chunkSize = 32 << 10

var newline = []byte{'\n'}

// locate returns the span of the source that lines and then bytes ask for.
func (s Source) locate(ctx context.Context, q query) (span, error) {
	found := span{0, s.Size}
	if q.lines != nil {
		if s.Binary {
			return span{}, notText(s.MIMEType)
		}
		var err error
		found, err = s.findLines(ctx, *q.lines)
		if err != nil {
			return span{}, err
		}
	}
	if q.bytes == nil {
		return found, nil
	}
	start, errStart := s.nextBoundary(found.start + min(q.bytes.start, found.size()))
	end, errEnd := s.nextBoundary(found.start + min(q.bytes.end, found.size()))
	return span{start, end}, errors.Join(errStart, errEnd)
}

func notText(mimeType string) error {
	return resources.Invalidf("lines needs text, and this is not UTF-8 text (%s): use bytes, as in bytes=0-999", mimeType)
}

func (s Source) findLines(ctx context.Context, lines lineRange) (span, error) {
	if lines.tail > 0 {
		start, err := s.startOfTail(ctx, lines.tail)
		return span{start, s.Size}, err
	}
	start, err := s.skipLines(ctx, 0, lines.first-1)
	if err != nil || lines.last == toTheEnd {
		return span{start, s.Size}, err
	}
	end, err := s.skipLines(ctx, start, lines.last-lines.first+1)
	return span{start, end}, err
}

// skipLines returns the offset that follows n line ends from at, or the size if
// there are fewer.
func (s Source) skipLines(ctx context.Context, at, n int64) (int64, error) {
	buf := make([]byte, min(chunkSize, s.Size-at))
	for n > 0 && at < s.Size {
		chunk := buf[:min(chunkSize, s.Size-at)]
		if err := s.readChunk(ctx, chunk, at); err != nil {
			return 0, err
		}
		if count := int64(bytes.Count(chunk, newline)); count < n {
			n -= count
			at += int64(len(chunk))
			continue
		}
		for ; n > 0; n-- {
			length := bytes.IndexByte(chunk, '\n') + 1
			chunk = chunk[length:]
			at += int64(length)
		}
	}
	return at, nil
}

// startOfTail returns the offset of the last n lines.
func (s Source) startOfTail(ctx context.Context, n int64) (int64, error) {
	buf := make([]byte, min(chunkSize, s.Size))
	// The last byte belongs to the last line, even if it is a line end.
	for end := s.Size - 1; end > 0; {
		start := max(0, end-chunkSize)
		chunk := buf[:end-start]
		if err := s.readChunk(ctx, chunk, start); err != nil {
			return 0, err
		}
		if count := int64(bytes.Count(chunk, newline)); count < n {
			n -= count
			end = start
			continue
		}
		for ; n > 0; n-- {
			chunk = chunk[:bytes.LastIndexByte(chunk, '\n')]
		}
		return start + int64(len(chunk)) + 1, nil
	}
	return 0, nil
}

// nextBoundary moves an offset in text forward to the start of a character.
// So a character belongs to the range that has its first byte, and ranges that
// meet neither share one nor lose one.
func (s Source) nextBoundary(at int64) (int64, error) {
	if s.Binary || at == 0 {
		return at, nil
	}
	around := span{max(0, at-utf8.UTFMax), min(s.Size, at+utf8.UTFMax)}
	data, err := s.read(around)
	if err != nil {
		return 0, err
	}
	start := characterStart(data, int(at-around.start))
	if around.start+int64(start) == at {
		return at, nil
	}
	_, size := utf8.DecodeRune(data[start:])
	return around.start + int64(start+size), nil
}

// characterStart returns where the character that holds data[i] starts. A byte
// that is not valid UTF-8 counts as a character.
func characterStart(data []byte, i int) int {
	for start := max(0, i-utf8.UTFMax+1); start < i; start++ {
		if _, size := utf8.DecodeRune(data[start:]); start+size > i {
			return start
		}
	}
	return i
}

func (s Source) read(r span) ([]byte, error) {
	data := make([]byte, r.size())
	return data, s.readAt(data, r.start)
}

func (s Source) readChunk(ctx context.Context, chunk []byte, at int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.readAt(chunk, at)
}

func (s Source) readAt(p []byte, at int64) error {
	if len(p) == 0 {
		return nil
	}
	n, err := s.Data.ReadAt(p, at)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return resources.Failf("the content became shorter while it was read: read it again")
	}
	return err
}
