package view

import (
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/mcpres/mcpres/resources"
)

const maxSelectorBytes = 1000

var selectorExamples = map[string]string{
	keySelect: "write a JSONPath, as in select=$.stats, select=$.items[0:10] or select=$.items[?@.size>100].name",
	keyUntil:  "write a JSONPath, as in until=$.matches[0] or until=$.jobs[?@.state=='done']",
}

// A selector is the JSONPath that is the value of select or until.
type selector struct {
	key, text string
	path      []segment
}

// A segment is one step of a path.
type segment struct {
	choices    []spec.Selector // a filter among them is a [filter]
	descendant bool
}

// A filter stands in for the library's, which judges only decoded values. Those
// can take 40 times the memory of their text.
type filter struct {
	spec.Selector
	holds condition
}

func parseSelector(key, text string) (*selector, error) {
	if len(text) > maxSelectorBytes {
		return nil, resources.Invalidf("%s is over %d bytes long: %s", key, maxSelectorBytes, selectorExamples[key])
	}
	var c compiler
	path := c.path(text)
	if c.err != nil {
		return nil, resources.Invalidf("%s=%s is not valid (%v): %s", key, text, c.err, selectorExamples[key])
	}
	return &selector{key, text, path}, nil
}

// A compiler turns a selector into what a search runs. The JSONPath library
// checks the syntax and the types first, so the rest only has to split the text.
type compiler struct{ err error }

func (c *compiler) path(text string) []segment {
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		c.err = err
		return nil
	}
	var path []segment
	for _, step := range parsed.Query().Segments() {
		next := segment{descendant: step.IsDescendant()}
		for _, choice := range step.Selectors() {
			if _, ok := choice.(*spec.FilterSelector); ok {
				var expression string
				expression, text = cutFilter(text)
				choice = filter{choice, c.condition(expression)}
			}
			next.choices = append(next.choices, choice)
		}
		path = append(path, next)
	}
	return path
}

// cutFilter returns the first filter of a path, and what follows it. For
// `$.a[?@.b,0].c` those are `@.b` and `0].c`.
func cutFilter(path string) (expression, rest string) {
	start := 0
	for ; start < len(path) && path[start] != '?'; start++ {
		if isQuote(path[start]) {
			start = closingQuote(path, start)
		}
	}
	expression, _, rest = cutOutside(path[min(start+1, len(path)):], ",", "]")
	return expression, rest
}

// cutOutside cuts text at the first separator that is in no brackets or quotes.
// If there is none, separator is "".
func cutOutside(text string, separators ...string) (before, separator, after string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		for _, separator := range separators {
			if depth == 0 && strings.HasPrefix(text[i:], separator) {
				return text[:i], separator, text[i+len(separator):]
			}
		}
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '\'', '"':
			i = closingQuote(text, i)
		}
	}
	return text, "", ""
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }
