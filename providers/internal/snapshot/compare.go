package snapshot

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// JSONType returns "null", "boolean", "number", "string", "array" or "object".
// NaN and the infinities count as numbers.
func (v *Value) JSONType() string {
	switch v.kind {
	case null:
		return "null"
	case boolean:
		return "boolean"
	case signed, unsigned, single, double:
		return "number"
	case text, blob:
		return "string"
	case array:
		return "array"
	}
	return "object"
}

// Order compares two numbers, or two strings byte by byte. It returns false for
// any other pair, and for NaN.
func Order(a, b *Value) (int, bool) {
	if a.kind == text && b.kind == text {
		return strings.Compare(a.text, b.text), true
	}
	x, y := a.number(), b.number()
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return 0, false
	case x == y && a.isInteger() && b.isInteger():
		// Large integers that are close round to one float64.
		return cmp.Compare(int64(a.bits-b.bits), 0), true
	case (a.kind == single || b.kind == single) && float32(x) == float32(y):
		return cmp.Compare(a.written(), b.written()), true
	}
	return cmp.Compare(x, y), true
}

// A Key is a value's place in a sorted list. Unlike a Value, it can be written
// into a cursor.
type Key struct {
	Class  int // numbers, then strings, then booleans
	Number float64
	Bits   uint64 // of an integer that Number cannot hold exactly
	Text   string
}

// maxKeyText keeps a cursor short. Strings that agree so far are a tie.
const maxKeyText = 1024

// Key returns false if v has no place in an order: it is null, NaN, an array or
// an object.
func (v *Value) Key() (Key, bool) {
	switch v.kind {
	case text:
		return Key{Class: 1, Text: v.text[:min(len(v.text), maxKeyText)]}, true
	case boolean:
		return Key{Class: 2, Bits: v.bits}, true
	}
	key := Key{Number: v.number()}
	if v.isInteger() && math.Abs(key.Number) >= 1<<53 {
		key.Bits = v.bits
	}
	return key, !math.IsNaN(key.Number)
}

// Compare orders two keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Class, other.Class),
		cmp.Compare(k.Number, other.Number),
		cmp.Compare(int64(k.Bits-other.Bits), 0),
		strings.Compare(k.Text, other.Text))
}

func (v *Value) isInteger() bool { return v.kind == signed || v.kind == unsigned }

// number returns NaN if v is not a number.
func (v *Value) number() float64 {
	switch v.kind {
	case signed:
		return float64(int64(v.bits))
	case unsigned:
		return float64(v.bits)
	case single, double:
		return math.Float64frombits(v.bits)
	}
	return math.NaN()
}

// written returns the number that a client reads: 0.1 for float32(0.1), which
// is really 0.10000000149.
func (v *Value) written() float64 {
	if v.kind != single {
		return v.number()
	}
	f, _ := strconv.ParseFloat(strconv.FormatFloat(v.number(), 'g', -1, 32), 64)
	return f
}

// Equal reports whether a and b have the same JSON, apart from the order of
// keys and the spelling of numbers. So NaN equals the string "NaN".
func Equal(a, b Value) bool {
	if !a.plain() || !b.plain() {
		return false
	}
	a.spellNonFinite()
	b.spellNonFinite()
	if order, ok := Order(&a, &b); ok {
		return order == 0
	}
	switch {
	case a.JSONType() != b.JSONType() || a.bits != b.bits || len(a.items) != len(b.items):
		return false
	case a.kind == array:
		return slices.EqualFunc(a.items, b.items, Equal)
	}
	for _, item := range a.items {
		if !slices.ContainsFunc(b.items, func(other Value) bool { return item.key == other.key && Equal(item, other) }) {
			return false
		}
	}
	return true
}

func (v *Value) spellNonFinite() {
	if v.kind != single && v.kind != double {
		return
	}
	if f := v.number(); math.IsNaN(f) || math.IsInf(f, 0) {
		*v = Text(strconv.FormatFloat(f, 'g', -1, 64))
	}
}
