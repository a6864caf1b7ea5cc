package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Float is written as a JSON number, or as "NaN", "+Inf" or "-Inf".
type Float float64

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) {
	return Value{kind: double, bits: math.Float64bits(float64(f))}.MarshalJSON()
}

// MarshalJSON implements json.Marshaler. It fails only if one of the
// original's own marshalers wrote something that is not JSON.
func (v Value) MarshalJSON() ([]byte, error) {
	var e encoder
	e.scalars = json.NewEncoder(&e.Buffer)
	e.scalars.SetEscapeHTML(false)
	e.value(&v)
	if e.invalid {
		return nil, errors.New("a marshaler wrote invalid JSON")
	}
	return e.Bytes(), nil
}

type encoder struct {
	bytes.Buffer
	scalars *json.Encoder
	invalid bool
}

func (e *encoder) scalar(v any) {
	if e.scalars.Encode(v) != nil {
		e.invalid = true
		return
	}
	e.Truncate(e.Len() - 1) // Encode adds a newline
}

func (e *encoder) value(v *Value) {
	start := e.Len()
	switch v.kind {
	case null:
		e.WriteString("null")
	case boolean:
		e.scalar(v.bits == 1)
	case signed:
		e.scalar(int64(v.bits))
	case unsigned:
		e.scalar(v.bits)
	case single, double:
		switch f := math.Float64frombits(v.bits); {
		case math.IsNaN(f) || math.IsInf(f, 0):
			e.scalar(strconv.FormatFloat(f, 'g', -1, 64))
			return
		case v.kind == single:
			e.scalar(float32(f))
		default:
			e.scalar(f)
		}
	case text:
		e.scalar(v.text)
	case blob:
		e.scalar([]byte(v.text))
	case raw:
		e.invalid = json.Compact(&e.Buffer, []byte(v.text)) != nil || e.invalid
	case hidden:
		e.items('{', []Value{{key: "hidden", kind: text, text: v.text}}, '}')
	case broken:
		e.items('{', []Value{{key: "error", kind: text, text: v.text}}, '}')
	case array:
		e.items('[', v.items, ']')
	case record:
		e.items('{', v.items, '}')
	case dictionary:
		byKey := func(a, b Value) int { return strings.Compare(a.key, b.key) }
		e.items('{', slices.SortedFunc(slices.Values(v.items), byKey), '}')
	}
	if v.quoted && boolean <= v.kind && v.kind <= text {
		plain := string(e.Bytes()[start:])
		e.Truncate(start)
		e.scalar(plain)
	}
}

func (e *encoder) items(open byte, items []Value, end byte) {
	e.WriteByte(open)
	for i := range items {
		if i > 0 {
			e.WriteByte(',')
		}
		if open == '{' {
			e.scalar(items[i].key)
			e.WriteByte(':')
		}
		e.value(&items[i])
	}
	e.WriteByte(end)
}
