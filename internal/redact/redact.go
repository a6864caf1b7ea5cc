// Package redact masks secrets in JSON and in text.
package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Mask stands in for a secret. It is valid in every part of a URL.
const Mask = "***"

// A Redactor masks the values of secret keys and the credentials in URLs.
// The zero value knows the usual names of secrets.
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

// joinWords gives all spellings of a key one form. A key with no letters stays as it is.
func joinWords(key string) string {
	if joined := strings.Join(words(key), ""); joined != "" {
		return joined
	}
	return key
}

var nameMaps = strings.Fields("dependencies devDependencies dev-dependencies peerDependencies optionalDependencies files artifacts")

// File masks the whole text of a file with the given name, which may be "".
func (r *Redactor) File(name, text string) string {
	if masked, err := r.JSON(json.RawMessage(text)); err == nil && text != "" {
		return string(masked)
	}
	return r.Text(text)
}

// URI masks the credentials in a URI, such as those in its query.
func URI(uri string) string { return Text(uri) }

// JSON encodes v compactly, with its secrets masked. A json.RawMessage keeps
// its key order and the digits of its numbers.
func (r *Redactor) JSON(v any) (json.RawMessage, error) {
	data, err := encode(v)
	if err != nil {
		return nil, err
	}
	w := walker{Redactor: r, in: data, out: make([]byte, 0, len(data)), judged: map[string]secrecy{}}
	w.value(harmless, false)
	return w.out, nil
}

// encode returns v as compact JSON and a newline.
func encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return buf.Bytes(), err
}

// A walker copies JSON that is known to be valid and compact.
type walker struct {
	*Redactor
	in, out []byte
	judged  map[string]secrecy // lists repeat their keys
}

const maxJudged = 1024

func (w *walker) secrecy(key []byte) secrecy {
	s, ok := w.judged[string(key)]
	if !ok {
		s = w.judge(string(key))
		if len(w.judged) < maxJudged {
			w.judged[string(key)] = s
		}
	}
	return s
}

// value copies one value, and returns its text if it is a string.
func (w *walker) value(s secrecy, names bool) []byte {
	switch c := w.in[0]; {
	case w.hides(s):
		w.in = w.in[valueLen(w.in):]
		w.out = append(w.out, `"`+Mask+`"`...)
	case c == '{':
		w.object(names)
	case c == '[':
		w.array(s)
	case c == '"':
		return w.string()
	default:
		w.copy(valueLen(w.in))
	}
	return nil
}

// hides reports whether the next value is masked. Booleans, null and empty
// values never are: they only say whether a secret is set.
func (w *walker) hides(s secrecy) bool {
	if s == harmless {
		return false
	}
	switch w.in[0] {
	case 't', 'f', 'n':
		return false
	case '"':
		return w.in[1] != '"'
	case '{', '[':
		return s != secretScalars && w.in[1] != '}' && w.in[1] != ']'
	}
	return s != secretStrings
}

func (w *walker) object(names bool) {
	var label []byte // as in {"name": "API_KEY", "value": "..."}
	w.copy(1)
	for w.in[0] != '}' {
		if w.in[0] == ',' {
			w.copy(1)
		}
		key := w.string()
		w.copy(1)
		s := harmless
		if !names {
			s = w.secrecy(key)
		}
		if label != nil && bytes.EqualFold(key, []byte("value")) {
			s, label = max(s, w.secrecy(label)), nil
		}
		text := w.value(s, slices.Contains(nameMaps, string(key)))
		if bytes.EqualFold(key, []byte("name")) || bytes.EqualFold(key, []byte("key")) {
			label = text
		}
	}
	w.copy(1)
}

func (w *walker) array(all secrecy) {
	next := all
	w.copy(1)
	for w.in[0] != ']' {
		if w.in[0] == ',' {
			w.copy(1)
		}
		text := w.value(next, false)
		next = all
		if bytes.HasPrefix(text, []byte("--")) && !bytes.ContainsAny(text, "= ") && w.secrecy(text) == secretAll {
			next = secretScalars // as in ["--token", "..."]
		}
	}
	w.copy(1)
}

func (w *walker) string() []byte {
	n := stringLen(w.in)
	text := w.in[1 : n-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		var s string
		_ = json.Unmarshal(w.in[:n], &s) // valid, as all of the input is
		text = []byte(s)
	}
	if bytes.IndexByte(text, '@') >= 0 || bytes.IndexByte(text, '=') >= 0 || bytes.Contains(text, []byte(": ")) {
		if masked := w.Text(string(text)); masked != string(text) {
			quoted, _ := encode(masked)
			w.in, w.out = w.in[n:], append(w.out, quoted[:len(quoted)-1]...)
			return text
		}
	}
	w.copy(n)
	return text
}

func (w *walker) copy(n int) {
	w.in, w.out = w.in[n:], append(w.out, w.in[:n]...)
}

func stringLen(in []byte) int {
	i := 1
	for ; in[i] != '"'; i++ {
		if in[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func valueLen(in []byte) int {
	depth := 0
	for i := 0; ; i++ {
		switch in[i] {
		case '"':
			i += stringLen(in[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			depth--
		case ',', '\n':
			if depth == 0 {
				return i
			}
		}
	}
}
