package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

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
	value = strings.TrimSpace(clip(value, maxValueBytes))
	switch {
	case isNumber(value):
		return isSecretNumber(s, value)
	case isPlaceholder(value):
		return false
	case strings.Contains(value, "://"): // Its credentials are masked where they stand.
		return s.level == certain && slices.ContainsFunc(strings.Split(value, "/"), looksGenerated)
	case looksGenerated(value):
		return s.level == certain || !isDigest(value)
	case s.level == possible || isReference(value):
		return false
	case s.level == likely:
		return len(value) >= 6 && strings.Count(value, " ") < 3 && !isMadeOfWords(value)
	}
	return true
}

func isNumber(value string) bool { return value != "" && strings.Trim(value, "0123456789") == "" }

// isSecretNumber tells a PIN from a count by the number of digits.
func isSecretNumber(s suspicion, digits string) bool {
	switch {
	case s.counts:
		return false
	case s.password && s.level == certain:
		return digits != "0" && digits != "1" // These are switches.
	case s.password && s.level == likely, s.level == certain:
		return len(digits) >= 4
	}
	return s.level == likely && len(digits) >= 12
}

var (
	// These say whether or how a secret is used, or are the names of types.
	keywords = set(`true false yes no on off null nil none undefined unset empty auto default required optional enabled
		disabled read write inherit include omit same-origin always never string str bytes int bool boolean number
		object any text redacted todo tbd n/a`)

	// placeholder matches $VAR, ${var}, {{ var }}, %VAR%, %s, <token>, [PAD] and the like.
	placeholder = regexp.MustCompile(`^(\$[{(]|\$([A-Z_][A-Z0-9_]*|[a-z_]+([A-Z][a-z]+)*|\d|env:\w+)$|\{\{|\{%|<%|#\{|%[({]|` +
		`\{[\w.\[\]'"()!:+]*\}$|%\w+%$|%[-+#.\d]*[a-z]$|<[^<>]*>$|\[[A-Za-z_ ]+\]$|@[\w.]+@$|__[A-Za-z_]+__$|` +
		`(?i:([a-z]+[-_])?(your|insert|replace|enter)[-_ ][a-z_ -]+$)|([\w-]{0,12}[-_])?([xX]{3,}|\*{3,})$|[\w-]{0,12}\.{3}$)`)

	version         = regexp.MustCompile(`^([~^<>=]+ ?v?\d[\w.*+<>=|, -]*|v?\d+\.\d+(\.[\dx*]+([-+(].*)?)?|\d{1,5} ?(ms|[smhdw]|[KMG]i?B?)|-\d{1,3})$`)
	semanticVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+[-+]`)
	filePath        = regexp.MustCompile(`^(\.{0,2}/|~/|[A-Za-z]:\\|\$\w+/)[\w./\\@*-]*$`)
	fileName        = regexp.MustCompile(`^[\w./@-]+\.(json|ya?ml|toml|txt|md|pem|crt|pub|p12|jks|[cm]?[jt]sx?|py|go|rs|rb|java|sh|html|css|conf|cfg|csv|xml|j2)$`)
	envName         = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z][A-Z0-9]*)+$`)
	// shortCode matches the names with digits that settings are full of.
	shortCode = regexp.MustCompile(`(?i)^(oauth|sha|md|aes|rsa|hs|rs|es|ed|ec|argon|pbkdf|base|utf|x|v|tls|ipv|http|u?int|float|pkcs|krb)\d+[a-z]{0,2}$`)
)

// isPlaceholder reports whether value stands where a secret would, and is none.
func isPlaceholder(value string) bool {
	hasText := strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if !hasText {
		return len(value) < 6 || strings.Trim(value, value[:1]) == ""
	}
	return keywords[strings.ToLower(value)] || strings.Contains(value, "${") || isTemplate(value) || placeholder.MatchString(value)
}

func isTemplate(value string) bool {
	_, rest, opens := strings.Cut(value, "{{")
	return opens && strings.Contains(rest, "}}")
}

// isReference reports whether value is a version, or tells where a secret is or
// what it is for: a path, a variable's name, a command or a sentence.
func isReference(value string) bool {
	if version.MatchString(value) || isPath(value) {
		return true
	}
	if envName.MatchString(value) {
		return mentionsSecret(value) && isMadeOfWords(value)
	}
	fields := strings.Fields(value)
	if len(fields) < 2 || slices.ContainsFunc(fields, looksGenerated) {
		return false
	}
	isArgument := func(field string) bool { return len(field) > 1 && field[0] == '-' || isPath(field) }
	isSentence := isUpper(value[0]) && strings.ContainsAny(value[len(value)-1:], ".?:")
	return isSentence || slices.ContainsFunc(fields[1:], isArgument) || isUpper(value[0]) && mentionsSecret(value)
}

func isPath(value string) bool { return filePath.MatchString(value) || fileName.MatchString(value) }

func mentionsSecret(value string) bool {
	w := words(value)
	for i := range w {
		if judgeWord(w[:i+1], i).level >= likely {
			return true
		}
	}
	return false
}

// isMadeOfWords reports whether value is a name or a phrase, such as
// "orders.created", "oauth2" or "reports/2026.csv". "hunter2" is not.
func isMadeOfWords(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ._-/:,+'`\"()[]{}<>|?=*\\", r) })
	for _, part := range parts {
		letters := part
		if len(parts) > 2 {
			letters = strings.TrimRight(part, "0123456789")
		}
		onlyLetters := !strings.ContainsFunc(letters, func(r rune) bool { return !unicode.IsLetter(r) })
		switch {
		case len(part) <= 3 && isAlnum(part[0]), isNumber(part), shortCode.MatchString(part):
		case !onlyLetters, len(letters) > 7 && measure(letters).wordShare() < 0.6:
			return false
		}
	}
	return true
}

// looksChosen reports whether value looks like a password that a person made
// up to satisfy a form: letters, a digit, and a capital or a sign.
func looksChosen(value string) bool {
	return len(value) >= 8 && len(value) <= 64 &&
		strings.ContainsFunc(value, unicode.IsLower) && strings.ContainsFunc(value, unicode.IsDigit) &&
		(strings.ContainsFunc(value, unicode.IsUpper) || strings.ContainsAny(value, "!@#$%^&*")) &&
		!strings.ContainsAny(value, "()[]{}<>/\\=:") && !isMadeOfWords(value) && !isPlaceholder(value)
}

// looksGenerated reports whether value looks like the output of a random
// generator: hex, a UUID, base64 and the like.
func looksGenerated(value string) bool {
	value = clip(value, maxValueBytes)
	if len(value) < 10 || strings.ContainsAny(value, " \t\n") {
		return false
	}
	if isHex(value) {
		return len(value) >= 12 && strings.ContainsAny(value, "abcdefABCDEF")
	}
	if strings.Contains(value, ".") && semanticVersion.MatchString(value) { // It may end with a commit.
		return false
	}
	m := measure(value)
	if m.longestRun < 8 || m.letters < 4 || m.digits == 0 && m.letters < 16 {
		return false
	}
	// Names have long pieces between their changes of case. Random text has short ones.
	choppy := m.pieces >= 6 && float64(m.letters+m.digits)/float64(m.pieces) < 2.6
	return m.wordShare() < 0.5 || choppy && m.wordShare() < 0.75
}

// isHex reports whether value has only hex digits and dashes.
func isHex(value string) bool { return strings.Trim(value, "0123456789abcdefABCDEF-") == "" }

// A measurement describes a value that is cut into pieces at punctuation,
// digits and changes of case: "getV2Token" has get, V, 2 and Token.
type measurement struct {
	letters, digits int
	inWords         int // letters in pieces that could be words
	pieces          int
	longestRun      int // of letters and digits
}

// wordShare returns how much of the value's letters are in words, from 0 to 1.
func (m measurement) wordShare() float64 { return float64(m.inWords) / float64(max(1, m.letters)) }

func measure(value string) measurement {
	var m measurement
	run := 0
	for i := 0; i < len(value); {
		n := pieceLen(value[i:])
		switch piece := value[i : i+n]; {
		case piece[0] >= 0x80: // Generators write ASCII.
			m.letters++
			m.inWords++
			run = 0
		case isDigit(piece[0]):
			m.digits += n
			m.pieces++
			run += n
		case isLetter(piece[0]):
			m.letters += n
			m.pieces++
			run += n
			if couldBeWord(piece) {
				m.inWords += n
			}
		default:
			run = 0
		}
		m.longestRun = max(m.longestRun, run)
		i += n
	}
	return m
}

// pieceLen returns the length of the piece that s starts with.
func pieceLen(s string) int {
	span := func(from int, is func(byte) bool) int {
		for from < len(s) && is(s[from]) {
			from++
		}
		return from
	}
	switch {
	case isDigit(s[0]):
		return span(1, isDigit)
	case !isLetter(s[0]):
		return 1
	}
	capitals := span(0, isUpper)
	switch {
	case capitals <= 1:
		return span(capitals, isLower)
	case capitals < len(s) && isLower(s[capitals]): // The last capital starts the next word.
		return capitals - 1
	}
	return capitals
}

var (
	shortWords = set(`a an as at be by db do go id if in io is it js my no of ok on or os to ui up vm
		cfg cmd css ctx dns gpg html http https jwt ldap msg npm pkg rpc sdk smtp sql src ssh ssl std str tcp tls tmp ttl txt xml`)

	// commonPairs lists, for each letter from a to z, those that often follow it in English.
	commonPairs = [26]string{
		"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "abdegilmorsuvy", "abcdefgilmnopqrstuvwxy", "aefilortuy",
		"aeghilnorsu", "aeimortuy", "abcdefgklmnoprstvxz", "aeosu", "aeinsu", "adefilopstuvy", "abeilmopsuy",
		"acdefgiklnopstuvy", "abcdefgiklmnoprstuvwxy", "adehiloprstuy", "u", "acdefgiklmnoprstuvy", "acehiklmopqstuwy",
		"acehilmoprstuwy", "abcdefgilmnprstx", "aeio", "aehinors", "aceipt", "aeilmnopst", "aeio",
	}
)

// couldBeWord reports whether a run of letters reads like a word.
func couldBeWord(letters string) bool {
	if len(letters) <= 5 && shortWords[strings.ToLower(letters)] {
		return true
	}
	if len(letters) < 3 || !strings.ContainsAny(letters, "aeiouyAEIOUY") {
		return false
	}
	rare := 0
	for i := 1; i < len(letters); i++ {
		const toLower = 0x20
		if strings.IndexByte(commonPairs[letters[i-1]|toLower-'a'], letters[i]|toLower) < 0 {
			rare++
		}
	}
	return rare*5 <= len(letters)
}

// isDigest reports whether value is a checksum that names its algorithm, as in a lock file.
func isDigest(value string) bool {
	for _, prefix := range [...]string{"sha512-", "sha384-", "sha256-", "sha256:", "sha1-", "h1:"} {
		if sum, ok := strings.CutPrefix(value, prefix); ok {
			return base64Len(sum) == len(sum)
		}
	}
	return false
}
