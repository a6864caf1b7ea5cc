package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A level says how strongly a key's name suggests that its value is a secret.
type level uint8

const (
	harmless level = iota // author, public_key: the name masks nothing
	possible              // key, session_id, token_file: masks what looks generated
	likely                // stripe_key, auth: also masks what is not made of words
	certain               // password, api_key: masks all but references to a secret
	always                // the host's keys: masks every value
)

// A suspicion is what a key's name says about its value.
type suspicion struct {
	level     level
	password  bool // People choose the value, so it may be short or a number.
	counts    bool // A number here is a count, as under "tokens".
	describes bool // The key is a fact about its parent, such as "type" or "name".
	exempt    bool // Its section does not count: it is a checksum, or the host wants it left alone.
}

// atMost returns s with its level lowered to limit. The host's keys keep theirs.
func (s suspicion) atMost(limit level) suspicion {
	if s.level != always {
		s.level = min(s.level, limit)
	}
	return s
}

// within returns the suspicion of a key inside a section whose own is parent.
func (s suspicion) within(parent suspicion) suspicion {
	switch {
	case s.exempt && parent.level != always, s.level >= parent.level:
		return s
	case s.describes:
		return suspicion{level: max(s.level, min(parent.level, possible))}
	}
	return parent
}

var (
	// These also match inside a longer word, as in PGPASSWORD and passwordagain.
	passwordWord  = regexp.MustCompile(`pa?ss?w(o?r)?[dt]|passphrase|passcode|pwd$|^(db|my?sql|pg|root|admin|user|smtp|ftp|ssh|store|key|require)pass$`)
	secretEndings = strings.Fields(`secret token credential`)

	passwordWords = set(`pass pw psk masterauth rootpw bindpw`)
	secretWords   = set(`pat jwt otp creds bearer mnemonic`)
	likelyWords   = set(`auth authorization authentication cookie key totp pepper`)
	possibleWords = set(`session sessionid sid jsessionid phpsessid salt seed hmac oauth recovery license licence`)
	// These are too common to count before another word.
	possibleAsLast = set(`api access admin code login encrypt fernet`)

	// Before "key" these make it certain, also when run together, as in apikey.
	secretKeyKinds = set(`api access secret private priv signing encryption master ssh auth app license licence
		account client session shared deploy hmac admin subscription service consumer crypto aes jwt`)
	// Before "key", "token", "pass" or "secret", these make it something else.
	otherKinds = set(`public pub publishable site host sort primary foreign unique partition index cache group lookup id
		name project issue object row hot shortcut modifier leader first second single multi render proxy fastcgi uwsgi
		page next continuation sync cancel cancellation eos bos pad unk sep cls mask special start end stop design
		pull from progress idempotency routing`)
	// After a secret's word these only say which one, or in what form.
	qualifiers = set(`prod production live dev development test staging stage local old new current default again confirm
		confirmation repeat value val plain plaintext raw text string str data b base hex hash hashed encrypted enc key code`)

	describingFirst = set(`max min num total has is use enable disable require allow show hide skip no`)
	describingLast  = set(`type kind name file filename path dir directory env var url uri endpoint count limit budget length
		size ttl timeout lifetime expiry expires expiration at in days hours minutes seconds ms policy format prefix suffix
		provider helper store method mode scope required enabled usage used duration interval threshold cost id ref header
		field label title description pattern regex re algorithm backend issuer audience class version namespace template
		message error placeholder hint param command cmd annotation selector hasher arn rotation rate time mtime address`)
	// A value under these is public, though it looks generated.
	publicIDs   = set(`client tenant app application project user account`)
	digestWords = set(`checksum sha md digest fingerprint integrity etag commit revision`)
)

// A judge is a Redactor with a memory, for one call. Texts repeat their keys.
type judge struct {
	secretKeys, harmlessKeys []string // as joinWords gives them
	known                    map[string]suspicion
}

const (
	maxKnownKeys = 4096
	maxKeyBytes  = 128 // Only the end of a longer key is judged.
)

func (r *Redactor) newJudge() *judge {
	j := &judge{known: map[string]suspicion{}}
	if r == nil {
		return j
	}
	for _, key := range r.SecretKeys {
		if key != "" {
			j.secretKeys = append(j.secretKeys, joinWords(key))
		}
	}
	for _, key := range r.HarmlessKeys {
		j.harmlessKeys = append(j.harmlessKeys, joinWords(key))
	}
	return j
}

// key judges a key by its words, so that apiKey, API-KEY and api_key are one
// name, while "keywords" and "tokenizer" are not secrets.
func (j *judge) key(key string) suspicion {
	key = key[max(0, len(key)-maxKeyBytes):]
	s, ok := j.known[key]
	if !ok {
		if len(j.known) == maxKnownKeys {
			clear(j.known)
		}
		s = j.judgeKey(key)
		j.known[key] = s
	}
	return s
}

func (r *judge) judgeKey(key string) suspicion {
	w := words(key)
	for _, name := range r.secretKeys {
		if name == key || hasRun(w, name) {
			return suspicion{level: always}
		}
	}
	if len(r.harmlessKeys) > 0 && slices.Contains(r.harmlessKeys, joinWords(key)) {
		return suspicion{exempt: true}
	}
	if len(w) == 0 {
		return suspicion{}
	}
	last := w[len(w)-1]
	if digestWords[last] || w[0] == "checksum" || len(w) > 1 && last == "id" && publicIDs[w[len(w)-2]] || strings.Contains(key, ".") && fileName.MatchString(key) {
		return suspicion{exempt: true}
	}
	if w[0] == "existing" { // In Helm charts these name a Kubernetes Secret, or a key in one.
		return suspicion{describes: true}
	}
	var best suspicion
	for i := range w {
		s := judgeWord(w, i)
		if s.level > best.level {
			best = s
		}
	}
	if describingFirst[w[0]] || describingLast[last] || describingLast[strings.TrimSuffix(last, "s")] {
		best = best.atMost(possible)
		best.describes = true
	}
	return best
}

// judgeWord judges the word at i by itself and its neighbours. In
// "stripe_key_live" the word "key" is likely, and "live" does not change that.
func judgeWord(w []string, i int) suspicion {
	word, before, after := strings.TrimSuffix(w[i], "s"), "", w[i+1:]
	if i > 0 {
		before = w[i-1]
	}
	kind, isKey := strings.CutSuffix(word, "key")
	endsWith := func(ending string) bool { return strings.HasSuffix(word, ending) }

	var s suspicion
	switch {
	case (word == "token" || word == "password") && slices.Equal(after, []string{"key"}): // It says where one is stored.
		s.level = likely
	case strings.Contains(w[i], "p") && passwordWord.MatchString(w[i]) && !strings.HasSuffix(w[i], "less"):
		return withTail(suspicion{level: certain, password: true}, after)
	case passwordWords[w[i]]:
		s = suspicion{level: certain, password: true}
	case word == "pin":
		s = suspicion{level: likely, password: true}
	case w[i] == "tokens" && (before != "" || len(after) > 0) && !secretKeyKinds[before]: // It is usually a count.
		s.level = likely
	case w[i] == "pat" && len(w) == 1: // In code it is a pattern.
		s.level = likely
	case word == "phrase" && possibleWords[before]:
		s.level = certain
	case slices.ContainsFunc(secretEndings, endsWith), secretWords[w[i]]:
		s.level = certain
	case isKey && (secretKeyKinds[kind] || kind == "" && secretKeyKinds[before]):
		s.level = certain
	case word == "key" && len(after) > 0 && describingLast[after[0]]: // A key's id or name is public.
		return suspicion{}
	case word == "key" && i == 0:
		s.level = possible
	case likelyWords[word]:
		s.level = likely
	case possibleAsLast[w[i]] && len(after) == 0:
		s.level = possible
	case possibleWords[word], isKey && len(kind) > 3:
		s.level = possible
	}
	s.counts = w[i] == "tokens"
	switch {
	case before == "id" && word == "token": // OpenID's
	case before == "primary" || before == "host": // Azure's, and a database's or ssh's
		s = s.atMost(possible)
	case otherKinds[before] && (word == "key" || word == "token" || word == "pas" || word == "secret"):
		return suspicion{}
	}
	return withTail(s, after)
}

// withTail lowers s if the words that follow may change the meaning, as in
// "token_issuer". Those in "token_prod" do not.
func withTail(s suspicion, after []string) suspicion {
	for _, word := range after {
		if !qualifiers[word] {
			return s.atMost(max(likely, s.level) - 1)
		}
	}
	return s
}

// words splits a key at punctuation, digits and changes of case, in lower case.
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
	// PassWord is one word.
	for i := 1; i < len(out); i++ {
		if out[i-1] == "pass" && (out[i] == "word" || out[i] == "phrase") {
			out = slices.Replace(out, i-1, i+1, "pass"+out[i])
		}
	}
	return out
}

// joinWords gives all spellings of a key one form. A key with no letters stays as it is.
func joinWords(key string) string {
	if joined := strings.Join(words(key), ""); joined != "" {
		return joined
	}
	return key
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
