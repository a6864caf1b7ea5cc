package files

import (
	"context"
	"errors"
	"io"
	"path"
	"sort"
	"strings"
	"time"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/mimetype"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

const (
	// maxSettingsBytes is the size of the largest settings file that is masked.
	// All of it is in memory for a moment, since a name may be far above its value.
	maxSettingsBytes = 256 << 20

	// A window starts small, for a read of one part, and grows for a long scan.
	minWindow = 16 << 10
	maxWindow = 1 << 20
)

// A largeFile is one that is too large to read whole. Its ReadAt gives masked
// text, in which each byte of a secret is a star, so that offsets stay true.
// It is for one goroutine.
type largeFile struct {
	file
	stored   *io.SectionReader // less any byte order mark
	closer   io.Closer
	mimeType string
	binary   bool

	// secretsIn returns the secrets in a text that starts at an offset, with
	// offsets in the file. It is nil if nothing is masked.
	secretsIn func(text []byte, offset int) []redact.Span

	// The latest stretch that was masked.
	start   int64
	window  []byte
	secrets []redact.Span
	buf     []byte
}

// openLarge returns [view.ErrWhole] for a file that cannot be read at an offset.
func (s *scope) openLarge(ctx context.Context, f file) (_ *largeFile, err error) {
	opened, info, err := s.root.OpenFile(f.name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			opened.Close()
		}
	}()
	data, ok := opened.(io.ReaderAt)
	if !ok {
		return nil, view.ErrWhole
	}
	head, err := io.ReadAll(io.NewSectionReader(data, 0, headBytes))
	if err != nil {
		return nil, confine.Rename(err, f.name)
	}
	f.info = info
	l := &largeFile{file: f, closer: opened}
	l.mimeType, l.binary = typeOf(f.name, head)
	var start int64
	if !l.binary && hasPrefix(head, utf8Mark) {
		start = int64(len(utf8Mark))
	}
	l.stored = io.NewSectionReader(data, start, info.Size()-start)
	l.binary = l.binary || isUTF16(head)

	_, isMedia := mimetype.ByName(f.name)
	switch {
	case isMedia || !s.redactor.Masks():
	case isUTF16(head):
		err = resources.Failf("%s is UTF-16, in which a file over %d bytes cannot be masked (-mask=false serves it); save the file as UTF-8", f.name, s.opts.MaxFileBytes)
	case redact.IsSettings(f.maskedAs):
		l.secretsIn, err = s.findInSettings(ctx, l)
	default:
		l.secretsIn = func(text []byte, offset int) []redact.Span {
			secrets := s.redactor.Spans(f.maskedAs, string(text))
			for i := range secrets {
				secrets[i].Start += offset
				secrets[i].End += offset
			}
			return secrets
		}
	}
	return l, err
}

func (l *largeFile) ReadAt(p []byte, offset int64) (int, error) {
	if l.secretsIn == nil || offset >= l.stored.Size() {
		return l.stored.ReadAt(p, offset)
	}
	if err := l.cover(offset, min(offset+int64(len(p)), l.stored.Size())); err != nil {
		return 0, err
	}
	if n := copy(p, l.window[offset-l.start:]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

// masksIn counts the masks between two offsets.
func (l *largeFile) masksIn(start, end int64) (int, error) {
	if l.secretsIn == nil {
		return 0, nil
	}
	err := l.cover(start, end)
	return len(overlapping(l.secrets, int(start), int(end))), err
}

// cover makes the window hold the bytes from start to end.
func (l *largeFile) cover(start, end int64) error {
	windowEnd := l.start + int64(len(l.window))
	if l.start <= start && end <= windowEnd {
		return nil
	}
	ahead := int64(minWindow)
	if l.start <= start && start <= windowEnd {
		ahead = max(ahead, min(2*int64(len(l.window)), maxWindow))
	}
	start, end = max(0, start-minWindow), min(end+ahead, l.stored.Size())
	from, to := max(0, start-redact.Reach), min(end+redact.Reach, l.stored.Size())
	l.window = nil
	if int64(cap(l.buf)) < to-from {
		l.buf = make([]byte, to-from)
	}
	text := l.buf[:to-from]
	if n, err := l.stored.ReadAt(text, from); n < len(text) {
		return confine.Rename(errors.Join(io.ErrUnexpectedEOF, err), l.name)
	}
	l.start, l.window, l.secrets = start, text[start-from:end-from], l.secretsIn(text, int(from))
	for _, secret := range overlapping(l.secrets, int(start), int(end)) {
		hidden := l.window[max(0, secret.Start-int(start)):min(len(l.window), secret.End-int(start))]
		for i, c := range hidden {
			if c != '\n' && c != '\r' {
				hidden[i] = '*'
			}
		}
	}
	return nil
}

// overlapping returns those of the sorted spans that have a byte from start to end.
func overlapping(spans []redact.Span, start, end int) []redact.Span {
	spans = spans[sort.Search(len(spans), func(i int) bool { return spans[i].End > start }):]
	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].Start >= end })]
}

// settingsSecrets are the secrets of one version of a large settings file.
type settingsSecrets struct {
	spans   []redact.Span
	stamp   parsed.Stamp
	settled bool
}

func (s settingsSecrets) size() int64 { return 24 * int64(cap(s.spans)) }

// findInSettings reads all of a settings file, once for each version of it.
func (s *scope) findInSettings(ctx context.Context, l *largeFile) (func([]byte, int) []redact.Span, error) {
	size, stamp := l.stored.Size(), parsed.StampOf(l.info)
	if size > maxSettingsBytes {
		return nil, resources.Failf("%s is a settings file over %d MiB, too large to mask (-mask=false serves it)", l.name, maxSettingsBytes>>20)
	}
	tenant, _ := s.tenant(s.req) // open has checked it
	isCurrent := func(kept settingsSecrets) bool { return kept.settled && kept.stamp == stamp }
	found, err := s.largeSettings.Make(ctx, path.Join(s.folder.Dir, tenant, l.name), isCurrent, func(ctx context.Context) (settingsSecrets, error) {
		_, done, err := parsed.Room(ctx, size*maskGrowth)
		if err != nil {
			return settingsSecrets{}, err
		}
		defer done()
		settled := stamp.Settled(time.Now())
		var text strings.Builder
		text.Grow(int(size))
		if _, err := io.Copy(&text, io.NewSectionReader(l.stored, 0, size)); err != nil {
			return settingsSecrets{}, confine.Rename(err, l.name)
		}
		return settingsSecrets{s.redactor.Spans(l.maskedAs, text.String()), stamp, settled}, nil
	})
	return func([]byte, int) []redact.Span { return found.spans }, err
}

// maskGrowth is the most memory that masking takes for each byte of a text.
const maskGrowth = 12

// mask masks the whole text of a file, and counts the masks.
func (s *scope) mask(ctx context.Context, name string, text []byte) (masked string, count int, err error) {
	if len(text) > maxWindow {
		_, done, err := parsed.Room(ctx, int64(len(text))*maskGrowth)
		if err != nil {
			return "", 0, err
		}
		defer done()
	}
	masked, count = s.redactor.File(name, string(text))
	return masked, count, nil
}
