package snapshot

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A plan is what is worked out once for each type.
type plan struct {
	marshals        bool // the type has MarshalJSON or MarshalText
	pointerMarshals bool // a pointer to it has
	bytes           bool // a slice that is written as base64
	badKey          bool // a map whose keys JSON cannot hold
	opaque          bool // a struct with state, all of it unexported
	stringer        bool // it, or a pointer to it, has a String method
	whyHidden       string
	fields          []field
}

type field struct {
	name                        string
	index                       []int
	tagged                      bool
	omitEmpty, omitZero, quoted bool
}

var plans sync.Map // reflect.Type to *plan

func planFor(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{marshals: marshals(t), pointerMarshals: marshals(reflect.PointerTo(t))}
	switch t.Kind() {
	case reflect.Slice:
		p.bytes = t.Elem().Kind() == reflect.Uint8 && !marshals(reflect.PointerTo(t.Elem()))
	case reflect.Struct:
		p.fields = visible(collect(t, nil, nil))
		p.opaque = t.Size() > 0 && len(p.fields) == 0 && !slices.ContainsFunc(reflect.VisibleFields(t), isExportedData)
		p.stringer = reflect.PointerTo(t).Implements(reflect.TypeFor[fmt.Stringer]())
		p.whyHidden = t.String() + " has no exported fields"
	case reflect.Map:
		key := reflect.Zero(t.Key())
		isText := key.Kind() == reflect.String || t.Key().Implements(reflect.TypeFor[encoding.TextMarshaler]())
		p.badKey = !isText && !key.CanInt() && !key.CanUint() && key.Kind() != reflect.Interface
	}
	plans.Store(t, p)
	return p
}

// isExportedData is false for an embedded struct, whose own fields count.
func isExportedData(f reflect.StructField) bool {
	return f.IsExported() && (!f.Anonymous || f.Tag.Get("json") == "-")
}

// marshaler returns v, or its address, if that has an encoder of its own.
func (p *plan) marshaler(v reflect.Value) any {
	switch {
	case p.pointerMarshals && v.CanAddr() && v.CanInterface():
		return v.Addr().Interface()
	case p.marshals && v.CanInterface():
		return v.Interface()
	}
	return nil
}

func marshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// collect lists the fields of t in order, with those of embedded structs.
func collect(t reflect.Type, index []int, outer []reflect.Type) []field {
	if slices.Contains(outer, t) {
		return nil
	}
	var fields []field
	for i := range t.NumField() {
		sf := t.Field(i)
		target := sf.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		embedded := sf.Anonymous && target.Kind() == reflect.Struct
		tag := sf.Tag.Get("json")
		if tag == "-" || !sf.IsExported() && !embedded {
			continue
		}
		parts := strings.Split(tag, ",")
		name, options := parts[0], parts[1:]
		at := append(slices.Clone(index), i)
		if embedded && name == "" {
			fields = append(fields, collect(target, at, append(outer, t))...)
			continue
		}
		f := field{
			name:      name,
			index:     at,
			tagged:    name != "",
			omitEmpty: slices.Contains(options, "omitempty"),
			omitZero:  slices.Contains(options, "omitzero"),
			quoted:    slices.Contains(options, "string") && target.Kind() != reflect.Interface,
		}
		if !f.tagged {
			f.name = sf.Name
		}
		fields = append(fields, f)
	}
	return fields
}

// visible settles clashes of names as encoding/json does: the shallowest field
// wins, then the tagged one, and a tie hides them all.
func visible(fields []field) []field {
	var kept []field
	for i, f := range fields {
		outranked := false
		for j, rival := range fields {
			if i != j && rival.name == f.name {
				deeper := len(f.index) - len(rival.index)
				outranked = outranked || deeper > 0 || deeper == 0 && (rival.tagged || !f.tagged)
			}
		}
		if !outranked {
			kept = append(kept, f)
		}
	}
	return kept
}

func (f *field) omits(v reflect.Value) bool {
	return f.omitEmpty && isEmpty(v) || f.omitZero && isZero(v)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

func isZero(v reflect.Value) bool {
	if k := v.Kind(); (k == reflect.Pointer || k == reflect.Interface) && v.IsNil() {
		return true
	}
	if v.CanInterface() {
		receiver := v
		if v.CanAddr() && v.Kind() != reflect.Pointer && v.Kind() != reflect.Interface {
			receiver = v.Addr()
		}
		if z, ok := receiver.Interface().(interface{ IsZero() bool }); ok {
			return z.IsZero()
		}
	}
	return v.IsZero()
}
