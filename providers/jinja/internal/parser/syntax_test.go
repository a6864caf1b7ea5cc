package parser_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

var syntaxes = []lexer.Syntax{
	{BlockStart: "((*", BlockEnd: "*))", VariableStart: "(((", VariableEnd: ")))", CommentStart: "((=", CommentEnd: "=))"},
	{BlockStart: "<%", BlockEnd: "%>", VariableStart: "<%=", VariableEnd: "%>", CommentStart: "<#", CommentEnd: "#>"},
	{VariableStart: "[[", VariableEnd: "]]"},
	{BlockStart: `\BLOCK{`, BlockEnd: "}", VariableStart: `\VAR{`, VariableEnd: "}", CommentStart: `\#{`, CommentEnd: "}", LineStatementPrefix: "%%", LineCommentPrefix: "%#"},
	{LineStatementPrefix: "#", LineCommentPrefix: "##"},
}

var simpleTag = regexp.MustCompile(`\{% ((?:end)?(?:if|for|set|macro|else|block)\b.*?) %\}`)

// respell writes a template in another syntax, with line statements if that has them.
func respell(src string, syntax lexer.Syntax) string {
	s := syntax.WithDefaults()
	if s.LineStatementPrefix != "" {
		src = simpleTag.ReplaceAllString(src, "x "+s.LineCommentPrefix+" {{ remark\n  "+s.LineStatementPrefix+" $1 \n")
	}
	return strings.NewReplacer("{%", s.BlockStart, "%}", s.BlockEnd, "{{", s.VariableStart, "}}", s.VariableEnd, "{#", s.CommentStart, "#}", s.CommentEnd).Replace(src)
}

func namesIn(tree *ast.Tree) (names []string) {
	tree.Walk(tree.Node(ast.Root), func(n *ast.Node) bool {
		if n.Kind == ast.Name {
			names = append(names, tree.Text(n))
		}
		return true
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func TestOtherSyntaxes(t *testing.T) {
	lines, brackets := syntaxes[4], syntaxes[2]
	for _, c := range []struct {
		syntax    lexer.Syntax
		src, want string // the names, and then the findings
	}{
		{brackets, "[[ a[b[0]] ]]{{ $no }}", "a b"},
		{brackets, "[[ a b ]][[ c ]]", "a c; expected `]]`, found `b`"},
		{syntaxes[0], "((*- if (a) -*))(((f(b))))((= ((( c ))) =))((* endif *))", "a b f"},
		{syntaxes[1], "<% raw %><%= a %><% endraw %><%= b %>", "b"},
		{lines, "# for a in [b,\r\n c]:\r\n{{ d }} ## {{ e }}\r\nx # if\r\n\t# endfor", "a b c d"},
		{lines, "# for a in b\n", "a b; the `for` on line 1 is not closed: expected `endfor` before the end of the template"},
		{lines, "# if a +\n{{ b }}\n# endif\n", "a b; expected an expression, found the end of the line"},
		{lexer.Syntax{}, lexer.BOM + "#jinja2: variable_start_string:'[%', variable_end_string: \"%]\", trim_blocks: False\r\n[% a %]{{ $b }}", "a"},
		{lexer.Syntax{}, "#jinja2:block_start_string:'{%'\n{{ a }}", "a"},
		{lexer.Syntax{}, "\n#jinja2:variable_start_string:'[%'\n{{ a }}", "a"},
		{lexer.Syntax{}, "#jinja2:variable_start_string:[%\n{{ a }}", "a; the `#jinja2:` line cannot be used: the value of variable_start_string must be in quotes"},
		{lexer.Syntax{}, "#jinja2:trim_blocks=False\n{{ a }}", "a; the `#jinja2:` line cannot be used: each option must be written as name:value, with commas between them"},
	} {
		tree, findings, err := parser.Parse(c.src, parser.Options{Syntax: c.syntax, Header: true})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(namesIn(tree), " ")
		for _, f := range findings.Sorted() {
			got += "; " + f.Message
		}
		if got != c.want {
			t.Errorf("%q\ngot  %s\nwant %s", c.src, got, c.want)
		}
	}
}

func TestOracleSyntaxes(t *testing.T) {
	_, _, corpus := jinjatest.Corpus(t)
	r := rand.New(rand.NewPCG(5, 5))
	for _, syntax := range syntaxes {
		s := syntax.WithDefaults()
		options := map[string]string{
			"block_start_string": s.BlockStart, "block_end_string": s.BlockEnd, "variable_start_string": s.VariableStart,
			"variable_end_string": s.VariableEnd, "comment_start_string": s.CommentStart, "comment_end_string": s.CommentEnd,
			"line_statement_prefix": s.LineStatementPrefix, "line_comment_prefix": s.LineCommentPrefix,
		}
		maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
		line, _ := json.Marshal(options)
		var sources, inputs []string
		for _, src := range corpus {
			sources = append(sources, respell(src, s))
		}
		for _, src := range validTemplates {
			src = respell(src, s)
			sources = append(sources, src)
			for range 60 {
				sources = append(sources, mutate(r, src, [][]int{{0, len(src)}}))
			}
		}
		for _, src := range sources {
			inputs = append(inputs, string(line)+"\n"+src)
		}
		valid := 0
		for i, want := range jinjatest.Ask(t, jinjatest.Syntax, inputs) {
			src := sources[i]
			checkInvariantsIn(t, src, syntax)
			tree, findings, err := parser.Parse(src, parser.Options{Syntax: syntax})
			if err != nil || (want.Error == "") != (len(findings.Sorted()) == 0) {
				t.Fatalf("%s\n%.600q\nJinja: %q\nours: %v %v", line, src, want.Error, findings.Sorted(), err)
			}
			if want.Error != "" {
				continue
			}
			valid++
			// Jinja's tree has parameters as names, and rewrites trans.
			rewritten := strings.Contains(src, "trans") || strings.Contains(src, "macro") || strings.Contains(src, "call") || strings.Contains(src, "set ")
			if got := namesIn(tree); !rewritten && !slices.Equal(got, want.Variables) {
				t.Fatalf("%s\n%.600q\nJinja: %v\nours:  %v", line, src, want.Variables, got)
			}
		}
		t.Logf("%s: %d of %d are valid", s.BlockStart+s.LineStatementPrefix, valid, len(sources))
		if valid < len(sources)/10 || valid > len(sources)*9/10 {
			t.Error("the sample is too one-sided to show agreement")
		}
	}
}
