package router

import "strings"

// A byteSet says which bytes may stand in a URI unescaped.
type byteSet [256]bool

func newByteSet(chars string) *byteSet {
	var set byteSet
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

const (
	unreservedChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	segmentChars    = unreservedChars + ":@!$&'()*+,;="
)

var (
	unreserved = newByteSet(unreservedChars)
	inSegment  = newByteSet(segmentChars)
	inPath     = newByteSet(segmentChars + "/")
	inURI      = newByteSet(segmentChars + "/?#[]")
)

func appendEscaped(dst []byte, s string, keep *byteSet) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(s) {
		if c := s[i]; keep[c] {
			dst = append(dst, c)
		} else {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		}
	}
	return dst
}

// appendReserved is RFC 6570's "U+R" encoding: escapes pass through as they are.
func appendReserved(dst []byte, s string) []byte {
	for i := range len(s) {
		if isEscape(s, i) {
			dst = append(dst, '%')
		} else {
			dst = appendEscaped(dst, s[i:i+1], inURI)
		}
	}
	return dst
}

func isEscape(s string, i int) bool {
	return s[i] == '%' && i+2 < len(s) && unhex(s[i+1]) < 16 && unhex(s[i+2]) < 16
}

func unhex(c byte) byte {
	switch {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c && c <= 'f':
		return c - 'a' + 10
	case 'A' <= c && c <= 'F':
		return c - 'A' + 10
	}
	return 0xFF
}

// byteAt decodes the byte at s[i] and returns the index of the next one. Like
// the functions below, it trusts that every % starts a whole escape.
func byteAt(s string, i int) (c byte, next int) {
	if s[i] == '%' {
		return unhex(s[i+1])<<4 | unhex(s[i+2]), i + 3
	}
	return s[i], i + 1
}

// stepBack returns the index of the byte or escape that ends at i.
func stepBack(s string, i int) int {
	if i >= 3 && s[i-3] == '%' {
		return i - 3
	}
	return i - 1
}

func unescape(s string) string {
	if strings.IndexByte(s, '%') < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for i := 0; i < len(s); {
		var c byte
		c, i = byteAt(s, i)
		b.WriteByte(c)
	}
	return b.String()
}

// decodesTo reports whether raw, once decoded, is text. With fold, text must
// be in lower case.
func decodesTo(raw, text string, fold bool) bool {
	i := 0
	for j := range len(text) {
		if i == len(raw) {
			return false
		}
		var c byte
		c, i = byteAt(raw, i)
		if fold {
			c = lower(c)
		}
		if c != text[j] {
			return false
		}
	}
	return i == len(raw)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + ('a' - 'A')
	}
	return c
}

// lowerASCII leaves other letters alone, as the matcher does.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		b[i] = lower(c)
	}
	return string(b)
}
