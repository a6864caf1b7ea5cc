package redact

import "strings"

// A byteSet does the work of strings.IndexAny and strings.Trim, and of a class
// in a regular expression. Those take too long to start for a text that has a
// name every few bytes.
type byteSet [256]bool

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	decimal   = "0123456789"
	alnum     = lowerCase + upperCase + decimal
	white     = " \t\r\n"
	quoteMark = "\"'`"
)

var (
	lowers   = bytesOf(lowerCase)
	uppers   = bytesOf(upperCase)
	letters  = bytesOf(lowerCase + upperCase)
	digits   = bytesOf(decimal)
	alnums   = bytesOf(alnum)
	wordLike = bytesOf(alnum + "_")
	dashed   = bytesOf(alnum + "_-")
	dotted   = bytesOf(alnum + "_-.")
	base64s  = bytesOf(alnum + "+/=")
	blanks   = bytesOf(" \t")
	spaces   = bytesOf(white)
	lineEnds = bytesOf("\r\n")
	quotes   = bytesOf(quoteMark)
	wordEnds = bytesOf(white + quoteMark)
)

func bytesOf(members string) *byteSet {
	var b byteSet
	for i := range len(members) {
		b[members[i]] = true
	}
	return &b
}

// span returns how many bytes at the start of s are in the set.
func (b *byteSet) span(s string) int {
	i := 0
	for i < len(s) && b[s[i]] {
		i++
	}
	return i
}

// index returns the offset of the first byte of s that is in the set, or len(s).
func (b *byteSet) index(s string) int {
	i := 0
	for i < len(s) && !b[s[i]] {
		i++
	}
	return i
}

func (b *byteSet) all(s string) bool    { return b.span(s) == len(s) }
func (b *byteSet) some(s string) bool   { return b.index(s) < len(s) }
func (b *byteSet) starts(s string) bool { return s != "" && b[s[0]] }
func (b *byteSet) ends(s string) bool   { return s != "" && b[s[len(s)-1]] }

// upTo returns what comes before the first byte of s that is in the set.
func (b *byteSet) upTo(s string) string { return s[:b.index(s)] }

// afterLast returns what follows the last byte of s that is in the set, or all of s.
func (b *byteSet) afterLast(s string) string {
	i := len(s)
	for i > 0 && !b[s[i-1]] {
		i--
	}
	return s[i:]
}

func (b *byteSet) trimLeft(s string) string { return s[b.span(s):] }

func (b *byteSet) trimRight(s string) string {
	for b.ends(s) {
		s = s[:len(s)-1]
	}
	return s
}

func (b *byteSet) trim(s string) string { return b.trimLeft(b.trimRight(s)) }

// clip returns at most the first n bytes of s.
func clip(s string, n int) string { return s[:min(len(s), n)] }

func has(s string, c byte) bool { return strings.IndexByte(s, c) >= 0 }

// A wordSet holds words in lower case.
type wordSet struct {
	words   map[string]bool
	longest int
}

func wordsOf(list string) wordSet {
	set := wordSet{words: map[string]bool{}}
	for word := range strings.FieldsSeq(list) {
		set.words[word], set.longest = true, max(set.longest, len(word))
	}
	return set
}

// has reports whether the set has word, in any case.
func (s wordSet) has(word string) bool {
	if len(word) > s.longest {
		return false
	}
	lower := make([]byte, 0, 32)
	for _, c := range []byte(word) {
		lower = append(lower, toLower(c))
	}
	return s.words[string(lower)]
}

func toLower(c byte) byte {
	if uppers[c] {
		return c + 'a' - 'A'
	}
	return c
}
