package task

import "strings"

// The tests read all of a task as AIR does, to check what the edits wrote.

// A Task is the content of a task file. What is absent is empty.
type Task struct {
	Title        string // "Unknown" if absent
	Date         string
	Prompt       string
	Actions      []string
	FilesChanged []string
	Outcome      Outcome
	Notes        string
}

// Parse reads a task. Any text is a task.
func Parse(doc string) Task {
	var t Task
	t.Title, t.Outcome = Summary(doc)
	if s, ok := findSection(doc, dateHead); ok {
		l, _ := s.first()
		t.Date = strings.TrimSpace(l.text)
	}
	if s, ok := findSection(doc, promptHead); ok {
		t.Prompt = strings.TrimSpace(toLF(s.body()))
	}
	if s, ok := findSection(doc, actionsHead); ok {
		for l := range s.lines() {
			if _, text, ok := numbered(l.text); ok && text != "" {
				t.Actions = append(t.Actions, text)
			}
		}
	}
	if s, ok := findSection(doc, filesHead); ok {
		for l := range s.lines() {
			if file := changedFile(l.text); file != "" {
				t.FilesChanged = append(t.FilesChanged, file)
			}
		}
	}
	if s, ok := findSection(doc, notesHead); ok {
		t.Notes = strings.TrimSpace(toLF(s.body()))
	}
	return t
}

// changedFile reads the file from "- file - remark".
func changedFile(s string) string {
	s, ok := strings.CutPrefix(s, "-")
	if !ok {
		return ""
	}
	s = strings.TrimSpace(s)
	s, _, _ = strings.Cut(s, " -")
	s, _, _ = strings.Cut(s, "\t-")
	if s = strings.TrimSpace(s); s == "(to be documented)" {
		return ""
	}
	return s
}
