package redact

import (
	"slices"
	"strings"
	"unicode"
)

// A key is judged by its words, so that apiKey, API-KEY and api_key are one
// name while "keywords" and "tokenizer" are not secrets. One secret word is
// enough (token_prod), unless the first or last word shows that the key only
// describes a secret (max_tokens, token_file).
var (
	// secretEndings also match words that were run together: PGPASSWORD.
	secretEndings = strings.Fields(`password passwd passphrase passcode secret token credential
		apikey accesskey secretkey privatekey privkey signingkey encryptionkey masterkey sshkey
		authkey appkey licensekey accountkey clientkey sessionkey sharedkey deploykey hmackey
		adminkey subscriptionkey servicekey`)
	// secretLast are too short or common to mean a secret before another word.
	secretLast = strings.Fields(`pass pwd pw pat jwt otp psk creds bearer auth authorization cookie`)
	// harmlessBefore come before a last word "key" or "pass" that is no secret.
	// Any other is taken for one, as in stripe_key: vendors cannot be listed.
	harmlessBefore = strings.Fields(`public pub sort primary foreign unique partition index cache group
		lookup id name project issue object row hot shortcut modifier leader first second single multi render`)
	// secretInQuery are harmless as settings but grant access in a URL.
	secretInQuery = strings.Fields(`key sig signature code hmac sessionid jsessionid ticket`)

	describingFirst = strings.Fields(`max min num total`)
	describingLast  = strings.Fields(`type kind name file filename path dir env var url uri endpoint
		count limit budget length size ttl timeout lifetime expiry expires expiration at days seconds
		policy format prefix provider helper store method mode scope required enabled usage used
		duration interval threshold cost`)
)

// words splits a key at punctuation, digits and changes of case.
func words(key string) []string {
	var out []string
	runes, start := []rune(key), 0
	cut := func(end, next int) {
		if end > start {
			out = append(out, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r):
			cut(i, i+1)
		case unicode.IsUpper(r) && i > start && unicode.IsLower(runes[i-1]):
			cut(i, i)
		case unicode.IsUpper(r) && i > start && i+1 < len(runes) && unicode.IsLower(runes[i+1]):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return out
}

// hasRun reports whether neighbouring words, joined, spell name or its plural.
func hasRun(words []string, name string) bool {
	for i := range words {
		rest := name
		for _, word := range words[i:] {
			after, ok := strings.CutPrefix(rest, word)
			if ok && after == "" || len(word) == len(rest)+1 && strings.TrimSuffix(word, "s") == rest {
				return true
			}
			if !ok {
				break
			}
			rest = after
		}
	}
	return false
}

func hasSecretWord(words []string) bool {
	for _, name := range secretEndings {
		ends := func(word string) bool { return strings.HasSuffix(strings.TrimSuffix(word, "s"), name) }
		if slices.ContainsFunc(words, ends) || hasRun(words, name) {
			return true
		}
	}
	return false
}

// A secrecy says which values of a key are masked.
type secrecy uint8

const (
	harmless      secrecy = iota
	secretStrings         // "tokens" may be a count
	secretScalars         // "auth" may be a section, with secrets of its own
	secretAll
)

func (r *Redactor) judge(key string) secrecy {
	w := words(key)
	if slices.Contains(r.secretKeys, key) || slices.ContainsFunc(r.secretKeys, func(name string) bool { return hasRun(w, name) }) {
		return secretAll
	}
	if len(w) == 0 || slices.Contains(r.harmlessKeys, joinWords(key)) {
		return harmless
	}
	last := w[len(w)-1]
	switch {
	case slices.Contains(describingFirst, w[0]), slices.Contains(describingLast, last):
		return harmless
	case hasSecretWord(w):
		if slices.Contains(w, "tokens") {
			return secretStrings
		}
		return secretAll
	case len(w) > 1 && slices.Contains(harmlessBefore, w[len(w)-2]) && (last == "key" || last == "pass"):
		return harmless
	case len(w) > 1 && last == "key":
		return secretStrings
	case last == "auth" || last == "authorization" || last == "cookie":
		return secretScalars
	case slices.Contains(secretLast, last):
		return secretAll
	}
	return harmless
}

func (r *Redactor) secretParam(key string, inQuery bool) bool {
	if s := r.judge(key); s != harmless {
		return inQuery || s != secretStrings || !strings.Contains(strings.ToLower(key), "tokens")
	}
	w := words(key)
	return inQuery && len(w) > 0 && slices.Contains(secretInQuery, w[len(w)-1]) &&
		(len(w) == 1 || w[len(w)-1] == "signature")
}
