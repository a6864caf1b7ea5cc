package redact

import (
	"regexp"
	"strings"
)

// This file finds the secrets that no "=" or ":" joins to a name: those in
// commands and in sentences.

// endsWithDeclaration reports whether a name after lead has its value next to
// it, as in "ENV API_KEY x", "npm config set token x" and .netrc's "login bob password x".
func endsWithDeclaration(lead string) bool {
	lastWord := func() string {
		lead = strings.TrimRight(lead, " \t")
		start := strings.LastIndexAny(lead, " \t") + 1
		word := lead[start:]
		lead = lead[:start]
		return word
	}
	lead = lead[:strings.LastIndexAny(lead, " \t")+1] // The name may end a longer word.
	switch last, previous := lastWord(), lastWord(); last {
	case "ENV", "#define", "setenv", "setx":
		return true
	case "set":
		return strings.HasPrefix(previous, "config")
	default:
		return previous == "login"
	}
}

// maskArgument masks the word after a name and a space, as in "--token x".
func (s *scanner) maskArgument(name string, key suspicion, start, at int) int {
	rest := s.after(at)
	if s.syntax == code {
		if typed := typedLiteral.FindString(" " + rest); typed != "" {
			return s.maskLiteral(key, at+len(typed)-2)
		}
	}
	isFlag := strings.HasPrefix(name, "-")
	switch {
	case rest[0] == '-' || rest[0] == '<' || rest[0] == '$':
		return 0
	case endsWithDeclaration(s.before(start)):
	case isFlag && s.quoteAt(at) >= 0, isFlag && endsCommand(rest[s.wordLen(rest):]):
	case isFlag, strings.EqualFold(name, "bearer"), s.quoteAt(at) >= 0 && name == strings.ToUpper(name):
		key = key.atMost(likely)
	case s.syntax == settings && strings.TrimSpace(s.before(start)) == "": // requirepass x
		key = key.atMost(likely)
	default:
		return 0
	}
	if s.quoteAt(at) >= 0 {
		return s.maskLiteral(key, at)
	}
	return s.maskIfSecret(key, at, s.wordLen)
}

// endsCommand reports whether rest, which follows a flag's value, shows a
// command and not a sentence such as "pass --token to sign in".
func endsCommand(rest string) bool {
	return rest == "" || strings.HasPrefix(rest, " -") || strings.HasPrefix(rest, ` \`)
}

var (
	userFlag = regexp.MustCompile(`^(?:-u|-U|--user|--proxy-user)[ =]?["']?[^\s:"'/]*:([^\s"']+)`)
	// These commands take a password after -p, or after -a in the case of redis-cli.
	passwordCommand = regexp.MustCompile(`\b(?:sshpass|login|mongo\w*|redis-cli)\b[^|;&]*$`)
	mysqlCommand    = regexp.MustCompile(`\b(?:mysql|mariadb)\w* [^|;&]*$`)
	httpCommand     = regexp.MustCompile(`\b(?:curl|wget|http)\b|^\s*$`)
)

// scanShortFlag masks the password after a flag that does not name it, as in
// "curl -u bob:x" and "mysql -px". It reports whether the flag was one of those.
func (s *scanner) scanShortFlag(start, end int) bool {
	flag, lead := s.text[start:end], s.before(start)
	password := suspicion{level: certain, password: true}
	switch {
	case len(flag) < 2:
	case flag[1] == 'u' || flag[1] == 'U' || flag == "--user" || flag == "--proxy-user":
		m := userFlag.FindStringSubmatchIndex(s.after(start))
		if m == nil {
			return false
		}
		// "docker run -u 1000:1000" names a user and a group.
		if !httpCommand.MatchString(lead) || isNumber(s.text[start+m[2]:start+m[3]]) && strings.TrimSpace(lead) == "" {
			password = suspicion{level: likely}
		}
		return s.maskIfSecret(password, start+m[2], s.wordLen) > 0
	case flag == "-p" && !strings.Contains(lead, "redis-cli"), flag == "-a" && strings.Contains(lead, "redis-cli"):
		if passwordCommand.MatchString(lead) {
			at := s.skip(end, " ")
			if s.quoteAt(at) >= 0 {
				return s.maskLiteral(password, at) > 0
			}
			return s.maskIfSecret(password, at, s.wordLen) > 0
		}
	case flag[1] == 'p' && mysqlCommand.MatchString(lead):
		return s.maskLiteral(password, start+2) > 0 || s.maskIfSecret(password, start+2, s.wordLen) > 0
	}
	return false
}

// separators lie between the words of a sentence, a table's row or a call.
const separators = " \t\"'`,;()[]{}|<>*\\"

// maskNearby masks a word that looks like a secret by itself, and comes soon
// after a secret's name: "the staging token is x", or get("API_TOKEN", "x").
func (s *scanner) maskNearby(key suspicion, at int, inSentence bool) int {
	maxWords := 1
	if key.level >= likely {
		maxWords = 5
	}
	wordLen := func(rest string) int { return len(strings.TrimRight(rest[:indexAny(rest, separators)], ".:")) }
	at = s.skip(at, separators+":=")
	for passed := 0; passed <= maxWords && at < s.end; passed++ {
		rest := s.after(at)
		whole, word := rest[:indexAny(rest, separators)], rest[:wordLen(rest)]
		signs := strings.TrimRight(whole, "=") // base64 may end with these
		if inSentence && s.syntaxHere() == prose {
			signs = strings.TrimSuffix(signs, ":") // as in "password for staging: x"
		}
		// What follows another key, or a word such as "commit", belongs to that.
		if whole == "" || len(whole) > 1 && strings.ContainsAny(signs, "=:") || startsOtherSubject(word) {
			return 0
		}
		isQuoted := at > 0 && isQuote(s.text[at-1])
		isName := s.syntaxHere() == code && !isQuoted
		// Further off, hex is more often a commit or an id.
		isNear := passed <= 2 || !isHex(word) || isQuoted
		if !isName && isNear && isSecretByItself(key, word) {
			end := at + wordLen(s.text[at:s.end])
			s.mask(at, end)
			return end
		}
		at = s.skip(at+len(whole), separators)
	}
	return 0
}

func isSecretByItself(key suspicion, word string) bool {
	if looksGenerated(word) {
		return !isPath(word) && !isDigest(word) && !isPlaceholder(word)
	}
	return looksChosen(word) && (key.password && key.level >= likely || strings.ContainsAny(word, "!#$"))
}

func startsOtherSubject(word string) bool {
	word = strings.ToLower(word)
	return digestWords[strings.TrimRight(word, "0123456789")] || word == "id"
}
