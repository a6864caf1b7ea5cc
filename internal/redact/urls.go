package redact

import (
	"net/url"
	"strings"
)

// This file does not use url.Parse. The URLs that people get wrong, such as one
// with an unescaped password, hold secrets too.

const (
	// maxPassword bounds the search for the end of an unescaped password.
	maxPassword = 512
	// maxUserInfo leaves room for a password that is a long token.
	maxUserInfo = 8 << 10
)

var (
	addressEnds   = bytesOf(white + quoteMark + `<>\`)
	authorityEnds = bytesOf(white + "/?#")
	hostEnds      = bytesOf(white + `/?#"'`)
	afterURL      = bytesOf(`.,;:)]>\` + quoteMark)
	pathEnds      = bytesOf("?#)")
	pairEnds      = bytesOf("?&;#")
	valueEnds     = bytesOf(white + "&;#\"`<")
	afterValue    = bytesOf(`')\,`)
	weighedEnds   = bytesOf(white + "?&;#\"`<")
	userBytes     = bytesOf(alnum + "_.%+-")
	urlPathBytes  = bytesOf(alnum + "_.%+-/~@")
	beforeUser    = bytesOf("=(,")
	segmentEnds   = bytesOf("/?&=#;,|)")

	// Manuals show the form with these.
	formsOfUserInfo = wordsOf(`username:password redacted:redacted ...`)
	// These take user:thing@host with no secret in it.
	addressSchemes = wordsOf(`mailto acct sip xmpp npm patch`)
	beforeCommit   = wordsOf(`blob tree commit raw archive rev ref tag`)
	// These are harmless as settings, but grant access in a URL's query.
	secretInQuery = wordsOf(`key sig signature x-amz-signature x-goog-signature oauth_signature code hmac sessionid jsessionid ticket`)
)

// scanURLs masks the credentials in the URLs in a part of the text.
func (s *scanner) scanURLs(start, end int) {
	text := s.text[:end]
	scanned := start // the end of the last query
	for at := after(text, start, "://"); at >= 0; {
		next := after(text, at, "://")
		rest := text[at:]
		if next >= 0 {
			rest = text[at : next-len("://")]
		}
		s.scanWebhook(at, pathEnds.upTo(addressEnds.upTo(rest)))
		s.scanUserInfo(at, clip(rest, maxUserInfo))
		if at > scanned {
			scanned = s.scanQuery(text, at)
		}
		at = next
	}
	// A log has URLs with no scheme or host. In code, a ? may be an operator.
	for at := after(text, start, "?"); at >= 0; at = after(text, at, "?") {
		lead := text[max(start, at-maxPassword) : at-1]
		if has(lead[len(urlPathBytes.trimRight(lead)):], '/') {
			at = max(at, s.scanQuery(text, at-1))
		}
	}
	for at := after(text, start, "@"); at >= 0; at = after(text, at, "@") {
		from := at - len(wordEnds.afterLast(text[max(start, at-maxPassword):at]))
		at += wordEnds.index(clip(text[at:], maxPassword))
		if word := text[from:at]; !strings.Contains(word, "://") {
			user, to := bareUserInfo(word)
			s.mask(from+user, from+to)
		}
	}
}

// after returns the offset that follows the next mark in text from an offset, or -1.
func after(text string, from int, mark string) int {
	i := strings.Index(text[from:], mark)
	if i < 0 {
		return -1
	}
	return from + i + len(mark)
}

// scanUserInfo masks the user info at the start of rest, which follows a scheme.
func (s *scanner) scanUserInfo(at int, rest string) {
	n := userInfoLen(lineEnds.upTo(rest))
	if n <= 0 {
		return
	}
	user, password, hasPassword := strings.Cut(rest[:n], ":")
	isSSH := strings.HasSuffix(s.text[:at], "ssh://") || strings.HasSuffix(s.text[:at], "ssh+git://")
	switch {
	case !hasPassword && isFilledIn(user), isFilledIn(password) && !looksGenerated(user):
	case formsOfUserInfo.has(rest[:n]):
	case !isSSH: // The user name is often the token, so it goes too.
		s.mask(at, at+n)
	case hasPassword:
		s.mask(at+len(user)+1, at+n)
	}
}

// isFilledIn reports whether a part of a URL is filled in later, as ${TOKEN} is.
func isFilledIn(part string) bool { return isVariable(clip(part, maxValueBytes)) }

// scanWebhook masks the generated end of a webhook's address, which starts at the given offset.
func (s *scanner) scanWebhook(at int, address string) {
	last := strings.LastIndexByte(address, '/') + 1
	if last == 0 {
		return
	}
	isWebhook := strings.HasPrefix(address, "hooks.") || strings.Contains(address[:last], "/webhook") || strings.Contains(address[:last], "/hooks/")
	if isWebhook && looksGenerated(address[last:]) {
		s.mask(at+last, at+len(address))
	}
}

// userInfoLen returns the index of the @ that ends the user info at the start
// of s, or -1. It is 6 for "u:p/w#@h.io/a".
func userInfoLen(s string) int {
	if !has(s, '@') {
		return -1
	}
	authority := authorityEnds.upTo(s)
	if quote := quotes.index(authority); quote < len(authority) && !has(authority[:quote], ':') {
		authority, s = authority[:quote], s[:quote]
	}
	at := strings.LastIndexByte(authority, '@')
	host := authority[at+1:]
	rest := clip(s[len(authority):], maxPassword)
	needsHost := false
	switch {
	case !hasPlainPort(host): // user:pass/word@host
	case at >= 0 && has(authority[:at], ':') && !isLikelyHost(host): // user:p@ss/word@host
		rest = spaces.upTo(rest)
	case at < 0 && has(host, ':') && !has(host, '.') && !strings.HasPrefix(host, "localhost:"): // user:1234/word@host
		rest, _, _ = strings.Cut(spaces.upTo(rest), "=")
		needsHost = true
	default:
		return at
	}
	later := strings.LastIndexByte(rest, '@')
	if later < 0 {
		return at
	}
	// After a slash the @ may begin a scope instead, as in host/@scope/name.
	needsHost = needsHost || later > 0 && rest[later-1] == '/' && at >= 0
	if needsHost && !isLikelyHost(hostEnds.upTo(rest[later+1:])) {
		return at
	}
	return len(authority) + later
}

// hasPlainPort reports whether host has no port, or a number or a variable for one.
func hasPlainPort(host string) bool {
	_, port, _ := strings.Cut(host[strings.IndexByte(host, ']')+1:], ":")
	port = quotes.upTo(port)
	return digits.all(afterURL.trimRight(port)) || isFilledIn(port) || isFilledIn(afterURL.trimRight(port)) || port[0] == '{'
}

// isLikelyHost reports whether s is localhost, an address, or has a domain or a port.
func isLikelyHost(s string) bool {
	return s != "" && hostLen(s) == len(s) || strings.HasPrefix(s, "[")
}

// hostLen returns the length of the likely host that s starts with, or 0.
func hostLen(s string) int {
	name := strings.TrimRight(s[:dotted.span(s)], ".")
	port, _ := strings.CutPrefix(s[len(name):], ":")
	if n := digits.span(port); n > 0 && name != "" {
		return len(name) + len(":") + n
	}
	dot := strings.LastIndexByte(name, '.')
	domain := name[dot+1:]
	if name == "localhost" || dot > 0 && (len(domain) > 1 && letters.all(domain) || strings.Count(name, ".") == 3 && !letters.some(name)) {
		return len(name)
	}
	return 0
}

// bareUserInfo returns where user:password is in a word that has user:password@host
// with no scheme, or an empty range.
func bareUserInfo(word string) (from, to int) {
	colon := strings.IndexByte(word, ':')
	to = strings.LastIndexByte(word, '@')
	if colon < 0 || colon+1 >= to {
		return 0, 0
	}
	user, password := strings.TrimPrefix(beforeUser.afterLast(word[:colon]), "//"), word[colon+1:to]
	if user == "" || !userBytes.all(user) || password[0] == '/' || password[0] == ':' || addressSchemes.has(user) || isFilledIn(password) {
		return 0, 0
	}
	rest := word[to+1:]
	host := rest[:hostLen(rest)]
	// Go's MySQL driver has tcp(host), or no host.
	isDatabase := strings.HasPrefix(rest, "tcp(") || strings.HasPrefix(rest, "unix(") || strings.HasPrefix(rest, "/") && wordLike.starts(rest[1:])
	// "Contact:bob@example.com" is a label and a mail address.
	isMail := has(host, '.') && !has(host, ':') && !digits[host[0]] && afterURL.all(rest[len(host):]) && isMadeOfWords(password)
	if host == "" && !isDatabase || isMail || strings.HasPrefix(host, "sha256:") {
		return 0, 0
	}
	return colon - len(user), to
}

// scanQuery masks the secret values in the address that goes on from an offset, and returns its end.
func (s *scanner) scanQuery(text string, at int) (end int) {
	end = at + addressEnds.index(text[at:])
	for at += pairEnds.index(text[at:end]); at < end; at += pairEnds.index(text[at:end]) {
		at++
		name := text[at : at+userBytes.span(text[at:end])]
		at += len(name)
		if name != "" && strings.HasPrefix(text[at:end], "=") {
			at = max(at, s.maskQueryValue(unescape(name), at+1, text[at+1:end]))
		}
	}
	return end
}

// maskQueryValue weighs the value at the start of rest, which is at the given
// offset. It returns the end of what it masked, or 0.
func (s *scanner) maskQueryValue(name string, at int, rest string) int {
	key := s.key(name)
	// In source code, ?key=value is an example.
	least := certain
	if s.syntax == formsOnly {
		least = likely
	}
	if !key.exempt && (key.level >= likely || secretInQuery.has(name)) {
		key.level = max(key.level, least)
	}
	// A nested URL's own pairs are weighed later, so each byte is weighed once.
	value := afterValue.trimRight(weighedEnds.upTo(rest))
	if !isSecret(key, value) && !s.hasEscapedSecret(value) {
		return 0
	}
	end := at + len(afterValue.trimRight(valueEnds.upTo(rest)))
	s.mask(at, end)
	return end
}

// hasEscapedSecret reports whether a secret is percent-encoded in a value, as in
// a whole URL with its password.
func (s *scanner) hasEscapedSecret(value string) bool {
	const maxDepth = 2
	if s.depth == maxDepth || len(value) < 12 || !has(value, '%') {
		return false
	}
	inner := scanner{judge: s.judge, text: unescape(value), syntax: formsOnly, depth: s.depth + 1}
	if s.syntax != formsOnly {
		inner.syntax = prose
	}
	if inner.text != value {
		inner.scanAll()
	}
	return len(inner.spans) > 0
}

// generatedInURLs finds what looks generated in the paths and queries of a text's URLs.
func generatedInURLs(text string) (spans []Span) {
	for at := after(text, 0, ":/"); at >= 0; at = after(text, at, ":/") {
		end := at + addressEnds.index(text[at:])
		if strings.HasPrefix(text[at:], "/") {
			at += 1 + segmentEnds.index(text[at+1:end]) // the host
		}
		for at < end {
			segment := afterURL.trimRight(segmentEnds.upTo(text[at:end]))
			isCommit := len(segment) == 40 && isHex(segment) && (at+len(segment) == end || beforeCommit.has(segmentEnds.afterLast(text[:at-1])))
			// A name with a dot is that of a file or a host, unless it is very long.
			isName := has(segment, '.') && (len(segment) < 64 || len(segment)-strings.LastIndexByte(segment, '.') <= len(".json"))
			if !isCommit && !isName && looksGenerated(unescape(segment)) {
				spans = append(spans, Span{Start: at, End: at + len(segment)})
			}
			at += max(len(segment), 1)
		}
	}
	return spans
}

func unescape(s string) string {
	if has(s, '%') {
		if plain, err := url.PathUnescape(s); err == nil {
			return plain
		}
	}
	return s
}
