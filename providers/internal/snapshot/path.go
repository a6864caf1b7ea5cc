package snapshot

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to one part of a value's JSON, without copying the rest. The
// steps "cargo" and "0" lead to "mail" in {"cargo":["mail"]}. A Path remembers
// the types that it last met, so it is not safe for concurrent use.
type Path struct {
	steps []step
	end   step // remembers the type at the end
}

type step struct {
	key   string
	index int // key as an array index, or -1

	// The type that this step was last applied to, and what it found there.
	typ   reflect.Type
	plan  *plan
	field *field
}

// NewPath returns the path of the given object keys and array indexes.
func NewPath(keys []string) *Path {
	p := &Path{steps: make([]step, len(keys))}
	for i, key := range keys {
		index, err := strconv.Atoi(key)
		if err != nil || strconv.Itoa(index) != key {
			index = -1
		}
		p.steps[i] = step{key: key, index: index}
	}
	return p
}

// Take copies into out the part of v that the path leads to. It returns false if
// v has no such part, or if the part cannot be shown.
func (p *Path) Take(out *Value, v any, maxValues int) bool {
	rv, steps, quoted := reflect.ValueOf(v), p.steps, false
	for len(steps) > 0 {
		rv = indirect(rv)
		if !rv.IsValid() {
			return false
		}
		s := &steps[0]
		s.prepare(rv.Type())
		if s.plan.pointerMarshals && s.plan.marshaler(rv) != nil {
			break // the rest of the path is in the JSON that it writes
		}
		rv = s.apply(rv, maxValues)
		if !rv.IsValid() {
			return false
		}
		steps, quoted = steps[1:], s.field != nil && s.field.quoted
	}

	*out = Value{quoted: quoted}
	if rv.IsValid() && !quoted {
		// Most paths end at a plain number, and a query follows one in every object.
		p.end.prepare(rv.Type())
		if !p.end.plan.pointerMarshals && setBits(out, rv) {
			return true
		}
	}
	w := walker{limit: maxValues, left: maxValues}
	return w.walk(out, rv, 0) == nil && out.plain() && out.descend(steps)
}

// descend replaces v with the part of it that the steps lead to.
func (v *Value) descend(steps []step) bool {
	for _, s := range steps {
		i := s.index
		if v.kind != array {
			i = slices.IndexFunc(v.items, func(item Value) bool { return item.key == s.key })
		}
		if i < 0 || i >= len(v.items) {
			return false
		}
		*v = v.items[i]
	}
	return true
}

// indirect follows pointers and interfaces. It returns the zero Value at a nil.
func indirect(v reflect.Value) reflect.Value {
	for range maxDepth {
		if v.Kind() != reflect.Pointer && v.Kind() != reflect.Interface {
			return v
		}
		v = v.Elem()
	}
	return reflect.Value{} // a pointer to itself
}

func (s *step) prepare(t reflect.Type) {
	if s.typ != t {
		s.learn(t)
	}
}

func (s *step) learn(t reflect.Type) {
	s.typ, s.plan, s.field = t, planFor(t), nil
	if i := slices.IndexFunc(s.plan.fields, func(f field) bool { return f.name == s.key }); i >= 0 {
		s.field = &s.plan.fields[i]
	}
}

// apply returns the part of v that the step names, or the zero Value.
func (s *step) apply(v reflect.Value, maxValues int) reflect.Value {
	switch v.Kind() {
	case reflect.Struct:
		if s.field == nil {
			break
		}
		if part, err := v.FieldByIndexErr(s.field.index); err == nil && !s.field.omits(part) {
			return part
		}
	case reflect.Slice, reflect.Array:
		if !s.plan.bytes && 0 <= s.index && s.index < v.Len() {
			return v.Index(s.index)
		}
	case reflect.Map:
		if !s.plan.badKey {
			return s.mapEntry(v, maxValues)
		}
	}
	return reflect.Value{}
}

func (s *step) mapEntry(m reflect.Value, maxValues int) reflect.Value {
	keyType := m.Type().Key()
	if keyType.Kind() == reflect.String {
		return m.MapIndex(reflect.ValueOf(s.key).Convert(keyType))
	}
	// Other keys are known only by the text that they are written as.
	w := walker{limit: maxValues, left: maxValues}
	for iter := m.MapRange(); iter.Next() && w.spend(1) == nil; {
		if key, f := w.key(iter.Key()); f == nil && key == s.key {
			return iter.Value()
		}
	}
	return reflect.Value{}
}

// plain turns raw JSON, bytes and quoted scalars into the kinds that a client
// sees. It returns false if v cannot be shown.
func (v *Value) plain() bool {
	if v.kind == hidden || v.kind == broken {
		return false
	}
	if v.kind != raw && v.kind != blob && !v.quoted {
		return true
	}
	data, err := v.MarshalJSON()
	if err != nil {
		return false
	}
	parsed, ok := Parse(string(data))
	*v = parsed
	return ok
}

// Parse returns the value of a JSON text. It returns false if that is not valid.
func Parse(data string) (Value, bool) {
	if !json.Valid([]byte(data)) {
		return Value{}, false
	}
	var decoded any
	dec := json.NewDecoder(strings.NewReader(data))
	dec.UseNumber()
	err := dec.Decode(&decoded)
	return fromDecoded(decoded), err == nil
}

func fromDecoded(decoded any) Value {
	var v Value
	switch d := decoded.(type) {
	case bool:
		v.kind = boolean
		if d {
			v.bits = 1
		}
	case string:
		v = Text(d)
	case json.Number:
		v = fromNumber(d)
	case []any:
		v.kind = array
		for _, item := range d {
			v.items = append(v.items, fromDecoded(item))
		}
	case map[string]any:
		v.kind = dictionary
		for _, key := range slices.Sorted(maps.Keys(d)) {
			item := fromDecoded(d[key])
			item.key = key
			v.items = append(v.items, item)
		}
	}
	return v
}

func fromNumber(n json.Number) Value {
	if i, err := n.Int64(); err == nil {
		return Value{kind: signed, bits: uint64(i)}
	}
	if u, err := strconv.ParseUint(n.String(), 10, 64); err == nil {
		return Value{kind: unsigned, bits: u}
	}
	f, _ := n.Float64() // one that is out of range becomes an infinity
	return Value{kind: double, bits: math.Float64bits(f)}
}

// Text returns the value of a string.
func Text(s string) Value { return Value{kind: text, text: s} }

// Paths calls yield with the keys of each path in v, outer ones first. Of an
// array it visits only the first element. yield must not keep the slice.
func (v Value) Paths(yield func(keys []string)) { v.paths(nil, yield) }

func (v Value) paths(keys []string, yield func([]string)) {
	if !v.plain() {
		return
	}
	yield(keys)
	for _, item := range v.items {
		if v.kind == array {
			item.paths(append(keys, "0"), yield)
			return
		}
		item.paths(append(keys, item.key), yield)
	}
}
