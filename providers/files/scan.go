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
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

const (
	chunkBytes    = 128 << 10
	maxMatchBytes = 300
)

var (
	errBinary   = errors.New("grep is for text, and this file is binary")
	errLongLine = errors.New("a line is too long to search")

	chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}
)

// A scanner searches files, one at a time, in bounded memory.
type scanner struct {
	pattern     *grep.Pattern
	searcher    *grep.Searcher
	maxMatches  int                // in one file
	maxBytes    int64              // of a line, or of a file that must be read whole
	readThrough *resources.Request // nil unless reads pass through middleware

	chunk      *[chunkBytes]byte
	buf        []byte // in the chunk, unless the scanner has a place in largeScans
	largeScans chan struct{}
}

func (s *scope) newScanner(ctx context.Context, q query) *scanner {
	chunk := chunks.Get().(*[chunkBytes]byte)
	sc := &scanner{
		pattern:    q.grep,
		searcher:   q.grep.NewSearcher(),
		maxMatches: q.page.Limit + 1,
		maxBytes:   s.opts.MaxFileBytes,
		chunk:      chunk,
		largeScans: s.largeScans,
	}
	if s.req.HasMiddleware() {
		sc.readThrough = s.req
	}
	return sc
}

func (sc *scanner) close() { chunks.Put(sc.chunk) }

// scan fills in the job's matches and its error.
func (sc *scanner) scan(ctx context.Context, job *grepJob) {
	f, info, err := job.open()
	if err == nil {
		defer f.Close()
		// A file that grows meanwhile is searched as far as it went at first.
		err = sc.scanChunks(ctx, job, &io.LimitedReader{R: f, N: info.Size()})
	}
	var shown *resources.Error
	switch {
	case err == nil, ctx.Err() != nil:
		job.err = ctx.Err()
	case errors.Is(err, errBinary):
		job.err = resources.Invalidf("%s: %w", job.path, err)
	case errors.Is(err, errLongLine):
		job.err = resources.Failf("%s: %w", job.path, err)
	case errors.As(err, &shown): // what wraps it is not for the client
		job.err = resources.Failf("%s: %w", job.path, shown)
	default:
		job.err = confine.Rename(err, job.path)
	}
}

// scanChunks searches the whole lines that each read brings, and keeps the rest
// for the next.
func (sc *scanner) scanChunks(ctx context.Context, job *grepJob, file *io.LimitedReader) error {
	sc.buf = sc.chunk[:0]
	defer sc.dropLargeBuffer()
	if err := sc.readMore(ctx, file, chunkBytes); err != nil {
		return err
	}
	head := sc.buf[:min(len(sc.buf), headBytes)]
	if _, binary := mimetype.ByName(job.path); binary || hasNUL(head) {
		return errBinary
	}
	if sc.readThrough != nil || isUTF16(head) {
		return sc.scanWhole(ctx, job, file)
	}
	text := bytes.TrimPrefix(sc.buf, []byte(utf8Mark))
	for line := 1; ; {
		if file.N == 0 {
			return sc.scanText(ctx, job, text, line)
		}
		whole := text[:bytes.LastIndexByte(text, '\n')+1]
		lines := bytes.Count(whole, []byte("\n"))
		if line+lines > job.afterLine { // or else earlier pages have covered them
			if err := sc.scanText(ctx, job, whole, line); err != nil || len(job.matches) == sc.maxMatches {
				return err
			}
		}
		line += lines
		sc.buf = append(sc.buf[:0], text[len(whole):]...)
		if int64(len(sc.buf)) > max(sc.maxBytes, chunkBytes) {
			return errLongLine
		}
		if err := sc.readMore(ctx, file, max(chunkBytes-len(sc.buf), len(sc.buf))); err != nil {
			return err
		}
		text = sc.buf
	}
}

// scanWhole searches the text that a read of the file gives. Matching the file
// as it is stored would tell what a mask, or other middleware, hides.
func (sc *scanner) scanWhole(ctx context.Context, job *grepJob, file *io.LimitedReader) error {
	if int64(len(sc.buf))+file.N > sc.maxBytes {
		return confine.TooLarge(sc.maxBytes)
	}
	if sc.readThrough != nil {
		return sc.scanRead(ctx, job)
	}
	if err := sc.readMore(ctx, file, int(file.N)); err != nil {
		return err
	}
	text, _, err := textenc.Decode(sc.buf)
	if err != nil {
		return resources.Failf("%w", err)
	}
	return sc.scanText(ctx, job, text, 1)
}

// scanRead reads the file as the caller would. If middleware says that it is
// not found, the search says nothing of it.
func (sc *scanner) scanRead(ctx context.Context, job *grepJob) error {
	res, err := sc.readThrough.Read(ctx, job.uri)
	switch {
	case errors.Is(err, resources.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist
	case err != nil:
		return err
	case len(res.Contents) == 0 || res.Contents[0].Blob != nil:
		return resources.Failf("not UTF-8 text")
	}
	return sc.scanText(ctx, job, []byte(res.Contents[0].Text), 1)
}

// readMore appends up to n bytes to the buffer.
func (sc *scanner) readMore(ctx context.Context, file *io.LimitedReader, n int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	held := len(sc.buf)
	if held+n > cap(sc.buf) {
		if err := sc.grow(ctx, held+n); err != nil {
			return err
		}
	}
	read, err := fill(file, sc.buf[held:held+n])
	sc.buf = sc.buf[:held+read]
	return err
}

func (sc *scanner) grow(ctx context.Context, size int) error {
	if cap(sc.buf) == chunkBytes {
		select {
		case sc.largeScans <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	sc.buf = append(make([]byte, 0, size), sc.buf...)
	return nil
}

func (sc *scanner) dropLargeBuffer() {
	if cap(sc.buf) > chunkBytes {
		<-sc.largeScans
	}
	sc.buf = nil
}

// fill reads until buf is full or the file ends, and then file.N is 0.
func fill(file *io.LimitedReader, buf []byte) (int, error) {
	n, err := io.ReadFull(file, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		file.N = 0
		return n, nil
	}
	return n, err
}

// scanText adds the matches in text, whose first line has the given number.
func (sc *scanner) scanText(ctx context.Context, job *grepJob, text []byte, line int) error {
	counted := 0
	return sc.searcher.Search(ctx, text, func(l grep.Line) bool {
		line += bytes.Count(text[counted:l.Offset], []byte("\n"))
		counted = l.Offset
		if line > job.afterLine {
			excerpt, cut := sc.pattern.Excerpt(l, maxMatchBytes)
			job.matches = append(job.matches, match{Path: job.path, URI: job.uri, Line: line, Text: excerpt, Cut: cut})
		}
		return len(job.matches) < sc.maxMatches
	})
}
