package lexer

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// stringEnd returns the end of the string whose quote is at i, or -1.
func stringEnd(src string, i int) int {
	quote := src[i]
	for i++; i < len(src); i++ {
		switch src[i] {
		case quote:
			return i + 1
		case '\\':
			i++
		}
	}
	return -1
}

// BadEscape returns the offset in a String token of its first malformed escape,
// or -1.
func BadEscape(token string) int {
	for i := 0; ; i += 2 {
		n := strings.IndexByte(token[i:], '\\')
		if n < 0 {
			return -1
		}
		i += n
		switch token[i+1] {
		case 'x', 'u', 'U':
			if _, size := hexEscape(token[i:]); size == 0 {
				return i
			}
		case 'N':
			if at(token, i+2) != '{' {
				return i
			}
			rest := strings.TrimLeftFunc(token[i+3:], func(r rune) bool {
				return r == ' ' || r == '-' || r < utf8.RuneSelf && class[r]&(letter|digit) != 0
			})
			if at(rest, 0) != '}' || at(token, i+3) == '}' {
				return i
			}
		}
	}
}

// hexEscape reads \xXX, \uXXXX or \UXXXXXXXX. The size is 0 if s starts with none.
func hexEscape(s string) (r rune, size int) {
	kind := strings.IndexByte("xuU", at(s, 1))
	if at(s, 0) != '\\' || kind < 0 {
		return 0, 0
	}
	size = 2 + 2<<kind
	if len(s) < size {
		return 0, 0
	}
	n, err := strconv.ParseUint(s[2:size], 16, 32)
	if err != nil || n > utf8.MaxRune {
		return 0, 0
	}
	return rune(n), size
}

// Unquote returns the value of one String token, or of several with white space
// between them. Escapes are Python's. \N{...} stays as it is written, as does a
// malformed escape.
func Unquote(tokens string) string {
	var value []byte
	for i := 0; i < len(tokens); {
		end := stringEnd(tokens, i)
		inner := tokens[i+1 : end-1]
		if i == 0 && end == len(tokens) && !strings.ContainsAny(inner, "\\\r") {
			return inner
		}
		value = unescape(value, newlines.Replace(inner))
		i = skipSpace(tokens, end)
	}
	return string(value)
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func unescape(dst []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...)
		}
		var size int
		dst, size = appendEscape(append(dst, s[:i]...), s[i:])
		s = s[i+size:]
	}
}

// appendEscape decodes the escape that s starts with, and returns its size.
func appendEscape(dst []byte, s string) ([]byte, int) {
	if r, size := hexEscape(s); size > 0 {
		low, lowSize := hexEscape(s[size:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r, size = pair, size+lowSize
		}
		return utf8.AppendRune(dst, r), size
	}
	c := s[1]
	if i := strings.IndexByte(`\'"abfnrtv`, c); i >= 0 {
		return append(dst, "\\'\"\a\b\f\n\r\t\v"[i]), 2
	}
	switch {
	case c == '\n':
		return dst, 2
	case digitValue(c) < 8:
		r, size := 0, 1
		for ; size < 4 && digitValue(at(s, size)) < 8; size++ {
			r = r*8 + digitValue(s[size])
		}
		return utf8.AppendRune(dst, rune(r)), size
	case c >= utf8.RuneSelf:
		// Jinja turns the character into an escape, whose backslash is then escaped.
		r, size := utf8.DecodeRuneInString(s[1:])
		format := `\U%08x`
		if r <= 0xff {
			format = `\x%02x`
		} else if r <= 0xffff {
			format = `\u%04x`
		}
		return fmt.Appendf(dst, format, r), 1 + size
	}
	return append(dst, s[:2]...), 2
}
