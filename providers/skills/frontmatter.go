package skills

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
)

const (
	maxNameLength        = 64
	maxDescriptionLength = 1024

	// These bound the work for one file, however its aliases expand.
	maxFrontMatterBytes = 64 << 10
	maxExpansion        = 10 // times its size, as JSON
	maxDepth            = 64
)

// frontMatter is the YAML at the start of a SKILL.md.
type frontMatter struct {
	name, description string
	nameLine          int
	json              json.RawMessage // every field, in the file's order
}

var (
	openingFence    = regexp.MustCompile(`^---[ \t]*\r?\n`)
	closingFence    = regexp.MustCompile(`\n---[ \t]*\r?(\n|$)`)
	descriptionLine = regexp.MustCompile(`(?m)^description:[ \t]*([^\s>|][^\r\n]*)`)
	validName       = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
)

// parseFrontMatter returns what it could read even with an error, since a skill
// that is not valid is still listed as a resource.
func parseFrontMatter(ctx context.Context, data []byte) (front frontMatter, err error) {
	text, err := cutFrontMatter(data)
	if err != nil {
		return front, err
	}
	if line := descriptionLine.FindSubmatch(text); line != nil {
		front.description = strings.TrimSpace(string(line[1]))
	}
	fields, err := yamljson.Tree(ctx, string(text), yamljson.Limits{})
	if err != nil && strings.Contains(err.Error(), "mapping values are not allowed") {
		err = fmt.Errorf(`%w (a value with ": " in it needs quotes)`, err)
	}
	if err != nil {
		return front, err
	}
	if fields == nil || fields.Kind != yamljson.MappingNode {
		return front, errors.New("line 2: the front matter must be fields, such as a name and a description")
	}

	e := encoder{limit: maxExpansion * len(text)}
	description, _, descriptionErr := e.textField(fields, "description")
	front.description = cmp.Or(description, front.description)
	name, nameLine, nameErr := e.textField(fields, "name")
	if nameErr == nil && (len(name) > maxNameLength || !validName.MatchString(name)) {
		nameErr = fmt.Errorf("line %d: the name %.200q must be at most %d lower-case letters and digits, with single hyphens between them",
			nameLine, name, maxNameLength)
	}
	if nameErr == nil {
		front.name, front.nameLine = name, nameLine
	}
	front.json, err = e.appendJSON(nil, fields, 0)
	return front, cmp.Or(err, nameErr, descriptionErr)
}

// cutFrontMatter returns the YAML at the start of a file. The opening fence is
// valid YAML, and keeping it keeps the line numbers.
func cutFrontMatter(data []byte) ([]byte, error) {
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
	return text[:end[0]+1], nil
}

// An encoder writes YAML as JSON of about limit bytes at most.
type encoder struct{ limit int }

// textField returns a required field of a mapping, and its line.
func (e encoder) textField(fields *yamljson.Node, key string) (text string, line int, err error) {
	for i := 0; i < len(fields.Content); i += 2 {
		if fields.Content[i].Value != key {
			continue
		}
		line = fields.Content[i].Line
		encoded, err := e.appendJSON(nil, fields.Content[i+1], 0)
		if err != nil || json.Unmarshal(encoded, &text) != nil || strings.TrimSpace(text) == "" {
			return "", line, fmt.Errorf("line %d: the %s must be text, and not empty", line, key)
		}
		return text, line, nil
	}
	return "", 0, fmt.Errorf("line %d: the front matter has no %s", fields.Line, key)
}

// appendJSON converts a node by the core schema of YAML 1.2. A client parses the
// file itself, and refuses the skill if it gets another result. [yamljson.Parse]
// would differ: it takes 2026-01-02 for a date, and 010 for eight.
func (e encoder) appendJSON(out []byte, n *yamljson.Node, depth int) ([]byte, error) {
	if depth > maxDepth || len(out) > e.limit {
		return nil, fmt.Errorf("line %d: the front matter is nested too deeply, or its aliases make it over %d times as large", n.Line, maxExpansion)
	}
	switch n.Kind {
	case yamljson.AliasNode:
		return e.appendJSON(out, n.Alias, depth+1)
	case yamljson.MappingNode:
		return e.appendObject(out, n, depth)
	case yamljson.SequenceNode:
		out = append(out, '[')
		for i, item := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			var err error
			out, err = e.appendJSON(out, item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	return appendScalar(out, n), nil
}

func (e encoder) appendObject(out []byte, n *yamljson.Node, depth int) ([]byte, error) {
	seen := map[string]bool{}
	out = append(out, '{')
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yamljson.ScalarNode {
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
		out, err = e.appendJSON(out, n.Content[i+1], depth+1)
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
func appendScalar(out []byte, n *yamljson.Node) []byte {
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
