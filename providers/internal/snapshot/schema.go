package snapshot

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxSchemas bounds the parts of one schema. A type that points into the rest
// of a game can reach most of the game's types.
const maxSchemas = 500

// Schema describes the JSON that Take gives for a value of type t. It differs
// from jsonschema.ForType in following this package's rules, and in never
// failing. A float is described as a number, although NaN is written as a string.
func Schema(t reflect.Type) *jsonschema.Schema {
	if t == nil {
		return &jsonschema.Schema{Type: "null"}
	}
	b := schemaBuilder{left: maxSchemas}
	if t.Kind() == reflect.Pointer { // a game passes a pointer to save a copy
		return b.describe(t.Elem(), true)
	}
	return b.describe(t, false)
}

type schemaBuilder struct {
	left  int
	outer []reflect.Type // the types that are being described
}

// describe is told whether values of t are addressable, because only then does
// a marshaler with a pointer receiver apply.
func (b *schemaBuilder) describe(t reflect.Type, addressable bool) *jsonschema.Schema {
	b.left--
	switch {
	case slices.Contains(b.outer, t):
		return &jsonschema.Schema{Description: "another " + t.String()}
	case b.left < 0:
		return &jsonschema.Schema{Description: t.String() + ", left out because the schema is too large"}
	}
	b.outer = append(b.outer, t)
	defer func() { b.outer = b.outer[:len(b.outer)-1] }()

	p, zero := planFor(t), reflect.Zero(t)
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		return &jsonschema.Schema{}
	case kind == reflect.Pointer:
		return orNull(b.describe(t.Elem(), true))
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case p.marshals || p.pointerMarshals && addressable:
		if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
			return &jsonschema.Schema{Description: "as " + t.String() + " writes itself"}
		}
		return &jsonschema.Schema{Type: "string"}
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case zero.CanInt() || zero.CanUint():
		return &jsonschema.Schema{Type: "integer"}
	case zero.CanFloat() || t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case kind == reflect.String || p.opaque && p.stringer:
		return &jsonschema.Schema{Type: "string"}
	case p.opaque:
		return &jsonschema.Schema{Description: "hidden: " + p.whyHidden}
	case p.bytes:
		return orNull(&jsonschema.Schema{Type: "string", ContentEncoding: "base64"})
	case kind == reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: b.describe(t.Elem(), addressable)}
	case kind == reflect.Slice:
		return orNull(&jsonschema.Schema{Type: "array", Items: b.describe(t.Elem(), true)})
	case kind == reflect.Map && !p.badKey:
		return orNull(&jsonschema.Schema{Type: "object", AdditionalProperties: b.describe(t.Elem(), false)})
	case kind == reflect.Struct:
		return b.object(t, p.fields, addressable)
	}
	return &jsonschema.Schema{Description: t.String() + ", which cannot be encoded"}
}

func (b *schemaBuilder) object(t reflect.Type, fields []field, addressable bool) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range fields {
		property := b.describe(t.FieldByIndex(f.index).Type, addressable)
		if f.quoted {
			property = &jsonschema.Schema{Types: []string{"string", "null"}}
		}
		s.Properties[f.name] = property
		s.PropertyOrder = append(s.PropertyOrder, f.name)
	}
	return s
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Type != "" {
		s.Type, s.Types = "", []string{s.Type, "null"}
	}
	return s
}
