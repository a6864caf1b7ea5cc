package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/internal/textenc"
)

const (
	maxNameLength        = 64
	maxDescriptionLength = 1024

	// These bound the work for one file, however its aliases expand.
	maxFrontMatterBytes = 64 << 10
	maxExpandedBytes    = 1 << 20
	maxDepth            = 64
)

// frontMatter is the YAML at the start of a SKILL.md.
type frontMatter struct {
	name, description string
	nameLine          int
	json              json.RawMessage // every field, in the file's order
}

var (
	openingFence = regexp.MustCompile(`^---[ \t]*\r?\n`)
	closingFence = regexp.MustCompile(`\n---[ \t]*\r?(\n|$)`)
	validName    = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

func parseFrontMatter(data []byte) (*frontMatter, error) {
	text, _, err := textenc.Decode(data)
	if err != nil {
		return nil, err
	}
	if !openingFence.Match(text) {
		return nil, errors.New(`line 1: the file must start with "---" and LF or CRLF, and then front matter with a name and a description`)
	}
	end := closingFence.FindIndex(text)
	if end == nil {
		return nil, errors.New(`line 1: no "---" line ends the front matter`)
	}
	if end[0] > maxFrontMatterBytes {
		return nil, fmt.Errorf("line 1: the front matter is over the limit of %d bytes", maxFrontMatterBytes)
	}

	// The opening fence is valid YAML, and keeping it keeps the line numbers.
	var doc yaml.Node
	if err := yaml.Unmarshal(text[:end[0]+1], &doc); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if strings.Contains(cause, "mapping values are not allowed") {
			cause += ` (a value with ": " in it needs quotes)`
		}
		return nil, errors.New(cause)
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("line 2: the front matter must be fields, such as a name and a description")
	}
	return newFrontMatter(doc.Content[0])
}

func newFrontMatter(fields *yaml.Node) (*frontMatter, error) {
	encoded, err := appendJSON(nil, fields, 0)
	if err != nil {
		return nil, err
	}
	front := &frontMatter{json: encoded}
	front.name, front.nameLine, err = textField(fields, "name")
	if err != nil {
		return nil, err
	}
	if len(front.name) > maxNameLength || !validName.MatchString(front.name) {
		return nil, fmt.Errorf("line %d: the name %q must be at most %d lower-case letters and digits, with single hyphens between them",
			front.nameLine, front.name, maxNameLength)
	}
	front.description, _, err = textField(fields, "description")
	if err != nil {
		return nil, err
	}
	return front, nil
}

// textField returns a required field of a mapping, and its line.
func textField(fields *yaml.Node, key string) (text string, line int, err error) {
	for i := 0; i < len(fields.Content); i += 2 {
		if fields.Content[i].Value != key {
			continue
		}
		line = fields.Content[i].Line
		encoded, err := appendJSON(nil, fields.Content[i+1], 0)
		if err != nil || json.Unmarshal(encoded, &text) != nil || strings.TrimSpace(text) == "" {
			return "", line, fmt.Errorf("line %d: the %s must be text, and not empty", line, key)
		}
		return text, line, nil
	}
	return "", 0, fmt.Errorf("line %d: the front matter has no %s", fields.Line, key)
}

// appendJSON converts a node by the core schema of YAML 1.2. A client parses the
// file itself, and refuses the skill if it gets another result. yaml.v3's own
// decoding would differ: it takes 2026-01-02 for a time, and 010 for eight.
func appendJSON(out []byte, n *yaml.Node, depth int) ([]byte, error) {
	if depth > maxDepth || len(out) > maxExpandedBytes {
		return nil, fmt.Errorf("line %d: the front matter is nested too deeply, or its aliases expand too far", n.Line)
	}
	switch n.Kind {
	case yaml.AliasNode:
		return appendJSON(out, n.Alias, depth+1)
	case yaml.MappingNode:
		return appendObject(out, n, depth)
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			var err error
			out, err = appendJSON(out, item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	return appendScalar(out, n), nil
}

func appendObject(out []byte, n *yaml.Node, depth int) ([]byte, error) {
	seen := map[string]bool{}
	out = append(out, '{')
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key must be plain text", key.Line)
		}
		if seen[key.Value] {
			return nil, fmt.Errorf("line %d: the key %q is given twice", key.Line, key.Value)
		}
		seen[key.Value] = true
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendString(out, key.Value), ':')
		var err error
		out, err = appendJSON(out, n.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

var (
	decimalSyntax = regexp.MustCompile(`^[-+]?[0-9]+$`)
	otherBase     = regexp.MustCompile(`^(0o[0-7]+|0x[0-9a-fA-F]+)$`)
	floatSyntax   = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
)

// appendScalar gives a string for a number that JSON cannot hold, such as .inf.
func appendScalar(out []byte, n *yaml.Node) []byte {
	text := n.Value
	if n.Style != 0 && n.Tag == "!!str" { // quoted, a block, or tagged as a string
		return appendString(out, text)
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return append(out, "null"...)
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return append(out, strings.ToLower(text)...)
	}
	var integer big.Int
	switch {
	case decimalSyntax.MatchString(text):
		integer.SetString(text, 10)
		return integer.Append(out, 10)
	case otherBase.MatchString(text):
		integer.SetString(text, 0)
		return integer.Append(out, 10)
	case floatSyntax.MatchString(text):
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.AppendFloat(out, number, 'g', -1, 64)
		}
	}
	return appendString(out, text)
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return append(out, quoted...)
}
