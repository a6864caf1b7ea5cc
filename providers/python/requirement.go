package python

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A requirement is one package's need of another.
type requirement struct {
	kind
	name        string
	spec        string   // the range of versions, or a URL
	asks        []string // for these extras of the other package
	conditional bool     // it holds only on some platforms, or for some extras
	to          []*dist  // several, if platforms differ
}

// A kind says when a requirement holds.
type kind struct {
	dev      bool
	optional bool     // for some extra that is not named
	extras   []string // for any of these extras of the package that has it
}

// normalize spells a name as PEP 503 does: "Foo.Bar__baz" is "foo-bar-baz".
func normalize(name string) string {
	if name = strings.ToLower(name); !strings.ContainsAny(name, "_.") && !strings.Contains(name, "--") {
		return name
	}
	return separators.ReplaceAllString(name, "-")
}

func normalizeAll(names []string) []string {
	for i, name := range names {
		names[i] = normalize(strings.TrimSpace(name))
	}
	return names
}

var (
	separators = regexp.MustCompile(`[-_.]+`)
	// requirementForm matches `name[extra,extra] (>=1,<2)` and `name @ URL`, but no bare URL or path.
	requirementForm = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*(\S+)|\(?([<>=!~][^)]*)\)?)?\s*$`)
	extraInMarker   = regexp.MustCompile(`\bextra\s*==\s*["']([^"']*)["']`)
)

// parseRequirements reads those of PEP 508, and passes over other lines, such as options.
func parseRequirements(lines []string) []requirement {
	var list []requirement
	for _, line := range lines {
		line, marker, _ := strings.Cut(line, ";")
		m := requirementForm.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		r := requirement{name: normalize(m[1]), spec: m[3] + strings.TrimSpace(m[4])}
		if m[2] != "" {
			r.asks = normalizeAll(strings.Split(m[2], ","))
		}
		r.setMarker(marker)
		list = append(list, r)
	}
	return list
}

func (r *requirement) setMarker(marker string) {
	r.conditional = strings.TrimSpace(marker) != ""
	if !strings.Contains(marker, "extra") {
		return
	}
	for _, m := range extraInMarker.FindAllStringSubmatch(marker, -1) {
		r.extras = append(r.extras, normalize(m[1]))
	}
}

// release returns the numbers that a version starts with: 1 and 20 for "1.20rc1".
func release(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		rest := strings.TrimLeft(part, "0123456789")
		n, err := strconv.Atoi(part[:len(part)-len(rest)])
		if err == nil {
			numbers = append(numbers, n)
		}
		if err != nil || rest != "" {
			break
		}
	}
	return numbers
}

// compareReleases takes 1.2 and 1.2.0 as equal.
func compareReleases(a, b []int) int {
	length := max(len(a), len(b))
	return slices.Compare(padded(a, length), padded(b, length))
}

// padded returns the first length numbers, with zeros for those that are missing.
func padded(numbers []int, length int) []int {
	result := make([]int, length)
	copy(result, numbers)
	return result
}

// allows reports whether a version is in a range of PEP 440 or of Poetry. It
// looks at release numbers only, which is enough to choose among locked versions.
func allows(spec, version string) bool {
	have := release(version)
	for choice := range strings.SplitSeq(spec, "||") {
		if !slices.ContainsFunc(strings.Split(choice, ","), func(clause string) bool { return !meets(have, clause) }) {
			return true
		}
	}
	return false
}

func meets(have []int, clause string) bool {
	bound := strings.TrimLeft(clause, " <>=!~^")
	operator := strings.TrimSpace(clause[:len(clause)-len(bound)])
	want := release(strings.TrimSpace(bound))
	if len(want) == 0 {
		return true
	}
	order := compareReleases(have, want)
	shares := func(count int) bool { return slices.Equal(padded(have, count), padded(want, count)) }
	equal := order == 0 || strings.Contains(bound, "*") && shares(len(want))
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return !equal
	case "~=":
		return order >= 0 && shares(len(want)-1)
	case "~":
		return order >= 0 && shares(min(len(want), 2))
	case "^":
		return order >= 0 && shares(1+slices.IndexFunc(want, func(n int) bool { return n != 0 }))
	}
	return equal
}
