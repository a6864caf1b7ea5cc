package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Bounds that keep a match free of allocation and a pattern's cost small.
const (
	maxCaptures = 32
	maxForms    = 1024
)

// A Pattern is a URI template that can be matched. It is safe for concurrent
// use.
type Pattern struct {
	text   string
	scheme string
	vars   []Var
	forms  []*form // fullest first
	query  []queryKey

	fragments        [][]op // the forms of the fragment, without the "#"
	fragmentRequired bool

	ownTree func() *Tree[struct{}] // a tree of only this pattern, made on first use
}

// A Var describes one variable of a pattern.
type Var struct {
	Name     string
	List     bool // written {x*}
	Optional bool // a URI may leave it out
	Query    bool // the value of a query key
}

// A queryKey is one key that the pattern mentions.
type queryKey struct {
	key, raw string // decoded, and as the pattern writes it
	required bool
	name     string // its variable; "" if the pattern fixes the value
	value    string // the fixed value, decoded
}

// Parse parses a pattern. It fails if the pattern is not RFC 6570, has no
// scheme, repeats a variable, or could match one URI in several ways.
func Parse(pattern string) (*Pattern, error) {
	p := &Pattern{text: pattern}
	if err := p.parse(); err != nil {
		return nil, fmt.Errorf("pattern %q: %w", pattern, err)
	}
	p.ownTree = sync.OnceValue(func() *Tree[struct{}] {
		t := new(Tree[struct{}])
		t.insert(p, struct{}{})
		return t
	})
	return p, nil
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.text }

// Vars returns the pattern's variables, from left to right.
func (p *Pattern) Vars() []Var { return slices.Clone(p.vars) }

func (p *Pattern) parse() error {
	if _, err := splitTemplate(p.text); err != nil {
		return err
	}
	colon := schemeEnd(p.text)
	if colon < 0 {
		return errors.New(`it has no scheme, such as "app:"`)
	}
	p.scheme = p.text[:colon]
	path, query, fragment := cutSections(p.text[colon+1:])

	pathParts, _ := splitTemplate(path)
	if err := p.declare(pathParts, false); err != nil {
		return err
	}
	if err := p.parseQuery(query); err != nil {
		return err
	}
	if err := p.parseFragment(fragment); err != nil {
		return err
	}
	if err := checkSpans(pathParts); err != nil {
		return err
	}
	forms, err := allForms(pathParts, false)
	if err != nil {
		return err
	}
	for _, d := range forms {
		p.forms = append(p.forms, newForm(p, d))
	}

	captures := 0
	for i, v := range p.vars {
		if slices.ContainsFunc(p.vars[:i], func(w Var) bool { return w.Name == v.Name }) {
			return fmt.Errorf("variable %q appears twice", v.Name)
		}
		if !v.Query {
			captures++
		}
	}
	if captures > maxCaptures {
		return fmt.Errorf("it has more than %d variables outside the query", maxCaptures)
	}
	return nil
}

// schemeEnd returns the index of the colon that ends s's scheme, or -1.
func schemeEnd(s string) int {
	for i := range len(s) {
		switch c := s[i]; {
		case 'a' <= lower(c) && lower(c) <= 'z':
		case i == 0:
			return -1
		case c == ':':
			return i
		case (c < '0' || c > '9') && c != '+' && c != '-' && c != '.':
			return -1
		}
	}
	return -1
}

// cutSections cuts a template where its query and its fragment begin. Both
// keep their first character.
func cutSections(s string) (path, query, fragment string) {
	start := func(s string, i int) int {
		if i > 0 && s[i-1] == '{' {
			return i - 1
		}
		return i
	}
	if i := strings.IndexByte(s, '#'); i >= 0 {
		s, fragment = s[:start(s, i)], s[start(s, i):]
	}
	i := strings.IndexByte(s, '?')
	if j := strings.Index(s, "{&"); j >= 0 && (i < 0 || j < i) {
		i = j + 1
	}
	if i >= 0 {
		s, query = s[:start(s, i)], s[start(s, i):]
	}
	return s, query, fragment
}

// declare records the variables of the path or the fragment.
func (p *Pattern) declare(parts []part, allOptional bool) error {
	for i, part := range parts {
		first, _, _ := part.punctuation()
		if part.vars != nil && first == "" && i > 0 && parts[i-1].vars != nil {
			return fmt.Errorf("nothing separates variable %q from the one before it", part.vars[0].name)
		}
		for j, v := range part.vars {
			p.vars = append(p.vars, Var{Name: v.name, List: v.explode, Optional: allOptional || first != "" || j > 0})
		}
	}
	return nil
}

// checkSpans refuses a path in which a segment could belong to either of two
// variables.
func checkSpans(parts []part) error {
	span := ""
	for _, part := range parts {
		for _, v := range part.vars {
			spans := part.operator == '+' || part.operator == '/' && v.explode
			switch {
			case span != "" && spans:
				return fmt.Errorf("variables %q and %q both span segments", span, v.name)
			case span != "" && part.operator == '/':
				return fmt.Errorf("the optional segment %q follows %q, which spans segments", v.name, span)
			case spans:
				span = v.name
			}
		}
	}
	return nil
}

// parseQuery records the keys of a query such as "?q={q}&format=json{&page}".
func (p *Pattern) parseQuery(query string) error {
	// Give each {?a} and {&a} a field of its own, then read field by field.
	query = strings.NewReplacer("{?", "&{?", "{&", "&{?").Replace(strings.TrimPrefix(query, "?"))
	for field := range strings.SplitSeq(query, "&") {
		parts, _ := splitTemplate(field)
		if len(parts) == 0 {
			continue
		}
		raw, value, hasValue := strings.Cut(parts[0].literal, "=")
		last := parts[len(parts)-1]
		switch {
		case len(parts) == 1 && last.operator == '?':
			for _, v := range last.vars {
				p.query = append(p.query, queryKey{key: unescape(v.name), raw: v.name, name: v.name})
				p.vars = append(p.vars, Var{Name: v.name, List: v.explode, Optional: true, Query: true})
			}
		case len(parts) == 1 && raw != "":
			p.query = append(p.query, queryKey{
				key: unescape(raw), raw: string(appendReserved(nil, field)), required: true, value: unescape(value),
			})
		case len(parts) == 2 && raw != "" && hasValue && value == "" &&
			len(last.vars) == 1 && (last.operator == 0 || last.operator == '+'):
			v := last.vars[0]
			p.query = append(p.query, queryKey{key: unescape(raw), raw: string(appendReserved(nil, raw)), required: true, name: v.name})
			p.vars = append(p.vars, Var{Name: v.name, List: v.explode, Query: true})
		default:
			return fmt.Errorf("the query holds %q; want key=value, key={var}, {?var} or {&var}", field)
		}
	}
	for i, q := range p.query {
		if slices.ContainsFunc(p.query[:i], func(r queryKey) bool { return r.key == q.key }) {
			return fmt.Errorf("query key %q appears twice", q.key)
		}
	}
	return nil
}

// parseFragment records the forms of a fragment: "#top" and "#{x}", which a URI
// must have, or "{#x}", which it may.
func (p *Pattern) parseFragment(fragment string) error {
	if fragment == "" {
		return nil
	}
	fragment, p.fragmentRequired = strings.CutPrefix(fragment, "#")
	parts, _ := splitTemplate(fragment)
	for i, part := range parts {
		opens := i == 0 && !p.fragmentRequired
		if strings.Contains(part.literal, "#") || !opens && strings.IndexByte("#?&", part.operator) >= 0 {
			return errors.New("a query or another fragment follows the fragment")
		}
	}
	if !p.fragmentRequired {
		if len(parts) > 1 {
			return errors.New("something follows {#...}; write #{...} instead")
		}
		parts[0].operator = '+' // After its "#", {#x} is the same as {+x}.
	}
	if err := p.declare(parts, !p.fragmentRequired); err != nil {
		return err
	}
	forms, err := allForms(parts, true)
	for _, d := range forms {
		p.fragments = append(p.fragments, markStrictLiterals(d.ops))
	}
	return err
}
