package redact

import "strings"

// maxValueBytes is how much of a value is looked at. It bounds the work for one key.
const maxValueBytes = 200

// isSecret weighs a value's shape against what its key suggests.
func isSecret(s suspicion, value string) bool {
	if s.level == harmless || value == "" {
		return false
	}
	if s.level == always {
		return value != Mask
	}
	value = clip(spaces.trim(value), maxValueBytes)
	switch {
	case value == "" || value == Mask:
		return false
	case s.level == possible:
		return looksGenerated(value) && !isDigest(value) && !isPlaceholder(value) && !strings.Contains(value, "://")
	case s.level == certain && s.setting:
		isSwitch := booleans.has(value) || !s.password && switches.has(value) || s.counts && isNumber(value)
		isDependency := s.isPackage && (isVersion(value) || len(value) < 3 && isNumber(value))
		return !isSwitch && !isDependency && !isClearReference(value)
	case isNumber(value):
		return isSecretNumber(s, value)
	case s.level == likely && len(value) < 6, isPlaceholder(value):
		return false
	case strings.Contains(value, "://"): // Its credentials are masked where they stand.
		return s.level == certain && len(generatedInURLs(value)) > 0
	case looksGenerated(value):
		return s.level == certain || !isDigest(value)
	case s.level == likely && (strings.Count(value, " ") >= 3 || isMadeOfWords(value)):
		return false
	}
	return !isReference(value)
}

func isNumber(value string) bool { return value != "" && digits.all(value) }

// isSecretNumber tells a PIN from a count by the number of digits.
func isSecretNumber(s suspicion, number string) bool {
	switch {
	case s.counts:
		return false
	case s.password && s.level == certain:
		return number != "0" && number != "1" // These are switches.
	case s.password && s.level == likely, s.level == certain:
		return len(number) >= 4
	}
	return len(number) >= 12
}

var (
	booleans = wordsOf(`true false yes no on off null nil none ~`)
	// These say how a secret is used, as in "id-token: write" and "secrets: inherit".
	switches  = wordsOf(`required optional enabled disabled read write inherit include omit same-origin always never`)
	standIns  = wordsOf(`undefined unset empty auto default string str bytes int bool boolean number object any text redacted todo tbd n/a`)
	fillIn    = wordsOf(`your insert replace enter`)
	phrase    = bytesOf(lowerCase + upperCase + "_- ")
	joiners   = bytesOf("_- ")
	fieldLike = bytesOf(alnum + `_.[]'"()!:+`)
	crosses   = bytesOf("xX*.")
	upperName = bytesOf(upperCase + decimal + "_")
)

// templateMarks are the signs around a value that is filled in later.
var templateMarks = [...][2]string{{"${", "}"}, {"$(", ")"}, {"{{", "}}"}, {"{%", "%}"}, {"<%", "%>"}, {"#{", "}"}, {"%{", "}"}, {"%(", ")s"}}

// isClearReference reports whether all of value can only stand for a secret, as
// ${X}, {{ x }}, $DB_PASSWORD and <your-key> do.
func isClearReference(value string) bool {
	if alnums.starts(value) {
		return asksToFillIn(value)
	}
	for _, marks := range templateMarks {
		if strings.HasPrefix(backslashes.trimLeft(value), marks[0]) {
			return strings.HasSuffix(value, "}") || strings.HasSuffix(value, marks[1]) || len(value) == maxValueBytes
		}
	}
	if name, ok := strings.CutPrefix(value, "$"); ok {
		return upperName.all(name) && (has(name, '_') && isMadeOfWords(name) || mentionsSecret(name))
	}
	if name, ok := between(value, "<", ">"); ok {
		return isMadeOfWords(name)
	}
	name, ok := between(value, "%", "%")
	return ok && isMadeOfWords(name) && (upperName.all(name) || mentionsSecret(name))
}

// asksToFillIn reports whether value is a phrase such as your-api-key or sk-your-key.
func asksToFillIn(value string) bool {
	first := joiners.upTo(value)
	if len(first) == len(value) || !phrase.all(value) {
		return false
	}
	rest := value[len(first)+1:]
	second := joiners.upTo(rest)
	return fillIn.has(first) || fillIn.has(second) && value[len(first)] != ' ' && len(second) < len(rest)
}

func between(value, opener, closer string) (inside string, ok bool) {
	if len(value) < len(opener)+len(closer) || !strings.HasPrefix(value, opener) || !strings.HasSuffix(value, closer) {
		return "", false
	}
	return value[len(opener) : len(value)-len(closer)], true
}

// isPlaceholder reports whether value probably stands where a secret would, and
// is none. It is for code and prose, and so takes more than isClearReference.
func isPlaceholder(value string) bool {
	if !hasText(value) {
		return len(value) < 6 || strings.Count(value, value[:1]) == len(value)
	}
	if booleans.has(value) || switches.has(value) || standIns.has(value) || isVariable(value) || asksToFillIn(value) {
		return true
	}
	if has(value, '{') && (strings.Contains(value, "${") || strings.Contains(value, "{{") && strings.Contains(value, "}}")) {
		return true
	}
	// sk-xxxx, **** and abc... show only the form.
	lead := crosses.trimRight(value)
	return len(value)-len(lead) >= 3 && len(lead) <= 13 && (!alnums.ends(lead) || strings.HasSuffix(value, "..."))
}

func hasText(value string) bool {
	return strings.ContainsFunc(value, func(r rune) bool { return r >= 0x80 || alnums[r] })
}

// isVariable reports whether value is filled in later, as $VAR, {var}, %s, <token> and [PAD] are.
func isVariable(value string) bool {
	if len(value) < 2 || alnums[value[0]] {
		return false
	}
	for _, marks := range templateMarks {
		if strings.HasPrefix(value, marks[0]) {
			return true
		}
	}
	name, inside, last := value[1:], value[1:len(value)-1], value[len(value)-1]
	switch value[0] {
	case '$':
		return upperName.all(name) && !digits[name[0]] || phrase.all(name) && !uppers[name[0]] || len(name) == 1 || strings.HasPrefix(name, "env:")
	case '{':
		return last == '}' && fieldLike.all(inside)
	case '%':
		return last == '%' && wordLike.all(inside) || lowers[last] && len(inside) < 5 && !letters.some(inside)
	case '<':
		return last == '>' && !has(inside, '<')
	case '[':
		return last == ']' && inside != "" && phrase.all(inside)
	case '@':
		return last == '@' && dotted.all(inside)
	}
	inside, ok := between(value, "__", "__")
	return ok && phrase.all(inside)
}

// isReference reports whether value is a version, or tells where a secret is or
// what it is for: a path, a variable's name, a command or a sentence.
func isReference(value string) bool {
	if isVersion(value) || isPath(value) {
		return true
	}
	if uppers[value[0]] && upperName.all(value) && has(value, '_') {
		return isMadeOfWords(value) && mentionsSecret(value)
	}
	first, rest, found := strings.Cut(value, " ")
	if !found || looksGenerated(first) {
		return false
	}
	hasArgument := false
	for field := range strings.SplitSeq(rest, " ") {
		if looksGenerated(field) {
			return false
		}
		hasArgument = hasArgument || len(field) > 1 && field[0] == '-' || isPath(field)
	}
	return hasArgument || uppers[value[0]] && (sentenceEnds.ends(value) || mentionsSecret(value))
}

var (
	sentenceEnds = bytesOf(".?:")
	rangeSigns   = bytesOf("~^<>= v")
	pathLike     = bytesOf(alnum + `_-./\@*`)
	units        = wordsOf(`ms s m h d w k kb kib mb mib g gb gib ki mi gi`)
	fileEndings  = wordsOf(`json yaml yml toml txt md pem crt pub p12 jks js jsx ts tsx cjs mjs cts mts py go rs rb java sh html css conf cfg csv xml j2`)
)

// isVersion reports whether value is a version, a range of them, or an amount such as 15m.
func isVersion(value string) bool {
	number := rangeSigns.trimLeft(value)
	n := digits.span(number)
	switch rest := number[n:]; {
	case n == 0:
		return len(value) <= 4 && strings.HasPrefix(value, "-") && isNumber(value[1:])
	case !alnums[value[0]], isRelease(value):
		return true
	default:
		return strings.HasPrefix(rest, ".") && isNumber(strings.TrimRight(rest[1:], ".x*")) || n <= 5 && units.has(blanks.trimLeft(rest))
	}
}

// isRelease reports whether value is 1.2.3, with an optional v before it and a label after it.
func isRelease(value string) bool {
	rest := "." + strings.TrimPrefix(clip(value, 24), "v")
	for range 3 {
		if len(rest) < 2 || rest[0] != '.' || !digits[rest[1]] {
			return false
		}
		rest = digits.trimLeft(rest[1:])
	}
	return rest == "" || rest[0] == '-' || rest[0] == '+' || rest[0] == '('
}

func isPath(value string) bool {
	slash := strings.IndexByte(value, '/')
	switch {
	case len(value) > 2 && letters[value[0]] && value[1:3] == `:\`:
		return pathLike.all(value[3:])
	case slash == 0, slash == 1 && (value[0] == '.' || value[0] == '~'), strings.HasPrefix(value, "../"), slash > 1 && value[0] == '$':
		return pathLike.all(value[1:])
	}
	return isFileName(value)
}

func isFileName(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	return dot > 0 && fileEndings.has(value[dot+1:]) && pathLike.all(value)
}

func mentionsSecret(value string) bool {
	w := appendWords(make([]word, 0, 8), value)
	for i := range w {
		if judgeWord(w[:i+1], i).level >= likely {
			return true
		}
	}
	return false
}

// isDigest reports whether value is a checksum that names its algorithm, as in a lock file.
func isDigest(value string) bool {
	for _, prefix := range [...]string{"sha512-", "sha384-", "sha256-", "sha256:", "sha1-", "h1:"} {
		if sum, ok := strings.CutPrefix(value, prefix); ok {
			return base64s.all(sum)
		}
	}
	return false
}
