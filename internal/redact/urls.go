package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// This file does not use url.Parse. The URLs that people get wrong, such as one
// with an unescaped password, hold secrets too.

const (
	spaces = " \t\r\n"
	// maxPassword bounds the search for the end of an unescaped password.
	maxPassword = 512
)

var (
	hostPort   = regexp.MustCompile(`^(\[[^\]]*\]|[^:]*)(:\d*|:\$?\{.*\}|:\$\w+|:%[sd]|:<\w+>)?[.,;:)\]>"'` + "`" + `\\]*$`)
	likelyHost = regexp.MustCompile(`^(localhost|\[.*\]|[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}|\d+(\.\d+){3}|[\w-]+:\d+)(:\d+)?$`)
	// bareHost matches what follows the @ of user:password@host with no scheme.
	bareHost = regexp.MustCompile(`^((?:tcp|unix)\(|/\w|localhost\b|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b|\d+(?:\.\d+){3}|[\w-]+:\d+\b)`)
	bareUser = regexp.MustCompile(`^(?://)?([\w.%+-]+):([^/].*)$`)

	// These take user:thing@host with no secret in it.
	addressSchemes = set(`mailto acct sip xmpp npm`)
	// These are harmless as settings, but grant access in a URL's query.
	secretInQuery = set(`key sig signature code hmac sessionid jsessionid ticket`)
)

// scanURLs masks the user info of the URLs in a line, and the secret in the
// path of a webhook's.
func (s *scanner) scanURLs(start, end int) {
	for at := start; ; {
		i := strings.Index(s.text[at:end], "://")
		if i < 0 {
			return
		}
		scheme := strings.ToLower(s.text[max(start, at+i-len("ssh+git")) : at+i])
		at += i + len("://")
		rest := s.text[at:end]
		if next := strings.Index(rest, "://"); next >= 0 {
			rest = rest[:next]
		}
		s.scanWebhook(at, rest[:indexAny(rest, spaces+"\"'`<>?)")])
		n := userInfoLen(rest)
		if n <= 0 {
			continue
		}
		user, password, hasPassword := strings.Cut(rest[:n], ":")
		isSSH := strings.HasSuffix(scheme, "ssh") || scheme == "ssh+git"
		switch {
		case !hasPassword && isVariable(user), isVariable(password) && !looksGenerated(user):
		case !isSSH: // The user name is often the token, so it goes too.
			s.mask(at, at+n)
		case hasPassword:
			s.mask(at+len(user)+1, at+n)
		}
	}
}

// isVariable reports whether a part of a URL is filled in later, as ${TOKEN} is.
func isVariable(part string) bool {
	return part != "" && strings.IndexByte("${<%#", part[0]) >= 0 && placeholder.MatchString(clip(part, maxValueBytes))
}

// scanWebhook masks the generated end of a webhook's address, which starts at the given offset.
func (s *scanner) scanWebhook(at int, address string) {
	last := strings.LastIndexByte(address, '/') + 1
	isWebhook := strings.HasPrefix(address, "hooks.") || strings.Contains(address[:last], "/webhook") || strings.Contains(address[:last], "/hooks/")
	if last > 0 && isWebhook && looksGenerated(address[last:]) {
		s.mask(at+last, at+len(address))
	}
}

// userInfoLen returns the index of the @ that ends the user info at the start
// of s, or -1. It is 6 for "u:p/w#@h.io/a".
func userInfoLen(s string) int {
	if !strings.Contains(s, "@") {
		return -1
	}
	authority := s[:indexAny(s, "/?#"+spaces)]
	if quote := strings.IndexByte(authority, '"'); quote >= 0 && !strings.Contains(authority[:quote], ":") {
		authority, s = authority[:quote], s[:quote]
	}
	at := strings.LastIndexByte(authority, '@')
	host := authority[at+1:]
	rest := clip(s[len(authority):], maxPassword)
	needsHost := false
	switch {
	case !hostPort.MatchString(host): // user:pass/word@host
	case at >= 0 && strings.Contains(authority[:at], ":") && !likelyHost.MatchString(host): // user:p@ss/word@host
		rest = rest[:indexAny(rest, spaces)]
	case at < 0 && strings.Contains(host, ":") && !strings.Contains(host, "."): // user:1234/word@host
		rest = rest[:indexAny(rest, spaces+"=")]
		needsHost = true
	default:
		return at
	}
	later := strings.LastIndexByte(rest, '@')
	if later < 0 {
		return at
	}
	// After a slash the @ may begin a scope instead, as in host/@scope/name.
	if later > 0 && rest[later-1] == '/' && at >= 0 {
		needsHost = true
	}
	after := rest[later+1:]
	if needsHost && !likelyHost.MatchString(after[:indexAny(after, "/?#\"'"+spaces)]) {
		return at
	}
	return len(authority) + later
}

// scanBareUserInfo masks user:password@host where no scheme comes before it.
func (s *scanner) scanBareUserInfo(start, end int) {
	for at := start; at < end; {
		word := s.text[at : at+indexAny(s.text[at:end], spaces+"\"'`")]
		if strings.Contains(word, "@") && !strings.Contains(word, "://") {
			from, to := bareUserInfo(word)
			s.mask(at+from, at+to)
		}
		at += len(word) + 1
	}
}

// bareUserInfo returns where the user info in a word is, or an empty range.
func bareUserInfo(word string) (from, to int) {
	colon := strings.IndexByte(word, ':')
	to = strings.LastIndexByte(word, '@')
	if colon < 0 || colon > to {
		return 0, 0
	}
	from = strings.LastIndexAny(word[:colon], "=(") + 1
	m := bareUser.FindStringSubmatchIndex(clip(word[from:to], maxPassword))
	after := clip(word[to+1:], maxPassword)
	host := bareHost.FindString(after)
	if m == nil || host == "" || strings.HasPrefix(host, "sha256:") {
		return 0, 0
	}
	user, password := word[from+m[2]:from+m[3]], word[from+m[4]:from+m[5]]
	// "Contact:bob@example.com" is a label and a mail address.
	isMail := strings.Contains(host, ".") && !isDigit(host[0]) && strings.Trim(after[len(host):], ".,;)>") == "" && isMadeOfWords(password)
	if isMail || addressSchemes[strings.ToLower(user)] || isVariable(password) {
		return 0, 0
	}
	return from + m[2], to
}

// inQuery returns the suspicion of a key in a URL's query.
func inQuery(key string, s suspicion) suspicion {
	lower := strings.ToLower(key)
	if !s.exempt && (s.level >= likely || secretInQuery[lower] || strings.HasSuffix(lower, "signature")) {
		s.level = max(s.level, certain)
	}
	return s
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}
