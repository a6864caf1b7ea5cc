package yamljson

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// An Error is a fault in a document. It quotes no value, tag or anchor: a
// password that starts with ! or * is read as one.
type Error struct {
	Line  int
	Cause string
	Limit bool // the document may be valid, but passes one of the Limits
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError finds the line of a failure. The one in yaml.v3's message is
// where the enclosing block starts, often less one, and is sometimes missing.
// The right one is only in the parser's unexported state, so it is read by
// reflection; tests pin this to the library's version.
func syntaxError(err error, dec *yaml.Decoder, text string, limits Limits) *Error {
	state := func(path ...string) int {
		v := reflect.ValueOf(dec)
		for _, name := range append([]string{"parser"}, path...) {
			v = reflect.Indirect(v)
			if v.Kind() != reflect.Struct {
				return 0
			}
			v = v.FieldByName(name)
		}
		if !v.CanInt() {
			return 0
		}
		return int(v.Int())
	}
	e := &Error{Line: state("parser", "problem_mark", "line") + 1, Cause: errorPrefix.ReplaceAllString(err.Error(), "")}
	start := state("parser", "context_mark", "line") + 1
	switch offset := state("parser", "problem_offset"); {
	case strings.HasPrefix(e.Cause, "unknown anchor"):
		e.Line = state("event", "start_mark", "line") + 1
		e.Cause = "an alias has no anchor before it; quote a value that starts with *"
	case strings.HasPrefix(e.Cause, "exceeded max depth"):
		return depthError(e.Line, min(limits.MaxDepth, parserDepth))
	case offset > 0:
		e.Line = lineAt(text, min(offset, len(text)))
	case strings.HasPrefix(e.Cause, "could not find expected ':'"):
		e.Line = start
	case strings.Contains(e.Cause, "cannot start any token"):
		e.Cause += "; indent with spaces, and quote a value that starts with @, ` or %"
	case start < e.Line && (strings.Contains(e.Cause, "expected ',' or") || strings.Contains(e.Cause, "unexpected")):
		e.Cause += fmt.Sprintf(" (opened on line %d)", start)
	}
	if at := strayNoBreak.FindStringIndex(text); at != nil {
		if line := lineAt(text, at[0]); line == e.Line || line == e.Line-1 {
			e.Line, e.Cause = line, noBreakCause
		}
	}
	return e
}

// Text pasted from a web page has no-break spaces, which YAML takes for
// letters. As indentation or around a colon they break the syntax or, worse,
// make a key that no one looks for.
const (
	noBreak      = "\u00a0"
	noBreakCause = "a no-break space (U+00A0) stands where a space is due"
)

var strayNoBreak = regexp.MustCompile(`(?m)^ *-?` + noBreak + `|^[ -]*[\w.-]+:` + noBreak)

// hasStrayNoBreak checks a key, or a document that is one scalar.
func hasStrayNoBreak(n *yaml.Node) bool {
	return n.Style == 0 && strings.Contains(n.Value, noBreak) &&
		(strings.HasSuffix(n.Value, noBreak) || strayNoBreak.MatchString(n.Value))
}

// parserDepth is yaml.v3's own limit.
const parserDepth = 10000

func depthError(line, limit int) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf("nested deeper than the limit of %d levels", limit), Limit: true}
}
