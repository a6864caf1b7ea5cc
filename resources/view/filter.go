package view

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/theory/jsonpath/spec"
)

// These are the parts of a filter, in which current is "@". Once a search has
// failed, what they return means nothing.
type (
	condition func(s *search, current rawJSON) bool
	operand   func(s *search, current rawJSON) rawJSON // "" if there is no value
	counter   func(s *search, current rawJSON) tally
)

// A tally is all that a filter can ask about the matches of a path.
type tally struct {
	count int
	last  rawJSON
}

func (c *compiler) condition(text string) condition {
	text = strings.Trim(text, jsonSpace)
	if left, found, right := cutOutside(text, "||"); found != "" {
		a, b := c.condition(left), c.condition(right)
		return func(s *search, current rawJSON) bool { return a(s, current) || b(s, current) }
	}
	if left, found, right := cutOutside(text, "&&"); found != "" {
		a, b := c.condition(left), c.condition(right)
		return func(s *search, current rawJSON) bool { return a(s, current) && b(s, current) }
	}
	if left, operator, right := cutOutside(text, "==", "!=", "<=", ">=", "<", ">"); operator != "" {
		a, b := c.operand(left), c.operand(right)
		return func(s *search, current rawJSON) bool { return s.compare(a(s, current), operator, b(s, current)) }
	}
	if rest, ok := strings.CutPrefix(text, "!"); ok {
		holds := c.condition(rest)
		return func(s *search, current rawJSON) bool { return !holds(s, current) }
	}
	if isPath(text) {
		matches := c.counter(text)
		return func(s *search, current rawJSON) bool { return matches(s, current).count > 0 }
	}
	switch name, inside := splitCall(text); name {
	case "":
		return c.condition(inside)
	case "match", "search":
		left, _, right := cutOutside(inside, ",")
		subject, pattern := c.operand(left), c.operand(right)
		return func(s *search, current rawJSON) bool {
			return s.matchPattern(subject(s, current), pattern(s, current), name == "match")
		}
	}
	c.err = fmt.Errorf("%s is not a condition", text)
	return nil
}

func (c *compiler) operand(text string) operand {
	text = strings.Trim(text, jsonSpace)
	if isPath(text) {
		matches := c.counter(text)
		return func(s *search, current rawJSON) rawJSON {
			if found := matches(s, current); found.count == 1 {
				return found.last
			}
			return ""
		}
	}
	if value, ok := c.literal(text); ok {
		return func(*search, rawJSON) rawJSON { return value }
	}
	switch name, inside := splitCall(text); name {
	case "value":
		return c.operand(inside)
	case "count":
		matches := c.counter(strings.Trim(inside, jsonSpace))
		return func(s *search, current rawJSON) rawJSON { return number(matches(s, current).count) }
	case "length":
		value := c.operand(inside)
		return func(s *search, current rawJSON) rawJSON { return s.lengthOf(value(s, current)) }
	}
	c.err = fmt.Errorf("%s is not a value", text)
	return nil
}

func (c *compiler) counter(text string) counter {
	rest, relative := strings.CutPrefix(text, "@")
	if relative {
		text = "$" + rest
	}
	path := c.path(text)
	count := func(s *search, from rawJSON) (found tally) {
		s.follow(from, path, func(match rawJSON) { found = tally{found.count + 1, match} })
		return found
	}
	if relative {
		return count
	}
	return func(s *search, _ rawJSON) tally {
		found, ok := s.fromRoot[text]
		if !ok {
			found = count(s, s.root)
			s.fromRoot[text] = found
		}
		return found
	}
}

func isPath(text string) bool { return strings.HasPrefix(text, "@") || strings.HasPrefix(text, "$") }

// splitCall splits `name(inside)`. Plain parentheses have no name.
func splitCall(text string) (name, inside string) {
	name, inside, ok := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if !ok {
		return "none", ""
	}
	return name, inside
}

func (c *compiler) literal(text string) (rawJSON, bool) {
	if text == "" || !isQuote(text[0]) {
		return rawJSON(text), json.Valid([]byte(text))
	}
	// A string has the escapes of a member's name, which the library can read.
	path := c.path("$[" + text + "]")
	if len(path) == 0 {
		return "", false
	}
	name, ok := path[0].choices[0].(spec.Name)
	quoted, err := json.Marshal(string(name))
	return rawJSON(quoted), ok && err == nil
}

func number(n int) rawJSON { return rawJSON(strconv.Itoa(n)) }

func (s *search) lengthOf(value rawJSON) rawJSON {
	if !s.spend(len(value)) {
		return ""
	}
	switch value.kind() {
	case '"':
		return number(utf8.RuneCountInString(value.unquote()))
	case '{', '[':
		return number(value.length())
	}
	return ""
}
