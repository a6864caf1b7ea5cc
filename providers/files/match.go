package files

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/files/internal/grep"
)

const maxLineBytes = 300

// A stretch is whole lines of a file, as a read would show them.
type stretch struct {
	text     []byte
	line     int // the number of the first
	end      int // Lines from this offset on are only context, until the next stretch.
	hasMasks bool
}

// match adds the matches in a stretch to the job.
func (sc *scanner) match(ctx context.Context, job *grepJob, in stretch) error {
	line, counted := in.line, 0 // the number of the line at an offset
	isOpen := false             // The latest match is in this stretch, and lacks the lines after it.
	next := 0                   // the offset of the first line that could be context

	// show adds the lines from next up to an offset as context.
	show := func(m *match, number, until int) {
		for text := range bytes.Lines(in.text[next:until]) {
			if number > job.shown {
				sc.addLine(m, in, number, "-", grep.Line{Text: bytes.TrimRight(text, "\r\n")})
				job.shown = number
			}
			number++
		}
	}
	closeMatch := func(until int) {
		if isOpen && sc.context > 0 {
			show(&job.matches[len(job.matches)-1], job.shown+1, min(until, linesOn(in.text, next, sc.context)))
		}
		isOpen = false
	}
	err := sc.searcher.Search(ctx, in.text, func(l grep.Line) bool {
		closeMatch(l.Offset)
		line, counted = line+countLines(in.text[counted:l.Offset]), l.Offset
		switch {
		case l.Offset >= in.end:
			return false
		case line <= job.done:
		case sc.count && len(job.matches) == 0:
			job.matches = []match{{URI: sc.uriOfJob(ctx, job), Count: 1, line: math.MaxInt}}
		case sc.count:
			job.matches[0].Count++
		default:
			m := match{line: line}
			if len(job.matches) == 0 {
				m.URI = sc.uriOfJob(ctx, job)
			}
			next = max(next, linesBack(in.text, l.Offset, sc.context))
			show(&m, line-countLines(in.text[next:l.Offset]), l.Offset)
			sc.addLine(&m, in, line, ":", l)
			job.matches, job.shown, isOpen = append(job.matches, m), line, true
		}
		next = linesOn(in.text, l.Offset+len(l.Text), 1)
		return len(job.matches) <= sc.page.Limit
	})
	closeMatch(len(in.text))
	return err
}

func (sc *scanner) addLine(m *match, in stretch, number int, sign string, l grep.Line) {
	text, cut := sc.grep.Excerpt(l, maxLineBytes)
	if in.hasMasks {
		m.masks += countMasks(text)
	}
	if cut {
		text += " [cut]"
	}
	m.Lines = append(m.Lines, strconv.Itoa(number)+sign+text)
}

// countMasks counts runs of stars, since in a large file a mask is as long as its secret.
func countMasks(text string) (count int) {
	for {
		_, rest, found := strings.Cut(text, redact.Mask)
		if !found {
			return count
		}
		text, count = strings.TrimLeft(rest, "*"), count+1
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// linesBack returns the start of the nth line before the one that starts at an offset, or 0.
func linesBack(text []byte, offset, n int) int {
	for ; n > 0 && offset > 0; n-- {
		offset = bytes.LastIndexByte(text[:offset-1], '\n') + 1
	}
	return offset
}

// linesOn returns the offset after the nth line end from an offset, or the text's end.
func linesOn(text []byte, offset, n int) int {
	for ; n > 0; n-- {
		i := bytes.IndexByte(text[offset:], '\n')
		if i < 0 {
			return len(text)
		}
		offset += i + 1
	}
	return offset
}
