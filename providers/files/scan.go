package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/mcpres/mcpres/providers/files/internal/grep"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// This file gets the text that a grep searches, which is what a read would show.
// Matching a file as it is stored would tell what a mask, or middleware, hides.

const chunkBytes = 256 << 10

var (
	errBinary   = errors.New("grep is for text, and this file is binary")
	errLongLine = errors.New("a line is too long to search")

	chunks       = sync.Pool{New: func() any { return new([chunkBytes]byte) }}
	largeBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// A scanner searches files, one at a time, in bounded memory.
type scanner struct {
	*scope
	query
	searcher *grep.Searcher

	chunk *[chunkBytes]byte
	large *[]byte // set while the scanner has a place in largeScans
}

func (s *scope) newScanner(q query) *scanner {
	return &scanner{scope: s, query: q, searcher: q.grep.NewSearcher(), chunk: chunks.Get().(*[chunkBytes]byte)}
}

func (sc *scanner) close() { chunks.Put(sc.chunk) }

// scan fills in the job's matches and its error.
func (sc *scanner) scan(ctx context.Context, job *grepJob) {
	defer sc.dropLargeBuffer()
	err := sc.scanFile(ctx, job)
	var shown *resources.Error
	switch {
	case err == nil, ctx.Err() != nil:
		job.err = ctx.Err()
	case errors.Is(err, errBinary):
		job.err = resources.Invalidf("%s: %w", job.name, err)
	case errors.Is(err, errLongLine):
		job.err = resources.Failf("%s: %w", job.name, err)
	case errors.As(err, &shown): // what wraps it is not for the client
		job.err = resources.Failf("%s: %w", job.name, shown)
	default:
		job.err = confine.Rename(err, job.name)
	}
}

func (sc *scanner) scanFile(ctx context.Context, job *grepJob) error {
	f, info, err := job.open()
	if err != nil {
		return err
	}
	defer f.Close()
	// A file that grows meanwhile is searched as far as it went at first.
	size := info.Size()
	data, err := readInto(sc.chunk[:min(size, chunkBytes)], f)
	if err != nil {
		return err
	}
	switch _, binary := mimetype.ByName(job.name); {
	case binary || hasNUL(data[:min(len(data), headBytes)]):
		return errBinary
	case size > sc.opts.MaxFileBytes && (sc.req.HasMiddleware() || isUTF16(data)):
		return confine.TooLarge(sc.opts.MaxFileBytes)
	case size > sc.opts.MaxFileBytes:
		return sc.scanLarge(ctx, job)
	case sc.req.HasMiddleware():
		return sc.scanRead(ctx, job)
	case size > chunkBytes:
		whole, err := sc.buffer(ctx, int(size))
		if err != nil {
			return err
		}
		rest, err := readInto(whole[copy(whole, data):], f)
		if err != nil {
			return err
		}
		data = whole[:len(data)+len(rest)]
	}
	return sc.scanWhole(ctx, job, data)
}

// readInto reads until buf is full or the file ends, and returns what it read.
func readInto(buf []byte, r io.Reader) ([]byte, error) {
	n, err := io.ReadFull(r, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return buf[:n], err
}

// scanWhole searches all of a file's data. Text in an old encoding is searched
// as it is, since its ASCII can match.
func (sc *scanner) scanWhole(ctx context.Context, job *grepJob, data []byte) error {
	text := withLineEnds(bytes.TrimPrefix(data, []byte(utf8Mark)))
	if isUTF16(data) {
		var err error
		if text, err = decode(data); err != nil {
			return resources.Failf("%w", err)
		}
	}
	count := 0
	if sc.redactor.Masks() {
		if !sc.searcher.MayMatch(ctx, text) {
			return nil
		}
		masked, n, err := sc.mask(ctx, job.maskedAs, text)
		if err != nil {
			return err
		}
		if count = n; n > 0 {
			text = []byte(masked)
		}
	}
	return sc.match(ctx, job, stretch{text: text, line: 1, end: len(text), hasMasks: count > 0})
}

// scanRead reads the file as the caller would. If middleware says that it is
// not found, the search says nothing of it.
func (sc *scanner) scanRead(ctx context.Context, job *grepJob) error {
	res, err := sc.req.Read(ctx, sc.uriOfJob(ctx, job))
	switch {
	case errors.Is(err, resources.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist
	case err != nil:
		return err
	case len(res.Contents) == 0 || res.Contents[0].Blob != nil:
		return resources.Failf("not UTF-8 text")
	}
	c := res.Contents[0]
	return sc.match(ctx, job, stretch{text: []byte(c.Text), line: 1, end: len(c.Text), hasMasks: c.Meta["mcpres/masked"] != nil})
}

// scanLarge searches a large file by chunks of whole lines. They overlap by the
// lines that a match needs for its context.
func (sc *scanner) scanLarge(ctx context.Context, job *grepJob) error {
	f, err := sc.openLarge(ctx, job.file)
	if errors.Is(err, view.ErrWhole) {
		return confine.TooLarge(sc.opts.MaxFileBytes)
	} else if err != nil {
		return err
	}
	defer f.closer.Close()
	for offset, line, size := int64(0), 1, chunkBytes; len(job.matches) <= sc.page.Limit; {
		buf, err := sc.buffer(ctx, size)
		if err != nil {
			return err
		}
		text, err := readInto(buf, io.NewSectionReader(f.stored, offset, int64(size)))
		if err != nil {
			return err
		}
		isLast, end, next := len(text) < size, len(text), len(text)
		if !isLast {
			text = text[:bytes.LastIndexByte(text, '\n')+1]
			end = linesBack(text, len(text), sc.context)
			next = linesBack(text, end, sc.context)
		}
		if next == 0 && !isLast {
			if int64(size) > max(sc.opts.MaxFileBytes, chunkBytes) {
				return errLongLine
			}
			size *= 2
			continue
		}
		lastLine := line + countLines(text[:end]) - 1
		if (isLast || lastLine > job.done) && sc.searcher.MayMatch(ctx, text) {
			if _, err := f.ReadAt(text, offset); err != nil && len(text) > 0 {
				return err
			}
			if err := sc.match(ctx, job, stretch{text, line, end, len(f.secrets) > 0}); err != nil {
				return err
			}
		}
		if isLast {
			break
		}
		job.done = max(job.done, lastLine)
		offset, line = offset+int64(next), lastLine+1-countLines(text[next:end])
	}
	return nil
}

// buffer returns memory that is good until the next call.
func (sc *scanner) buffer(ctx context.Context, size int) ([]byte, error) {
	if size <= chunkBytes {
		return sc.chunk[:size], ctx.Err()
	}
	if sc.large == nil {
		select {
		case sc.largeScans <- struct{}{}:
			sc.large = largeBuffers.Get().(*[]byte)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if cap(*sc.large) < size {
		*sc.large = make([]byte, size)
	}
	return (*sc.large)[:size], ctx.Err()
}

func (sc *scanner) dropLargeBuffer() {
	if sc.large != nil {
		largeBuffers.Put(sc.large)
		sc.large = nil
		<-sc.largeScans
	}
}
