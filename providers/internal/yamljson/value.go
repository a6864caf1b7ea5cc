// Package yamljson reads YAML 1.1 into JSON's data model, as PyYAML's
// safe_load would: yes and no are booleans, 010 is eight, merge keys work and
// the last of two equal keys wins.
//
// yaml.v3 supplies the syntax tree only. Its own decoding follows YAML 1.2,
// loses key order and large integers, and is quadratic in a mapping's size.
package yamljson

import "unicode/utf8"

// A Kind is the type of a Value.
type Kind uint8

// The kinds of Value.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Date
	Binary
	String
	List
	Map
)

// String names the kind, for use in a sentence.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a number", "a date", "binary data", "a string", "a list", "a mapping"}[k]
}

// A Value is a node of a document. Aliases share nodes, so do not modify one.
type Value struct {
	// Text is a scalar as JSON spells it, without quotes. JSON has no dates,
	// bytes or infinities: they are ISO 8601, base64 and .inf, -.inf or .nan.
	Text string
	// Items are a list's elements, or a mapping's keys and values in turn.
	Items []*Value
	Line  int32
	Kind  Kind
}

// Members iterates over a mapping's keys and values, in the file's order.
func (v *Value) Members(yield func(key, value *Value) bool) {
	for i := 0; v.Kind == Map && i < len(v.Items); i += 2 {
		if !yield(v.Items[i], v.Items[i+1]) {
			return
		}
	}
}

// Get returns the value of a mapping's key, or nil. v may be nil, so calls chain.
func (v *Value) Get(key string) *Value {
	for i := 0; v != nil && v.Kind == Map && i < len(v.Items); i += 2 {
		if v.Items[i].Text == key {
			return v.Items[i+1]
		}
	}
	return nil
}

// Size returns about how many bytes v takes, with its aliases expanded.
func (v *Value) Size() int64 {
	const nodeBytes = 64
	size := nodeBytes + int64(len(v.Text))
	for _, item := range v.Items {
		size += item.Size()
	}
	return size
}

// MarshalJSON encodes v, with its aliases expanded.
func (v *Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v *Value) appendJSON(b []byte) []byte {
	switch {
	case v.Kind == List:
		b = append(b, '[')
		for i, item := range v.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b)
		}
		return append(b, ']')
	case v.Kind == Map:
		b = append(b, '{')
		for i := 0; i < len(v.Items); i += 2 {
			if i > 0 {
				b = append(b, ',')
			}
			b = append(appendQuoted(b, v.Items[i].Text), ':')
			b = v.Items[i+1].appendJSON(b)
		}
		return append(b, '}')
	case v.Kind > Float, v.Text == ".inf", v.Text == "-.inf", v.Text == ".nan":
		return appendQuoted(b, v.Text)
	}
	return append(b, v.Text...)
}

func appendQuoted(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\t':
			b = append(b, `\t`...)
		case r < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
