// Package jsonsize measures text as it is sent, inside a JSON string. Budgets
// and the limit on a result both count it that way.
package jsonsize

import "unicode/utf8"

// MaxGrowth is the most bytes that one byte of text can become.
const MaxGrowth = len(`\u0000`)

// Text returns the length of s as encoding/json writes it, less the quotes.
func Text[S string | []byte](s S) int {
	_, size := measure(s, len(s)*MaxGrowth)
	return size
}

// Prefix returns the length of the longest start of s whose [Text] is at most
// room. It splits no character.
func Prefix[S string | []byte](s S, room int) int {
	length, _ := measure(s, room)
	return length
}

func measure[S string | []byte](s S, room int) (length, size int) {
	for length < len(s) {
		width, cost := 1, int(asciiCosts[s[length]])
		if cost == 0 {
			width, cost = measureRune(string(s[length:min(length+utf8.UTFMax, len(s))]))
		}
		if size+cost > room {
			break
		}
		length += width
		size += cost
	}
	return length, size
}

func measureRune(s string) (width, cost int) {
	r, width := utf8.DecodeRuneInString(s)
	if r == '\u2028' || r == '\u2029' || width == 1 { // a width of 1 is invalid UTF-8
		return width, MaxGrowth
	}
	return width, width
}

// asciiCosts has the encoded length of each ASCII byte, and 0 for the others.
var asciiCosts = func() (costs [256]uint8) {
	for b := range utf8.RuneSelf {
		switch {
		case b == '"', b == '\\', b == '\n', b == '\r', b == '\t', b == '\b', b == '\f':
			costs[b] = 2
		case b < ' ', b == '<', b == '>', b == '&':
			costs[b] = uint8(MaxGrowth)
		default:
			costs[b] = 1
		}
	}
	return costs
}()
