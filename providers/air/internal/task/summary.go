// Package task reads and edits the text of AIR's Markdown task files.
//
// Edits splice the text, so every line that they do not concern keeps its
// bytes. What they write reads the same here and in AIR.
package task

import "strings"

// Summary reads the title and the outcome. Any text is a task.
func Summary(doc string) (title string, outcome Outcome) {
	title = "Unknown"
	if l, ok := titleLine(doc); ok {
		title, _ = cutHeading(l.text, titlePrefix)
		title = strings.TrimSpace(title)
	}
	if s, ok := findSection(doc, outcomeHead); ok {
		outcome = outcomeOf(s.body())
	}
	return title, outcome
}

// numbered splits "2. text". The text of a bare "1." is empty.
func numbered(s string) (number, text string, ok bool) {
	number, text, ok = strings.Cut(s, ".")
	if !ok || !digits(number) || text != "" && !indented(text) {
		return "", "", false
	}
	return number, strings.TrimSpace(text), true
}

func indented(s string) bool { return strings.HasPrefix(s, " ") || strings.HasPrefix(s, "\t") }
