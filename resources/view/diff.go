package view

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sync/semaphore"
)

const (
	contextLines = 3

	// maxIndented is the most bytes that JSON is indented to. Deep nesting would
	// make a small document huge.
	maxIndented = 32 << 20

	// maxComparedLines bounds the time and the memory of the search for common
	// lines. Past it, all from the first change to the last is shown as replaced.
	maxComparedLines = 1 << 20

	smallDiffBytes = 256 << 10
)

// largeDiffs take many times their size in memory, so they take turns.
var largeDiffs = semaphore.NewWeighted(2)

// diffContents returns a unified diff. JSON is indented first, if it is valid on
// both sides.
func diffContents(ctx context.Context, before, after []*mcp.ResourceContents) (string, error) {
	beforeSize, afterSize := indentedSize(before), indentedSize(after)
	if beforeSize+afterSize > smallDiffBytes {
		if err := largeDiffs.Acquire(ctx, 1); err != nil {
			return "", err
		}
		defer largeDiffs.Release(1)
	}
	if max(beforeSize, afterSize) <= maxIndented {
		a, errBefore := textOf(before, true)
		b, errAfter := textOf(after, true)
		if errBefore == nil && errAfter == nil {
			return diffText(a, b), nil
		}
	}
	a, _ := textOf(before, false) // only indenting can fail
	b, _ := textOf(after, false)
	return diffText(a, b), nil
}

// textOf returns the contents as one text, in which each starts a line.
func textOf(contents []*mcp.ResourceContents, indent bool) ([]byte, error) {
	var text bytes.Buffer
	for i, c := range contents {
		if i > 0 && !bytes.HasSuffix(text.Bytes(), newline) {
			text.WriteByte('\n')
		}
		if !indent || !isJSON(c.MIMEType) {
			text.WriteString(c.Text)
			continue
		}
		if err := json.Indent(&text, []byte(strings.Trim(c.Text, jsonSpace)), "", "  "); err != nil {
			return nil, err
		}
		text.WriteByte('\n')
	}
	return text.Bytes(), nil
}

// indentedSize returns no less than the size of the indented text.
func indentedSize(contents []*mcp.ResourceContents) (size int64) {
	for _, c := range contents {
		size += int64(len(c.Text))
		if !isJSON(c.MIMEType) {
			continue
		}
		var depth int64
		for i := 0; i < len(c.Text); i++ {
			switch c.Text[i] {
			case '"':
				i = closingQuote(c.Text, i)
				continue
			case '{', '[':
				depth++
			case '}', ']':
				depth = max(0, depth-1)
			case ',':
			case ':':
				size++
				continue
			default:
				continue
			}
			size += 1 + 2*depth // a new line
		}
	}
	return size
}

// diffText gives the library only the lines from the first change to the last.
// That is far less work, and more of them are unique, which it goes by.
func diffText(a, b []byte) string {
	if bytes.Equal(a, b) {
		return ""
	}
	head, tail := commonEnds(a, b)
	start, end := skipContext(a, head, tail)
	skipped := bytes.Count(a[:start], newline)
	hunks := hunksOf(a[start:len(a)-end], b[start:len(b)-end])
	if end > 0 && !endsInContext(hunks) {
		// Among lines that repeat, a change has slid into those kept for context.
		hunks = hunksOf(a[start:], b[start:])
	}

	var out strings.Builder
	out.WriteString("--- before\n+++ after\n")
	out.Grow(len(hunks))
	for line := range bytes.Lines(hunks) {
		if line[0] != '@' {
			out.Write(line)
			continue
		}
		var startA, linesA, startB, linesB int
		_, _ = fmt.Sscanf(string(line), hunkHeader, &startA, &linesA, &startB, &linesB) // hunksOf has written it
		fmt.Fprintf(&out, hunkHeader, skipped+startA, linesA, skipped+startB, linesB)
	}
	return out.String()
}

const hunkHeader = "@@ -%d,%d +%d,%d @@\n"

// endsInContext reports whether a patch tool would take the last hunk for one in
// the middle of a text.
func endsInContext(hunks []byte) bool {
	for range contextLines {
		start := bytes.LastIndexByte(hunks[:len(hunks)-1], '\n') + 1
		if hunks[start] != ' ' {
			return false
		}
		hunks = hunks[:start]
	}
	return true
}

// commonEnds returns how many bytes start both texts, and how many others end both.
func commonEnds(a, b []byte) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// skipContext shortens the common ends of a text to the whole lines that a diff
// does not show.
func skipContext(text []byte, head, tail int) (int, int) {
	end := text[len(text)-tail:]
	for range contextLines + 1 {
		head = bytes.LastIndexByte(text[:max(head, 0)], '\n')
		_, end, _ = bytes.Cut(end, newline)
	}
	return head + 1, len(end)
}

// hunksOf returns the diff of two texts that differ, without its heading.
func hunksOf(a, b []byte) []byte {
	linesA, linesB := countLines(string(a)), countLines(string(b))
	if linesA+linesB <= maxComparedLines {
		hunks := diff.Diff("", a, "", b)
		return hunks[bytes.IndexByte(hunks, '@'):]
	}
	// Patch tools want the lines that the texts share at each end as context.
	head, tail := commonEnds(a, b)
	head = bytes.LastIndexByte(a[:head], '\n') + 1
	_, end, _ := bytes.Cut(a[len(a)-tail:], newline)
	hunk := fmt.Appendf(nil, hunkHeader, min(linesA, 1), linesA, min(linesB, 1), linesB)
	hunk = appendLines(hunk, ' ', a[:head])
	hunk = appendLines(hunk, '-', a[head:len(a)-len(end)])
	hunk = appendLines(hunk, '+', b[head:len(b)-len(end)])
	return appendLines(hunk, ' ', end)
}

func appendLines(hunk []byte, sign byte, text []byte) []byte {
	for line := range bytes.Lines(text) {
		hunk = append(append(hunk, sign), line...)
		if !bytes.HasSuffix(line, newline) {
			hunk = append(hunk, "\n\\ No newline at end of file\n"...)
		}
	}
	return hunk
}
