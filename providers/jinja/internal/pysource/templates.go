package pysource

import (
	"path"
	"regexp"
	"strings"
)

// A Mention is a place where a file may name a template.
type Mention struct {
	Name string // with a star for each part that is computed
	Line int
}

var (
	renderCall  = regexp.MustCompile(`\b(render_template|stream_template|get_template|get_or_select_template|TemplateResponse)\(\s*(request,\s*)?(\w+=)?|lookup\(\s*['"][\w.]*template['"],`)
	placeholder = regexp.MustCompile(`\{[^{}]*\}|%s`)
)

// Templates returns the strings that look like the name of a file, since one is
// often kept in a variable first, and what each call that renders may mean.
// It also knows Ansible's lookup of a template.
func Templates(source string) (found []Mention) {
	number := 0
	end := 0
	for line := range strings.Lines(source) {
		number++
		start := end
		end += len(line)
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, value := range literals(line) {
			if path.Ext(value) != "" && !strings.ContainsAny(value, " *{%") {
				found = append(found, Mention{strings.Clone(value), number})
			}
		}
		if !strings.Contains(line, "emplate") {
			continue
		}
		// The argument may be on the next line.
		call := source[start:min(end+300, len(source))]
		if at := renderCall.FindStringIndex(call); at != nil && at[0] < len(line) && !strings.HasSuffix(line[:at[0]], "def ") {
			if name := argument(call[at[1]:]); name != "" {
				found = append(found, Mention{name, number})
			}
		}
	}
	return found
}

// argument returns the string that the argument at the start of text makes.
func argument(text string) string {
	var name strings.Builder
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '+' || r == '~' }) {
		value, rest, ok := cutString(strings.TrimPrefix(strings.TrimSpace(part), "f"))
		if !ok {
			value = "*"
		}
		name.WriteString(placeholder.ReplaceAllString(value, "*"))
		if !ok && (strings.HasPrefix(rest, ")") || strings.HasPrefix(rest, "[")) {
			return "" // no argument, or a list, whose strings are found by their looks
		}
		if strings.ContainsAny(rest, ",)") {
			break
		}
	}
	return name.String()
}
