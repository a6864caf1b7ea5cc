package redact

import "strings"

// This file finds the secrets that no "=" or ":" joins to a name: those in
// commands and in sentences.

// followsDeclaration reports whether the name has its value next to it, as in
// "ENV API_KEY x", "npm config set token x" and .netrc's "login bob password x".
func (s *scanner) followsDeclaration() bool {
	switch s.previous[0] {
	case "ENV", "define", "setenv", "setx":
		return true
	}
	return s.command == "config set" || s.previous[1] == "login" && s.command == "login"
}

// maskArgument masks the word after a name and a space, as in "--token x".
func (s *scanner) maskArgument(name string, key suspicion, at int) int {
	rest := s.after(at)
	if s.syntax == code && !has(blanks.trimRight(rest[:typeBytes.span(clip(rest, 24))]), ' ') {
		if open := s.quoteAfterType(at); open >= 0 {
			return s.maskLiteral(key, open)
		}
	}
	isFlag, isQuoted := name[0] == '-', s.quoteAt(at) >= 0
	switch {
	case rest[0] == '-' || rest[0] == '<' || rest[0] == '$':
		return 0
	case s.followsDeclaration():
	case isFlag && (isQuoted || endsCommand(rest[s.wordLen(rest):])):
	case isFlag, strings.EqualFold(name, "bearer"), isQuoted && !lowers.some(name):
		key = key.atMost(likely)
	case s.syntax == settings && s.name == s.start+s.indent: // requirepass x
		if has(rest, ' ') {
			key = key.atMost(likely)
		}
	default:
		return 0
	}
	if isQuoted {
		return s.maskLiteral(key, at)
	}
	return s.maskIfSecret(key, at, s.wordLen)
}

// endsCommand reports whether rest, which follows a flag's value, shows a
// command and not a sentence such as "pass --token to sign in".
func endsCommand(rest string) bool {
	return rest == "" || strings.HasPrefix(rest, " -") || strings.HasPrefix(rest, ` \`)
}

// noteCommand remembers a command that takes a secret after a flag that does not name it.
func (s *scanner) noteCommand(name string) {
	switch {
	case len(name) < len("set"):
	case name == "curl" || name == "wget" || name == "http" && s.command == "":
		s.command = "curl"
	case name == "sshpass" || name == "login" || strings.HasPrefix(name, "mongo"):
		s.command = "login"
	case strings.HasPrefix(name, "mysql") || strings.HasPrefix(name, "mariadb"):
		s.command = "mysql"
	case name == "redis-cli":
		s.command = name
	case name == "set" && strings.HasPrefix(s.previous[0], "config"):
		s.command = "config set"
	}
}

var (
	beforeArgument = bytesOf(` ="'`)
	userEnds       = bytesOf(white + `:"'/`)
)

// scanShortFlag masks the password after a flag that does not name it, as in
// "curl -u bob:x" and "mysql -px". It returns the end of what it masked, or 0.
func (s *scanner) scanShortFlag(flag string, end int) int {
	at := s.name + len("-p")
	switch {
	case flag == "--user" || flag == "--proxy-user":
		return s.maskUser(end)
	case strings.HasPrefix(flag, "-u") || strings.HasPrefix(flag, "-U"):
		return s.maskUser(at)
	case flag == "-p" && s.command == "login", flag == "-a" && s.command == "redis-cli":
		at = s.skip(end, blanks)
	case !strings.HasPrefix(flag, "-p") || s.command != "mysql":
		return 0
	}
	if s.quoteAt(at) >= 0 {
		return s.maskLiteral(ownPassword, at)
	}
	return s.maskIfSecret(ownPassword, at, s.wordLen)
}

// maskUser masks the password in the user:password that follows an offset.
func (s *scanner) maskUser(at int) int {
	at = s.skip(at, beforeArgument)
	at += userEnds.index(clip(s.text[at:s.end], 64))
	if !s.isAt(at, ":") {
		return 0
	}
	s.suspects++
	// "docker run -u 1000:1000" names a user and a group. A flag that starts a line may belong to curl.
	key := suspicion{level: likely}
	if s.command == "curl" || s.name == s.start+s.indent && !digits.starts(s.after(at+1)) || s.isOverdrawn() {
		key = ownPassword
	}
	return s.maskIfSecret(key, at+1, s.wordLen)
}

// separator lists what lies between the words of a sentence, a table's row or a call.
const separator = " \t,;()[]{}|<>*\\" + quoteMark

var (
	separators   = bytesOf(separator)
	beforeNearby = bytesOf(separator + ":=")
	pairSigns    = bytesOf(":=")
)

// maskNearby masks a word that looks like a secret by itself, and comes soon
// after a secret's name: "the staging token is x", or get("API_TOKEN", "x").
func (s *scanner) maskNearby(key suspicion, at int, inSentence bool) int {
	maxWords := 1
	if key.level >= likely {
		maxWords = 5
	}
	wordIn := func(whole string) string { return sentenceEnds.trimRight(whole) }
	at = s.skip(at, beforeNearby)
	for passed := 0; passed <= maxWords && at < s.end; passed++ {
		whole := separators.upTo(s.after(at))
		s.charge(len(whole))
		word := wordIn(whole)
		signs := strings.TrimRight(whole, "=") // base64 may end with these
		if inSentence && s.syntaxHere() == prose {
			signs = strings.TrimSuffix(signs, ":") // as in "password for staging: x"
		}
		// What follows another key, or a word such as "commit", belongs to that.
		if len(whole) > 1 && pairSigns.some(signs) || otherSubjects.has(digits.trimRight(word)) {
			return 0
		}
		isQuoted := at > 0 && quotes[s.text[at-1]]
		isName := s.syntaxHere() == code && !isQuoted
		// Further off, hex is more often a commit or an id.
		isNear := passed <= 2 || !isHex(word) || isQuoted
		if !isName && isNear && isSecretByItself(key, word) {
			end := at + len(wordIn(separators.upTo(s.text[at:s.end])))
			s.mask(at, end)
			return end
		}
		at = s.skip(at+len(whole), separators)
	}
	return 0
}

var otherSubjects = wordsOf(`checksum sha md digest fingerprint integrity etag commit revision id`)

func isSecretByItself(key suspicion, word string) bool {
	if looksGenerated(word) {
		return !isPath(word) && !isDigest(word) && !isPlaceholder(word)
	}
	return looksChosen(word) && (key.password && key.level >= likely || strings.ContainsAny(word, "!#$"))
}
