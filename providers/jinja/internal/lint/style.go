package lint

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

const maxBlankLines = 2

func (l *linter) style() {
	src, blanks := l.Source, 0
	for start := lexer.Origin(src); start < len(src); {
		end := start
		for end < len(src) && src[end] != '\n' && src[end] != '\r' {
			end++
		}
		line := src[start:end]
		report := func(code diag.Code, from, to int, message string) {
			l.findings.Add(diag.Info, code, lexer.Span{Start: int32(start + from), End: int32(start + to)}, "%s", message)
		}
		text := strings.TrimRight(line, " \t")
		if len(text) < len(line) {
			report(diag.TrailingWhitespace, len(text), len(line), "the line ends in white space")
		}
		if indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]; strings.Contains(indent, "\t") && strings.Contains(indent, " ") {
			report(diag.MixedIndentation, 0, len(indent), "the indent mixes tabs and spaces")
		}
		if text != "" {
			blanks = 0
		} else if blanks++; blanks > maxBlankLines {
			report(diag.ExcessiveBlankLines, 0, len(line), "more than two blank lines in a row")
		}
		if start = end + 1; strings.HasPrefix(src[end:], "\r\n") {
			start++
		}
	}
}
