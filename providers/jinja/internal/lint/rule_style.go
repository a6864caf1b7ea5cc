package lint

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

const maxBlankLines = 2

// checkStyle remarks on white space: at the end of a line, mixed in an indent,
// and as more than two blank lines in a row.
func (l *linter) checkStyle() {
	src, blanks := l.Source, 0
	indexLineEnd := func(s string) int { return strings.IndexByte(s, '\n') }
	if strings.Contains(src, "\r") {
		indexLineEnd = func(s string) int { return strings.IndexAny(s, "\r\n") }
	}
	hasTabs := strings.Contains(src, "\t")
	for start := lexer.Origin(src); start < len(src); {
		end := len(src)
		if n := indexLineEnd(src[start:]); n >= 0 {
			end = start + n
		}
		line := src[start:end]
		report := func(code diag.Code, from, to int, message string) {
			l.findings.Add(diag.Info, code, lexer.Span{Start: int32(start + from), End: int32(start + to)}, "%s", message)
		}
		text := line
		for text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
			text = text[:len(text)-1]
		}
		if len(text) < len(line) {
			report(diag.TrailingWhitespace, len(text), len(line), "the line ends in white space")
		}
		if hasTabs {
			indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
			if strings.Contains(indent, "\t") && strings.Contains(indent, " ") {
				report(diag.MixedIndentation, 0, len(indent), "the indent mixes tabs and spaces")
			}
		}
		blanks++
		if text != "" {
			blanks = 0
		}
		if blanks > maxBlankLines {
			report(diag.ExcessiveBlankLines, 0, len(line), "more than two blank lines in a row")
		}
		start = end + 1
		if strings.HasPrefix(src[end:], "\r\n") {
			start++
		}
	}
}
