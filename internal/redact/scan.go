package redact

import (
	"path"
	"strings"
)

// A syntax says what a value without quotes means in a text.
type syntax uint8

const (
	prose     syntax = iota // Notes, messages and shell scripts: it is one word, unless a sentence goes on.
	settings                // YAML, INI and the like: it is the rest of the line.
	code                    // It is an expression, and so no secret.
	formsOnly               // Names mask nothing.
)

var (
	settingsEndings = set(`yaml yml ini cfg cnf conf config toml properties env npmrc pypirc yarnrc credentials json jsonc json5`)
	codeEndings     = set(`c cc cpp cs cjs clj dart ex exs go gradle groovy h hcl hpp hs java js jsx kt kts lua m mjs php pl
		proto py pyi r rb rs scala sql svelte swift tf ts tsx vue zig`)
)

// syntaxOf goes by a file's name. That of values.yaml.j2 or .env.local is settings.
func syntaxOf(name string) syntax {
	parts := strings.Split(strings.ToLower(path.Base(name)), ".")
	last := len(parts) - 1
	switch {
	case last > 0 && codeEndings[parts[last]]:
		return code
	case settingsEndings[parts[last]], last > 1 && settingsEndings[parts[last-1]] && parts[last] != "md":
		return settings
	}
	return prose
}

// A scanner finds the secrets in the lines of one text, which it is given in order.
type scanner struct {
	*judge
	text    string
	syntax  syntax
	partial bool // The lines are a hunk of a diff.
	depth   int  // how many layers of percent-encoding lie around the text
	edits   []edit

	pem    pemState
	blocks blockState

	// These describe the current line.
	start, end int
	quote      byte // the quote of the string that the scan is in, or 0
	inComment  bool
}

func (j *judge) findInLines(text string, syntax syntax) []edit {
	s := scanner{judge: j, text: text, syntax: syntax}
	s.scanAll()
	return s.edits
}

func (s *scanner) scanAll() {
	at := 0
	for line := range strings.Lines(s.text) {
		s.scanLine(at, at+len(line))
		at += len(line)
	}
}

func (s *scanner) mask(start, end int) {
	if start < end {
		s.edits = append(s.edits, edit{start, end, Mask})
	}
}

// scanLine scans the line from start to end, which may include its line end.
func (s *scanner) scanLine(start, end int) {
	line := strings.TrimRight(s.text[start:end], spaces)
	if line == "" {
		return
	}
	s.start, s.end, s.quote, s.inComment = start, start+len(line), 0, false
	s.scanPEM(s.start, s.end)
	if strings.Contains(line, ":") {
		s.scanURLs(s.start, s.end)
		if strings.Contains(line, "@") {
			s.scanBareUserInfo(s.start, s.end)
		}
	}
	if s.syntax != formsOnly {
		s.scanBlock()
	}
	for at := s.start; at < s.end; {
		if isNameByte(s.text[at]) {
			at = s.scanName(at)
		} else {
			at = s.skipPunctuation(at)
		}
	}
}

func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' || c == '%' }

// skipPunctuation steps over one sign, and notes where strings and comments begin.
func (s *scanner) skipPunctuation(at int) (next int) {
	switch c := s.text[at]; {
	case c == '\\' && at+1 < s.end && strings.IndexByte(`nrt"'\`, s.text[at+1]) >= 0:
		return at + 2
	case c == s.quote:
		s.quote = 0
	case s.quote != 0:
	case isQuote(c) && (c != '\'' || at == s.start || !isLetter(s.text[at-1]) || s.syntax == code):
		s.quote = c
	case c == '#', strings.HasPrefix(s.text[at:s.end], "// "):
		s.inComment = true
	}
	return at + 1
}

// syntaxHere returns the syntax at the scan's position. Strings and comments hold prose.
func (s *scanner) syntaxHere() syntax {
	if s.quote != 0 || s.inComment {
		return prose
	}
	return s.syntax
}

// scanName looks at the name that starts at the given offset, and at the value
// that follows it. It returns where the scan goes on.
func (s *scanner) scanName(start int) (next int) {
	end := start
	for end < s.end && (isNameByte(s.text[end]) || s.text[end] >= 0x80 && s.hasHostKeys()) {
		end++
	}
	// A token may follow a dash or a dot, as in ${VAR:-token}.
	first := end - len(strings.TrimLeft(s.text[start:end], "-._"))
	if n := tokenLen(s.text[first:s.end]); n > 0 {
		s.mask(first, first+n)
		return max(end, first+n)
	}
	if s.syntax == formsOnly {
		return end
	}
	name := s.text[start:end]
	if strings.Contains(name, "%") {
		if n := s.scanEscaped(start); n > 0 {
			return max(end, start+n)
		}
		name = unescape(name)
	}
	if name[0] == '-' && s.scanShortFlag(start, end) {
		return end
	}
	next = end
	if end < s.end && s.quote != 0 && s.text[end] == s.quote {
		// The name ends a string, so its value is outside that string.
		s.quote = 0
		next++
	}
	return max(next, s.scanPair(name, start, end))
}

func (r *judge) hasHostKeys() bool { return len(r.secretKeys) > 0 }

// scanEscaped masks a query's value in which a secret is percent-encoded, such
// as a whole URL with its password. It returns the length that it masked.
func (s *scanner) scanEscaped(start int) int {
	const maxDepth = 2
	if s.depth == maxDepth || start == s.start || s.text[start-1] != '=' {
		return 0
	}
	value := s.text[start : start+indexAny(s.text[start:s.end], "=&\"'"+spaces)]
	inner := scanner{judge: s.judge, text: unescape(value), depth: s.depth + 1}
	if inner.text == value {
		return 0
	}
	inner.scanAll()
	if len(inner.edits) == 0 {
		return 0
	}
	s.mask(start, start+len(value))
	return len(value)
}

// before returns the last few bytes of the line before an offset.
func (s *scanner) before(at int) string { return s.text[max(s.start, at-maxValueBytes):at] }

// after returns the next few bytes of the line from an offset.
func (s *scanner) after(at int) string { return clip(s.text[at:s.end], maxValueBytes) }

// skip returns the first offset from at whose byte is not one of chars.
func (s *scanner) skip(at int, chars string) int {
	rest := s.after(at)
	for len(rest) > 0 && strings.IndexByte(chars, rest[0]) >= 0 {
		rest, at = rest[1:], at+1
	}
	return at
}
