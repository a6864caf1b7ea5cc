package parser_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

// checkInvariants checks what must hold for any input at all.
func checkInvariants(t *testing.T, src string) {
	t.Helper()
	tree, findings, err := parser.Parse(src, parser.Options{Tags: []string{"test"}, MaxDepth: 100})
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

	var catalog lint.Catalog
	catalog.Add("f", lint.Builtin{Overloads: lint.ParseSignatures("(a, b, c = 1)\n()")})
	lint.Check(tree, lint.Environment{Filters: &catalog, Tests: &catalog, Functions: &catalog, Exists: func(string) bool { return false }}, findings)
	valid := utf8.ValidString(src)
	for _, f := range findings.Sorted() {
		if f.Span.Start < 0 || f.Span.End < f.Span.Start || int(f.Span.End) > len(src) ||
			strings.Contains(f.Message, "%!") && !strings.Contains(src, "%!") || strings.Contains(f.Message, "PANIC") && !strings.Contains(src, "PANIC") ||
			len(f.Message) > 400 || valid && (!utf8.ValidString(f.Message) || !utf8.ValidString(src[f.Span.Start:f.Span.End])) {
			t.Fatalf("%q: bad finding %+v", src, f)
		}
	}

	data, _ := tree.JSON(math.MaxInt)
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
