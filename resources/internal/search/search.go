// Package search ranks resources by the words of their URIs, names and
// descriptions.
package search

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// How much a word counts in each place.
const (
	inLastSegment = 4
	inName        = 3
	inURI         = 2
	inDescription = 1
)

// How well one word matches another.
const (
	same   = 4
	prefix = 2 // "templ" or "templates" for "template"
	inside = 1 // "server" or "apiserver" for "kubeapiServer"
)

// perWord is more than any place and match can give, so that matching more of
// the query's words always ranks higher.
const perWord = 100

// A Query is the words that a caller looks for.
type Query []string

// Parse splits text into a Query. It is empty if text has no letter or digit.
func Parse(text string) Query {
	query := words(text)
	slices.Sort(query)
	return slices.Compact(query)
}

// Score says how well a resource matches. It is 0 if no word does.
func (q Query) Score(uri, name, description string) int {
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	// Most resources match nothing, and splitting them into words is dear.
	all := strings.ToLower(uri + " " + name + " " + description)
	if !slices.ContainsFunc(q, func(word string) bool { return strings.Contains(all, stem(word)) }) {
		return 0
	}
	last := words(uri[strings.LastIndexByte(uri, '/')+1:])
	uriWords, nameWords, descriptionWords := words(uri), words(name), words(description)
	total := 0
	for _, word := range q {
		best := max(inLastSegment*match(word, last), inName*match(word, nameWords),
			inURI*match(word, uriWords), inDescription*match(word, descriptionWords))
		if best == 0 && len(word) > 3 && strings.Contains(all, word) {
			best = inside
		}
		if best > 0 {
			total += perWord + best
		}
	}
	return total
}

// match returns how well the best of candidates matches word.
func match(word string, candidates []string) int {
	best := 0
	for _, candidate := range candidates {
		switch {
		case candidate == word:
			return same
		case len(word) < 3: // it is a part of too many words
		case strings.HasPrefix(candidate, stem(word)):
			best = prefix
		}
	}
	return best
}

// stem drops the "s" of a plural.
func stem(word string) string {
	if len(word) > 3 {
		return strings.TrimSuffix(word, "s")
	}
	return word
}

// words splits text into lower-case words: "kube_apiServer.yml" gives kube,
// api, server and yml.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
}
