package redact

import "strings"

// A word is a part of a key, in lower case.
type word struct {
	text  string
	roles role
}

func (w word) is(r role) bool { return w.roles&r != 0 }

// A role is something that a word can say about its key. A word may have several.
type role uint16

const (
	listed role = 1 << iota // all that most sets say
	passwordName
	secretName
	likelyName
	possibleName
	possibleIfLast // too common to count before another word
	hasPassword    // run together with "pass" or "pw", it makes a password's name
	secretKind     // before "key" it makes that certain
	otherKind      // before "key", "token", "pass" or "secret" it makes that something else
	qualifier      // after a secret's word it only says which one, or in what form
	describesIfFirst
	describesIfLast
	hasPublicID
	digest
	namesDownload
	namesRegistry
)

var roles = func() *wordSet {
	all := wordsOf("")
	for r, list := range map[role]string{
		passwordName:   `pass pw psk`,
		secretName:     `pat jwt otp creds bearer mnemonic`,
		likelyName:     `auth authorization authentication cookie key totp pepper community`,
		possibleName:   `session sessionid sid jsessionid phpsessid salt seed hmac oauth recovery license licence`,
		possibleIfLast: `api access admin code login encrypt fernet`,
		hasPassword: `db sql mysql msql pg redis ldap mail root admin user smtp imap ftp ssh vpn wifi wpa store keystore key
			require bind master ro rw snmp trap`,
		secretKind: `api access secret private priv signing encryption master ssh auth app license licence
			account client session shared preshared deploy hmac admin subscription service consumer crypto aes jwt`,
		otherKind: `public pub publishable site host sort primary foreign unique partition index cache group lookup id
			name project issue object row hot shortcut modifier leader first second single multi render proxy fastcgi uwsgi
			page next continuation sync cancel cancellation eos bos pad unk sep cls mask special start end stop design
			pull from progress idempotency routing authorized by com sur over under tres encom sub low high band no`,
		qualifier: `prod production live dev development test staging stage local old new current default again confirm
			confirmation repeat value val plain plaintext raw text string str data bytes b base hex hash hashed encrypted enc key code`,
		describesIfFirst: `max min num total has is use enable disable require allow show hide skip no generate rotate forgot invalid incorrect missing`,
		describesIfLast: `type kind name file filename path dir directory env var url uri endpoint count limit budget length
			size ttl timeout lifetime expiry expires expiration at in days hours minutes seconds ms policy format prefix suffix
			provider helper store method mode scope required enabled usage used duration interval threshold cost id ref header
			field label title description pattern regex re algorithm backend issuer audience class version namespace template
			message error placeholder hint param command cmd annotation selector hasher arn rotation rate time mtime address`,
		hasPublicID:   `client tenant app application project user account`,
		digest:        `checksum sha md digest fingerprint integrity etag commit revision`,
		namesRegistry: `registry registries`,
		namesDownload: `index indexes mirror mirrors goproxy source resolved tarball`,
	} {
		for text := range strings.FieldsSeq(list) {
			all.add(text, r)
			if plural := r & (likelyName | possibleName | describesIfLast); plural != 0 {
				all.add(text+"s", plural)
			}
		}
	}
	return all
}()

var plainKeyBytes = bytesOf(alnum + " _-./:")

// isSmall takes any letter outside ASCII for a small one.
func isSmall(c byte) bool { return lowers[c] || c >= 0x80 }

// appendWords splits a key at punctuation, digits and changes of case.
func appendWords(words []word, key string) []word {
	lower := key
	switch {
	case !plainKeyBytes.all(key):
		if lower = strings.ToLower(key); len(lower) != len(key) { // A few letters change their length.
			key = lower
		}
	case uppers.some(key):
		lower = string(appendLower(make([]byte, 0, maxKeyBytes), key))
	}
	for start := 0; start < len(key); {
		end := start + uppers.span(key[start:])
		switch {
		case end-start <= 1:
			for end < len(key) && isSmall(key[end]) {
				end++
			}
		case end < len(key) && lowers[key[end]]: // The last capital starts the next word.
			end--
		}
		if end > start {
			words = appendWord(words, lower[start:end])
		}
		start = max(end, start+1)
	}
	return words
}

// appendWord joins the halves of PassWord, and parts those of tokenprod and secretkeybase.
func appendWord(words []word, text string) []word {
	if len(text) < len("word") {
		return append(words, word{text, roles.of(text)})
	}
	if last := len(words) - 1; last >= 0 && words[last].text == "pass" && (text == "word" || text == "phrase") {
		return append(words[:last], word{text: "pass" + text})
	}
	for _, stem := range [...]string{"secret", "token", "key"} {
		if len(text) < len(stem)+len("dev") {
			continue
		}
		if at := strings.Index(text, stem); at >= 0 && (at > 0 || stem != "key" || text == "keybase") {
			head, tail := text[:at+len(stem)], text[at+len(stem):]
			if roles.of(tail)&(qualifier|describesIfLast) != 0 || strings.HasPrefix(tail, "key") {
				return appendWord(append(words, word{head, roles.of(head)}), tail)
			}
		}
	}
	return append(words, word{text, roles.of(text)})
}

// joinWords gives all spellings of a key one form. A key with no letters stays as it is.
func joinWords(key string) string {
	var joined strings.Builder
	for _, w := range appendWords(make([]word, 0, 8), key) {
		joined.WriteString(w.text)
	}
	if joined.Len() == 0 {
		return key
	}
	return joined.String()
}

// hasRun reports whether neighbouring words, joined, spell name or its plural.
func hasRun(words []word, name string) bool {
	for i := range words {
		rest := name
		for _, w := range words[i:] {
			after, ok := strings.CutPrefix(rest, w.text)
			if ok && after == "" || len(w.text) == len(rest)+1 && strings.TrimSuffix(w.text, "s") == rest {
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
