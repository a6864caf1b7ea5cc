package npm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// decode parses the text of a JSON file. Its error has the file's name, the
// line and the cause.
func decode(name, text string, into any) error {
	err := json.Unmarshal([]byte(text), into)
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax):
		return resources.Failf("%s: line %d: %w", name, lineAt(text, syntax.Offset), err)
	case errors.As(err, &mistyped):
		field := cmp.Or(mistyped.Field, "the whole file")
		return resources.Failf("%s: line %d: %s cannot be a JSON %s", name, lineAt(text, mistyped.Offset), field, mistyped.Value)
	}
	return resources.Failf("%s: %w", name, err)
}

// lineAt returns the line of the last byte that was read, from 1.
func lineAt(text string, bytesRead int64) int {
	end := min(max(int(bytesRead)-1, 0), len(text))
	return 1 + strings.Count(text[:end], "\n")
}

// Published packages spell some fields in several ways, and npm takes them all.
// So the types below never fail: what they do not understand is left empty.

// A looseText is a string, or an object that stands for one, or a list of
// either. For example, a licence is "MIT", {"type": "MIT"} or ["MIT", "ISC"].
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		if !bytes.ContainsRune(data, '\\') { // This saves checking the string a second time.
			*t = looseText(data[1 : len(data)-1])
			return nil
		}
		return json.Unmarshal(data, (*string)(t))
	case '{':
		var object struct{ Name, Type, URL string }
		_ = json.Unmarshal(data, &object)
		// A repository's type is the name of its version control system.
		if object.Type == "git" || object.Type == "svn" || object.Type == "hg" {
			object.Type = ""
		}
		*t = looseText(cmp.Or(object.Name, object.Type, object.URL))
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(data, &items)
		var texts []string
		for _, item := range items {
			var text looseText
			if item[0] != '[' && text.UnmarshalJSON(item) == nil && text != "" {
				texts = append(texts, string(text))
			}
		}
		*t = looseText(strings.Join(texts, ", "))
	}
	return nil
}

// A looseList is a list of strings, one string of them with commas between, or
// an object with the list under "packages", as workspaces may be.
type looseList []string

func (l *looseList) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		_ = json.Unmarshal(data, (*[]string)(l))
	case '{':
		var object struct{ Packages []string }
		_ = json.Unmarshal(data, &object)
		*l = object.Packages
	case '"':
		var text string
		_ = json.Unmarshal(data, &text)
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			*l = append(*l, strings.TrimSpace(item))
		}
	}
	return nil
}

// versionRanges is a JSON object of version ranges by package name. It is
// decoded only when needed, since the list of packages needs few of them.
type versionRanges []byte

func (r *versionRanges) UnmarshalJSON(data []byte) error {
	*r = append((*r)[:0], data...)
	return nil
}

// addTo puts the ranges in a map, which it makes if need be, and returns it.
func (r versionRanges) addTo(ranges map[string]string) map[string]string {
	if len(r) > 0 && r[0] == '{' {
		_ = json.Unmarshal(r, &ranges)
	}
	return ranges
}
