package router

import (
	"fmt"
	"maps"
	"slices"
)

// Expand expands any template as RFC 6570 says, up to level 4. A value is a
// string, a []string or a map[string]string; nil is undefined.
//
// RFC 6570 lets "?", "#" and escapes through {+x} and {#x}, so the result may
// not match the template. To build a URI that does, use [Pattern.URI].
func Expand(template string, vars map[string]any) (string, error) {
	parts, err := splitTemplate(template)
	if err != nil {
		return "", fmt.Errorf("template %q: %w", template, err)
	}
	var out []byte
	for _, p := range parts {
		out = appendReserved(out, p.literal)
		lead, sep, _ := p.punctuation()
		for _, v := range p.vars {
			items, err := p.expand(v, vars[v.name])
			if err != nil {
				return "", fmt.Errorf("template %q: variable %q: %w", template, v.name, err)
			}
			for _, item := range items {
				out = append(append(out, lead...), item...)
				lead = sep
			}
		}
	}
	return string(out), nil
}

// expand returns the pieces that one variable adds to an expression.
func (p part) expand(v varspec, value any) ([]string, error) {
	var list []string
	pairs := false
	switch value := value.(type) {
	case nil:
		return nil, nil
	case string:
		return []string{p.withName(v.name, p.escape(truncate(value, v.max)))}, nil
	case []string:
		list = value
	case map[string]string:
		pairs = true
		for _, key := range slices.Sorted(maps.Keys(value)) {
			list = append(list, key, value[key])
		}
	default:
		return nil, fmt.Errorf("got %T, want string, []string or map[string]string", value)
	}
	if len(list) == 0 {
		return nil, nil
	}
	if v.max > 0 {
		return nil, fmt.Errorf("a prefix length needs a string, not %T", value)
	}

	var items []string
	_, _, named := p.punctuation()
	switch {
	case !v.explode:
		joined := []byte(p.escape(list[0]))
		for _, item := range list[1:] {
			joined = append(append(joined, ','), p.escape(item)...)
		}
		items = append(items, p.withName(v.name, string(joined)))
	case pairs:
		for pair := range slices.Chunk(list, 2) {
			key, text := p.escape(pair[0]), p.escape(pair[1])
			if named {
				items = append(items, p.withName(key, text))
			} else {
				items = append(items, key+"="+text)
			}
		}
	default:
		for _, item := range list {
			items = append(items, p.withName(v.name, p.escape(item)))
		}
	}
	return items, nil
}

func (p part) escape(s string) string {
	if p.allowsReserved() {
		return string(appendReserved(nil, s))
	}
	return string(appendEscaped(nil, s, unreserved))
}

func (p part) withName(name, text string) string {
	switch _, _, named := p.punctuation(); {
	case !named:
		return text
	case text == "" && p.operator == ';':
		return name
	}
	return name + "=" + text
}

// truncate keeps the first n characters of s, or all of them if n is 0.
func truncate(s string, n int) string {
	count := 0
	for i := range s {
		count++
		if n > 0 && count > n {
			return s[:i]
		}
	}
	return s
}
