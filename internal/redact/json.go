package redact

import (
	"encoding/json"
	"strings"
)

// The keys inside these objects are names, and not settings: a dependency
// called "secret" has a version, and a script called "reset-password" a command.
var nameMaps = set(`dependencies devDependencies dev-dependencies peerDependencies optionalDependencies peerDependenciesMeta
	requires overrides resolutions scripts exports imports bin files artifacts vocab added_tokens`)

// These are the private members of a JSON Web Key, which is an object with "kty".
var privateKeyParts = set(`d p q dp dq qi k`)

const quotedMask = `"` + Mask + `"`

// A walker finds the secrets in JSON that is known to be valid.
type walker struct {
	*judge
	text  string
	at    int
	edits []edit

	pagePrefix string // If set, a "next" that starts with it is not masked.
}

func (j *judge) findInJSON(text, pagePrefix string) []edit {
	w := walker{judge: j, text: text, pagePrefix: pagePrefix}
	w.value(suspicion{}, false)
	return w.edits
}

// next steps over spaces, commas and colons, and returns the byte after them.
func (w *walker) next() byte {
	for strings.IndexByte(spaces+",:", w.text[w.at]) >= 0 {
		w.at++
	}
	return w.text[w.at]
}

// A scalar is a string or a number, and its place in the text.
type scalar struct {
	text       string // decoded
	start, end int
	isNumber   bool
}

// value walks one value whose key has the given suspicion. The result is zero
// unless the value is a string or a number. Booleans, null and empty values
// are never masked, since they only say whether a secret is set.
func (w *walker) value(key suspicion, isNameMap bool) scalar {
	first := w.next()
	start, editsBefore := w.at, len(w.edits)
	switch first {
	case '{':
		w.object(key, isNameMap)
	case '[':
		w.array(key)
	default:
		v := w.scalar()
		w.maskScalar(key, v)
		return v
	}
	// A secret's object or list goes as a whole, since its keys may be secrets too.
	isEmpty := strings.Trim(w.text[start+1:w.at-1], spaces) == ""
	if key.level >= certain && len(w.edits) > editsBefore || key.level == always && !isEmpty {
		w.edits = append(w.edits[:editsBefore], edit{start, w.at, quotedMask})
	}
	return scalar{}
}

func (w *walker) scalar() scalar {
	start := w.at
	if w.text[start] != '"' {
		w.at += indexAny(w.text[start:], spaces+",]}")
		if isLetter(w.text[start]) {
			return scalar{}
		}
		return scalar{w.text[start:w.at], start, w.at, true}
	}
	for w.at++; w.text[w.at] != '"'; w.at++ {
		if w.text[w.at] == '\\' {
			w.at++
		}
	}
	w.at++
	text := w.text[start+1 : w.at-1]
	if strings.Contains(text, `\`) {
		var decoded string
		_ = json.Unmarshal([]byte(w.text[start:w.at]), &decoded) // It is valid, as all of the text is.
		text = decoded
	}
	return scalar{text, start, w.at, false}
}

// maskScalar masks all of v if its key gives it away, or else the secrets inside it.
func (w *walker) maskScalar(key suspicion, v scalar) {
	if isSecret(key, v.text) {
		w.edits = append(w.edits, edit{v.start, v.end, quotedMask})
		return
	}
	// A short string needs a sign to hold both a name and a secret.
	if v.isNumber || len(v.text) < 18 && !strings.ContainsAny(v.text, "=: ") || isDigest(v.text) {
		return
	}
	if masked, count := apply(v.text, w.findInLines(v.text, prose)); count > 0 {
		var quoted strings.Builder
		enc := json.NewEncoder(&quoted)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(masked) // A string always encodes.
		w.edits = append(w.edits, edit{v.start, v.end, strings.TrimSuffix(quoted.String(), "\n")})
	}
}

func (w *walker) object(parent suspicion, isNameMap bool) {
	// In {"name": "API_KEY", "value": "x"}, in either order, the name is the value's key.
	labels := make([]string, 0, 2)
	var labelled scalar
	var keyParts []edit
	isWebKey := false
	if parent.level < certain {
		parent = parent.atMost(possible) // "auth" may be a section, with a user's name in it.
	}
	for w.at++; w.next() != '}'; {
		name := w.scalar()
		if parent.level >= certain {
			w.maskScalar(suspicion{level: possible}, name)
		} else {
			w.maskScalar(suspicion{}, name)
		}
		if name.text == "next" && w.skipPageLink() {
			continue
		}
		key := w.key(name.text).within(parent)
		isFile := strings.Contains(name.text, "/") && !strings.Contains(name.text, ":")
		if isNameMap || isFile {
			key = key.atMost(possible)
		}
		v := w.value(key, nameMaps[name.text])
		switch {
		case name.text == "kty":
			isWebKey = true
		case privateKeyParts[name.text] && v.text != "" && len(keyParts) < len(privateKeyParts):
			keyParts = append(keyParts, edit{v.start, v.end, quotedMask})
		case isValueKey(name.text):
			labelled = v
		case isLabelKey(name.text) && !strings.Contains(v.text, " "):
			labels = append(labels, v.text)
		}
	}
	w.at++
	if isWebKey {
		w.edits = append(w.edits, keyParts...)
	}
	for _, label := range labels {
		if labelled.text != "" && isSecret(w.key(label), labelled.text) {
			w.edits = append(w.edits, edit{labelled.start, labelled.end, quotedMask})
		}
	}
}

// skipPageLink steps over the next value if it is a link to another page of the same resource.
func (w *walker) skipPageLink() bool {
	if w.pagePrefix == "" || w.next() != '"' || !strings.HasPrefix(w.text[w.at+1:], w.pagePrefix) {
		return false
	}
	w.scalar()
	return true
}

func isLabelKey(key string) bool {
	return strings.EqualFold(key, "name") || strings.EqualFold(key, "key") || strings.HasSuffix(key, "Key") || strings.HasSuffix(key, "Name")
}

func (w *walker) array(key suspicion) {
	item := key
	for w.at++; w.next() != ']'; {
		if w.text[w.at] == '"' && strings.HasPrefix(w.text[w.at+1:], "--") {
			item = key // This is the next flag, and not the value of the last.
		}
		v := w.value(item, false)
		item = key
		// In ["--token", "x"] the flag is the key of the next item.
		if strings.HasPrefix(v.text, "--") && !strings.ContainsAny(v.text, "= ") {
			item = w.key(v.text).within(key)
		}
	}
	w.at++
}
