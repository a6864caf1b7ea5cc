package pysource

import (
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
)

// maxReach is how far past a clue the scanner reads.
const maxReach = 16 << 10

// A scanner reads one file.
type scanner struct {
	Facts
	src         string
	budget      int // how many more bytes it may read past clues, which keeps a scan linear
	plugins     []builtins.Kind
	isExtension *bool
}

// find yields the offset after each place where text stands outside a comment line.
func (s *scanner) find(text string) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for at := 0; ; {
			n := strings.Index(s.src[at:], text)
			if n < 0 {
				return
			}
			at += n + len(text)
			if !s.inComment(at) && !yield(at) {
				return
			}
		}
	}
}

func (s *scanner) inComment(at int) bool {
	return strings.HasPrefix(strings.TrimSpace(s.lineBefore(at)), "#")
}

// lineBefore returns the line up to at, or the end of that if the line is long.
func (s *scanner) lineBefore(at int) string {
	before := s.src[max(0, at-200):at]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func (s *scanner) previousLine(at int) string {
	return s.lineBefore(max(0, at-len(s.lineBefore(at))-1))
}

// reach returns the text from at on that the budget allows.
func (s *scanner) reach(at int) string {
	return s.src[at:min(at+min(maxReach, s.budget), len(s.src))]
}

// brackets returns the text from a bracket at the offset through its partner,
// or "" if no bracket is there.
func (s *scanner) brackets(at int) string {
	text, depth, end := s.reach(at), 0, 0
	if text == "" || !strings.Contains("([{", text[:1]) {
		return ""
	}
	for end == 0 || depth > 0 && end < len(text) {
		if _, rest, ok := cutString(text[end:]); ok {
			end = len(text) - len(rest)
			continue
		}
		switch text[end] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		end++
	}
	s.budget -= end
	return text[:end]
}

// function returns the lines that are indented under the one that holds at.
func (s *scanner) function(at int) string {
	indent := indentOf(s.lineBefore(at))
	_, body, _ := strings.Cut(s.reach(at), "\n")
	end := 0
	for line := range strings.Lines(body) {
		if strings.TrimSpace(line) != "" && indentOf(line) <= indent {
			break
		}
		end += len(line)
	}
	s.budget -= end
	return body[:end]
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// cutString reads a short string literal on one line from the start of text.
func cutString(text string) (value, rest string, ok bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", text, false
	}
	end := strings.IndexByte(text[1:min(len(text), 200)], text[0])
	if end < 0 || strings.Contains(text[1:1+end], "\n") {
		return "", text, false
	}
	return text[1 : 1+end], text[end+2:], true
}

// literals returns the strings in text.
func literals(text string) (values []string) {
	for text != "" {
		value, rest, ok := cutString(text)
		if !ok {
			rest = text[1:]
		} else if value != "" {
			values = append(values, value)
		}
		text = rest
	}
	return values
}

// keys returns the names in text that are written as "name":, ["name"] = or name=.
func keys(text string) (names []string) {
	for at := 0; at < len(text); at++ {
		if value, rest, ok := cutString(text[at:]); ok {
			after := strings.TrimLeft(rest, " ")
			if value != "" && wordAt(value, 0) == value && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "] =")) {
				names = append(names, value)
			}
			at = len(text) - len(rest) - 1
		} else if text[at] == '=' && !strings.HasPrefix(text[at:], "==") && wordBefore(text, at) != "" {
			names = append(names, wordBefore(text, at))
		}
	}
	return names
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

const maxWordBytes = 100

func wordAt(text string, start int) string {
	end := start
	for end < len(text) && end-start < maxWordBytes && isWordByte(text[end]) {
		end++
	}
	return text[start:end]
}

func wordBefore(text string, end int) string {
	start := end
	for start > 0 && end-start < maxWordBytes && isWordByte(text[start-1]) {
		start--
	}
	return text[start:end]
}
