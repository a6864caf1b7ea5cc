package redact

import (
	"slices"
	"strings"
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
	download  bool // It is about where packages come from, a URL that may have a token in its path.
	registry  bool // It is about a package registry.
	user      bool // It is a user's name, which a registry may take as the token.
	isPackage bool // It may be the name of a package, as jsonwebtoken is.
	setting   bool // It is surely a key with its value, and not a word in a sentence or in code.
}

var ownPassword = suspicion{level: certain, password: true}

// atMost returns s with its level lowered to limit. The host's keys keep theirs.
func (s suspicion) atMost(limit level) suspicion {
	if s.level != always {
		s.level = min(s.level, limit)
	}
	return s
}

func (s suspicion) ofSetting() suspicion {
	s.setting = true
	return s
}

// place returns only what s says of registries and downloads.
func (s suspicion) place() suspicion { return suspicion{download: s.download, registry: s.registry} }

// within returns the suspicion of a key inside a section whose own is parent.
func (s suspicion) within(parent suspicion) suspicion {
	download, registry := s.download || parent.download, s.registry || parent.registry
	switch {
	case s.user && registry:
		s.level = max(s.level, certain)
	case s.exempt && parent.level != always, s.level >= parent.level:
	case s.describes:
		s = suspicion{level: max(s.level, min(parent.level, possible))}
	default:
		s = parent
	}
	s.download, s.registry = download, registry
	return s
}

// A judge is a Redactor at work on one text.
type judge struct {
	secretKeys, harmlessKeys []string // as joinWords gives them

	// credit bounds the work on lines that are crowded with secrets' names, where
	// each byte is weighed again for each name. Each byte scanned earns one.
	credit int

	// Long texts repeat their keys. For a short one, remembering costs more than it saves.
	judged int
	recent *[64]judgedKey
}

type judgedKey struct {
	key string
	is  suspicion
}

var packageBytes = bytesOf(lowerCase + "-")

// maxKeyBytes is how much of the end of a key is judged.
const maxKeyBytes = 128

func (r *Redactor) newJudge() *judge {
	j := &judge{}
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
	if key == "" || len(key) == 1 && j.secretKeys == nil {
		return suspicion{}
	}
	key = key[max(0, len(key)-maxKeyBytes):]
	if j.recent == nil {
		if j.judged++; j.judged == len(j.recent) {
			j.recent = new([64]judgedKey)
		}
		return j.judgeKey(key)
	}
	slot := &j.recent[(len(key)*31+int(key[0])*7+int(key[len(key)-1]))%len(j.recent)]
	if slot.key != key {
		slot.key, slot.is = key, j.judgeKey(key)
	}
	return slot.is
}

func (j *judge) judgeKey(key string) suspicion {
	w := appendWords(make([]word, 0, 8), key)
	for _, name := range j.secretKeys {
		if name == key || hasRun(w, name) {
			return suspicion{level: always}
		}
	}
	exempt := suspicion{exempt: true}
	if len(j.harmlessKeys) > 0 && slices.Contains(j.harmlessKeys, joinWords(key)) {
		return exempt
	}
	if len(w) == 0 {
		return suspicion{}
	}
	first, last := w[0], w[len(w)-1]
	if last.is(digest) || first.text == "checksum" || key == "publicKeyToken" || len(w) > 1 && last.text == "id" && w[len(w)-2].is(hasPublicID) || isFileName(key) {
		return exempt
	}
	if first.text == "existing" { // In Helm charts these name a Kubernetes Secret, or a key in one.
		return suspicion{describes: true}
	}
	var best suspicion
	// npm's keys for a registry start with its address, as //host/:username does.
	download, registry := false, strings.HasPrefix(key, "//")
	for i := range w {
		if s := judgeWord(w, i); s.level > best.level {
			best = s
		}
		download, registry = download || w[i].is(namesDownload), registry || w[i].is(namesRegistry)
	}
	if first.is(describesIfFirst) || last.is(describesIfLast) {
		best = best.atMost(possible)
		best.describes = true
	}
	best.download, best.registry = download || registry, registry
	best.isPackage = best.level == certain && !best.password && len(key) > len("credentials") && packageBytes.all(key)
	best.user = last.text == "username" || last.text == "user" || last.text == "name" && len(w) > 1 && w[len(w)-2].text == "user"
	return best.within(suspicion{})
}

// judgeWord judges the word at i by itself and its neighbours. In
// "stripe_key_live" the word "key" is likely, and "live" does not change that.
func judgeWord(w []word, i int) suspicion {
	this, after := w[i], w[i+1:]
	if this.roles == 0 && len(this.text) <= 3 && this.text != "pwd" && this.text != "pin" {
		return suspicion{}
	}
	var before word
	if i > 0 {
		before = w[i-1]
	}
	one := strings.TrimSuffix(this.text, "s")
	kind, isKey := strings.CutSuffix(one, "key")

	var s suspicion
	switch {
	case (one == "token" || one == "password") && len(after) == 1 && after[0].text == "key": // It says where one is stored.
		s.level = likely
	case spellsPassword(this.text):
		return withTail(ownPassword, after)
	case this.is(passwordName):
		s = ownPassword
	case one == "pin":
		s = ownPassword.atMost(likely)
	case this.text == "tokens" && len(w) > 1 && !before.is(secretKind): // It is usually a count.
		s.level = likely
	case this.text == "pat" && len(w) == 1: // In code it is a pattern.
		s.level = likely
	case one == "phrase" && before.is(possibleName), one == "community" && before.is(hasPassword):
		s.level = certain
	case this.is(secretName), strings.HasSuffix(one, "secret"), strings.HasSuffix(one, "token"), strings.HasSuffix(one, "credential"):
		s.level = certain
	case isKey && (kind == "" && before.is(secretKind) || kind != "" && roles.of(kind)&secretKind != 0):
		s.level = certain
	case one == "key" && len(after) > 0 && after[0].is(describesIfLast): // A key's id or name is public.
		return suspicion{}
	case one == "key" && i == 0:
		s.level = possible
	case this.is(likelyName):
		s.level = likely
	case this.is(possibleName), this.is(possibleIfLast) && len(after) == 0, isKey && len(kind) > 3:
		s.level = possible
	default:
		s = judgeEnding(this.text)
	}
	s.counts = this.text == "tokens"
	switch {
	case s.level == harmless, before.text == "id" && one == "token": // OpenID's
	case before.text == "primary" || before.text == "host": // Azure's, and a database's or ssh's
		s = s.atMost(possible)
	case before.is(otherKind) && (one == "key" || one == "token" || this.text == "pass" || one == "secret"):
		return suspicion{}
	}
	return withTail(s, after)
}

// spellsPassword finds the words that count even inside a longer one, as in
// PGPASSWORD and passwordagain.
func spellsPassword(word string) bool {
	if strings.HasSuffix(word, "pwd") {
		return true
	}
	if len(word) < len("pswd") || !has(word, 'p') || strings.HasSuffix(word, "less") {
		return false
	}
	_, rest, _ := strings.Cut(word, "p")
	for ; rest != ""; _, rest, _ = strings.Cut(rest, "p") {
		for _, ending := range [...]string{"asswor", "asswd", "asswrd", "asword", "aswd", "sswd", "swd", "ssword", "assphrase", "asscode"} {
			if rest[0] == ending[0] && strings.HasPrefix(rest, ending) {
				return true
			}
		}
	}
	return false
}

// judgeEnding judges a name that is run together from an owner and a short word
// for a secret, as dbpass, bindpw and SNMP's rocommunity are.
func judgeEnding(word string) suspicion {
	for _, ending := range [...]string{"pass", "pw", "psk", "community", "creds", "auth"} {
		owner, found := strings.CutSuffix(word, ending)
		switch {
		case !found:
		case roles.of(owner)&hasPassword != 0:
			return ownPassword
		case roles.of(owner)&otherKind == 0:
			return suspicion{level: likely}
		}
	}
	return suspicion{}
}

// withTail lowers s if the words that follow may change the meaning, as in
// "token_issuer". Those in "token_prod" do not.
func withTail(s suspicion, after []word) suspicion {
	for _, w := range after {
		if !w.is(qualifier) {
			return s.atMost(max(likely, s.level) - 1)
		}
	}
	return s
}
