package task

import (
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Layout is AIR's layout for a new task, as a template for [New].
const Layout = `# Task: {{title}}

## Date
{{date}}

## Prompt
{{prompt}}

## Actions Taken
1.

## Files Changed
-

## Outcome
⏳ In Progress

Working on: {{description}}

## Notes
`

// ErrTooLarge says that a template expands past the limit.
var ErrTooLarge = errors.New("the task is too large")

var placeholder = regexp.MustCompile(`\{\{ *(title|date|prompt|description) *\}\}`)

// New fills in the placeholders of a template. Whatever the template, the task
// gets its title, and a date, prompt and outcome where those sections are
// missing or empty. Placeholders may add at most limit bytes.
func New(template, description, prompt string, now time.Time, limit int64) (string, error) {
	if strings.TrimSpace(prompt) == "" {
		prompt = description
	}
	description = oneLine(description)
	values := map[string]string{
		"title":       capitalize(description),
		"date":        now.UTC().Format("2006-01-02 15:04 UTC"),
		"prompt":      strings.Trim(toLF(prompt), "\n"),
		"description": description,
	}

	doc, eol := toLF(template), lineEnding(template)
	if l, ok := titleLine(doc); !ok {
		doc = titlePrefix + " {{title}}\n\n" + doc
	} else if !placeholder.MatchString(l.text) {
		doc = doc[:l.start] + titlePrefix + " {{title}}" + doc[l.end:]
	}
	for _, fill := range [][2]string{{dateHead, "{{date}}"}, {promptHead, "{{prompt}}"}, {outcomeHead, InProgress.line()}} {
		var s section
		doc, s = ensureSection(doc, fill[0])
		if s.last() == s.head {
			doc = insertAfter(doc, s.head, fill[1])
		}
	}

	outcome, _ := findSection(doc, outcomeHead)
	var b strings.Builder
	for l := range lines(doc, 0) {
		text := placeholder.ReplaceAllStringFunc(l.text, func(name string) string {
			value := values[strings.Trim(name, "{ }")]
			limit -= int64(len(value))
			if limit < 0 {
				return ""
			}
			if l.start > outcome.head.start && l.start < len(outcome.doc) {
				return InProgress.defuse(value)
			}
			return value
		})
		switch {
		case limit < 0:
			return "", ErrTooLarge
		case text == l.text:
		case isTitle(l.text) || strings.HasPrefix(l.text, "##"):
			text = escapeEnd(oneLine(text))
		default:
			text = escape(text)
		}
		b.WriteString(strings.ReplaceAll(text+"\n", "\n", eol))
	}
	return b.String(), nil
}

func capitalize(s string) string {
	if s == "" {
		return ""
	}
	r, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToTitle(r)) + strings.ToLower(s[size:])
}
