package view

import (
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/internal/jsonsize"
)

// outline describes the top level of a JSON text in at most room bytes, so that
// a model can write a selector. For example:
//
//	Top-level keys, with their sizes in bytes: "ast" 112340, "errors" 310 (array of 2).
//
// An array is described by its length and its first item. If the text is the
// result of select, it is an array of matches.
func outline(text string, room int, selected bool) string {
	root := rawJSON(strings.Trim(text, jsonSpace))
	var heading string
	switch root.kind() {
	case '{':
		heading = "\nTop-level keys, with their sizes in bytes"
	case '[':
		count := root.length()
		heading = fmt.Sprintf("\nIt is an array of %d items; select=$[0:10] gives the first ten", count)
		if selected {
			heading = fmt.Sprintf("\nMatches: %d", count)
		}
		for _, first := range root.children() {
			root = first
			break
		}
		switch {
		case root.kind() == '{':
			heading += ". The keys of the first, with their sizes in bytes"
		case root.kind() == '[' && selected:
			heading += fmt.Sprintf(". The first is an array of %d items; add [0:10] to select for ten of them", root.length())
		}
	}
	if heading == "" || jsonsize.Text(heading)+len(".") > room {
		return ""
	}
	if root.kind() != '{' {
		return heading + "."
	}
	keys := listKeys(root, room-jsonsize.Text(heading)-len(": ."))
	if keys == "" {
		return ""
	}
	return heading + ": " + keys + "."
}

// listKeys lists an object's keys in order, and counts those that have no room.
func listKeys(object rawJSON, room int) string {
	const roomForCount = len(", and 999999999 more")
	var entries []string
	leftOut := 0
	for key, value := range object.children() {
		if leftOut > 0 {
			leftOut++
			continue
		}
		entry := fmt.Sprintf("%s %d", key, len(value))
		if value.kind() == '[' {
			entry += fmt.Sprintf(" (array of %d)", value.length())
		}
		room -= jsonsize.Text(entry) + len(", ")
		if room < roomForCount {
			leftOut++
			continue
		}
		entries = append(entries, entry)
	}
	if leftOut > 0 && len(entries) > 0 {
		entries = append(entries, fmt.Sprintf("and %d more", leftOut))
	}
	return strings.Join(entries, ", ")
}
