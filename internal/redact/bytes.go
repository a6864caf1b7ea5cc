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

// A wordSet holds words in lower case, each with any roles that it has.
type wordSet struct {
	words map[string]role

	// For each first and last letter, these have a bit for each length. Most
	// other words fail this test, which is far quicker than the map.
	byFirst, byLast [256]uint32
}

func wordsOf(list string) *wordSet {
	set := &wordSet{words: map[string]role{}}
	for word := range strings.FieldsSeq(list) {
		set.add(word, listed)
	}
	return set
}

func (s *wordSet) add(word string, r role) {
	s.words[word] |= r
	s.byFirst[word[0]] |= 1 << len(word)
	s.byLast[word[len(word)-1]] |= 1 << len(word)
}

// has reports whether the set has word, in any case.
func (s *wordSet) has(word string) bool { return s.of(word) != 0 }

// of returns the roles of word, in any case.
func (s *wordSet) of(word string) role {
	if word == "" || s.byFirst[lowerOf[word[0]]]&s.byLast[lowerOf[word[len(word)-1]]]&(1<<len(word)) == 0 {
		return 0
	}
	return s.words[string(appendLower(make([]byte, 0, 32), word))]
}

var lowerOf = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
	}
	copy(table['A':], lowerCase)
	return table
}()

func appendLower(dst []byte, s string) []byte {
	for i := range len(s) {
		dst = append(dst, lowerOf[s[i]])
	}
	return dst
}
