// Package binding fills a struct from the values of a URI.
package binding

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/router"
)

// A Binder knows which field of a struct takes which variable.
type Binder struct {
	typ    reflect.Type
	fields []field
	err    error // why the struct cannot be bound
}

type field struct {
	reflect.StructField
	tag      string       // the variable's name, if it is not the field's
	scalar   reflect.Type // what one value parses to
	list     bool
	defaults []string
	variable router.Var // set by Fit
}

// New returns the Binder of a struct type. [Binder.Fit] reports what is wrong
// with the type, if anything.
func New(typ reflect.Type) *Binder {
	b := &Binder{typ: typ}
	if typ.Kind() != reflect.Struct {
		b.err = fmt.Errorf("variables bind to a struct, not to %v", typ)
		return b
	}
	b.err = b.addFields(typ, nil)
	return b
}

func (b *Binder) addFields(typ reflect.Type, index []int) error {
	for i := range typ.NumField() {
		f := field{StructField: typ.Field(i)}
		f.Index = append(slices.Clip(index), i)
		f.tag = f.Tag.Get("uri")
		var err error
		switch {
		case f.tag == "-":
		case f.Anonymous && f.tag == "" && f.Type.Kind() == reflect.Struct && !isText(f.Type):
			err = b.addFields(f.Type, f.Index)
		case f.IsExported():
			err = f.init()
			b.fields = append(b.fields, f)
		case f.tag != "":
			err = errors.New("it is not exported")
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (f *field) init() error {
	f.scalar = f.Type
	f.list = f.Type.Kind() == reflect.Slice && !isText(f.Type)
	if f.list {
		f.scalar = f.scalar.Elem()
	}
	if f.scalar.Kind() == reflect.Pointer {
		f.scalar = f.scalar.Elem()
	}
	v := reflect.New(f.scalar).Elem()
	if !isText(f.scalar) && v.Kind() != reflect.String && !isNumberOrBool(v) {
		return fmt.Errorf("a variable cannot be a %v", f.Type)
	}
	if text, ok := f.Tag.Lookup("default"); ok {
		f.defaults = []string{text}
		if f.list {
			f.defaults = strings.Split(text, ",")
		}
		if err := f.set(reflect.New(f.Type).Elem(), f.defaults); err != nil {
			return fmt.Errorf("its default: %w", err)
		}
	}
	return nil
}

// variables returns those of vars that the field could take. An exact name
// comes first. Failing that, ProjectID takes project_id.
func (f *field) variables(vars []router.Var) []router.Var {
	matching := func(matches func(name string) bool) []router.Var {
		return slices.DeleteFunc(slices.Clone(vars), func(v router.Var) bool { return !matches(v.Name) })
	}
	if f.tag != "" {
		return matching(func(name string) bool { return name == f.tag })
	}
	if exact := matching(func(name string) bool { return strings.EqualFold(name, f.Name) }); len(exact) > 0 {
		return exact
	}
	return matching(func(name string) bool { return strings.EqualFold(separators.Replace(name), f.Name) })
}

var separators = strings.NewReplacer("_", "", ".", "")

// Fit returns a Binder for one pattern's variables. It fails unless fields and
// variables pair up. The variables in optional need no field.
func (b *Binder) Fit(vars []router.Var, optional []string) (*Binder, error) {
	if b.err != nil || b.typ.NumField() == 0 {
		return b, b.err
	}
	fitted := &Binder{typ: b.typ}
	bound := slices.Clone(optional)
	for _, f := range b.fields {
		mine := f.variables(vars)
		switch {
		case len(mine) != 1:
			return nil, fmt.Errorf("field %s fits %d of the pattern's variables; name one with a uri tag", f.Name, len(mine))
		case mine[0].List && !f.list:
			return nil, fmt.Errorf("variable %q is a list, and field %s is not a slice", mine[0].Name, f.Name)
		case f.list && !mine[0].List && !mine[0].Query:
			return nil, fmt.Errorf("field %s is a slice, and variable %q is not a list", f.Name, mine[0].Name)
		}
		f.variable = mine[0]
		fitted.fields = append(fitted.fields, f)
		bound = append(bound, f.variable.Name)
	}
	for _, v := range vars {
		if !slices.Contains(bound, v.Name) {
			return nil, fmt.Errorf("%v has no exported field for variable %q", b.typ, v.Name)
		}
	}
	return fitted, nil
}

// Bind sets the fields of in, a struct of the Binder's type. A field whose
// variable is absent gets its default.
func (b *Binder) Bind(in reflect.Value, values router.Values) error {
	for i := range b.fields {
		f := &b.fields[i]
		name := f.nameIn(values)
		texts := values.All(name)
		if texts == nil {
			texts = f.defaults
		}
		if texts == nil {
			continue
		}
		if err := f.set(in.FieldByIndex(f.Index), texts); err != nil {
			return fmt.Errorf("invalid variable %q: %w", name, err)
		}
	}
	return nil
}

// nameIn returns the name of the field's variable. Before Fit, it is found
// among the values.
func (f *field) nameIn(values router.Values) string {
	if f.variable.Name != "" {
		return f.variable.Name
	}
	vars := make([]router.Var, len(values))
	for i, v := range values {
		vars[i].Name = v.Name
	}
	if mine := f.variables(vars); len(mine) > 0 {
		return mine[0].Name
	}
	return f.Name
}

// Binds reports whether b is for the given struct type. A nil Binder is for none.
func (b *Binder) Binds(typ reflect.Type) bool { return b != nil && b.typ == typ }

// Check reports whether the values would bind.
func (b *Binder) Check(values router.Values) error {
	return b.Bind(reflect.New(b.typ).Elem(), values)
}

// Normalize gives each value that parses its one spelling: "007" becomes "7".
func (b *Binder) Normalize(values router.Values) {
	for i := range b.fields {
		f := &b.fields[i]
		for j := range values {
			if f.scalar != stringType && values[j].Name == f.variable.Name {
				values[j].Text = cmp.Or(canonicalText(f.scalar, values[j].Text), values[j].Text)
			}
		}
	}
}

// TakesMany reports whether a variable is bound to a slice.
func (b *Binder) TakesMany(name string) bool {
	return slices.ContainsFunc(b.fields, func(f field) bool { return f.list && f.variable.Name == name })
}

func (f *field) set(v reflect.Value, texts []string) error {
	if !f.list {
		return parseScalar(v, texts[0])
	}
	v.Set(reflect.MakeSlice(f.Type, len(texts), len(texts)))
	for i, text := range texts {
		if err := parseScalar(v.Index(i), text); err != nil {
			return err
		}
	}
	return nil
}
