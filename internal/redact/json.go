package redact

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	// The keys inside these objects are names, and not settings: a dependency
	// called "secret" has a version, and a script called "reset-password" a command.
	nameMaps = wordsOf(`peerdependenciesmeta requires overrides resolutions catalog scripts exports imports bin files artifacts vocab added_tokens`)
	// The same holds for these, where the value is a list or an object.
	nameGroups = wordsOf(`features patch sources extras dependency-groups`)

	// These are the private members of a JSON Web Key, which is an object with "kty".
	privateKeyParts = wordsOf(`d p q dp dq qi k`)

	jsonGaps    = bytesOf(white + ",:")
	stringStops = bytesOf("\"\\\n")
	numberBytes = bytesOf(decimal + "+-.eE")
)

const maxJSONDepth = 10_000

// A walker finds the secrets in JSON. It checks only as much of the syntax as
// it needs to tell keys from values.
type walker struct {
	*judge
	text    string
	at      int
	depth   int
	invalid bool
	spans   []Span
	inner   scanner // for the text inside strings

	pagePrefix string // If set, a "next" that starts with it is not masked.
}

// find returns the secrets, and whether the text is JSON.
func (w *walker) find(root suspicion) (spans []Span, isJSON bool) {
	w.value(root, "")
	return w.spans, !w.invalid && spaces.all(w.text[w.at:])
}

// next steps over spaces, commas and colons, and returns the byte after them, or 0.
func (w *walker) next() byte {
	w.at += jsonGaps.span(w.text[w.at:])
	if w.at == len(w.text) || w.invalid {
		w.invalid = true
		return 0
	}
	return w.text[w.at]
}

// A scalar is a string or a number, and its place in the text.
type scalar struct {
	text string // decoded
	Span
}

// value walks the value of the named key. The result is zero unless the value
// is a string or a number. Booleans, null and empty values are never masked,
// since they only say whether a secret is set.
func (w *walker) value(key suspicion, name string) scalar {
	first := w.next()
	if first != '{' && first != '[' {
		v := w.scalar()
		w.maskScalar(key, v)
		return v
	}
	start, spansBefore := w.at, len(w.spans)
	w.at++
	w.depth++
	w.invalid = w.depth > maxJSONDepth
	isEmpty := w.next() == first+2 // } or ]
	if first == '{' {
		w.object(key, name)
	} else {
		w.array(key)
	}
	if w.invalid {
		return scalar{}
	}
	w.at++
	w.depth--
	// A secret's object or list goes as a whole, since its keys may be secrets too.
	if key.level >= certain && len(w.spans) > spansBefore || key.level == always && !isEmpty {
		w.spans = append(w.spans[:spansBefore], Span{start, w.at, true})
	}
	return scalar{}
}

func (w *walker) scalar() scalar {
	start, rest := w.at, w.text[w.at:]
	if !strings.HasPrefix(rest, `"`) {
		word := rest[:lowers.span(rest)]
		if word == "true" || word == "false" || word == "null" {
			w.at += len(word)
			return scalar{}
		}
		w.at += numberBytes.span(rest)
		w.invalid = w.invalid || word != "" || w.at == start
		return scalar{w.text[start:w.at], Span{start, w.at, true}}
	}
	end, hasEscape := 1+stringStops.index(rest[1:]), false
	for end+1 < len(rest) && rest[end] == '\\' {
		end, hasEscape = end+2+stringStops.index(rest[end+2:]), true
	}
	if end == len(rest) || rest[end] != '"' {
		w.invalid = true
		return scalar{}
	}
	w.at += end + 1
	text := rest[1:end]
	if hasEscape {
		text = decode(text)
	}
	return scalar{text, Span{start, w.at, true}}
}

// decode undoes the escapes in the inside of a string.
func decode(raw string) string {
	text := make([]byte, 0, len(raw))
	for raw != "" {
		plain := backslashes.index(raw)
		text, raw = append(text, raw[:plain]...), raw[plain:]
		if raw != "" {
			char, n := escapeAt(raw)
			text, raw = utf8.AppendRune(text, char), raw[n:]
		}
	}
	return string(text)
}

// escapeAt returns the character of the escape that raw starts with, and the escape's length.
func escapeAt(raw string) (char rune, n int) {
	if i := strings.IndexByte("bfnrt", raw[1]); i >= 0 {
		return rune("\b\f\n\r\t"[i]), 2
	}
	if raw[1] == 'u' && len(raw) >= 6 {
		if number, err := strconv.ParseUint(raw[2:6], 16, 16); err == nil {
			return rune(number), 6
		}
	}
	return rune(raw[1]), 2
}

// maskScalar masks all of v if its key gives it away, or else the secrets inside it.
func (w *walker) maskScalar(key suspicion, v scalar) {
	if isSecret(key, v.text) {
		w.spans = add(w.spans, v.Span)
		return
	}
	// A short string needs a sign to hold both a name and a secret.
	if len(v.text) < 4 || len(v.text) < shortestToken && !beforeNearby.some(v.text) || w.text[v.Start] != '"' || isDigest(v.text) {
		return
	}
	w.inner = scanner{judge: w.judge, text: v.text, spans: w.inner.spans[:0]}
	w.inner.scanAll()
	if key.download {
		w.inner.spans = append(w.inner.spans, generatedInURLs(v.text)...)
	}
	// The offsets are in the decoded text, so go through both in step.
	raw, decoded := v.Start+1, 0
	rawOffset := func(offset int) int {
		for decoded < offset {
			n, size := 1, 1
			if w.text[raw] == '\\' {
				var char rune
				char, n = escapeAt(w.text[raw : v.End-1])
				size = len(string(char))
			}
			raw, decoded = raw+n, decoded+size
		}
		return raw
	}
	for _, span := range merge(w.inner.spans) {
		w.spans = add(w.spans, Span{Start: rawOffset(span.Start), End: rawOffset(span.End)})
	}
}

// object walks the members of the object that is the value of the named key.
func (w *walker) object(parent suspicion, parentName string) {
	// In {"name": "API_KEY", "value": "x"}, in either order, the name is the value's key.
	var label suspicion
	var labelled scalar
	var keyParts []Span
	isWebKey := false
	ofNames := suspicion{level: possible}
	if parent.level < certain {
		parent = parent.atMost(possible) // "auth" may be a section, with a user's name in it.
		ofNames.level = harmless
	}
	for w.next() == '"' {
		name := w.scalar()
		key := w.key(name.text).within(parent).ofSetting()
		ofNames.download = key.download
		w.maskScalar(ofNames, name)
		if name.text == "next" && w.skipPageLink() {
			continue
		}
		if key.level > possible && w.isName(name.text, parentName) {
			key = key.atMost(possible)
		}
		childName := name.text
		if parentName == "overrides" { // npm's nest, with packages' names at every depth.
			childName = parentName
		}
		v := w.value(key, childName)
		switch {
		case v.text == "":
		case name.text == "kty":
			isWebKey = true
		case isWebKeyPart(name.text, v.text):
			keyParts = append(keyParts, v.Span)
		case isValueKey(name.text):
			labelled = v
		case isLabelKey(name.text) && !has(v.text, ' '):
			label = label.within(w.key(v.text))
		}
	}
	w.invalid = w.next() != '}'
	if isWebKey {
		w.spans = append(w.spans, keyParts...)
	}
	if isSecret(label.ofSetting(), labelled.text) {
		w.spans = append(w.spans, labelled.Span)
	}
}

func isWebKeyPart(name, value string) bool { return len(value) > 4 && privateKeyParts.has(name) }

// isName reports whether the key of the next value names a file or a package.
func (w *walker) isName(key, parent string) bool {
	isFile := has(key, '/') && !has(key, ':')
	return isFile || nameMaps.has(parent) || strings.HasSuffix(parent, "ependencies") || nameGroups.has(parent) && openers[w.next()]
}

// skipPageLink steps over the next value if it is a link to another page of the same resource.
func (w *walker) skipPageLink() bool {
	if w.pagePrefix == "" || w.next() != '"' || !strings.HasPrefix(w.text[w.at+1:], w.pagePrefix) {
		return false
	}
	w.scalar()
	return true
}

func (w *walker) array(key suspicion) {
	item := key
	for w.next() != ']' && !w.invalid {
		if strings.HasPrefix(w.text[w.at:], `"--`) {
			item = key // This is the next flag, and not the value of the last.
		}
		v := w.value(item, "")
		item = key
		// In ["--token", "x"] the flag is the key of the next item.
		if strings.HasPrefix(v.text, "--") && nameBytes.all(v.text) {
			item = w.key(v.text).within(key)
		}
	}
}
