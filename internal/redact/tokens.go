package redact

import (
	"encoding/base64"
	"strings"
)

// A tokenForm is a prefix with which an issuer marks its tokens, and what follows it.
type tokenForm struct {
	prefix   string
	body     *byteSet
	shortest int
}

const (
	// Each token has a run of at least this many letters, digits, dashes and dots.
	shortestToken = 18

	webToken   = "eyJ"            // {" in base64
	encodedPEM = "LS0tLS1CRUdJTi" // -----BEGIN in base64, as Kubernetes stores a key
)

// tokenForms holds the forms by their first byte.
var tokenForms = func() (forms [256][]tokenForm) {
	add := func(prefixes string, body *byteSet, shortest int) {
		for prefix := range strings.FieldsSeq(prefixes) {
			forms[prefix[0]] = append(forms[prefix[0]], tokenForm{prefix, body, shortest})
		}
	}
	add(`ghp_ gho_ ghu_ ghs_ ghr_ github_pat_`, wordLike, 16)          // GitHub
	add(`glpat- gldt- glrt- glptt- glcbt- gloas- glsoat-`, dotted, 16) // GitLab
	add(`xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-`, dashed, 16)       // Slack
	add(`sk_live_ sk_test_ rk_live_ rk_test_ whsec_`, wordLike, 12)    // Stripe
	add(`sk- xai- pplx- nvapi-`, dashed, 20)                           // Anthropic, OpenAI and others
	add(`AKIA ASIA`, bytesOf(upperCase+decimal), 16)                   // AWS
	add(`AIza GOCSPX- ya29.`, dashed, 20)                              // Google
	add(`SG.`, dotted, 33)                                             // SendGrid
	add(`dapi`, hexLike, 32)                                           // Databricks
	add(`npm_ hf_ gsk_ r8_ sbp_ ntn_ pul_ glsa_ glc_ figd_`, wordLike, 20)
	add(`dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ lin_api_ dckr_pat_ rubygems_ sntrys_ sntryu_`, dashed, 20)
	add(`pypi- hvs. hvb. PMAK- ATATT tskey- sq0atp- sq0csp- AGE-SECRET-KEY-1`, bytesOf(alnum+"_-="), 20)
	add(webToken, dotted, 24)
	add(encodedPEM, base64s, 34)
	return forms
}()

// scanTokens masks the well-known tokens in a part of the text.
func (s *scanner) scanTokens(start, end int) {
	text := s.text[:end]
	// Few runs are long enough, and looking at where one would end skips most bytes.
	for at := start; at+shortestToken <= end; {
		run := at + shortestToken
		for run > at && dotted[text[run-1]] {
			run--
		}
		if run > at {
			at = run
		} else {
			at = s.scanRun(text, at)
		}
	}
}

// scanRun looks for a token at the start of each word in a run, and returns where the run ends.
func (s *scanner) scanRun(text string, start int) (end int) {
	at := start
	// The letters of an escape, as in \n and %3D, are no part of a token.
	switch {
	case start > 0 && text[start-1] == '\\' && lowers[text[start]] && !lowers[text[start+1]] || strings.HasSuffix(text[:start+1], `\n`):
		at++
	case start > 0 && text[start-1] == '%' && digits[text[start]]:
		at += 2
	case isTelegramToken(text, start):
		s.mask(len(digits.trimRight(text[:start-1])), start+dashed.span(text[start:]))
	}
	for at < len(text) && dotted[text[at]] {
		n, isToken := tokenAt(text[at:])
		// Deep in other base64, a short prefix is chance.
		if isToken && (at-start < 64 || alnums.span(text[at:]) > 2) {
			s.mask(at, at+n)
		}
		at += max(n, alnums.span(text[at:]), 1)
	}
	return at
}

// isTelegramToken reports whether the run at start is the second half of 12345678:AAxyz.
func isTelegramToken(text string, start int) bool {
	const id = len("12345678:")
	return start >= id && strings.HasPrefix(text[start-1:], ":AA") && isNumber(text[start-id:start-1]) && dashed.span(text[start:]) >= 32
}

// tokenAt returns the length of what has a token's form at the start of s, and
// whether it is one.
func tokenAt(s string) (n int, isToken bool) {
	for _, form := range tokenForms[s[0]] {
		if len(s) < len(form.prefix)+form.shortest || s[1] != form.prefix[1] || !strings.HasPrefix(s, form.prefix) {
			continue
		}
		n = len(form.prefix) + form.body.span(s[len(form.prefix):])
		token := strings.TrimRight(s[:n], ".")
		return len(token), len(token) >= len(form.prefix)+form.shortest && isRealToken(form.prefix, token)
	}
	return 0, false
}

func isRealToken(prefix, token string) bool {
	switch {
	case prefix == encodedPEM:
		header, _ := base64.StdEncoding.DecodeString(clip(token, 48)) // It returns what it could decode.
		return strings.Contains(string(header), "PRIVATE")
	case prefix == webToken:
		_, claims, _ := strings.Cut(token, "."+webToken)
		_, signature, _ := strings.Cut(claims, ".")
		return len(signature) >= 8
	case crosses.all(token[len(token)-8:]): // It only shows the form.
		return false
	}
	// One of words is a name, such as npm_config_registry_address.
	return strings.HasPrefix(prefix, "xox") || !isMadeOfWords(clip(token, maxValueBytes))
}
