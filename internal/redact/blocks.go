package redact

import "strings"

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
	urlsEnd        int       // how far a registry's URLs have been masked

	// In a list of dependencies, the keys are the names of packages.
	inDependencies     bool
	dependenciesIndent int // -1 for a TOML table
}

type block struct {
	key      suspicion
	indent   int    // of the key
	isScalar bool   // The lines are one YAML string, as after "password: |".
	isPlain  bool   // That string began on the key's line.
	quotes   string // If set, the lines are one string that ends at these quotes.
}

// holds reports whether a line, less its indent, is still in the block.
func (b *block) holds(indent int, line string) bool {
	return indent > b.indent || indent == b.indent && strings.HasPrefix(line, "- ") && !b.isScalar
}

// matter reports whether a harmless name, which ends at the given offset, may take on a suspicion.
func (b *blockState) matter(name string, end int) bool {
	return b.section.key != suspicion{} || end < b.inlineEnd || isValueKey(name)
}

// isValueKey reports whether a key holds the value that a label names.
func isValueKey(key string) bool {
	return key == "value" || key == "VALUE" || strings.HasSuffix(key, "Value") || key == "default"
}

var (
	beforeKey    = bytesOf(" \t-")
	scalarStyle  = bytesOf("-+" + decimal)
	beforeLabel  = bytesOf(` \"':=`)
	notInOneWord = bytesOf(" =:(){}[]")
	structure    = bytesOf("{}[]<")
)

func (s *scanner) keyIndent() int { return s.skip(s.start, beforeKey) - s.start }

// openBlock reports whether the value of key, at the given offset, is on the following lines.
func (s *scanner) openBlock(key suspicion, at int) bool {
	rest := s.text[at:s.end]
	opened := block{key: key}
	switch {
	case rest == "":
	case rest[0] == '|' || rest[0] == '>':
		opened.isScalar, rest = true, scalarStyle.trimLeft(rest[1:])
	case strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, `'''`):
		opened.isScalar, opened.quotes, rest = true, rest[:3], rest[3:]
	case openers[rest[0]] || rest[0] == '\\':
		rest = rest[1:]
	}
	if rest = blanks.trimLeft(rest); rest != "" && (rest[0] != '#' || s.text[s.end-len(rest)-1] != ' ' || s.text[at-1] == '=') {
		return false
	}
	if s.quote != 0 || s.inComment || opened.quotes != "" && key.level < certain {
		return true
	}
	opened.indent = s.keyIndent()
	s.blocks.values = opened
	if outer := s.blocks.section.key; key.level > outer.level || outer == (suspicion{}) {
		s.blocks.section = opened
	}
	return true
}

// scanBlock ends the blocks that the current line is not in. It masks the line
// if that is a value by itself in a secret's block, and returns the end of the mask.
func (s *scanner) scanBlock() int {
	b := &s.blocks
	at := s.start + s.indent
	line := s.text[at:s.end]
	if quotes := b.values.quotes; quotes != "" {
		end := at + closingQuote(line, quotes)
		s.mask(at, end)
		if end < s.end {
			b.values = block{}
		}
		return end
	}
	if line[0] == '#' && (!b.values.isScalar || b.values.isPlain) {
		return 0
	}
	isItem := strings.HasPrefix(line, "- ")

	if b.lastName.level == certain {
		s.maskNearby(b.lastName.atMost(possible), s.skip(at, beforeKey), false)
	}
	b.lastName = suspicion{}
	b.labelLines = max(0, b.labelLines-1)
	if isItem || line[0] == '}' || line[0] == '{' {
		b.labelLines, b.value = 0, 0
	}
	if !b.section.holds(s.indent, line) {
		b.section = block{}
	}
	s.noteHeading(line)
	if b.values.key.level == harmless {
		return 0
	}
	if isItem {
		at += len("- ")
	}
	return s.maskLineOfValues(at, b.values.holds(s.indent, line))
}

// noteHeading notes the lines that change what the keys below them mean.
func (s *scanner) noteHeading(line string) {
	b, indent := &s.blocks, s.indent
	switch {
	case line[0] == '[' && indent == 0 && strings.HasSuffix(line, "]"):
		b.section = block{key: s.key(line).place(), indent: -1}
		b.inDependencies, b.dependenciesIndent = strings.HasSuffix(line, "ependencies]"), -1
	case strings.HasSuffix(line, "ependencies:"):
		b.inDependencies, b.dependenciesIndent = true, indent
	case indent <= b.dependenciesIndent:
		b.inDependencies = false
	}
	switch {
	case indent > 0:
	case strings.HasPrefix(line, "kind: ") || line == "---":
		b.inSecretObject = line == "kind: Secret"
	case b.inSecretObject && (line == "data:" || line == "stringData:"):
		b.section = block{key: suspicion{level: certain}}
	}
}

// maskLineOfValues weighs a line that follows a secret's key, from the given offset.
func (s *scanner) maskLineOfValues(at int, isInside bool) int {
	values := s.blocks.values
	if !values.isScalar && s.syntax != settings {
		values.key = values.key.atMost(likely)
	}
	rest := s.after(at)
	isWord := !notInOneWord.some(strings.TrimRight(rest, "="))
	hasKey := strings.Contains(rest, ": ") || strings.HasSuffix(rest, ":")
	switch {
	case !isInside:
		s.blocks.values = block{}
		if s.syntax == prose && isWord && !values.isScalar { // In a note, "Password:" may be a line by itself.
			return s.maskIfSecret(values.key, at, lineValueLen)
		}
	case values.isScalar:
		if _, _, marker := nextMarker(rest); marker == "" && !s.pem.inPublic {
			return s.maskIfSecret(values.key, at, wholeLen)
		}
	case hasKey || rest[0] == '<' || strings.Contains(rest, `":`):
		s.blocks.values = block{}
	case s.quoteAt(at) >= 0:
		return s.maskLiteral(values.key, at)
	case s.syntax != code && isWord, values.key.setting && !structure[rest[0]] && !strings.Contains(rest, " = "):
		return s.maskIfSecret(values.key, at, lineValueLen)
	}
	return 0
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
	case b.inDependencies && !s.hasPair && (at == s.end || s.text[at] == '{' || isVersion(quotes.trim(s.after(at)))):
		return key.atMost(harmless)
	case section == suspicion{} || s.syntax == code && section.level != always || s.inComment:
		return key
	case b.inSecretObject && b.section.indent == 0 && key.level < certain, section.level == certain && isValueKey(name):
		return section
	}
	// Below "credentials:" there may also be a user's name.
	return key.within(section.atMost(max(likely, section.level) - 1))
}

// noteLabel remembers a secret's name that follows "name:", key=" or Terraform's
// variable ". If a value came just before it, that is weighed now.
func (s *scanner) noteLabel(key suspicion) {
	if key.level == harmless {
		return
	}
	lead, labelKey := s.before(s.name), s.previous[0]
	gap := lead[len(beforeLabel.trimRight(lead)):]
	isLabel := labelKey == "variable" || isLabelKey(labelKey) && (has(gap, ':') || has(gap, '='))
	if !isLabel || !strings.HasSuffix(lead[:len(lead)-len(gap)], labelKey) {
		return
	}
	b := &s.blocks
	b.label, b.labelLines = key, 4
	if b.value == 0 || s.name-b.value > maxValueBytes || b.value > s.name || has(s.text[b.value:s.name], '}') {
		return
	}
	// Weigh that value again, with the label known.
	current := s.line
	s.line = line{start: b.value, end: b.valueEnd}
	if s.quoteAt(b.value) >= 0 {
		s.maskLiteral(key, b.value)
	} else {
		s.maskIfSecret(key, b.value, s.wordLen)
	}
	s.line, b.value = current, 0
}

// isLabelKey reports whether a key's value may name a secret, as that of "name" or "ParameterKey" may.
func isLabelKey(key string) bool {
	return strings.HasSuffix(key, "name") || strings.HasSuffix(key, "Name") || strings.HasSuffix(key, "key") || strings.HasSuffix(key, "Key")
}
