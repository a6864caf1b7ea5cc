package policy

import (
	"path"
	"strings"
	"unicode/utf8"
)

// A pattern is one line of an ignore file.
type pattern struct {
	negated    bool
	folderOnly bool
	anchored   bool   // it is matched against the path, not the name
	elems      []glob // just one, unless anchored
}

// A glob matches one element of a path.
type glob struct {
	kind globKind
	text string
}

type globKind int

const (
	literal  globKind = iota
	suffix            // * and then text
	wildcard          // text is for path.Match
	anyDepth          // **
)

// parse reads an ignore file. A line that can match nothing is left out.
func parse(text string) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(text, "\n") {
		if p, ok := parseLine(strings.TrimSuffix(line, "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func parseLine(line string) (p pattern, ok bool) {
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	line, p.negated = strings.CutPrefix(trimSpaces(line), "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	for elem := range strings.SplitSeq(strings.TrimPrefix(line, "/"), "/") {
		g, ok := parseGlob(elem, p.anchored)
		if !ok {
			return p, false
		}
		p.elems = append(p.elems, g)
	}
	// a/** is all that is in a, but not a itself.
	if last := len(p.elems) - 1; p.elems[last].kind == anyDepth {
		p.elems = append(p.elems[:last], glob{kind: suffix}, glob{kind: anyDepth})
	}
	return p, true
}

// trimSpaces drops the spaces at the end of line, but for an escaped one.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func parseGlob(elem string, anchored bool) (glob, bool) {
	rest := strings.TrimLeft(elem, "*")
	switch {
	case elem == "":
		return glob{}, false
	case anchored && rest == "" && len(elem) > 1:
		return glob{kind: anyDepth}, true
	case strings.ContainsAny(rest, `*?[\`):
		text, ok := translate(bytesAsRunes(elem))
		return glob{wildcard, text}, ok
	case rest != elem:
		return glob{suffix, rest}, true
	}
	return glob{literal, elem}, true
}

// translate rewrites one of git's globs for path.Match, whose classes have
// another syntax: [!]a[:digit:]] becomes [^\]\a0-9].
func translate(elem string) (string, bool) {
	var out strings.Builder
	for rest := []rune(elem); len(rest) > 0; {
		switch {
		case rest[0] == '[':
			var ok bool
			rest, ok = translateClass(&out, rest[1:])
			if !ok {
				return "", false
			}
		case rest[0] == '\\' && len(rest) > 1:
			out.WriteString(string(rest[:2]))
			rest = rest[2:]
		default:
			out.WriteRune(rest[0])
			rest = rest[1:]
		}
	}
	_, err := path.Match(out.String(), "")
	return out.String(), err == nil
}

var namedClasses = map[string]string{
	"alnum": `0-9A-Za-z`, "alpha": `A-Za-z`, "blank": " \t", "cntrl": "\x01-\x1f\x7f",
	"digit": `0-9`, "graph": `!-~`, "lower": `a-z`, "print": ` -~`,
	"punct": "!-/:-@[-`{-~", "space": " \t\n\r", "upper": `A-Z`, "xdigit": `0-9A-Fa-f`,
}

// translateClass takes what follows a [, and returns what follows its ].
func translateClass(out *strings.Builder, rest []rune) ([]rune, bool) {
	out.WriteByte('[')
	if len(rest) > 0 && (rest[0] == '!' || rest[0] == '^') {
		out.WriteByte('^')
		rest = rest[1:]
	}
	// takeChar writes the next character, which may be escaped, as an escaped one.
	takeChar := func() {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		out.WriteString(`\` + string(rest[0]))
		rest = rest[1:]
	}
	for first := true; len(rest) > 0; first = false {
		if rest[0] == ']' && !first {
			out.WriteByte(']')
			return rest[1:], true
		}
		if name, ok := className(rest); ok {
			ranges, known := namedClasses[name]
			if !known {
				return nil, false
			}
			out.WriteString(ranges)
			rest = rest[len("[:"+name+":]"):]
			continue
		}
		low := rest[0]
		if low == '\\' && len(rest) > 1 {
			low = rest[1]
		}
		takeChar()
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			// The start is written twice, since git matches it even in z-a.
			out.WriteString(`\` + string(low) + "-")
			rest = rest[1:]
			takeChar()
		}
	}
	return nil, false
}

// className returns the name in the [:name:] at the start of s.
func className(s []rune) (string, bool) {
	if len(s) < 2 || s[0] != '[' || s[1] != ':' {
		return "", false
	}
	inside, _, closed := strings.Cut(string(s[2:min(len(s), 16)]), "]")
	name, ok := strings.CutSuffix(inside, ":")
	return name, ok && closed
}

// bytesAsRunes makes a character of each byte, because git's ? matches one byte.
func bytesAsRunes(s string) string {
	if utf8.RuneCountInString(s) == len(s) && utf8.ValidString(s) {
		return s
	}
	runes := make([]rune, len(s))
	for i := range runes {
		runes[i] = rune(s[i])
	}
	return string(runes)
}

func (g glob) matches(name string) bool {
	switch g.kind {
	case literal:
		return name == g.text
	case suffix:
		return strings.HasSuffix(name, g.text)
	}
	matched, _ := path.Match(g.text, bytesAsRunes(name)) // translate has checked the syntax
	return matched
}

// matches reports whether p matches a path from the folder of its file. The
// path's last element is name.
func (p *pattern) matches(rel, name string, isDir bool) bool {
	if p.folderOnly && !isDir {
		return false
	}
	if !p.anchored {
		return p.elems[0].matches(name)
	}
	// After a mismatch, only the last ** needs to take one more element. So
	// the time is at most the product of the two lengths.
	var afterStars []glob
	var retry string
	sawStars := false
	for globs := p.elems; ; {
		if len(globs) > 0 && globs[0].kind == anyDepth {
			globs = globs[1:]
			afterStars, retry, sawStars = globs, rel, true
			continue
		}
		if rel == "" {
			return len(globs) == 0
		}
		elem, rest, _ := strings.Cut(rel, "/")
		switch {
		case len(globs) > 0 && globs[0].matches(elem):
			globs, rel = globs[1:], rest
		case sawStars:
			_, retry, _ = strings.Cut(retry, "/")
			globs, rel = afterStars, retry
		default:
			return false
		}
	}
}

// reaches reports whether p could match something inside the folder at rel. With
// spelled, that counts only if p gets there without a **.
func (p *pattern) reaches(rel string, spelled bool) bool {
	if !p.anchored {
		return !spelled
	}
	globs := p.elems
	for elem := range strings.SplitSeq(rel, "/") {
		switch {
		case len(globs) > 0 && globs[0].kind == anyDepth:
			return !spelled
		case len(globs) == 0 || !globs[0].matches(elem):
			return false
		}
		globs = globs[1:]
	}
	return len(globs) > 0
}

// anyName is the name of no file, so only a pattern for all names matches it.
const anyName = "\x00"

// lastMatch returns the pattern that decides about a path, or nil. If unless is
// set, it is a path that ends in anyName, and patterns that match it do not count.
func lastMatch(patterns []pattern, rel string, isDir bool, unless string) *pattern {
	name := rel[strings.LastIndexByte(rel, '/')+1:]
	for i := len(patterns) - 1; i >= 0; i-- {
		if p := &patterns[i]; p.matches(rel, name, isDir) && (unless == "" || !p.matches(unless, anyName, true)) {
			return p
		}
	}
	return nil
}
