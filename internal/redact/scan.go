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
	settingsEndings = wordsOf(`yaml yml ini cfg cnf conf config toml properties env envrc npmrc pypirc yarnrc gitconfig credentials
		json jsonc json5 xml plist props pubxml cscfg xcconfig tfvars pipfile lock`)
	codeEndings = wordsOf(`c cc cpp cs cjs clj dart ex exs go gradle groovy h hcl hpp hs java js jsx kt kts lua m mjs mts php pl
		proto py pyi r rb rs scala sql svelte swift tf ts tsx vue zig`)
	proseEndings = wordsOf(`md mdx rst html`)
)

// syntaxOf goes by a file's name. That of values.yaml.j2 or .env.local is settings.
func syntaxOf(name string) syntax {
	parts := strings.Split(path.Base(name), ".")
	last := len(parts) - 1
	switch {
	case last > 0 && codeEndings.has(parts[last]):
		return code
	case proseEndings.has(parts[last]):
		return prose
	case settingsEndings.has(parts[last]), parts[0] == "env":
		return settings
	}
	for _, part := range parts[1:] {
		if settingsEndings.has(part) {
			return settings
		}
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
	spans   []Span

	pem    pemState
	blocks blockState
	line
}

// A line is what the scanner knows of the current one.
type line struct {
	start, end int
	indent     int
	quote      byte // the quote of the string that the scan is in, or 0
	inComment  bool
	hasPair    bool      // A sign before the scan shows that the line's own key has passed.
	suspects   int       // how many secrets' names it has had
	command    string    // the latest word that takes a password after a short flag
	name       int       // the offset of the latest name
	previous   [2]string // the two names before that, the nearest first
}

func (j *judge) findInLines(text string, syntax syntax) []Span {
	s := scanner{judge: j, text: text, syntax: syntax}
	s.scanAll()
	return s.spans
}

func (s *scanner) scanAll() {
	s.scanForms(0, len(s.text))
	hasKey := mayHoldKey(s.text)
	if s.syntax == formsOnly && !hasKey {
		return
	}
	for at := 0; at < len(s.text); at++ {
		start := at
		at += lineEnds.index(s.text[at:])
		if hasKey && at > start {
			s.scanPEM(start, at)
		}
		if s.syntax != formsOnly {
			s.scanNames(start, at)
		}
	}
}

func (s *scanner) scanForms(start, end int) {
	s.scanTokens(start, end)
	s.scanURLs(start, end)
}

func (s *scanner) mask(start, end int) {
	if start < end && s.text[start:end] != Mask {
		s.spans = add(s.spans, Span{Start: start, End: end})
	}
}

var nameBytes = bytesOf(alnum + "_-.%")

// scanNames masks the values of the secrets' names in one line.
func (s *scanner) scanNames(start, end int) {
	text := spaces.trimRight(s.text[start:end])
	if text == "" {
		return
	}
	s.line = line{start: start, end: start + len(text), indent: blanks.span(text)}
	s.credit += len(text)
	if s.scanBlock() == s.end { // All of it is masked.
		return
	}
	for at := start + s.indent; at < s.end; {
		if nameBytes[s.text[at]] {
			at = s.scanName(at)
		} else {
			at = s.skipPunctuation(at)
		}
	}
}

// skipPunctuation steps over one sign, and notes where strings and comments begin.
func (s *scanner) skipPunctuation(at int) (next int) {
	switch c := s.text[at]; {
	case c == ' ':
	case c == '\\' && at+1 < s.end && has(`nrt"'\`, s.text[at+1]):
		return at + 2
	case c == '=', c == '{', c == '[', c == ':' && s.isAt(at, ": "):
		s.hasPair = true
	case c == s.quote:
		s.quote = 0
	case s.quote != 0:
	case quotes[c] && (c != '\'' || at == s.start || !letters[s.text[at-1]] || s.syntax == code):
		s.quote = c
	case c == '#', c == '/' && s.isAt(at, "// "):
		s.inComment = true
	case c == '|', c == ';', c == '&':
		s.command = ""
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
	for end < s.end && (nameBytes[s.text[end]] || s.text[end] >= 0x80 && s.secretKeys != nil) {
		end++
	}
	name := s.text[start:end]
	s.name, next = start, end
	if name[0] == '-' {
		next = max(end, s.scanShortFlag(name, end))
	}
	if next == end {
		if end < s.end && s.quote != 0 && s.text[end] == s.quote {
			// The name ends a string, so its value is outside that string.
			s.quote = 0
			next++
		}
		next = max(next, s.scanPair(name, end))
	}
	s.noteCommand(name)
	s.previous = [2]string{name, s.previous[0]}
	return next
}

// charge counts the work for a name in a crowded line. Real text never uses up
// its credit, and what does is masked to the end of the line.
func (s *scanner) charge(bytes int) {
	if s.suspects > 2 {
		s.credit -= bytes
	}
}

func (s *scanner) isOverdrawn() bool { return s.credit < -64<<10 }

// before returns the last few bytes of the line before an offset.
func (s *scanner) before(at int) string { return s.text[max(s.start, at-maxValueBytes):at] }

// after returns the next few bytes of the line from an offset.
func (s *scanner) after(at int) string { return clip(s.text[at:s.end], maxValueBytes) }

func (s *scanner) isAt(at int, prefix string) bool {
	return strings.HasPrefix(s.text[at:s.end], prefix)
}

// skip returns the first offset from at whose byte is not in the set.
func (s *scanner) skip(at int, set *byteSet) int { return at + set.span(s.text[at:s.end]) }
