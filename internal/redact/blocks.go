package redact

import (
	"regexp"
	"strings"
)

// This file follows the values that are not on the line of their name.

type blockState struct {
	// A secret key with no value opens a block: the lines that are indented below it.
	section block // the outermost one, whose keys inherit its suspicion
	values  block // the innermost one, while its lines have no keys of their own

	// The same holds up to the closing brace in "credentials: {ci: x}".
	inline    suspicion
	inlineEnd int

	// A label is a secret's name that is itself a value, as in "name: API_KEY".
	// It applies to the "value" beside it.
	label      suspicion
	labelLines int // how many more lines it applies to
	value      int // the offset of the last line's "value", or 0
	valueEnd   int

	lastName       suspicion // of a name that ended the line above, as "- --token" does
	inSecretObject bool      // The YAML document is a Kubernetes Secret.
}

type block struct {
	key      suspicion
	indent   int    // of the key
	isScalar bool   // The lines are one YAML string, as after "password: |".
	quotes   string // If set, the lines are one string that ends at these quotes.
}

// holds reports whether a line, less its indent, is still in the block.
func (b block) holds(indent int, line string) bool {
	if b.quotes != "" {
		return !strings.Contains(line, b.quotes)
	}
	return indent > b.indent || indent == b.indent && strings.HasPrefix(line, "- ") && !b.isScalar
}

var blockOpener = regexp.MustCompile(`^(?:([|>][-+\d]{0,2}|"""|''')|[(\[{\\]|)\s*(?:#.*)?$`)

// endsWithLabelKey reports whether lead ends with "name: ", key=" or Terraform's variable ".
func endsWithLabelKey(lead string) bool {
	key := strings.TrimRight(lead, " \\\"':=")
	if strings.TrimSpace(key) == "variable" {
		return true
	}
	ending := strings.ToLower(key[max(0, len(key)-len("name")):])
	return strings.ContainsAny(lead[len(key):], ":=") && (ending == "name" || strings.HasSuffix(ending, "key"))
}

// isValueKey reports whether a key holds the value that a label names.
func isValueKey(key string) bool {
	return strings.EqualFold(key, "value") || strings.HasSuffix(key, "Value") || key == "default"
}

func (s *scanner) indent() int {
	line := s.text[s.start:s.end]
	return len(line) - len(strings.TrimLeft(line, " \t"))
}

// openBlock reports whether the value of key, at the given offset, is on the following lines.
func (s *scanner) openBlock(key suspicion, at int) bool {
	m := blockOpener.FindStringSubmatch(s.after(at))
	if m == nil || strings.HasPrefix(m[0], "#") && s.text[at-1] != ' ' {
		return false
	}
	if s.quote != 0 || s.inComment || len(m[1]) == 3 && isQuote(m[1][0]) && key.level < certain {
		return true
	}
	opened := block{key: key, indent: s.skip(s.start, " \t-") - s.start, isScalar: m[1] != ""}
	if len(m[1]) == 3 && isQuote(m[1][0]) {
		opened.quotes = m[1]
	}
	s.blocks.values = opened
	if key.level > s.blocks.section.key.level {
		s.blocks.section = opened
	}
	return true
}

// scanBlock ends the blocks that the current line is not in. It masks the line
// if that is a value by itself in a secret's block.
func (s *scanner) scanBlock() {
	b := &s.blocks
	indent := s.indent()
	at := s.start + indent
	line := s.after(at)
	if line == "" || line[0] == '#' && !b.values.isScalar {
		return
	}
	isItem := strings.HasPrefix(line, "- ")

	if b.lastName.level == certain {
		s.maskNearby(b.lastName.atMost(possible), s.skip(at, "- "), false)
	}
	b.lastName = suspicion{}
	b.labelLines = max(0, b.labelLines-1)
	if isItem || line[0] == '}' || line[0] == '{' {
		b.labelLines, b.value = 0, 0
	}
	if !b.section.holds(indent, line) {
		b.section = block{}
	}
	switch {
	case indent > 0:
	case strings.HasPrefix(line, "kind: ") || line == "---":
		b.inSecretObject = line == "kind: Secret"
	case b.inSecretObject && (line == "data:" || line == "stringData:"):
		b.section = block{key: suspicion{level: certain}}
	}

	values := b.values
	if values.key.level == harmless {
		return
	}
	if !values.isScalar && s.syntax != settings {
		values.key = values.key.atMost(likely)
	}
	if isItem {
		at += len("- ")
	}
	rest := s.after(at)
	isWord := !strings.ContainsAny(strings.TrimRight(rest, "="), " =:(){}[]")
	switch {
	case !values.holds(indent, line):
		b.values = block{}
		if s.syntax == prose && isWord && !values.isScalar { // In a note, "Password:" may be a line by itself.
			s.maskIfSecret(values.key, at, lineValueLen)
		}
	case values.isScalar:
		if !pemMarker.MatchString(rest) && !s.pem.inPublic {
			s.maskIfSecret(values.key, at, func(rest string) int { return len(rest) })
		}
	case strings.Contains(rest, ": ") || strings.HasSuffix(rest, ":"):
		b.values = block{}
	case s.quoteAt(at) >= 0:
		s.maskLiteral(values.key, at)
	case s.syntax != code && isWord:
		s.maskIfSecret(values.key, at, lineValueLen)
	}
}

// keyInBlock returns the suspicion of a key, given the block that it is in and
// the label before it. The key's value starts at the given offset.
func (s *scanner) keyInBlock(name string, key suspicion, at int) suspicion {
	b := &s.blocks
	if isValueKey(name) {
		if b.labelLines > 0 {
			b.labelLines = 0
			return key.within(b.label)
		}
		b.value, b.valueEnd = at, s.end
	}
	section := b.section.key
	if at < b.inlineEnd {
		section = b.inline
	}
	switch {
	case section.level == harmless || s.syntax == code && section.level != always || s.inComment:
		return key
	case b.inSecretObject && b.section.indent == 0 && key.level < certain, section.level == certain && isValueKey(name):
		return section
	}
	// Below "credentials:" there may also be a user's name.
	return key.within(section.atMost(max(likely, section.level) - 1))
}

// noteLabel remembers a secret's name that follows "name:" or "key=". If a
// value came just before it, that is weighed now.
func (s *scanner) noteLabel(key suspicion, start int) {
	if key.level == harmless || !endsWithLabelKey(s.before(start)) {
		return
	}
	b := &s.blocks
	b.label, b.labelLines = key, 4
	if b.value == 0 || strings.Contains(clip(s.text[b.value:start], maxValueBytes), "}") || start-b.value > maxValueBytes {
		return
	}
	// Scan that line again, with the label known.
	earlier := scanner{judge: s.judge, text: s.text, syntax: s.syntax, start: b.value, end: b.valueEnd}
	if earlier.quoteAt(b.value) >= 0 {
		earlier.maskLiteral(key, b.value)
	} else {
		earlier.maskIfSecret(key, b.value, earlier.wordLen)
	}
	s.edits = append(s.edits, earlier.edits...)
	b.value = 0
}
