// Package redact masks secrets in JSON, files, diffs and messages, by one set
// of rules.
//
// Some secrets are known by their form alone: the credentials in a URL
// (urls.go), private keys (pem.go) and vendors' tokens (tokens.go). For the
// rest, a key's name gives a level of suspicion (keys.go), and the shape of its
// value decides at that level (values.go). Pairs of key and value come from JSON
// (json.go) or from lines of text (scan.go, assign.go and blocks.go).
//
// Package resources imports this one, so it uses only the standard library.
package redact

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Mask stands in for a secret. It is valid in every part of a URL.
const Mask = "***"

// A Redactor masks secrets. The zero value knows the usual names of secrets.
// It is safe for concurrent use.
type Redactor struct {
	secretKeys, harmlessKeys []string // as joinWords gives them
}

// New returns a Redactor with further keys to mask, and keys to leave alone.
func New(secretKeys, harmlessKeys []string) *Redactor {
	r := new(Redactor)
	for _, key := range secretKeys {
		if key != "" {
			r.secretKeys = append(r.secretKeys, joinWords(key))
		}
	}
	for _, key := range harmlessKeys {
		r.harmlessKeys = append(r.harmlessKeys, joinWords(key))
	}
	return r
}

// Text masks free text, such as a message or a note. It keeps the line ends.
func (r *Redactor) Text(s string) string { return r.newJudge().maskLines(s, prose) }

// Text masks free text by the default rules.
func Text(s string) string { return new(Redactor).Text(s) }

// Value masks one setting: all of it if its key gives it away, or else the secrets inside it.
func (r *Redactor) Value(key, value string) string {
	j := r.newJudge()
	if isSecret(j.key(key), value) {
		return Mask
	}
	return j.maskLines(value, prose)
}

// File masks the whole text of a file. The name, which may be "", tells source
// code from settings: only in a settings file is "token: abc" a secret without
// quotes. Valid JSON stays valid, and keeps its key order and its digits.
func (r *Redactor) File(name, text string) string {
	if json.Valid([]byte(text)) {
		return r.newJudge().maskJSON(text, "")
	}
	return r.newJudge().maskLines(text, syntaxOf(name))
}

// Resource masks the text of the resource at uri, as [Redactor.File] does. In
// JSON it leaves alone a "next" that links to another page of that resource,
// which only repeats the caller's own query and must keep working.
func (r *Redactor) Resource(uri, text string) string {
	path, _, _ := strings.Cut(uri, "?")
	if json.Valid([]byte(text)) {
		return r.newJudge().maskJSON(text, path+"?")
	}
	return r.newJudge().maskLines(text, syntaxOf(unescape(path)))
}

var queryValue = regexp.MustCompile(`=[^&#]+`)

// URI masks a URI for a log. It masks what [Text] does, and also each query
// value that looks generated, whatever its key.
func URI(uri string) string {
	path, query, hasQuery := strings.Cut(Text(uri), "?")
	if !hasQuery {
		return path
	}
	return path + "?" + queryValue.ReplaceAllStringFunc(query, func(match string) string {
		if looksGenerated(unescape(match[1:])) {
			return "=" + Mask
		}
		return match
	})
}

// An edit replaces the bytes from start to end of a text.
type edit struct {
	start, end int
	with       string
}

// apply makes the edits. Where they overlap, the one that starts first covers
// them all. Of two that start together, the one that was added last does.
func apply(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	slices.Reverse(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, e := range edits {
		if e.start >= done {
			b.WriteString(text[done:e.start])
			b.WriteString(e.with)
		}
		done = max(done, e.end)
	}
	b.WriteString(text[done:])
	return b.String()
}

// indexAny is strings.IndexAny with the end of s in place of -1.
func indexAny(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

// clip returns at most the first n bytes of s.
func clip(s string, n int) string { return s[:min(len(s), n)] }

// set returns the words of a list.
func set(list string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
