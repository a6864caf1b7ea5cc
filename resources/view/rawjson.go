package view

import (
	"encoding/json"
	"iter"
	"strings"
)

// A rawJSON is the text of one JSON value, with no space around it. Working on
// the text keeps the digits of numbers and the order of keys, and takes no
// memory. The text must be valid JSON.
type rawJSON string

const jsonSpace = " \t\r\n"

// kind returns the value's first byte, such as '{' or '['.
func (r rawJSON) kind() byte {
	if r == "" {
		return 0
	}
	return r[0]
}

func (r rawJSON) isNumber() bool { return r.kind() == '-' || '0' <= r.kind() && r.kind() <= '9' }

// children yields the members of an object with their quoted keys, or the items
// of an array with "".
func (r rawJSON) children() iter.Seq2[rawJSON, rawJSON] {
	return func(yield func(key, value rawJSON) bool) {
		if r.kind() != '{' && r.kind() != '[' {
			return
		}
		rest := string(r[1:])
		for {
			var key, value rawJSON
			if r.kind() == '{' {
				key, rest = nextValue(rest)
			}
			value, rest = nextValue(rest)
			if value == "" || !yield(key, value) {
				return
			}
		}
	}
}

func (r rawJSON) length() int {
	n := 0
	for range r.children() {
		n++
	}
	return n
}

// unquote returns the string that r stands for.
func (r rawJSON) unquote() string {
	if !strings.Contains(string(r), `\`) {
		return strings.Trim(string(r), `"`)
	}
	var s string
	_ = json.Unmarshal([]byte(r), &s) // the document has been checked
	return s
}

// nextValue splits off the first value of s, after any separators. For `: [1], 2}`
// it returns `[1]` and `, 2}`. At a closing bracket, the value is "".
func nextValue(s string) (value rawJSON, rest string) {
	for s != "" && (s[0] <= ' ' || s[0] == ',' || s[0] == ':') {
		s = s[1:]
	}
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = closingQuote(s, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return rawJSON(s[:i]), s[i:]
			}
			depth--
		case ',', ':', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return rawJSON(s[:i]), s[i:]
			}
		}
	}
	return rawJSON(s), ""
}

// closingQuote returns the index of the quote that matches the one at s[open],
// or len(s) if there is none.
func closingQuote(s string, open int) int {
	for i := open + 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[open]:
			return i
		}
	}
	return len(s)
}
