package npm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Each object and value of a file may become a package or an edge. A lock file
// of 10,000 packages has about 30,000 objects and 150,000 values.
const (
	maxObjects = 100_000
	maxValues  = 500_000
)

// decode parses the text of a JSON file. Its error has the line and the cause.
func decode(text string, into any) error {
	if strings.Count(text, "{") > maxObjects || strings.Count(text, ",") > maxValues {
		return fmt.Errorf("more than the limit of %d objects or of %d values", maxObjects, maxValues)
	}
	err := json.Unmarshal([]byte(text), into)
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: %w", lineAt(text, syntax.Offset), err)
	case errors.As(err, &mistyped):
		field := cmp.Or(mistyped.Field, "the whole file")
		return fmt.Errorf("line %d: %s cannot be a JSON %s", lineAt(text, mistyped.Offset), field, mistyped.Value)
	}
	return err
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

// A looseMap is an object of strings, such as version ranges by package name.
type looseMap map[string]string

func (m *looseMap) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]string)(m))
	return nil
}

// looseMeta is peerDependenciesMeta.
type looseMeta map[string]struct{ Optional bool }

func (m *looseMeta) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]struct{ Optional bool })(m))
	return nil
}
