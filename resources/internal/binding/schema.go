package binding

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

var timeType = reflect.TypeFor[time.Time]()

// Schema describes the variables of a fitted Binder: their types, defaults and
// descriptions. It returns nil if there are none.
func (b *Binder) Schema() *jsonschema.Schema {
	if len(b.fields) == 0 {
		return nil
	}
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range b.fields {
		schema := scalarSchema(f.scalar)
		defaults := make([]json.RawMessage, len(f.defaults))
		for i, text := range f.defaults {
			defaults[i] = scalarJSON(f.scalar, schema.Type, text)
		}
		if f.list {
			schema = &jsonschema.Schema{Type: "array", Items: schema}
		}
		switch {
		case len(defaults) > 0 && f.list:
			schema.Default, _ = json.Marshal(defaults) // each is valid JSON
		case len(defaults) > 0:
			schema.Default = defaults[0]
		}
		schema.Description = f.Tag.Get("jsonschema")
		object.Properties[f.variable.Name] = schema
		if !f.variable.Optional {
			object.Required = append(object.Required, f.variable.Name)
		}
	}
	return object
}

func scalarSchema(typ reflect.Type) *jsonschema.Schema {
	switch v := reflect.New(typ).Elem(); {
	case typ == timeType:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case typ == durationType, isText(typ), !isNumberOrBool(v):
		return &jsonschema.Schema{Type: "string"}
	case v.CanFloat():
		return &jsonschema.Schema{Type: "number"}
	case v.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	}
	return &jsonschema.Schema{Type: "integer"}
}

func scalarJSON(typ reflect.Type, schemaType, text string) json.RawMessage {
	if schemaType != "string" {
		return json.RawMessage(canonicalText(typ, text))
	}
	quoted, _ := json.Marshal(text) // strings always encode
	return quoted
}

// ResultSchema describes the JSON of a type. It returns nil if the type has no
// schema, as when it contains itself, or if the schema would say nothing.
func ResultSchema(typ reflect.Type) *jsonschema.Schema {
	overrides := map[reflect.Type]*jsonschema.Schema{}
	findMarshalers(typ, overrides, map[reflect.Type]bool{})
	schema, err := jsonschema.ForType(typ, &jsonschema.ForOptions{TypeSchemas: overrides})
	if err != nil || schema.Type == "" && schema.Types == nil {
		return nil
	}
	return schema
}

// findMarshalers records a schema for each type inside typ that is not encoded
// by its fields or elements, which are all that the library looks at.
func findMarshalers(typ reflect.Type, found map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) {
	if seen[typ] || typ == timeType {
		return
	}
	seen[typ] = true
	pointer, kind := reflect.PointerTo(typ), typ.Kind()
	switch {
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		found[typ] = &jsonschema.Schema{} // it may be anything
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		found[typ] = &jsonschema.Schema{Type: "string"}
	case kind == reflect.Slice && typ.Elem().Kind() == reflect.Uint8:
		found[typ] = &jsonschema.Schema{Types: []string{"null", "string"}, ContentEncoding: "base64"}
	case kind == reflect.Struct:
		for i := range typ.NumField() {
			findMarshalers(typ.Field(i).Type, found, seen)
		}
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		findMarshalers(typ.Elem(), found, seen)
	}
}
