package airconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A node is a JSON value and where it stands in the text. Its members are
// found only when asked for, so unknown keys cost no memory.
//
// Decoding into structs would not do: encoding/json matches keys in any case
// and forgets their order.
type node struct {
	doc        []byte // the whole text, which is valid JSON
	start, end int
	key        string // if the node is a member of an object
	keyStart   int    // where the key, or else the value, starts
}

// parseTree checks the text and returns its root.
func parseTree(doc []byte, maxDepth int) (node, error) {
	if len(bytes.TrimSpace(doc)) == 0 {
		return node{}, errors.New("line 1: the file is empty")
	}
	if at := tooDeep(doc, maxDepth); at >= 0 {
		return node{}, fmt.Errorf("line %d: nested deeper than the limit of %d levels", lineAt(doc, at), maxDepth)
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(doc, new(json.RawMessage)); errors.As(err, &syntax) {
		return node{}, fmt.Errorf("line %d: not valid JSON: %w", lineAt(doc, max(0, int(syntax.Offset)-1)), err)
	} else if err != nil {
		return node{}, err
	}
	return node{doc: doc, start: skip(doc, 0, space), end: len(bytes.TrimRight(doc, space))}, nil
}

const space = " \t\r\n"

func skip(doc []byte, at int, cutset string) int {
	return len(doc) - len(bytes.TrimLeft(doc[at:], cutset))
}

// tooDeep returns the offset at which nesting passes the limit, or -1.
func tooDeep(doc []byte, limit int) int {
	depth, inString := 0, false
	for i := 0; i < len(doc); i++ {
		switch c := doc[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
			if depth > limit {
				return i
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return -1
}

func lineAt(doc []byte, offset int) int { return 1 + bytes.Count(doc[:offset], []byte("\n")) }

func (n node) raw() []byte { return n.doc[n.start:n.end] }

// kind is the first byte of the value, or 0 for the zero node.
func (n node) kind() byte {
	if n.doc == nil {
		return 0
	}
	return n.doc[n.start]
}

// members calls visit for the members of an object or array, as written,
// until it returns false.
func (n node) members(visit func(node) bool) {
	dec := json.NewDecoder(bytes.NewReader(n.raw()))
	offset := func() int { return n.start + int(dec.InputOffset()) }
	_, _ = dec.Token() // The text was checked, so nothing here fails.
	var raw json.RawMessage
	for dec.More() {
		m := node{doc: n.doc, keyStart: skip(n.doc, offset(), space+",")}
		if n.kind() == '{' {
			key, _ := dec.Token()
			m.key, _ = key.(string)
		}
		if dec.Decode(&raw) != nil {
			return
		}
		m.start, m.end = offset()-len(raw), offset()
		if !visit(m) {
			return
		}
	}
}

// field returns a member of an object, or the zero node. Of equal keys the
// last counts, as in Python.
func (n node) field(key string) (found node) {
	for m := range n.members {
		if m.key == key {
			found = m
		}
	}
	return found
}

// fields returns an object's members in order. Of equal keys the first gives
// the place and the last the value, as in Python.
func (n node) fields() []node {
	var out []node
	index := map[string]int{}
	for m := range n.members {
		if i, ok := index[m.key]; ok {
			out[i] = m
		} else {
			index[m.key], out = len(out), append(out, m)
		}
	}
	return out
}
