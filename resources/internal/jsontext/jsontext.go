// Package jsontext measures text as encoding/json writes it, without the quotes.
package jsontext

import "unicode/utf8"

// MaxCharacter is the most bytes that one character takes.
const MaxCharacter = len(`\u0000`)

// Len returns how many bytes s takes.
func Len(s string) int {
	size := 0
	for _, r := range s {
		size += runeLen(r)
	}
	return size
}

// Prefix returns as many characters of s as take at most room bytes.
func Prefix(s string, room int) string {
	for i, r := range s {
		room -= runeLen(r)
		if room < 0 {
			return s[:i]
		}
	}
	return s
}

func runeLen(r rune) int {
	switch r {
	case '"', '\\', '\n', '\r', '\t', '\b', '\f':
		return len(`\n`)
	case '<', '>', '&', '\u2028', '\u2029', utf8.RuneError:
		return MaxCharacter
	}
	if r < ' ' {
		return MaxCharacter
	}
	return utf8.RuneLen(r)
}
