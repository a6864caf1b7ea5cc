package tomlfile

import (
	"fmt"
	"strings"
)

// The parser has no limits, and cannot be stopped. It recurses into arrays and
// tables, and for each key it copies the names of all the tables around it.
const (
	maxDepth = 32

	// These count keys and array items. A long name counts as several.
	maxItems      = 500_000 // a lock file of 10,000 packages has about 300,000
	maxTableItems = 50_000  // of a manifest or settings, which are kept and sent whole

	bytesPerItem = 400 // that a parse takes
	namePerItem  = 64  // bytes of a key's full name that cost as much as an item
)

// measure refuses a text that is past the limits, and returns about how many
// bytes a parse of it takes. It leaves faults of syntax to the parser.
func measure(text string, limit int) (int64, error) {
	var (
		items     int
		name      int   // the length of the key that is being read, with its tables' names
		enclosing []int // that length at each open bracket
		header    int   // that length for the latest [table]
		inHeader  bool
		inValue   bool
		start     int // of the text since the last mark
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		default:
			continue
		case '"', '\'':
			i = endOfString(text, i)
			continue
		case '#':
			for i+1 < len(text) && text[i+1] != '\n' {
				i++
			}
		case '.', '=':
			if inValue && len(enclosing) == 0 {
				continue
			}
			name += i - start + 8 // Each part of a name costs something, however short.
			items += 1 + name/namePerItem
			inValue = inValue || c == '='
		case '[', '{':
			if !inValue {
				name, inHeader = 0, true
			}
			enclosing = append(enclosing, name)
			items += 1 + name/namePerItem
		case ']', '}':
			if inHeader {
				header, inHeader = name+i-start, false
			}
			enclosing = enclosing[:max(len(enclosing)-1, 0)]
		case ',':
			if len(enclosing) > 0 {
				name = enclosing[len(enclosing)-1]
			}
			items++
		case '\n':
			if len(enclosing) == 0 {
				name, inValue = header, false
			}
		}
		start = i + 1
		switch {
		case len(enclosing) > maxDepth:
			return 0, pastLimit(text[:i], maxDepth, "levels of arrays and tables")
		case items > limit:
			return 0, pastLimit(text[:i], limit, "keys and array items, where a long name counts as several")
		}
	}
	return int64(4*len(text) + bytesPerItem*items), nil
}

func pastLimit(before string, limit int, what string) error {
	return fmt.Errorf("line %d: more than the limit of %d %s", 1+strings.Count(before, "\n"), limit, what)
}

// endOfString returns the index of the last byte of the string that starts at i.
func endOfString(text string, i int) int {
	quote := text[i]
	delimiter := text[i : i+1]
	if i+2 < len(text) && text[i+1] == quote && text[i+2] == quote {
		delimiter = text[i : i+3]
	}
	for i += len(delimiter); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case text[i] == quote && strings.HasPrefix(text[i:], delimiter):
			i += len(delimiter) - 1
			// A multi-line string may itself end in quotes.
			for len(delimiter) > 1 && i+1 < len(text) && text[i+1] == quote {
				i++
			}
			return i
		}
	}
	return len(text)
}
