// Package redact masks secrets in JSON, files, diffs and messages, by one set
// of rules.
//
// Some secrets are known by their form alone: the credentials in a URL
// (urls.go), private keys (pem.go) and vendors' tokens (tokens.go). For the
// rest, a key's name gives a level of suspicion (keys.go), and the shape of its
// value decides at that level (values.go). Pairs of key and value come from JSON
// (json.go) or from lines of text (scan.go, assign.go, commands.go, blocks.go).
//
// Every byte that is served passes through here, so no text may be slow: there
// are no regular expressions, and each look ahead or back is bounded.
//
// Package resources imports this one, so it uses only the standard library.
package redact

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Mask stands in for a secret. It is valid in every part of a URL.
const Mask = "***"

// Reach is the furthest that a byte can be from the signs that show it to be
// part of a secret, in a file that is not a settings file.
const Reach = 64 << 10

// A Redactor masks secrets. Nil and the zero value know the usual names of
// secrets. Its fields are those of mask.Options, which converts to it.
type Redactor struct {
	SecretKeys   []string
	HarmlessKeys []string
	Off          bool
}

// Masks reports whether r masks anything.
func (r *Redactor) Masks() bool { return r == nil || !r.Off }

// Text masks free text, such as a message or a note. It keeps the line ends.
func (r *Redactor) Text(s string) string {
	if !r.Masks() {
		return s
	}
	return apply(s, merge(r.newJudge().findInLines(s, prose)))
}

// Text masks free text by the default rules.
func Text(s string) string { return new(Redactor).Text(s) }

// ForLog masks a URL, a URI or a message for a log. It masks what [Text] does,
// and also whatever looks generated in the path or the query of a URL.
func ForLog(s string) string {
	return apply(s, merge(append(new(judge).findInLines(s, prose), generatedInURLs(s)...)))
}

// Value masks one setting: all of it if its key gives it away, or else the secrets inside it.
func (r *Redactor) Value(key, value string) string {
	if r.Masks() && isSecret(r.newJudge().key(key).ofSetting(), value) {
		return Mask
	}
	return r.Text(value)
}

// JSON masks a JSON text, which stays valid and keeps its key order and its digits.
func (r *Redactor) JSON(text string) string {
	masked, _ := r.Resource("", text)
	return masked
}

// Resource masks the text of the resource at uri by forms and by names, and
// counts the masks. In JSON it leaves alone a "next" that links to another page
// of that resource, which only repeats the caller's own query and must keep working.
func (r *Redactor) Resource(uri, text string) (masked string, count int) {
	if !r.Masks() {
		return text, 0
	}
	name, _, _ := strings.Cut(uri, "?")
	w := walker{judge: r.newJudge(), text: text, pagePrefix: name + "?"}
	spans, isJSON := w.find(w.key(path.Base(name)).place())
	if !isJSON {
		spans = w.findInLines(text, syntaxOf(unescape(name)))
	}
	spans = merge(spans)
	return apply(text, spans), len(spans)
}

// File masks the text of a file where [Redactor.Spans] says, and counts the
// masks. Each line keeps its number, and valid JSON stays valid. All that it
// adds to the text is masks, and quotes around them.
func (r *Redactor) File(name, text string) (masked string, count int) {
	spans := r.Spans(name, text)
	return apply(text, spans), len(spans)
}

// Spans returns the secrets in the text of a file, in order. Names count only in
// a settings file, of which it needs the whole text. For any other file, a part
// with [Reach] bytes on each side will do.
func (r *Redactor) Spans(name, text string) []Span {
	switch {
	case !r.Masks():
		return nil
	case !IsSettings(name):
		return merge(r.newJudge().findInLines(text, formsOnly))
	}
	w := walker{judge: r.newJudge(), text: text}
	spans, isJSON := w.find(suspicion{})
	if !isJSON {
		spans = w.findInLines(text, settings)
	}
	return merge(spans)
}

// IsSettings reports whether a name is that of a settings file.
func IsSettings(name string) bool { return syntaxOf(name) == settings }

// A Span is the bytes of a text from Start to End that are a secret.
type Span struct {
	Start, End int
	isJSON     bool // It is a whole JSON value, so its mask needs quotes.
}

// add appends a span. To bound memory, past a million the last one grows to cover the rest.
func add(spans []Span, s Span) []Span {
	if len(spans) < 1<<20 {
		if len(spans) == cap(spans) {
			spans = slices.Grow(spans, len(spans)) // append would copy them more often
		}
		return append(spans, s)
	}
	last := &spans[len(spans)-1]
	last.Start, last.End = min(last.Start, s.Start), max(last.End, s.End)
	return spans
}

// merge sorts spans, and joins those that overlap.
func merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Compare(b.End, a.End)
	})
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.Start < merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// apply puts a mask for each of the merged spans, and keeps their line ends.
func apply(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, s := range spans {
		b.WriteString(text[done:s.Start])
		if s.isJSON {
			b.WriteString(`"` + Mask + `"`)
		} else {
			b.WriteString(Mask)
		}
		for _, c := range []byte(text[s.Start:s.End]) {
			if lineEnds[c] {
				b.WriteByte(c)
			}
		}
		done = s.End
	}
	b.WriteString(text[done:])
	return b.String()
}
