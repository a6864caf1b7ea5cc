package router

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// errInvalidURI is wrapped by the error for a malformed URI.
var errInvalidURI = errors.New("invalid URI")

// A lookup is one URI on its way through the tree. It lives on the stack.
type lookup struct {
	uri      string
	path     string // uri up to the query
	query    string
	fragment int // the index after "#"; 0 if there is none
	escaped  bool

	fragmentOps []op // the form of the fragment that matched
	captures    [maxCaptures]struct{ start, end int32 }
}

// The classes of byte that make split do more work. Most URIs have none of them.
const (
	classEscape  = 1 << iota // starts an escape
	classSection             // starts the query or the fragment
	classSuspect             // may make the URI invalid
)

var byteClasses = func() (m [256]uint8) {
	for c := range ' ' {
		m[c] = classSuspect
	}
	m['{'], m['}'], m[0x7F], m[0xC2] = classSuspect, classSuspect, classSuspect, classSuspect // C2 starts U+0080 to U+009F
	m['%'], m['?'], m['#'] = classEscape, classSection, classSection
	return m
}()

// split checks a URI and finds its sections.
func (l *lookup) split(uri string) error {
	var found uint8
	rest := uri
	for ; len(rest) >= 8; rest = rest[8:] {
		found |= byteClasses[rest[0]] | byteClasses[rest[1]] | byteClasses[rest[2]] | byteClasses[rest[3]] |
			byteClasses[rest[4]] | byteClasses[rest[5]] | byteClasses[rest[6]] | byteClasses[rest[7]]
	}
	for i := range len(rest) {
		found |= byteClasses[rest[i]]
	}
	l.uri, l.path, l.escaped = uri, uri, found&classEscape != 0
	if found&(classEscape|classSuspect) != 0 {
		if err := checkBytes(uri); err != nil {
			return err
		}
	}
	if found&classSection != 0 {
		if i := strings.IndexByte(uri, '#'); i >= 0 {
			l.path, l.fragment = uri[:i], i+1
		}
		if i := strings.IndexByte(l.path, '?'); i >= 0 {
			l.path, l.query = l.path[:i], l.path[i+1:]
		}
	}
	return nil
}

func checkBytes(uri string) error {
	for i := range len(uri) {
		switch c := uri[i]; {
		case byteClasses[c]&(classEscape|classSuspect) == 0:
		case c == '%':
			if !isEscape(uri, i) {
				return fmt.Errorf("%w: %q at byte %d: want two hex digits after %%, and %%25 for the sign itself",
					errInvalidURI, uri[i:min(i+3, len(uri))], i)
			}
		case c == '{' || c == '}':
			return fmt.Errorf("%w: %q at byte %d: want a value in place of each {variable} of a template, and %%7B and %%7D for the braces themselves", errInvalidURI, c, i)
		default:
			if r, _ := utf8.DecodeRuneInString(uri[i:]); unicode.IsControl(r) {
				return fmt.Errorf("%w: control character %U at byte %d: want it percent-encoded", errInvalidURI, r, i)
			}
		}
	}
	return nil
}

// nextField cuts the first key=value from a query.
func nextField(query string) (key, value, rest string) {
	key, rest = query, ""
	if i := strings.IndexByte(query, '&'); i >= 0 {
		key, rest = query[:i], query[i+1:]
	}
	if i := strings.IndexByte(key, '='); i >= 0 {
		key, value = key[:i], key[i+1:]
	}
	return key, value, rest
}

// equals reports whether raw, a piece of the URI, stands for text.
func (l *lookup) equals(raw, text string) bool {
	if l.escaped {
		return decodesTo(raw, text, false)
	}
	return raw == text
}

func (l *lookup) decode(raw string) string {
	if l.escaped {
		return unescape(raw)
	}
	return raw
}

// usualFileURI turns RFC 8089's other spellings of a local file, "file:/a" and
// "file://localhost/a", into "file:///a".
func usualFileURI(uri string) (string, bool) {
	for _, prefix := range [...]string{"file://localhost/", "file:/"} {
		if len(uri) >= len(prefix) && strings.EqualFold(uri[:len(prefix)], prefix) {
			if path := uri[len(prefix):]; !strings.HasPrefix(path, "/") {
				return "file:///" + path, true
			}
		}
	}
	return "", false
}
