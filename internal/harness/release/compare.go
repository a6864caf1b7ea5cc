package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A difference is something that the release said, and today's binary does not.
type difference struct {
	path     string // such as ".result.contents[0].text"
	old, new any    // decoded JSON, or absent{}
}

type absent struct{}

func (d difference) String() string {
	old, new := show(d.old), show(d.new)
	// Of two long texts, show where they part.
	same := 0
	for same < min(len(old), len(new)) && old[same] == new[same] {
		same++
	}
	if same > 150 {
		old, new = "…"+old[same-50:], "…"+new[same-50:]
	}
	return fmt.Sprintf("%s: was %.300s, is %.300s", d.path, old, new)
}

func show(value any) string {
	if value == (absent{}) {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSpace(text.String())
}

// A comparison finds what an old JSON value has and a new one lacks. For
// {"a":[1,2]} it accepts {"a":[1,9,2],"b":0}, but not {"a":[2,1]}. A string that
// holds a JSON object or array is compared as one.
type comparison struct {
	shapeOnly   bool // compare the types of values, and not the values, inside such strings
	inContent   bool // inside such a string
	isError     bool // the value is the result of a tool that failed
	differences []difference
}

func (c *comparison) compare(path string, old, new any) {
	if reflect.TypeOf(old) != reflect.TypeOf(new) {
		c.differ(path, old, new)
		return
	}
	switch old := old.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(old)) {
			if value, ok := new.(map[string]any)[key]; ok {
				c.compare(path+"."+key, old[key], value)
			} else {
				c.differ(path+"."+key, old[key], absent{})
			}
		}
	case []any:
		c.compareLists(path, old, new.([]any))
	case string:
		c.compareStrings(path, old, new.(string))
	default:
		if old != new && !c.valuesVary(path) && !countsAddedEntries(path, old, new) {
			c.differ(path, old, new)
		}
	}
}

// countsAddedEntries reports whether a value is the length of a list that has grown.
func countsAddedEntries(path string, old, new any) bool {
	if path != ".result.completion.total" {
		return false
	}
	was, _ := old.(json.Number).Int64()
	is, _ := new.(json.Number).Int64()
	return is > was
}

func (c *comparison) differ(path string, old, new any) {
	c.differences = append(c.differences, difference{path, old, new})
}

func (c *comparison) valuesVary(path string) bool {
	return c.shapeOnly && (c.inContent || strings.HasSuffix(path, ".blob"))
}

func (c *comparison) compareStrings(path, old, new string) {
	if old == new {
		return
	}
	oldValue, newValue := decodeDocument(old), decodeDocument(new)
	switch {
	case oldValue != nil && newValue != nil:
		defer func(was bool) { c.inContent = was }(c.inContent)
		c.inContent = true
		c.compare(path, oldValue, newValue)
	case c.valuesVary(path):
	case c.isProse(path) && strings.HasPrefix(new, strings.TrimSuffix(old, ".")):
		// It says the same, and then more.
	default:
		c.differ(path, old, new)
	}
}

// isProse reports whether a string is the server's own wording, and not content.
func (c *comparison) isProse(path string) bool {
	if c.inContent {
		return listedDescription.MatchString(path)
	}
	return c.isError || path == ".error.message" || strings.HasSuffix(path, ".description")
}

// listedDescription matches a description in the text of the tool list_resources.
var listedDescription = regexp.MustCompile(`^\.result\.content\[0\]\.text\.(resources|resourceTemplates)\[.*\]\.description$`)

// decodeDocument returns nil unless text is a JSON object or array.
func decodeDocument(text string) any {
	isDocument := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
	if !isDocument || !json.Valid([]byte(text)) {
		return nil
	}
	return decode([]byte(text))
}

// compareLists looks for the old entries among the new, in order. An entry that
// is not there is compared with the nearest, to say what changed in it.
func (c *comparison) compareLists(path string, old, new []any) {
	if c.valuesVary(path) {
		old = old[:min(len(old), 1)]
	}
	// Clients take the first content as the resource, so nothing may come before it.
	keepsPlace := strings.HasSuffix(path, ".contents") || strings.HasSuffix(path, ".content")
	for i, entry := range old {
		entryPath := fmt.Sprintf("%s[%s]", path, label(entry, i))
		nearest, best := -1, []difference{{entryPath, entry, absent{}}}
		for j, candidate := range new {
			if label(candidate, i) != label(entry, i) && !c.valuesVary(path) && !keepsPlace {
				continue
			}
			trial := comparison{shapeOnly: c.shapeOnly, inContent: c.inContent, isError: c.isError}
			trial.compare(entryPath, entry, candidate)
			if nearest < 0 || len(trial.differences) < len(best) {
				nearest, best = j, trial.differences
			}
			if len(best) == 0 || keepsPlace {
				break
			}
		}
		c.differences = append(c.differences, best...)
		if len(best) == 0 {
			new = new[nearest+1:]
		}
	}
}

// label names a list entry by what identifies it, or else by its index.
func label(entry any, index int) string {
	switch entry := entry.(type) {
	case string:
		return fmt.Sprintf("%.60q", entry)
	case map[string]any:
		for _, key := range []string{"uri", "uriTemplate", "name", "code"} {
			if name, ok := entry[key].(string); ok {
				return name
			}
		}
	}
	return fmt.Sprint(index)
}
