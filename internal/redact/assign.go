package redact

import "strings"

// This file finds the value that belongs to a name in a line of text.

// An operator is what joins a name to the next thing.
type operator uint8

const (
	nothing  operator = iota
	equals            // =, := and =>
	colon             // :
	argument          // ==, ( and a comma, after which only a string counts
	tagEnd            // >
	space
)

var (
	closingSigns  = bytesOf(`\]*` + quoteMark)
	compareSigns  = bytesOf("!= ")
	queryStarts   = bytesOf("?&#")
	typeBytes     = bytesOf(alnum + "_&.<>[]?|*' ")
	stringLetters = bytesOf("bBrRuUfFL@")
	calleeBytes   = bytesOf(alnum + "_.:>?-")
	calleeSigns   = bytesOf("&*!@$")
	fieldBytes    = bytesOf(lowerCase + upperCase + "_.")
	openers       = bytesOf("([{")
	backslashes   = bytesOf(`\`)
	bareEnds      = bytesOf(" \t;\"`")
	afterBare     = bytesOf(`.,:)]}'\`)
	afterSentence = bytesOf(" #|&;)}\\")
	listGaps      = bytesOf(", \t")
	itemEnds      = bytesOf(",]")

	// authSchemes come before the credentials in an HTTP header.
	authSchemes = wordsOf(`bearer basic token digest apikey ntlm negotiate bot splunk ssws`)
)

// scanPair masks the value after a name, if the two together look like a
// secret. It returns the end of what it masked, or 0.
func (s *scanner) scanPair(name string, end int) int {
	key := s.key(name)
	if key == (suspicion{}) && !s.blocks.matter(name, end) && len(name) != len("identified") {
		return 0
	}
	op, at := s.operatorAfter(end)
	switch {
	case op == equals && s.text[end] == '=' && queryStarts.ends(s.before(s.name)) && key.level > harmless:
		return s.maskQueryValue(name, end+1, s.text[end+1:s.end])
	case len(name) == len("key") && strings.EqualFold(name, "key") && s.followsKind():
		key.level = max(key.level, certain)
	case len(name) == len("identified") && strings.EqualFold(name, "identified"): // SQL: IDENTIFIED BY 'password'
		key = ownPassword.atMost(likely)
	case key.user && strings.HasSuffix(s.before(s.name), "/:"): // npm's //host/:username
		key.level = certain
	case op == colon && at == end+1 && strings.HasSuffix(s.before(s.name), " :"): // a role in reStructuredText
		key = key.atMost(possible)
	}
	if op == equals || op == colon {
		key = s.keyInBlock(name, key, at)
	} else {
		s.noteLabel(key)
	}
	if key.download && (op == equals || op == colon || op == space && s.syntax == settings) {
		s.maskRegistry(key, at)
	}
	if key.level == harmless {
		return 0
	}
	s.suspects++
	s.charge(32)
	if s.isOverdrawn() && s.suspects > 2 {
		s.mask(at, s.end)
		return s.end
	}
	return s.scanValue(name, key, op, end, at)
}

// scanValue weighs what follows a secret's name, which ends at end, and its operator.
func (s *scanner) scanValue(name string, key suspicion, op operator, end, at int) (masked int) {
	if s.syntaxHere() == settings && (op == equals || op == colon || op == tagEnd) {
		key = key.ofSetting()
	}
	switch op {
	case equals, colon:
		masked = s.maskValue(name, key, at, op)
	case argument:
		masked = s.maskLiteral(key.atMost(likely), at)
	case tagEnd:
		masked = s.maskElementText(key, at)
	case space:
		masked = s.maskArgument(name, key, at)
	}
	if masked > 0 || key.describes {
		return masked
	}
	switch rest := s.text[end:s.end]; {
	case rest == "" || rest == "</key>" || rest == `",`:
		s.blocks.lastName = key
	case beforeNearby[rest[0]]: // Otherwise the name is part of a path.
		return s.maskNearby(key, end, op == space)
	}
	return 0
}

// followsKind reports whether a word such as "API " comes before the name, which makes a secret of a "key".
func (s *scanner) followsKind() bool {
	lead, hasSpace := strings.CutSuffix(s.before(s.name), " ")
	return hasSpace && strings.HasSuffix(lead, s.previous[0]) && roles.of(s.previous[0])&secretKind != 0
}

// operatorAfter returns what joins a name to the next thing, and where that
// starts. It steps over the closing signs in env["KEY"] = and **Key**:.
func (s *scanner) operatorAfter(end int) (op operator, next int) {
	closed := s.skip(end, closingSigns)
	at := s.skip(closed, blanks)
	if at == s.end {
		return nothing, at
	}
	switch clip(s.text[at:s.end], 2) {
	case "::":
		return nothing, at
	case "==", "!=":
		return argument, s.skip(at, compareSigns)
	case ":=":
		if s.syntax == settings && !strings.HasSuffix(s.before(s.name), "${") { // It is in a template.
			return nothing, at
		}
		return equals, s.skip(at+2, blanks)
	case "=>", "?=":
		return equals, s.skip(at+2, blanks)
	case ":-":
		if strings.HasSuffix(s.before(s.name), "${") {
			return equals, s.skip(at+2, blanks)
		}
	}
	switch c := s.text[at]; {
	case c == '=' && at == closed && s.syntaxHere() == prose:
		return equals, at + 1 // In a command, a space after the sign means an empty value.
	case c == '=':
		return equals, s.skip(at+1, blanks)
	case c == ':' && s.isAt(at, "://"):
		return nothing, at
	case c == ':' && s.isAt(at, ":** "):
		return colon, at + len(":** ")
	case c == ':':
		return colon, s.skip(at+1, blanks)
	case c == '(', c == ',':
		return argument, s.skip(at+1, blanks)
	case c == '>' && at == closed:
		return tagEnd, s.skip(at+1, blanks)
	case at > closed:
		return space, at
	}
	return nothing, at
}

// maskRegistry masks a token in the path of the URL that is assigned to a key.
func (s *scanner) maskRegistry(key suspicion, at int) {
	if at == s.end {
		s.openBlock(key, at)
	}
	value := s.text[at:s.end]
	if at < s.blocks.urlsEnd || !strings.Contains(clip(value, len(`"registry+https://`)), "://") {
		return
	}
	s.blocks.urlsEnd = s.end
	for _, span := range generatedInURLs(value) {
		s.mask(at+span.Start, at+span.End)
	}
}

// maskValue masks the value that is assigned to a key, and starts at the given offset.
func (s *scanner) maskValue(name string, key suspicion, at int, op operator) int {
	if n := markerLen(s.after(at)); n > 0 && s.syntax != code && op == colon {
		if s.text[at] == '!' && s.text[at+1] != '!' { // A tag such as !Ref says where the value is.
			key = key.atMost(possible)
		}
		at += n
	}
	if s.openBlock(key, at) {
		return 0
	}
	if op == colon && s.syntax != settings {
		if open := s.quoteAfterType(at); open >= 0 {
			return s.maskLiteral(key, open)
		}
	}
	if open := s.quoteAt(at); open >= 0 {
		if s.syntax == code && namesItself(name, quotes.upTo(s.after(open+1))) {
			return 0
		}
		return s.maskLiteral(key, at)
	}
	switch rest := s.after(at); {
	case rest[0] == '{' && (!key.setting || rest == "{}" || has(rest, ':') || strings.Contains(rest, " =") || s.hasPair):
		if at >= s.blocks.inlineEnd {
			inside, _, _ := strings.Cut(rest, "}")
			s.blocks.inline, s.blocks.inlineEnd = key, at+len(inside)
		}
		return 0
	case rest[0] == '[' && !isVariable(rest) || rest[0] == '[' && key.setting:
		return s.maskList(key, at)
	}
	return s.maskBare(name, key, at, op)
}

// markerLen returns the length of the YAML anchor or tag that rest starts with, and of the space after it.
func markerLen(rest string) int {
	if rest == "" || rest[0] != '&' && rest[0] != '!' {
		return 0
	}
	name := strings.TrimPrefix(rest[1:], "!")
	value := dashed.trimLeft(name)
	if !letters.starts(name) || !blanks.starts(value) {
		return 0
	}
	return len(rest) - len(blanks.trimLeft(value))
}

// quoteAfterType returns the offset of the string in `str = "x"`, where a type starts at the given offset, or -1.
func (s *scanner) quoteAfterType(at int) int {
	n := typeBytes.span(clip(s.text[at:s.end], 48))
	s.charge(n / 4)
	if n == 0 || !s.isAt(at+n, "=") {
		return -1
	}
	return s.quoteAt(s.skip(at+n+1, blanks))
}

// quoteAt returns the offset of the quote of the string that starts at the given
// offset, or -1. In code, something may come first, as in b"..." and []byte("...").
func (s *scanner) quoteAt(at int) int {
	rest := s.text[at:s.end]
	value := backslashes.trimLeft(rest)
	if s.syntax != settings && !quotes.starts(value) {
		value = rest[stringLetters.span(clip(rest, 2)):]
	}
	if s.syntax != settings && !quotes.starts(value) && has(clip(rest, 24), '(') {
		callee, inside, _ := strings.Cut(strings.TrimPrefix(rest, "new "), "(")
		switch callee {
		case "", "[]byte", "String", "String::from", "Some", "Buffer.from", "Secret", "SecretStr", "SecretString":
			value = blanks.trimLeft(inside)
		}
	}
	if !quotes.starts(value) {
		return -1
	}
	return s.end - len(value)
}

// maskLiteral masks the inside of the string that starts at the given offset, if there is one.
func (s *scanner) maskLiteral(key suspicion, at int) int {
	open := s.quoteAt(at)
	if open < 0 {
		return 0
	}
	// Inside another string the quotes are escaped, as in "{\"key\": \"value\"}".
	quote := s.text[s.start+len(backslashes.trimRight(s.text[s.start:open])) : open+1]
	if s.isAt(open, `"""`) || s.isAt(open, `'''`) {
		quote = s.text[open : open+3]
		open += 2
	}
	// In print("Password: " + name) the quote ends a string.
	if len(quote) == 1 && quote[0] == s.quote && !alnums.starts(s.after(open+1)) {
		return 0
	}
	end := s.maskIfSecret(key, open+1, func(rest string) int { return closingQuote(rest, quote) })
	if end == s.end && key.setting { // The string goes on.
		s.blocks.values = block{key: key, isScalar: true, quotes: quote}
	}
	if end > 0 {
		return min(s.end, end+len(quote))
	}
	return 0
}

// closingQuote returns the index of the quote that ends a string, or len(rest).
func closingQuote(rest, quote string) int {
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\'' && i > 0 && quote == "'" && strings.HasPrefix(rest[i:], "''"): // YAML and SQL write a quote twice.
			i++
		case c == quote[0] && strings.HasPrefix(rest[i:], quote):
			return i
		case c == '\\' && len(quote) == 1 && rest[i+1:] != quote:
			i++
		}
	}
	return len(rest)
}

// maskIfSecret weighs the value at the given offset, whose length valueLen
// finds. It returns the end of what it masked, or 0. To keep the scan linear,
// only a value that is masked is followed to its end.
func (s *scanner) maskIfSecret(key suspicion, at int, valueLen func(rest string) int) int {
	rest := s.after(at)
	value := rest[:valueLen(rest)]
	if scheme, credentials, found := strings.Cut(value, " "); found && authSchemes.has(scheme) && (!has(credentials, ' ') || isVariable(credentials)) {
		at, value = at+len(scheme)+1, credentials
		key.level = max(key.level, min(key.level+1, certain))
	}
	if !isSecret(key, value) {
		s.charge(2 * len(value))
		return 0
	}
	end := at + len(value)
	if len(rest) == maxValueBytes {
		end = at + valueLen(s.text[at:s.end])
	}
	s.mask(at, end)
	return end
}

// maskBare masks a value that has no quotes.
func (s *scanner) maskBare(name string, key suspicion, at int, op operator) int {
	rest := s.after(at)
	syntax := s.syntaxHere()
	if syntax == settings && !s.hasPair && name[0] != '-' {
		end := s.maskIfSecret(key, at, lineValueLen)
		if end == s.end && key.level >= certain { // The value may go on in lines that are indented further.
			s.blocks.values = block{key: key, indent: s.keyIndent(), isScalar: true, isPlain: true}
		}
		return end
	}
	if rest[0] == '{' || rest[0] == ' ' || strings.HasPrefix(rest, "$(") || strings.HasPrefix(rest, "${") {
		return 0
	}

	word := rest[:s.wordLen(rest)]
	following := rest[len(word):]
	if strings.HasPrefix(following, " ") && authSchemes.has(word) && !key.password {
		key.level = max(key.level, min(key.level+1, certain))
		return s.maskIfSecret(key, at+len(word)+1, s.wordLen)
	}
	s.charge(len(word))
	spaced := s.text[at-1] == ' ' || op == colon
	sentenceGoesOn := len(following) > 1 && following[0] == ' ' && !afterSentence[following[1]]
	// In the middle of a line of settings, only {a: b} and A=b are sure to be pairs.
	key.setting = key.setting && !sentenceGoesOn && (op == equals && !spaced || following == "" && strings.HasSuffix(word, "}") || has(clip(blanks.trimLeft(following), 1), '}') || strings.HasPrefix(following, ","))
	switch {
	case key.setting && !strings.HasSuffix(word, "("):
	case isExpression(rest, word):
		if !looksGenerated(word) || syntax == code {
			return 0
		}
	case syntax == code:
		if !digits.some(word) || strings.ContainsAny(word, "().[,:") {
			return 0
		}
		key = key.atMost(possible)
	case spaced && has(strings.TrimRight(word, "="), '='): // The word is itself a key and a value.
		key = key.atMost(possible)
	case spaced && sentenceGoesOn, op == colon && s.text[at-1] != ' ', isEcho(name, word):
		key = key.atMost(likely)
	}
	return s.maskIfSecret(key, at, s.wordLen)
}

// isExpression reports whether rest, whose first word is given, starts with a call, an index or a field's name.
func isExpression(rest, word string) bool {
	if calleeSigns[rest[0]] {
		rest = rest[1:]
	}
	isCall := fieldBytes.starts(rest) && openers.starts(calleeBytes.trimLeft(rest))
	isField := lowers.starts(word) && fieldBytes.all(word) && has(word, '.')
	return isCall || isField || strings.HasPrefix(word, "<") || strings.HasPrefix(word, "(")
}

// isEcho reports whether a value repeats its key, as in connect(password=db_password).
func isEcho(name, value string) bool {
	last := underscores.afterLast(value)
	return len(last) > 2 && len(last) <= len(name) && strings.EqualFold(name[len(name)-len(last):], last)
}

var underscores = bytesOf("_")

// namesItself reports whether a constant holds its own name, as SET_TOKEN = "auth/SET_TOKEN" does.
func namesItself(name, value string) bool {
	return has(name, '_') && isMadeOfWords(value) && strings.HasSuffix(joinWords(value), joinWords(clip(name, maxKeyBytes)))
}

// lineValueLen returns the length of the rest of a line, less its comment.
func lineValueLen(rest string) int {
	value, _, _ := strings.Cut(rest, " #")
	return len(listGaps.trimRight(value))
}

func wholeLen(rest string) int { return len(rest) }

// wordLen returns the length of a value that ends at a space, less the
// punctuation of the sentence or the call around it.
func (s *scanner) wordLen(rest string) int {
	n := 0
	for n < len(rest) && !bareEnds[rest[n]] && rest[n] != s.quote && !strings.HasPrefix(rest[n:], `\n`) && (n == 0 || !strings.HasPrefix(rest[n:], "</")) {
		n++
	}
	word := rest[:n]
	if strings.HasPrefix(word, "<") || strings.HasPrefix(word, "[") || strings.HasPrefix(word, "%(") {
		return len(strings.TrimRight(word, ".,"))
	}
	return len(afterBare.trimRight(word))
}

// maskList masks the items of a list on one line, as in tokens = ["a", "b"].
func (s *scanner) maskList(key suspicion, at int) (masked int) {
	if s.syntax == code {
		key = key.atMost(likely)
	}
	for at = s.skip(at+1, blanks); at < s.end; at = s.skip(masked, listGaps) {
		end := s.maskLiteral(key, at)
		if end == 0 && s.syntax == settings && s.quoteAt(at) < 0 && s.text[at] != '{' {
			end = s.maskIfSecret(key, at, itemEnds.index)
		}
		if end == 0 {
			return masked
		}
		masked = end
	}
	s.openBlock(key, s.end) // The list goes on.
	return masked
}

// maskElementText masks the text of an XML element, as in <password>x</password>.
func (s *scanner) maskElementText(key suspicion, at int) int {
	switch lead := s.before(s.name); {
	case strings.HasSuffix(lead, "/"):
		return 0
	case quotes.ends(lead): // The name is an attribute's value, as in <label for="password">.
		key = key.atMost(likely)
	}
	const cdata = "<![CDATA["
	closer := "<"
	switch rest := s.after(at); {
	case rest == "":
		s.openBlock(key, at)
		return 0
	case strings.HasPrefix(rest, cdata):
		at, closer = at+len(cdata), "]]>"
	case !key.setting && !strings.Contains(rest, "</"):
		return 0
	}
	return s.maskIfSecret(key, at, func(rest string) int {
		text, _, _ := strings.Cut(rest, closer)
		return len(text)
	})
}
