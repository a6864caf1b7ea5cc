package redact

// This file tells what a generator wrote from what a person did.

var (
	betweenWords = bytesOf(" ._-/:,+()[]{}<>|?=*\\" + quoteMark)
	signs        = bytesOf("!@#$%^&*")
	notInWords   = bytesOf(decimal + "!@#$%^&;~")
	syntaxSigns  = bytesOf(`()[]{}<>/\=:`)
	// With a number, these make the short codes that settings are full of.
	codeNames = wordsOf(`oauth sha md aes rsa hs rs es ed ec argon pbkdf base utf x v tls ipv http int uint float pkcs krb`)
)

// isMadeOfWords reports whether value is a name or a phrase, such as
// "orders.created", "oauth2" or "reports/2026.csv". "hunter2" is not.
func isMadeOfWords(value string) bool {
	parts, numbered := 0, false
	for value = betweenWords.trimLeft(value); value != ""; parts++ {
		part := betweenWords.upTo(value)
		value = betweenWords.trimLeft(value[len(part):])
		if len(part) <= 3 && alnums[part[0]] || isNumber(part) || isShortCode(part) {
			continue
		}
		name := digits.trimRight(part)
		numbered = numbered || name != part
		if notInWords.some(name) || len(name) > 7 && measure(name).wordShare() < 0.6 {
			return false
		}
	}
	return !numbered || parts > 2
}

// isShortCode reports whether part is like sha256 or argon2id.
func isShortCode(part string) bool {
	name := digits.upTo(part)
	tail := digits.trimLeft(part[len(name):])
	return name != part && len(tail) <= 2 && letters.all(tail) && codeNames.has(name)
}

// looksChosen reports whether value looks like a password that a person made
// up to satisfy a form: letters, a digit, and a capital or a sign.
func looksChosen(value string) bool {
	return len(value) >= 8 && len(value) <= 64 && digits.some(value) && lowers.some(value) && (uppers.some(value) || signs.some(value)) &&
		!syntaxSigns.some(value) && !isMadeOfWords(value) && !isPlaceholder(value)
}

// looksGenerated reports whether value looks like the output of a random
// generator: hex, a UUID, base64 and the like.
func looksGenerated(value string) bool {
	value = clip(value, maxValueBytes)
	if len(value) < 10 || spaces.some(value) {
		return false
	}
	if isHex(value) {
		return len(value) >= 12 && letters.some(value)
	}
	if isRelease(value) { // It may end with a commit.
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
func isHex(value string) bool { return hexLike.all(value) }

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
		case digits[piece[0]]:
			m.digits += n
			m.pieces++
			run += n
		case letters[piece[0]]:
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
	switch {
	case digits[s[0]]:
		return digits.span(s)
	case !letters[s[0]]:
		return 1
	}
	capitals := uppers.span(s)
	switch {
	case capitals <= 1:
		return capitals + lowers.span(s[capitals:])
	case capitals < len(s) && lowers[s[capitals]]: // The last capital starts the next word.
		return capitals - 1
	}
	return capitals
}

var (
	hexLike = bytesOf(decimal + "abcdefABCDEF-")
	vowels  = bytesOf("aeiouyAEIOUY")

	shortWords = wordsOf(`a an as at be by db do go id if in io is it js my no of ok on or os to ui up vm
		cfg cmd css ctx dns gpg html http https jwt ldap msg npm pkg rpc sdk smtp sql src ssh ssl std str tcp tls tmp ttl txt xml`)

	// commonPairs lists, for each letter from a to z, those that often follow it in English.
	commonPairs = pairsOf(
		"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "abdegilmorsuvy", "abcdefgilmnopqrstuvwxy", "aefilortuy",
		"aeghilnorsu", "aeimortuy", "abcdefgklmnoprstvxz", "aeosu", "aeinsu", "adefilopstuvy", "abeilmopsuy",
		"acdefgiklnopstuvy", "abcdefgiklmnoprstuvwxy", "adehiloprstuy", "u", "acdefgiklmnoprstuvy", "acehiklmopqstuwy",
		"acehilmoprstuwy", "abcdefgilmnprstx", "aeio", "aehinors", "aceipt", "aeilmnopst", "aeio",
	)
)

func pairsOf(followers ...string) (sets []*byteSet) {
	for _, list := range followers {
		sets = append(sets, bytesOf(list))
	}
	return sets
}

// couldBeWord reports whether a run of letters reads like a word.
func couldBeWord(run string) bool {
	rare := 0
	for i := 1; i < len(run); i++ {
		if !commonPairs[lowerOf[run[i-1]]-'a'][lowerOf[run[i]]] {
			rare++
		}
	}
	return len(run) >= 3 && rare*5 <= len(run) && vowels.some(run) || len(run) > 1 && shortWords.has(run)
}
