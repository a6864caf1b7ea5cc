package ecs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

// A condition is one value of where, such as Hull.health<10.
type condition struct {
	*path
	text    string
	op      string
	operand snapshot.Value
}

// parseCondition reads PATH OPERATOR VALUE. The value is JSON or a bare word.
func parseCondition(text string) (*condition, error) {
	at := operatorIndex(text)
	if at < 0 {
		return nil, errors.New("it has no =, !=, <, <=, > or >=")
	}
	c := &condition{text: text}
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
	c.path, err = parsePath(strings.TrimSpace(text[:at]))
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

func (c *condition) orders() bool { return c.op != "=" && c.op != "!=" }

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
