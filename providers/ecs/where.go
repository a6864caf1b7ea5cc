package ecs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

const maxPathKeys = 32

// A condition is one value of where, such as Hull.Health<10.
type condition struct {
	text    string
	path    string // the text before the operator
	op      string
	operand snapshot.Value

	// A type's name may hold dots, so game.Hull.Health has three readings. They
	// are listed with the longest type first, and the first that an object has applies.
	readings []reading

	found snapshot.Value // by find, in the last object
}

// A reading splits a path into a component type and a path into its JSON.
type reading struct {
	component string
	inside    *snapshot.Path
}

// parseCondition reads PATH OPERATOR VALUE. The value is JSON or a bare word.
func parseCondition(text string) (*condition, error) {
	at := operatorIndex(text)
	if at < 0 {
		return nil, errors.New("it has no =, !=, <, <=, > or >=")
	}
	c := &condition{text: text, path: strings.TrimSpace(text[:at])}
	for _, op := range []string{"==", "!=", "<=", ">=", "=", "<", ">"} {
		if strings.HasPrefix(text[at:], op) {
			c.op = op
			break
		}
	}
	if c.op == "" {
		return nil, errors.New(`"!" must be followed by "="`)
	}
	var err error
	if c.operand, err = parseOperand(strings.TrimSpace(text[at+len(c.op):])); err != nil {
		return nil, err
	}
	if c.op == "==" {
		c.op = "="
	}
	if kind := c.operand.JSONType(); c.orders() && kind != "number" && kind != "string" {
		return nil, fmt.Errorf("%s compares numbers or strings, and the value is of type %s", c.op, kind)
	}
	c.readings, err = parsePath(c.path)
	return c, err
}

// operatorIndex finds the first operator that is outside brackets.
func operatorIndex(text string) int {
	return indexOutsideBrackets(text, "=!<>")
}

func indexOutsideBrackets(text, chars string) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case depth <= 0 && strings.IndexByte(chars, c) >= 0:
			return i
		}
	}
	return -1
}

// parseOperand refuses a bare word that looks like broken JSON or like a second
// comparison, because it would silently match nothing.
func parseOperand(text string) (snapshot.Value, error) {
	if value, ok := snapshot.Parse(text); ok {
		return value, nil
	}
	switch {
	case text == "":
		return snapshot.Value{}, errors.New(`it has no value; the empty string is ""`)
	case strings.ContainsAny(text, `=!<>,&|"'[]{}`):
		return snapshot.Value{}, fmt.Errorf("%s is neither JSON nor a bare word; put a string in double quotes, and give each comparison a where of its own", text)
	}
	return snapshot.Text(text), nil
}

// parsePath returns the readings of a path such as Hull.Cargo[0] or Hull.Cargo.0.
// Brackets also hold a key that has a dot in it.
func parsePath(path string) ([]reading, error) {
	var keys []string
	var starts []int // where each key's dot or bracket is
	for at := keyLength(path); at < len(path); {
		var key string
		starts = append(starts, at)
		switch path[at] {
		case '[':
			var closed bool
			if key, _, closed = strings.Cut(path[at+1:], "]"); !closed {
				return nil, errors.New(`its path has a "[" with no "]"`)
			}
			at += len(key) + len("[]")
			key = strings.Trim(key, `"`)
		case '.':
			key = path[at+1:][:keyLength(path[at+1:])]
			at += len(".") + len(key)
		}
		if key == "" {
			return nil, errors.New("its path has an empty or misplaced part")
		}
		keys = append(keys, key)
	}
	switch {
	case path == "" || len(starts) > 0 && starts[0] == 0:
		return nil, errors.New("its path must start with a component type")
	case len(keys) > maxPathKeys:
		return nil, fmt.Errorf("its path has more than %d parts", maxPathKeys)
	}
	readings := []reading{{path, snapshot.NewPath(nil)}}
	for i, start := range slices.Backward(starts) {
		readings = append(readings, reading{path[:start], snapshot.NewPath(keys[i:])})
	}
	return readings, nil
}

// keyLength returns the length of the key at the start of text.
func keyLength(text string) int {
	if i := strings.IndexAny(text, ".["); i >= 0 {
		return i
	}
	return len(text)
}

// formatPath is the inverse of parsePath.
func formatPath(component string, keys []string) string {
	path := component
	for _, key := range keys {
		if strings.ContainsAny(key, ".=!<>") {
			path += "[" + key + "]"
		} else {
			path += "." + key
		}
	}
	return path
}

func (c *condition) orders() bool { return c.op != "=" && c.op != "!=" }

// find copies the value at the path into c.found. It returns the component type
// that holds it, or "" if the object lacks the path.
func (c *condition) find(e *Entity, maxValues int) string {
	for i := range c.readings {
		r := &c.readings[i]
		if live, ok := e.value(r.component); ok {
			if r.inside.Take(&c.found, live, maxValues) {
				return r.component
			}
			break
		}
	}
	return ""
}

// holds reports whether the value that was last found satisfies the comparison.
func (c *condition) holds() bool {
	if !c.orders() {
		return snapshot.Equal(c.found, c.operand) == (c.op == "=")
	}
	switch order, ok := snapshot.Order(&c.found, &c.operand); {
	case !ok:
		return false
	case order == 0:
		return len(c.op) == len("<=")
	default:
		return (order < 0) == (c.op[0] == '<')
	}
}
