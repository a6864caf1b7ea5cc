package task

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ErrNoOutcome says that a text has no outcome to change.
var ErrNoOutcome = errors.New(`it has no "` + outcomeHead + `" heading; add one`)

// AddAction adds a numbered item, on one line, to the task's actions.
func AddAction(doc, action string) string {
	action = escapeEnd(strings.TrimSpace(oneLine(action)))
	doc, s := ensureSection(doc, actionsHead)

	var (
		bare   []line // placeholders
		items  int
		number string // of the last item
		last   line   // the last line of the last item
		inItem bool
	)
	for l := range s.lines() {
		n, text, ok := numbered(l.text)
		switch {
		case ok && text == "":
			bare, inItem = append(bare, l), false
		case ok:
			items, number, last, inItem = items+1, n, l, true
		case l.blank():
		case inItem && (indented(l.text) || l.start == last.next):
			last = l
		default:
			inItem = false
		}
	}

	switch {
	case items > 0:
		if n, err := strconv.ParseInt(number, 10, 32); err == nil {
			items = int(n)
		}
	case len(bare) > 0:
		// The first placeholder becomes the item.
		last, bare = bare[0], bare[1:]
		doc = dropLines(doc, bare)
		return doc[:last.start] + "1. " + action + doc[min(last.end, len(doc)):]
	default:
		last = s.last()
	}
	// AIR glues a placeholder to the item below it, so none may stay.
	above := 0
	for above < len(bare) && bare[above].start < last.start {
		above++
	}
	doc = insertAfter(dropLines(doc, bare[above:]), last, strconv.Itoa(items+1)+". "+action)
	return dropLines(doc, bare[:above])
}

// Complete sets the task's outcome and adds notes, unless they are blank.
func Complete(doc string, outcome Outcome, notes string) (string, error) {
	s, ok := findSection(doc, outcomeHead)
	if !ok {
		return "", ErrNoOutcome
	}
	// Only a stated outcome is replaced: other words are somebody's notes.
	first, _ := s.first()
	if stated := statedOutcome.FindString(first.text); stated != "" {
		doc = doc[:first.start] + outcome.line() + doc[first.start+len(stated):]
	} else {
		doc = insertAfter(doc, s.head, outcome.line())
	}
	s, _ = findSection(doc, outcomeHead)
	doc = doc[:s.head.next] + outcome.defuse(s.body()) + doc[len(s.doc):]

	notes = strings.TrimSpace(notes)
	if notes == "" {
		return doc, nil
	}
	doc, s = ensureSection(doc, notesHead)
	notes = escape("**Completed:** " + notes)
	last := s.last()
	if last != s.head {
		notes = "\n" + notes
	}
	return insertAfter(doc, last, notes), nil
}

// insertAfter adds text, which has LF line endings, as lines below l.
func insertAfter(doc string, l line, text string) string {
	eol := doc[l.end:l.next]
	if eol == "" {
		eol = lineEnding(doc)
	}
	return doc[:l.end] + strings.ReplaceAll("\n"+text, "\n", eol) + doc[l.end:]
}

func dropLines(doc string, drop []line) string {
	var b strings.Builder
	from := 0
	for _, l := range drop {
		b.WriteString(doc[from:l.start])
		from = l.next
	}
	return b.String() + doc[from:]
}

// ensureSection finds a section, adding it at its usual place if need be.
func ensureSection(doc, heading string) (string, section) {
	if s, ok := findSection(doc, heading); ok {
		return doc, s
	}
	eol := lineEnding(doc)
	before, added, after := doc, heading+eol, ""
	for _, later := range headings[slices.Index(headings, heading)+1:] {
		if s, ok := findSection(doc, later); ok {
			before, after = doc[:s.head.start], eol+doc[s.head.start:]
			break
		}
	}
	if before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, "\r") {
		before += eol
	}
	if before != "" && !strings.HasSuffix(before, eol+eol) {
		before += eol
	}
	doc = before + added + after
	s, _ := findSection(doc, heading)
	return doc, s
}
