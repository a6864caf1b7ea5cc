package view

// The JSONPath library departs from RFC 9535 in two ways, which this file mends.
// Its >, >= and <= put an order on values that have none, so that true > false.
// And its match anchors only the outer alternatives, so that 'a|b' matches "ax".

import (
	"context"
	"strings"

	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
)

// orderings are the operators that become functions, longest first.
var orderings = []struct {
	operator, function string
	holds              func(a, b *spec.ValueType) bool
}{
	{"<=", "at_most", func(a, b *spec.ValueType) bool { return compare(a, spec.LessThan, b) || compare(a, spec.EqualTo, b) }},
	{">=", "at_least", func(a, b *spec.ValueType) bool { return compare(b, spec.LessThan, a) || compare(a, spec.EqualTo, b) }},
	{">", "above", func(a, b *spec.ValueType) bool { return compare(b, spec.LessThan, a) }},
}

// compare applies < or ==, which the library has right. Nil is an absent value.
func compare(a *spec.ValueType, op spec.CompOp, b *spec.ValueType) bool {
	if a == nil || b == nil {
		return op == spec.EqualTo && a == b
	}
	comparison := spec.Comparison(spec.Literal(a.Value()), op, spec.Literal(b.Value()))
	return spec.Filter(spec.And(comparison)).Eval(nil, nil)
}

// newFunctions returns the functions for filters. Those that can be slow give
// up once ctx has ended.
func newFunctions(ctx context.Context) *registry.Registry {
	functions := registry.New()
	for _, o := range orderings {
		checked := func([]spec.FuncExprArg) error { return nil } // as a comparison, before it was rewritten
		_ = functions.Register(o.function, spec.FuncLogical, checked, func(args []spec.PathValue) spec.PathValue {
			return spec.Logical(o.holds(spec.ValueFrom(args[0]), spec.ValueFrom(args[1])))
		}) // the names are new, so it cannot fail
	}
	for _, name := range []string{"match", "search"} {
		original := *functions.Get(name)
		*functions.Get(name) = *spec.Extension(name, spec.FuncLogical, original.Validate, func(args []spec.PathValue) spec.PathValue {
			pattern := spec.ValueFrom(args[1])
			if pattern == nil || ctx.Err() != nil {
				return spec.LogicalFalse
			}
			if text, ok := pattern.Value().(string); ok {
				pattern = spec.Value("(?:" + text + ")")
			}
			return original.Evaluate([]spec.PathValue{args[0], pattern})
		})
	}
	return functions
}

// orderingAsCalls rewrites a valid selector to use the functions in orderings:
// $[?@.a>1] becomes $[?above(@.a,1)].
func orderingAsCalls(selector string) string {
	for _, o := range orderings {
		for {
			shape := blankStrings(selector)
			at := strings.Index(shape, o.operator)
			if at < 0 {
				break
			}
			after := at + len(o.operator)
			start, end := operandEnd(shape, at-1, -1)+1, operandEnd(shape, after, +1)
			selector = selector[:start] + o.function + "(" + selector[start:at] + "," + selector[after:end] + ")" + selector[end:]
		}
	}
	return selector
}

// operandEnd steps from shape[i] to the left or the right, and returns the index
// of the first byte that is not part of a comparison's operand.
func operandEnd(shape string, i, step int) int {
	for depth := 0; ; i += step {
		switch shape[i] {
		case '(', '[':
			depth += step
		case ')', ']':
			depth -= step
		case '&', '|', '?', ',':
			if depth == 0 {
				return i
			}
		}
		if depth < 0 {
			return i
		}
	}
}
