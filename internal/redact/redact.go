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

// A Redactor masks secrets. Nil and the zero value know the usual names of
// secrets. Its fields are those of mask.Options, which converts to it.
type Redactor struct {
	SecretKeys   []string
	HarmlessKeys []string
	Off          bool
}

// New returns a Redactor with further keys to mask, and keys to leave alone.
func New(secretKeys, harmlessKeys []string) *Redactor {
	return &Redactor{SecretKeys: secretKeys, HarmlessKeys: harmlessKeys}
}

func (r *Redactor) isOff() bool { return r != nil && r.Off }

// Text masks free text, such as a message or a note. It keeps the line ends.
func (r *Redactor) Text(s string) string {
	if r.isOff() {
		return s
	}
	masked, _ := apply(s, r.newJudge().findInLines(s, prose))
	return masked
}

// Text masks free text by the default rules.
func Text(s string) string { return new(Redactor).Text(s) }

// Value masks one setting: all of it if its key gives it away, or else the secrets inside it.
func (r *Redactor) Value(key, value string) string {
	if !r.isOff() && isSecret(r.newJudge().key(key), value) {
		return Mask
	}
	return r.Text(value)
}

// JSON masks a JSON text, which stays valid and keeps its key order and its digits.
func (r *Redactor) JSON(text string) string {
	masked, _ := r.Resource("", text)
	return masked
}

// File masks the whole text of a file, and counts the masks. Names count only in a settings file.
func (r *Redactor) File(name, text string) (masked string, count int) {
	switch {
	case r.isOff():
		return text, 0
	case syntaxOf(name) != settings:
		return apply(text, r.newJudge().findInLines(text, formsOnly))
	}
	return r.Resource(name, text)
}

// Resource masks the text of the resource at uri by forms and by names, and
// counts the masks. In JSON it leaves alone a "next" that links to another page
// of that resource, which only repeats the caller's own query and must keep working.
func (r *Redactor) Resource(uri, text string) (masked string, count int) {
	path, _, _ := strings.Cut(uri, "?")
	switch {
	case r.isOff():
		return text, 0
	case json.Valid([]byte(text)):
		return apply(text, r.newJudge().findInJSON(text, path+"?"))
	}
	return apply(text, r.newJudge().findInLines(text, syntaxOf(unescape(path))))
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
func apply(text string, edits []edit) (edited string, count int) {
	if len(edits) == 0 {
		return text, 0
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
			count++
		}
		done = max(done, e.end)
	}
	b.WriteString(text[done:])
	return b.String(), count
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
