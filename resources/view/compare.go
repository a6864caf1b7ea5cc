package view

import (
	"cmp"
	"strconv"
	"strings"
)

// compare applies an operator of RFC 9535. Only numbers and strings have an
// order, and two absent values are equal.
func (s *search) compare(a rawJSON, operator string, b rawJSON) bool {
	switch operator {
	case "==":
		return s.equal(a, b)
	case "!=":
		return !s.equal(a, b)
	case "<":
		return s.less(a, b)
	case ">":
		return s.less(b, a)
	case "<=":
		return s.less(a, b) || s.equal(a, b)
	}
	return s.less(b, a) || s.equal(a, b)
}

func (s *search) less(a, b rawJSON) bool {
	order, ok := s.order(a, b)
	return ok && order < 0
}

func (s *search) order(a, b rawJSON) (order int, ok bool) {
	switch {
	case a.isNumber() && b.isNumber() && s.spend(len(a)+len(b)):
		return compareNumbers(string(a), string(b)), true
	case a.kind() == '"' && b.kind() == '"' && s.spend(len(a)+len(b)):
		return strings.Compare(a.unquote(), b.unquote()), true
	}
	return 0, false
}

func (s *search) equal(a, b rawJSON) bool {
	if order, ok := s.order(a, b); ok {
		return order == 0
	}
	if a.kind() != b.kind() || !s.spend(len(a)+len(b)) {
		return false
	}
	if a == b {
		return true
	}
	if a.length() != b.length() {
		return false
	}
	rest := string(b[1:])
	for key, value := range a.children() {
		var other rawJSON
		if key == "" {
			other, rest = nextValue(rest)
		} else {
			other = s.member(b, key.unquote())
		}
		if !s.equal(value, other) {
			return false
		}
	}
	return true
}

// compareNumbers is exact for integers, since long ids differ in digits that a
// float does not have.
func compareNumbers(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64) // out of range, it is an infinity
	y, _ := strconv.ParseFloat(b, 64)
	if x != y || x == 0 || strings.ContainsAny(a, ".eE") || strings.ContainsAny(b, ".eE") {
		return cmp.Compare(x, y)
	}
	if x < 0 {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
