package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
)

// findGlobalCalls finds the uses of a dbt model or macro, in SQL and in YAML.
func (u *uses) findGlobalCalls(macros []lint.Definition) {
	index, own := u.macroIndex(u.dialect.Macros), u.summary(u.name).module
	sources := slices.DeleteFunc(slices.Clone(u.files()), func(name string) bool {
		isSource := u.templateIndex().modules[name] != nil || hasEnding(name, yamlEndings) && index.projectOf(name) != ""
		return !isSource || !u.isAllowed(name)
	})
	model := strings.TrimSuffix(path.Base(u.name), u.dialect.Macros.Ending)
	for i, calls := range mapParallel(u.ctx, sources, u.globalCallsIn) {
		from := sources[i]
		u.noteCut(from, calls)
		for _, call := range calls {
			_, isOurs := u.calls[call.Name]
			switch {
			case call.Name == "ref" && call.Argument == model && len(macros) == 0:
				u.users = append(u.users, from)
			case call.Name == "dispatch" && call.Argument != "":
				for _, macro := range macros {
					if strings.HasSuffix(macro.Name, "__"+call.Argument) {
						u.addCall(macro.Name, from, call.Line)
					}
				}
			case isOurs && (!call.Local || from == u.name):
				found := index.lookUp(from, call.Owner, call.Name)
				if call.Local || found.Known && (found.Macro == nil || own != nil && slices.Contains(own.Macros, found.Macro)) {
					u.addCall(call.Name, from, call.Line)
				}
			}
		}
	}
	for _, macro := range macros {
		_, general, _ := strings.Cut(macro.Name, "__")
		builtin := u.vocabulary(u.dialect).names.Functions
		if builtin.Has(macro.Name) || builtin.Has(general) || strings.HasPrefix(macro.Name, "materialization_") {
			u.doubts = append(u.doubts, "dbt itself may call `"+macro.Name+"`")
		}
	}
}

func (u *uses) globalCallsIn(name string) []lint.Call {
	s := u.Snapshot
	if !hasEnding(name, yamlEndings) {
		return s.callsIn(name)
	}
	calls, err := derive(s, name, resultKey{what: "calls in YAML"}, func(text string, _ *questions) ([]lint.Call, error) {
		root, err := yamljson.Tree(s.ctx, text, yamljson.Limits{})
		if root == nil {
			return nil, err
		}
		return appendYAMLCalls(nil, root), nil
	})
	if err != nil {
		u.doubt(name, name+" could not be read")
	}
	return calls
}

// appendYAMLCalls finds the tests that a node lists, and the calls in its strings, such as hooks.
func appendYAMLCalls(calls []lint.Call, n *yamljson.Node) []lint.Call {
	line := n.Line
	if n.Style&(yamljson.LiteralStyle|yamljson.FoldedStyle) != 0 {
		line++
	}
	calls = append(calls, lint.CallsInString(n.Value, line)...)
	for i, child := range n.Content {
		calls = appendYAMLCalls(calls, child)
		if n.Kind != yamljson.MappingNode || i%2 == 0 {
			continue
		}
		switch n.Content[i-1].Value {
		case "test_name":
			calls = append(calls, testCall(child))
		case "tests", "data_tests":
			for _, test := range child.Content {
				calls = append(calls, testCall(test))
			}
		}
	}
	return calls
}

// testCall reads "name", "package.name", or a mapping from one of those to arguments.
func testCall(test *yamljson.Node) lint.Call {
	line := test.Line
	if test = cmp.Or(test.Alias, test); len(test.Content) > 0 {
		test = test.Content[0]
	}
	owner, name, ok := strings.Cut(test.Value, ".")
	if !ok {
		owner, name = "", owner
	}
	return lint.Call{Owner: owner, Name: "test_" + name, Line: line}
}
