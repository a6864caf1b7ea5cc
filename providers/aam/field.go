package aam

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
)

// A field is a place in a file that is being checked against AAM's schema.
// Its methods keep the first fault and go on with a zero value, so a decoder
// reads like the schema. Faults name keys but never quote a value.
type field struct {
	value  *yamljson.Value // nil if absent
	file   string
	parent *field
	key    string // or, in a list, "" and index
	index  int
	line   int32  // of the key or item; of the parent if absent
	under  *field // the same place in the file that this one is laid over
	fault  *error
}

func rootField(file string, v *yamljson.Value) *field {
	return &field{value: v, file: file, line: v.Line, fault: new(error)}
}

// over lays f over base. Mappings merge key by key; otherwise f wins whole.
func (f *field) over(base *field) *field {
	f.under, f.fault = base, base.fault
	return f
}

func (f *field) err() error { return *f.fault }

func (f *field) path() string {
	switch {
	case f.parent == nil:
		return ""
	case f.parent.is(yamljson.List):
		return f.parent.path() + "[" + strconv.Itoa(f.index) + "]"
	case f.parent.parent == nil:
		return excerpt(f.key)
	}
	return f.parent.path() + "." + excerpt(f.key)
}

// excerpt cuts text from a file to a length fit to show. It masks first, since
// what a cut leaves of a URL may no longer look like one.
func excerpt(s string) string { return fmt.Sprintf("%.*s", maxDescription, redact.Text(s)) }

func (f *field) fail(rule string) {
	if f.err() != nil {
		return
	}
	*f.fault = &fileError{f.file, fmt.Errorf("line %d: %s %s", f.line, f.path(), rule)}
}

func (f *field) is(kind yamljson.Kind) bool { return f.value != nil && f.value.Kind == kind }

// unset reports whether a field whose default is null has that value.
func (f *field) unset() bool { return f.value == nil || f.is(yamljson.Null) }

// has reports whether f is present and of the kind. Another kind is a fault.
func (f *field) has(kind yamljson.Kind) bool {
	if f.value == nil || f.is(kind) {
		return f.value != nil
	}
	rule := fmt.Sprintf("must be %v, not %v", kind, f.value.Kind)
	if kind == yamljson.String && !f.unset() && f.value.Kind < yamljson.Binary {
		rule += "; put it in quotes"
	}
	f.fail(rule)
	return false
}

func (f *field) child(key string, line int32, v *yamljson.Value) *field {
	return &field{value: v, file: f.file, parent: f, key: key, line: line, fault: f.fault}
}

func (f *field) get(key string) *field {
	top := f.child(key, f.line, nil)
	if !f.has(yamljson.Map) {
		return top
	}
	for k, v := range f.value.Members {
		if k.Text == key {
			top.value, top.line = v, k.Line
			break
		}
	}
	if f.under == nil {
		return top
	}
	base := f.under.get(key)
	if top.value == nil {
		return base
	}
	if top.is(yamljson.Map) && base.is(yamljson.Map) {
		top.under = base
	}
	return top
}

// need is get for a required key.
func (f *field) need(key string) *field {
	c := f.get(key)
	if c.value == nil {
		c.fail("is required")
	}
	return c
}

func (f *field) items() iter.Seq[*field] {
	return func(yield func(*field) bool) {
		if !f.has(yamljson.List) {
			return
		}
		for i, v := range f.value.Items {
			c := f.child("", v.Line, v)
			c.index = i
			if f.err() != nil || !yield(c) {
				return
			}
		}
	}
}

// members iterates over a mapping whose keys are names.
func (f *field) members() iter.Seq[*field] {
	return func(yield func(*field) bool) {
		if !f.has(yamljson.Map) {
			return
		}
		for key, v := range f.value.Members {
			c := f.child(key.Text, key.Line, v)
			if key.Kind != yamljson.String {
				c.fail(fmt.Sprintf("is %v, but a key must be a string; put it in quotes", key.Kind))
			}
			if f.err() != nil || !yield(c) {
				return
			}
		}
	}
}

func (f *field) text() string { return f.textOr("") }

func (f *field) textOr(def string) string {
	if !f.has(yamljson.String) {
		return def
	}
	return f.value.Text
}

// textThat returns the text, which must pass ok.
func (f *field) textThat(ok func(string) bool, rule string) string {
	s := f.text()
	if !ok(s) {
		f.fail(rule)
	}
	return s
}

func (f *field) textOrNull() *string {
	if f.unset() {
		return nil
	}
	s := f.text()
	return &s
}

func (f *field) textOrEmpty() string {
	if f.unset() {
		return ""
	}
	return f.text()
}

func (f *field) texts(def ...string) []string {
	if f.value == nil {
		return append([]string{}, def...)
	}
	list := []string{}
	for item := range f.items() {
		list = append(list, item.text())
	}
	return list
}

// AAM is strict about strings only. It takes these for booleans, quoted or not.
var (
	trueWords  = []string{"true", "t", "yes", "y", "on", "1"}
	falseWords = []string{"false", "f", "no", "n", "off", "0"}
)

func (f *field) boolOr(def bool) bool {
	if f.value == nil {
		return def
	}
	word := strings.ToLower(f.value.Text)
	if f.is(yamljson.Float) {
		word = strings.TrimSuffix(word, ".0")
	}
	isTrue := slices.Contains(trueWords, word)
	if !isTrue && !slices.Contains(falseWords, word) {
		f.fail("must be true or false")
	}
	return isTrue
}

// intOrNull keeps every digit. Like AAM, it takes "3" and 3.0 too.
func (f *field) intOrNull() *json.Number {
	if f.unset() {
		return nil
	}
	n := json.Number(strings.TrimSuffix(f.value.Text, ".0"))
	if digits := strings.TrimPrefix(string(n), "-"); strings.Trim(digits, "0123456789") != "" || !json.Valid([]byte(n)) {
		f.fail("must be an integer")
	}
	return &n
}
