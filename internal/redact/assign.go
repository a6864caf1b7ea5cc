package redact

import (
	"regexp"
	"strings"
)

// This file finds the value that belongs to a name in a line of text.

var (
	// typedLiteral matches from a name to its string, as in `: str = "` and ` string = "`.
	typedLiteral = regexp.MustCompile(`^(?::\s*(?:&'static )?[\w&.<>\[\]?| ]{1,40}?|\s+[\w.\[\]*]{1,20}\s|\[\d*\])\s*=\s*[a-z@]?["'` + "`]")
	// literalPrefix matches what may come before a string's quote, as in b"..." and []byte("...").
	literalPrefix = regexp.MustCompile(`^(?:[bBrRuUfFL@]{1,2}|\[\]byte\(|(?:new )?(?:Secret\w*|String|String::from|Some|Buffer\.from)\(|\(\s*)["'` + "`]")
	// expression matches the start of a call, an index or a field's name.
	expression = regexp.MustCompile(`^[&*!@$]?[A-Za-z_][\w.:>?-]*[(\[{]|^[a-z_]+(\.[A-Za-z_]+)+$`)

	// yamlMarker matches an anchor or a tag before a value.
	yamlMarker = regexp.MustCompile(`^(&|!!?)[A-Za-z][\w-]* +`)

	// authSchemes come before the credentials in an HTTP header.
	authSchemes = set(`bearer basic token digest apikey ntlm negotiate bot splunk ssws`)
)

// scanPair masks the value after a name, if the two together look like a
// secret. It returns the end of what it masked, or 0.
func (s *scanner) scanPair(name string, start, end int) int {
	key := s.key(name)
	if strings.EqualFold(name, "key") && followsKind(s.before(start)) {
		key.level = max(key.level, certain)
	}
	operator, at := s.operatorAfter(end)
	isAssignment := operator == "=" || operator == ":"
	if isAssignment && s.text[end] == '=' && s.isInQuery(start) {
		return s.maskQueryValue(inQuery(name, key), at)
	}
	if isAssignment {
		key = s.keyInBlock(name, key, at)
	} else {
		s.noteLabel(key, start)
	}
	if strings.EqualFold(name, "identified") { // SQL: IDENTIFIED BY 'password'
		key = suspicion{level: likely, password: true}
	}
	if operator == ":" && at == end+1 && strings.HasSuffix(s.before(start), " :") { // a role in reStructuredText
		key = key.atMost(possible)
	}
	if key.level == harmless {
		return 0
	}

	masked := 0
	switch {
	case isAssignment:
		masked = s.maskValue(name, key, at, operator)
	case operator == "==" || operator == "(" || operator == ",":
		masked = s.maskLiteral(key.atMost(likely), at)
	case operator == ">":
		masked = s.maskElementText(key, at)
	case operator == " ":
		masked = s.maskArgument(name, key, start, at)
	}
	if masked > 0 || key.describes {
		return masked
	}
	switch rest := s.after(end); {
	case rest == "" || rest == "</key>" || rest == `",`:
		s.blocks.lastName = key
	case strings.IndexByte(separators+":=", rest[0]) >= 0: // Otherwise the name is part of a path.
		return s.maskNearby(key, end, operator == " ")
	}
	return 0
}

// followsKind reports whether lead ends with a word such as "API ", which makes a secret of a "key" after it.
func followsKind(lead string) bool {
	lead, hasSpace := strings.CutSuffix(lead, " ")
	return hasSpace && secretKeyKinds[strings.ToLower(lead[strings.LastIndexAny(lead, separators)+1:])]
}

// operatorAfter returns what joins a name to the next thing, and where that
// starts. It steps over the closing signs in env["KEY"] = and **Key**:. The
// operator is "=", ":", "==", "(", ",", ">", " " or "".
func (s *scanner) operatorAfter(end int) (operator string, next int) {
	closed := s.skip(end, "\\\"'`]*")
	at := s.skip(closed, " \t")
	rest := s.after(at)
	has := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
	switch {
	case rest == "", has("::"), has("://"):
		return "", at
	case has("=="), has("!="):
		return "==", s.skip(at, "!= ")
	case has(":=") && s.syntax == settings: // It is in a template.
		return "", at
	case has(":="), has("=>"), has("?="), has(":-") && strings.HasSuffix(strings.TrimRight(s.before(end), upperSnake), "${"):
		return "=", s.skip(at+2, " \t")
	case has("=") && at == closed && s.syntaxHere() == prose:
		return "=", at + 1 // In a command, a space after the sign means an empty value.
	case has("="):
		return "=", s.skip(at+1, " \t")
	case has(":** "):
		return ":", at + len(":** ")
	case has(":"):
		return ":", s.skip(at+1, " \t")
	case has("("), has(","), has(">") && at == closed:
		return rest[:1], s.skip(at+1, " \t")
	case at > closed:
		return " ", at
	}
	return "", at
}

// isInQuery reports whether the name at the given offset is a key in a URL's query or fragment.
func (s *scanner) isInQuery(start int) bool {
	lead := s.before(start)
	lead = lead[strings.LastIndexAny(lead, spaces)+1:]
	return lead != "" && strings.ContainsAny(lead[len(lead)-1:], "?&#") || strings.HasSuffix(lead, ";") && strings.Contains(lead, "?")
}

const upperSnake = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// maskValue masks the value that is assigned to a key, and starts at the given offset.
func (s *scanner) maskValue(name string, key suspicion, at int, operator string) int {
	if s.openBlock(key, at) {
		return 0
	}
	if operator == ":" && s.syntax != settings {
		if typed := typedLiteral.FindString(":" + s.after(at)); typed != "" {
			return s.maskLiteral(key, at+len(typed)-2)
		}
	}
	if marker := yamlMarker.FindString(s.after(at)); marker != "" && s.syntax != code {
		if marker[0] == '!' && marker[1] != '!' { // A tag such as !Ref says where the value is.
			key = key.atMost(possible)
		}
		at += len(marker)
	}
	if open := s.quoteAt(at); open >= 0 {
		if value := s.after(open + 1); s.syntax == code && namesItself(name, value[:indexAny(value, "\"'`")]) {
			return 0
		}
		return s.maskLiteral(key, at)
	}
	if s.text[at] == '{' {
		s.blocks.inline, s.blocks.inlineEnd = key, at+indexAny(s.after(at), "}")
	}
	if s.text[at] == '[' && !placeholder.MatchString(s.after(at)) {
		return s.maskList(key, at)
	}
	return s.maskBare(name, key, at, operator)
}

// quoteAt returns the offset of the quote of the string that starts at the given offset, or -1.
func (s *scanner) quoteAt(at int) int {
	rest := s.after(at)
	if unescaped := strings.TrimLeft(rest, `\`); unescaped != "" && isQuote(unescaped[0]) {
		return at + len(rest) - len(unescaped)
	}
	if s.syntax != settings {
		if prefix := literalPrefix.FindString(rest); prefix != "" {
			return at + len(prefix) - 1
		}
	}
	return -1
}

// maskLiteral masks the inside of the string that starts at the given offset, if there is one.
func (s *scanner) maskLiteral(key suspicion, at int) int {
	open := s.quoteAt(at)
	if open < 0 {
		return 0
	}
	// Inside another string the quotes are escaped, as in "{\"key\": \"value\"}".
	quote := s.text[open-(len(s.before(open))-len(strings.TrimRight(s.before(open), `\`))) : open+1]
	if strings.HasPrefix(s.after(open), `"""`) || strings.HasPrefix(s.after(open), `'''`) {
		open += 2
	}
	// In print("Password: " + name) the quote ends a string.
	next := s.after(open + 1)
	if len(quote) == 1 && quote[0] == s.quote && (next == "" || !isAlnum(next[0])) {
		return 0
	}
	end := s.maskIfSecret(key, open+1, func(rest string) int { return closingQuote(rest, quote) })
	if end > 0 {
		return min(s.end, end+len(quote))
	}
	return 0
}

// closingQuote returns the index of the quote that ends a string, or len(rest).
func closingQuote(rest, quote string) int {
	for i := 0; i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], "''") && i > 0: // YAML and SQL write a quote twice.
			i++
		case strings.HasPrefix(rest[i:], quote):
			return i
		case rest[i] == '\\' && len(quote) == 1:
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
	if scheme, credentials, found := strings.Cut(value, " "); found && authSchemes[strings.ToLower(scheme)] && !strings.Contains(credentials, " ") {
		at, value = at+len(scheme)+1, credentials
		key.level = max(key.level, min(key.level+1, certain))
	}
	if !isSecret(key, value) {
		return 0
	}
	end := at + valueLen(s.text[at:s.end])
	s.mask(at, end)
	return end
}

// maskBare masks a value that has no quotes.
func (s *scanner) maskBare(name string, key suspicion, at int, operator string) int {
	rest := s.after(at)
	syntax := s.syntaxHere()
	if rest == "" || strings.IndexByte("{ ", rest[0]) >= 0 || strings.HasPrefix(rest, "$(") || strings.HasPrefix(rest, "${") {
		return 0
	}
	if syntax == settings && s.startsLine(name, at) {
		return s.maskIfSecret(key, at, lineValueLen)
	}

	word := rest[:s.wordLen(rest)]
	following := rest[len(word):]
	if authSchemes[strings.ToLower(word)] && strings.HasPrefix(following, " ") && !key.password {
		key.level = max(key.level, min(key.level+1, certain))
		return s.maskIfSecret(key, at+len(word)+1, s.wordLen)
	}
	spaced := s.text[at-1] == ' ' || operator == ":"
	sentenceGoesOn := len(following) > 1 && following[0] == ' ' && strings.IndexByte(" #|&;)}\\", following[1]) < 0
	switch {
	case expression.MatchString(rest) || expression.MatchString(word) || word != "" && (word[0] == '<' || word[0] == '('):
		if !looksGenerated(word) || syntax == code {
			return 0
		}
	case syntax == code:
		if !strings.ContainsAny(word, "0123456789") || strings.ContainsAny(word, "().[,:") {
			return 0
		}
		key = key.atMost(possible)
	case spaced && strings.Contains(strings.TrimRight(word, "="), "="): // The word is itself a key and a value.
		key = key.atMost(possible)
	case spaced && sentenceGoesOn, operator == ":" && s.text[at-1] != ' ', isEcho(name, word):
		key = key.atMost(likely)
	}
	return s.maskIfSecret(key, at, s.wordLen)
}

// isEcho reports whether a value repeats its key, as in connect(password=db_password).
func isEcho(name, value string) bool {
	key := words(clip(name, maxKeyBytes))
	return len(key) > 0 && strings.HasSuffix(joinWords(value), key[len(key)-1]) && (strings.Contains(value, "_") || len(value) == len(key[len(key)-1]))
}

// namesItself reports whether a constant holds its own name, as SET_TOKEN = "auth/SET_TOKEN" does.
func namesItself(name, value string) bool {
	return strings.Contains(name, "_") && isMadeOfWords(value) && strings.HasSuffix(joinWords(value), joinWords(clip(name, maxKeyBytes)))
}

// startsLine reports whether name, whose value is at the given offset, is the
// key of the whole line, and not one in the middle of a command or a list.
func (s *scanner) startsLine(name string, at int) bool {
	lead, _, found := strings.Cut(clip(s.text[s.start:at], maxValueBytes), name)
	lead = strings.TrimPrefix(strings.TrimLeft(lead, " \t-\ufeff"), "export ")
	return found && !strings.HasPrefix(name, "-") && !strings.ContainsAny(lead, "={[") && !strings.Contains(lead, ": ")
}

// lineValueLen returns the length of the rest of a line, less its comment.
func lineValueLen(rest string) int {
	value, _, _ := strings.Cut(rest, " #")
	return len(strings.TrimRight(value, " \t,"))
}

// wordLen returns the length of a value that ends at a space, less the
// punctuation of the sentence or the call around it.
func (s *scanner) wordLen(rest string) int {
	n := 0
	for n < len(rest) && strings.IndexByte(" \t;\"`", rest[n]) < 0 && rest[n] != s.quote && !strings.HasPrefix(rest[n:], `\n`) {
		n++
	}
	word := rest[:n]
	if strings.HasPrefix(word, "<") || strings.HasPrefix(word, "[") || strings.HasPrefix(word, "%(") {
		return len(strings.TrimRight(word, ".,"))
	}
	word, _, _ = strings.Cut(word, "</")
	return len(strings.TrimRight(word, ".,:)]}'\\"))
}

func (s *scanner) maskQueryValue(key suspicion, at int) int {
	valueLen := func(rest string) int {
		n := indexAny(rest, "&;#\"`<"+spaces)
		return len(strings.TrimRight(rest[:n], `')\,`))
	}
	return s.maskIfSecret(key, at, valueLen)
}

// maskList masks the items of a list on one line, as in tokens = ["a", "b"].
func (s *scanner) maskList(key suspicion, at int) int {
	if s.syntax == code {
		key = key.atMost(likely)
	}
	masked := 0
	for at = s.skip(at, "[ "); at < s.end; at = s.skip(masked, ", ") {
		end := s.maskLiteral(key, at)
		if end == 0 && s.syntax == settings && s.quoteAt(at) < 0 && s.text[at] != '{' {
			end = s.maskIfSecret(key, at, func(rest string) int { return indexAny(rest, ",]") })
		}
		if end == 0 {
			break
		}
		masked = end
	}
	return masked
}

// maskElementText masks the text of an XML element, as in <password>x</password>.
func (s *scanner) maskElementText(key suspicion, at int) int {
	tag := s.before(at)
	tag = tag[strings.LastIndexByte(tag, '<')+1:]
	rest := s.after(at)
	if strings.HasPrefix(tag, "/") || !strings.HasPrefix(rest[indexAny(rest, "<"):], "</") {
		return 0
	}
	if strings.Contains(tag, " ") { // The name is an attribute's value, as in <label for="password">.
		key = key.atMost(likely)
	}
	return s.maskIfSecret(key, at, func(rest string) int { return indexAny(rest, "<") })
}
