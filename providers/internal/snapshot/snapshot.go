// Package snapshot copies a live Go value so that it can be encoded later, on
// another goroutine, while the original goes on changing.
//
// The JSON is that of encoding/json, with three differences. NaN and the
// infinities become strings. A struct with only unexported fields is shown by
// its String method, or else as {"hidden": reason}. A field that JSON cannot
// hold, such as a func, becomes {"error": reason}.
//
// The work is split: Take reads the value and does nothing else, and
// MarshalJSON formats numbers, escapes strings and sorts keys.
package snapshot

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// DefaultMaxValues keeps one Take to about a millisecond.
const DefaultMaxValues = 10_000

const (
	maxDepth      = 1000
	bytesPerValue = 256 // this much text or binary data counts as one value
)

// A Value is a copy that shares no mutable memory with its original.
type Value struct {
	kind   kind
	quoted bool    // the ",string" option
	key    string  // its name in the enclosing object
	bits   uint64  // a bool or a number
	text   string  // a string, bytes or raw JSON
	items  []Value // of an array or an object
}

type kind uint8

const (
	null kind = iota
	boolean
	signed
	unsigned
	single
	double
	text
	blob
	raw
	array
	record     // an object whose fields keep their order
	dictionary // an object whose keys are still to be sorted
	hidden     // a struct with only unexported fields; text says which
	broken     // a func or the like; text says what
)

// Take copies v, visiting at most maxValues values. Its errors are fit for a
// client to see: they hold types and field names, but no text from v's methods.
func Take(v any, maxValues int) (Value, error) {
	w := walker{limit: maxValues, left: maxValues}
	var out Value
	if f := w.walk(&out, reflect.ValueOf(v), 0); f != nil {
		return Value{}, f
	}
	if out.kind == hidden || out.kind == broken { // nothing of it can be shown
		return Value{}, failf("%s", out.text)
	}
	return out, nil
}

// A failure says what could not be copied, and where.
type failure struct {
	reason string
	path   []string // innermost first
}

func failf(format string, args ...any) *failure {
	return &failure{reason: fmt.Sprintf(format, args...)}
}

func (f *failure) in(step string) *failure {
	f.path = append(f.path, step)
	return f
}

func (f *failure) Error() string {
	if len(f.path) == 0 {
		return f.reason
	}
	const shown = 8
	var path strings.Builder
	for i := range min(len(f.path), shown) {
		path.WriteString(f.path[len(f.path)-1-i])
	}
	if len(f.path) > shown {
		path.WriteString("...")
	}
	return f.reason + " at " + strings.TrimPrefix(path.String(), ".")
}

type walker struct {
	limit, left int

	// The references that are being walked, to find cycles. Most components
	// are shallow, so the outermost few are kept without allocating.
	outer  [4]reference
	inner  map[reference]bool
	opened int
}

// A reference needs its type and length because a struct and its first field,
// or a slice and its prefix, have the same address.
type reference struct {
	addr unsafe.Pointer
	typ  reflect.Type
	len  int
}

func (w *walker) spend(values int) *failure {
	w.left -= values
	if w.left < 0 {
		return failf("more than the limit of %d values", w.limit)
	}
	return nil
}

func (w *walker) walk(out *Value, v reflect.Value, depth int) *failure {
	if depth > maxDepth {
		return failf("nested deeper than %d levels", maxDepth)
	}
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Interface:
		return w.walk(out, v.Elem(), depth)
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
	}
	p := planFor(v.Type())
	if m := p.marshaler(v); m != nil {
		return w.marshal(out, m)
	}
	if setBits(out, v) {
		return nil
	}

	switch v.Kind() {
	case reflect.String:
		out.kind, out.text = text, v.String()
		if v.Type() == reflect.TypeFor[json.Number]() {
			out.kind = raw
			if out.text == "" {
				out.text = "0"
			}
		}
		return w.spend(v.Len() / bytesPerValue) // free to share, but not to encode
	case reflect.Struct:
		if p.opaque {
			return w.opaque(out, v, p)
		}
		return w.record(out, v, p.fields, depth)
	case reflect.Array:
		return w.array(out, v, depth)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return w.follow(out, v, p, depth)
	default:
		out.kind, out.text = broken, "cannot encode a "+v.Kind().String()
	}
	return nil
}

// setBits copies a bool or a number. It returns false for anything else.
func setBits(out *Value, v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Bool:
		out.kind = boolean
		if v.Bool() {
			out.bits = 1
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		out.kind, out.bits = signed, uint64(v.Int())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		out.kind, out.bits = unsigned, v.Uint()
	case reflect.Float32:
		out.kind, out.bits = single, math.Float64bits(v.Float())
	case reflect.Float64:
		out.kind, out.bits = double, math.Float64bits(v.Float())
	default:
		return false
	}
	return true
}

// opaque shows a struct that has only unexported fields, such as an entity
// handle. An empty object would pass for its real state.
func (w *walker) opaque(out *Value, v reflect.Value, p *plan) (f *failure) {
	out.kind, out.text = hidden, p.whyHidden
	if !p.stringer || !v.CanInterface() {
		return nil
	}
	if !v.CanAddr() { // String may need a pointer
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	defer func() {
		if recover() != nil {
			out.kind, out.text = broken, fmt.Sprintf("the String method of %s panicked", v.Type())
		}
	}()
	out.kind, out.text = text, v.Addr().Interface().(fmt.Stringer).String()
	return w.spend(len(out.text) / bytesPerValue)
}

// follow walks what a pointer, slice or map refers to.
func (w *walker) follow(out *Value, v reflect.Value, p *plan, depth int) *failure {
	if v.IsNil() {
		return nil
	}
	if p.badKey {
		out.kind, out.text = broken, "cannot encode a map key of type "+v.Type().Key().String()
		return nil
	}
	if p.bytes {
		if f := w.spend(v.Len() / bytesPerValue); f != nil {
			return f
		}
		out.kind, out.text = blob, string(v.Bytes())
		return nil
	}
	ref := reference{addr: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		ref.len = v.Len()
	}
	if !w.enter(ref) {
		return failf("cannot encode a cycle")
	}
	defer w.leave(ref)

	switch v.Kind() {
	case reflect.Pointer:
		return w.walk(out, v.Elem(), depth+1)
	case reflect.Slice:
		return w.array(out, v, depth)
	default:
		return w.dictionary(out, v, depth)
	}
}

// enter notes that ref is being walked. It returns false if it already is.
func (w *walker) enter(ref reference) bool {
	if slices.Contains(w.outer[:min(w.opened, len(w.outer))], ref) || w.inner != nil && w.inner[ref] {
		return false
	}
	if w.opened < len(w.outer) {
		w.outer[w.opened] = ref
	} else {
		if w.inner == nil {
			w.inner = map[reference]bool{}
		}
		w.inner[ref] = true
	}
	w.opened++
	return true
}

func (w *walker) leave(ref reference) {
	w.opened--
	if w.opened >= len(w.outer) {
		delete(w.inner, ref)
	}
}

func (w *walker) array(out *Value, v reflect.Value, depth int) *failure {
	if f := w.spend(v.Len()); f != nil {
		return f
	}
	out.kind, out.items = array, make([]Value, v.Len())
	for i := range out.items {
		if f := w.walk(&out.items[i], v.Index(i), depth+1); f != nil {
			return f.in("[" + strconv.Itoa(i) + "]")
		}
	}
	return nil
}

func (w *walker) record(out *Value, v reflect.Value, fields []field, depth int) *failure {
	if f := w.spend(len(fields)); f != nil {
		return f
	}
	out.kind, out.items = record, make([]Value, 0, len(fields))
	for i := range fields {
		field := &fields[i]
		fv, err := v.FieldByIndexErr(field.index)
		if err != nil || field.omits(fv) { // err: it lies behind a nil embedded pointer
			continue
		}
		out.items = append(out.items, Value{key: field.name, quoted: field.quoted})
		if f := w.walk(&out.items[len(out.items)-1], fv, depth+1); f != nil {
			return f.in("." + field.name)
		}
	}
	return nil
}

func (w *walker) dictionary(out *Value, v reflect.Value, depth int) *failure {
	if f := w.spend(2 * v.Len()); f != nil {
		return f
	}
	out.kind, out.items = dictionary, make([]Value, 0, v.Len())
	for iter := v.MapRange(); iter.Next(); {
		key, f := w.key(iter.Key())
		if f == nil {
			f = w.spend(len(key) / bytesPerValue)
		}
		if f != nil {
			return f
		}
		out.items = append(out.items, Value{key: key})
		if f := w.walk(&out.items[len(out.items)-1], iter.Value(), depth+1); f != nil {
			return f.in("." + key)
		}
	}
	return nil
}

func (w *walker) key(k reflect.Value) (string, *failure) {
	if k.Kind() == reflect.String {
		return k.String(), nil
	}
	if m, ok := k.Interface().(encoding.TextMarshaler); ok {
		var out Value
		f := w.call(&out, text, m, m.MarshalText)
		return out.text, f
	}
	switch {
	case k.CanInt():
		return strconv.FormatInt(k.Int(), 10), nil
	case k.CanUint():
		return strconv.FormatUint(k.Uint(), 10), nil
	}
	return "", failf("cannot encode a map key of type %s", k.Type())
}

// marshal runs v's own encoder now, because it reads live state.
func (w *walker) marshal(out *Value, v any) *failure {
	if m, ok := v.(json.Marshaler); ok {
		return w.call(out, raw, v, m.MarshalJSON)
	}
	return w.call(out, text, v, v.(encoding.TextMarshaler).MarshalText)
}

func (w *walker) call(out *Value, k kind, owner any, method func() ([]byte, error)) (f *failure) {
	defer func() {
		if recover() != nil {
			f = failf("the marshaler of %T panicked", owner)
		}
	}()
	data, err := method()
	if err != nil {
		return failf("the marshaler of %T failed", owner)
	}
	if f := w.spend(len(data) / bytesPerValue); f != nil {
		return f
	}
	out.kind, out.text = k, string(data)
	return nil
}
