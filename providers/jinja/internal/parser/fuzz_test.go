package parser_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

// checkInvariants checks what must hold for any input at all.
func checkInvariants(t *testing.T, src string) {
	t.Helper()
	checkInvariantsIn(t, src, lexer.Syntax{})
}

func checkInvariantsIn(t *testing.T, src string, syntax lexer.Syntax) {
	t.Helper()
	tags := map[string]string{"test": "", "load_yaml": "endload"}
	tree, findings, err := parser.Parse(src, parser.Options{Syntax: syntax, Header: true, Tags: tags, MaxDepth: 100})
	if deep := new(parser.DepthError); errors.As(err, &deep) {
		return
	} else if err != nil {
		t.Fatalf("%q: %v", src, err)
	}
	root := tree.Node(ast.Root)
	if root.Start != 0 || int(root.End) != len(src) {
		t.Fatalf("%q: the root spans %v", src, root.Span)
	}
	tree.Walk(root, func(n *ast.Node) bool {
		end := n.Start
		for child := range tree.Children(n) {
			if child.Start < end || child.End < child.Start || child.End > n.End {
				t.Fatalf("%q: child %+v of %+v is out of place", src, child, n)
			}
			end = child.End
		}
		return true
	})

	var names lint.Names
	names.Filters.Add("f", lint.Builtin{Overloads: lint.ParseSignatures("(a, b, c = 1)\n()")})
	names.Tests, names.Functions = names.Filters, names.Filters
	file := lint.NewFile(tree, findings.Count(diag.Error) > 0, &dialect.Dialect{
		LoadingTags: []string{"test"}, Macros: &dialect.GlobalMacros{Tags: []string{"test"}},
	})
	file.Summarize()
	lint.Silence(tree, nil, findings)
	lint.Variables(tree)
	lint.Check(t.Context(), file, lint.Environment{Dialect: dialect.Plain, Names: &names, Project: mirror{module: file.Module}}, findings)
	valid := utf8.ValidString(src)
	// A message may quote the source, and the delimiters that it sets.
	inUse, _, _ := lexer.ReadHeader(src, syntax)
	quotable := src + fmt.Sprint(inUse)
	for _, f := range findings.Sorted() {
		if f.Span.Start < 0 || f.Span.End < f.Span.Start || int(f.Span.End) > len(src) ||
			strings.Contains(f.Message, "%!") && !strings.Contains(quotable, "%!") || strings.Contains(f.Message, "PANIC") && !strings.Contains(quotable, "PANIC") ||
			len(f.Message) > 400 || valid && (!utf8.ValidString(f.Message) || !utf8.ValidString(src[f.Span.Start:f.Span.End])) {
			t.Fatalf("%q: bad finding %+v", src, f)
		}
	}

	data, _ := tree.JSON(math.MaxInt, asWritten)
	if !json.Valid(data) || valid && !utf8.Valid(data) {
		t.Fatalf("%q: bad JSON %s", src, data)
	}
	if typed := bytes.Count(data, []byte(`{"type":"`)); typed != tree.Stats().NodeCount {
		t.Fatalf("%q: %d nodes in the JSON, but %+v", src, typed, tree.Stats())
	}
	if len(data) < ast.MinNodeBytes*len(tree.Nodes) {
		t.Fatalf("%q: %d nodes take only %d bytes", src, len(tree.Nodes), len(data))
	}
}

// A mirror is a project in which "a" is a copy of the template, and all else is missing.
type mirror struct {
	lint.Project
	module *lint.Module
}

func (m mirror) Resolve(_, name string) lint.Target {
	if name == "a" {
		return lint.Target{Path: name, Module: m.module}
	}
	return lint.Target{Status: lint.Missing}
}

func (mirror) Registered(builtins.Kind, string) lint.Lookup { return lint.Lookup{} }
func (mirror) Called(string) lint.Lookup                    { return lint.Lookup{} }
func (mirror) Block(string) lint.Lookup                     { return lint.Lookup{} }
func (mirror) Mentioned(string) bool                        { return false }
func (mirror) Provider(_, _ string) lint.Provider           { return lint.Provider{} }

func FuzzHeader(f *testing.F) {
	f.Add("variable_start_string:'[%', variable_end_string:'%]'", "[% a[1] %] {{ $b }}")
	f.Add(` trim_blocks: False, line_statement_prefix:"#", line_comment_prefix: None`, "# if a\n# endif")
	f.Add("block_start_string:'{{'", "{{ a }}")
	f.Fuzz(func(t *testing.T, options, body string) { checkInvariants(t, lexer.HeaderPrefix+options+"\n"+body) })
}

func FuzzDelimiters(f *testing.F) {
	for _, s := range syntaxes {
		for _, src := range validTemplates {
			f.Add(s.BlockStart, s.BlockEnd, s.VariableStart, s.VariableEnd, s.CommentStart, s.CommentEnd, s.LineStatementPrefix, s.LineCommentPrefix, respell(src, s))
		}
	}
	f.Fuzz(func(t *testing.T, a, b, c, d, e, f, g, h, src string) {
		syntax := lexer.Syntax{
			BlockStart: a, BlockEnd: b, VariableStart: c, VariableEnd: d, CommentStart: e, CommentEnd: f, LineStatementPrefix: g, LineCommentPrefix: h,
		}
		if syntax.Check() == nil {
			checkInvariantsIn(t, src, syntax)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, src := range validTemplates {
		f.Add(src)
	}
	for _, mistake := range mistakes {
		f.Add(mistake.src)
	}
	f.Fuzz(checkInvariants)
}

func TestInvariantsOfMutations(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 20_000 {
		src := pick(r, validTemplates...) + mistakes[r.IntN(len(mistakes))].src + pick(r, validTemplates...)
		for range 3 {
			src = mutate(r, src, [][]int{{0, len(src)}})
		}
		checkInvariants(t, src)
	}
}
