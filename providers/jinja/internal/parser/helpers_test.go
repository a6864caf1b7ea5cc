package parser_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

func parse(t testing.TB, src string, tags ...string) (*ast.Tree, []diag.Finding) {
	t.Helper()
	declared := map[string]string{}
	for _, tag := range tags {
		declared[tag] = ""
	}
	tree, findings, err := parser.Parse(src, parser.Options{Tags: declared})
	if err != nil {
		t.Fatalf("%.200q: %v", src, err)
	}
	return tree, findings.Sorted()
}

func lineOf(src string, f diag.Finding) int {
	line, _ := lexer.NewLocator(src).Locate(f.Span.Start)
	return line
}

type object = map[string]any

func decode(t testing.TB, tree *ast.Tree) (root object) {
	t.Helper()
	data, _ := tree.JSON(math.MaxInt, asWritten)
	if err := json.Unmarshal(data, &root); err != nil {
		t.Fatalf("%.200q: %v", tree.Source, err)
	}
	return root
}

// groupingOf writes the first output of a template as the oracle does.
func groupingOf(t testing.TB, tree *ast.Tree) string {
	t.Helper()
	return grouping(decode(t, tree)["nodes"].([]any)[0].(object)["expr"])
}

func form(head any, parts ...any) string {
	words := []string{head.(string)}
	for _, part := range parts {
		words = append(words, grouping(part))
	}
	return "(" + strings.Join(words, " ") + ")"
}

func each(first []any, list any, write func(object) string) []any {
	for _, item := range list.([]any) {
		first = append(first, write(item.(object)))
	}
	return first
}

func withArguments(n object, parts ...any) []any {
	parts = each(append(parts, n["args"].([]any)...), n["kwargs"], func(k object) string { return form("=", k["name"], k["value"]) })
	if n["dyn_args"] != nil {
		parts = append(parts, form("*", n["dyn_args"]))
	}
	if n["dyn_kwargs"] != nil {
		parts = append(parts, form("**", n["dyn_kwargs"]))
	}
	return parts
}

func grouping(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	n, _ := v.(object)
	switch n["type"] {
	case nil:
		return "_"
	case "Name":
		return n["value"].(string)
	case "Literal":
		switch value := n["value"].(type) {
		case string:
			return fmt.Sprintf("s%x", value)
		case float64:
			return fmt.Sprintf("%.6f", value)
		case bool:
			return fmt.Sprint(value)
		}
		return "null"
	case "Group":
		return grouping(n["expr"])
	case "Binary":
		return form(n["op"], n["left"], n["right"])
	case "Unary":
		return form(n["op"], n["expr"])
	case "Compare":
		return form("chain", each([]any{n["left"]}, n["comparisons"], func(c object) string { return form(c["op"], c["right"]) })...)
	case "Conditional":
		return form("if", n["then"], n["test"], n["else"])
	case "Filter":
		return form("|", withArguments(n, n["expr"], n["name"])...)
	case "Test":
		test := form("is", withArguments(n, n["expr"], n["name"])...)
		if n["negated"] == true {
			return form("not", test)
		}
		return test
	case "Call":
		return form("call", withArguments(n, n["callee"])...)
	case "GetAttr":
		return form(".", n["target"], n["name"])
	case "GetItem":
		return form("[]", n["target"], n["index"])
	case "Slice":
		return form(":", n["start"], n["stop"], n["step"])
	case "ListLiteral":
		return form("list", n["items"].([]any)...)
	case "TupleLiteral":
		return form("tuple", n["items"].([]any)...)
	case "DictLiteral":
		return form("dict", each(nil, n["pairs"], func(p object) string { return form("pair", p["key"], p["value"]) })...)
	}
	panic(n["type"])
}

func asWritten(value string, _ lexer.Span) string { return value }
