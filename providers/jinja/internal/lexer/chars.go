package lexer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// BOM is the byte order mark. It counts in offsets, but is no part of the text.
const BOM = "\uFEFF"

// Origin returns the offset of the first character of src.
func Origin(src string) int {
	if strings.HasPrefix(src, BOM) {
		return len(BOM)
	}
	return 0
}

// Classes of ASCII bytes.
const (
	space = 1 << iota
	letter
	digit
)

var class = func() (class [256]uint8) {
	for c := range rune(utf8.RuneSelf) {
		switch {
		case isSpace(c):
			class[c] = space
		case startsName(c):
			class[c] = letter
		case unicode.IsDigit(c):
			class[c] = digit
		}
	}
	return class
}()

// isSpace follows Python, which also counts the four ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func startsName(r rune) bool {
	return r == '_' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start)
}

func continuesName(r rune) bool {
	return startsName(r) || unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
}

// IsBlank reports whether s holds nothing but white space.
func IsBlank(s string) bool { return skipSpace(s, 0) == len(s) }

// Words splits s at white space.
func Words(s string) []string { return strings.FieldsFunc(s, isSpace) }

func skipSpace(src string, i int) int {
	for i < len(src) {
		if c := src[i]; c < utf8.RuneSelf {
			if class[c] != space {
				break
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(src[i:])
		if !isSpace(r) {
			break
		}
		i += size
	}
	return i
}

func skipName(src string, i int) int {
	for {
		for i < len(src) && class[src[i]]&(letter|digit) != 0 {
			i++
		}
		if at(src, i) < utf8.RuneSelf {
			return i
		}
		r, size := utf8.DecodeRuneInString(src[i:])
		if !continuesName(r) {
			return i
		}
		i += size
	}
}

// skipMarker skips a whitespace-control marker.
func skipMarker(src string, i int) int {
	if c := at(src, i); c == '-' || c == '+' {
		return i + 1
	}
	return i
}

// at returns src[i], or 0 past the end.
func at(src string, i int) byte {
	if uint(i) < uint(len(src)) {
		return src[i]
	}
	return 0
}
