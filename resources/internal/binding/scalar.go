package binding

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

var (
	durationType = reflect.TypeFor[time.Duration]()
	stringType   = reflect.TypeFor[string]()
)

func isText(typ reflect.Type) bool {
	return reflect.PointerTo(typ).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isNumberOrBool(v reflect.Value) bool {
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
}

func parseScalar(v reflect.Value, text string) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		err := u.UnmarshalText([]byte(text))
		if _, isTime := u.(*time.Time); isTime && err != nil {
			return fmt.Errorf("got %q, want an RFC 3339 time, such as 2026-01-31T15:04:05Z", text)
		}
		return err
	}
	var want string
	var err error
	switch {
	case v.Type() == durationType:
		var d time.Duration
		d, err = time.ParseDuration(text)
		v.SetInt(int64(d))
		want = "a duration, such as 1h30m"
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		want = "an integer"
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		want = "a non-negative integer"
	case v.CanFloat():
		var x float64
		x, err = strconv.ParseFloat(text, v.Type().Bits())
		if err == nil && (math.IsNaN(x) || math.IsInf(x, 0)) {
			err = strconv.ErrSyntax
		}
		v.SetFloat(x)
		want = "a number"
	case v.Kind() == reflect.Bool:
		var yes bool
		yes, err = strconv.ParseBool(text)
		v.SetBool(yes)
		want = "true or false"
	default:
		v.SetString(text)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("got %q, want %s that fits in %d bits", text, want, v.Type().Bits())
	case err != nil:
		return fmt.Errorf("got %q, want %s", text, want)
	}
	return nil
}

// formatScalar is the inverse of parseScalar. It ignores a String method.
func formatScalar(v reflect.Value) string {
	switch {
	case v.Type() == durationType:
		return time.Duration(v.Int()).String()
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return v.String()
}

// canonicalText returns how the type writes the value that text parses to, or
// "" if it cannot write one that parses to the same.
func canonicalText(typ reflect.Type, text string) (canonical string) {
	defer func() { _ = recover() }() // the type's methods run again in the read, which reports a panic
	v, again := reflect.New(typ).Elem(), reflect.New(typ).Elem()
	if parseScalar(v, text) != nil {
		return ""
	}
	if !isText(typ) {
		return formatScalar(v)
	}
	if m, ok := v.Addr().Interface().(encoding.TextMarshaler); ok {
		data, err := m.MarshalText()
		if err == nil && parseScalar(again, string(data)) == nil && reflect.DeepEqual(v.Interface(), again.Interface()) {
			return string(data)
		}
	}
	return ""
}
