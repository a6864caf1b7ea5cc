package lint

import (
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// Silence makes findings skip the codes in ignored, and the lines that have a
// comment such as these:
//
//	{# noqa #}    {# noqa: Linter/UnknownFilter, UnusedMacro #}
func Silence(tree *ast.Tree, ignored []string, findings *diag.List) {
	if len(ignored) == 0 && !strings.Contains(tree.Source, "noqa") {
		return
	}
	lines := lexer.NewLocator(tree.Source)
	silenced := map[int][]string{} // by line; "*" stands for every code
	for i := range tree.Nodes {
		n := &tree.Nodes[i]
		if n.Kind != ast.Comment {
			continue
		}
		rest, ok := strings.CutPrefix(strings.TrimSpace(tree.Text(n)), "noqa")
		list, hasCodes := strings.CutPrefix(strings.TrimSpace(rest), ":")
		if !ok || !hasCodes && rest != "" && rest[0] != ' ' {
			continue
		}
		if !hasCodes {
			list = "*"
		}
		line, _ := lines.Locate(n.Start)
		silenced[line] = append(silenced[line], strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	findings.SetSkip(func(code diag.Code, span lexer.Span) bool {
		line, _ := lines.Locate(span.Start)
		return code.IsOneOf(ignored) || code.IsOneOf(silenced[line])
	})
}
