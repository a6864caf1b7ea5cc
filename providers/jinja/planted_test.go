package jinja_test

import (
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

// A planting is a real file with one mistake put in.
type planting struct{ kind, path, text string }

// A planter makes plantings from the text of a project's templates. It knows
// nothing of the linter, so it also plants mistakes that no linter could see.
type planter struct {
	r      *rand.Rand
	texts  map[string]string
	macros map[string]string // the text of all the macros of each name
	all    map[string][]planting

	path, text string
	tree       *ast.Tree
}

var (
	macroText   = regexp.MustCompile(`(?s)\{%[-+]?\s*macro\s+(\w+).*?endmacro`)
	yamlFilter  = regexp.MustCompile(`(?m)^[^#\n]*(?:\{\{|when: )[^}"'\n]*\| ?([a-z_]{3,})`)
	yamlMap     = regexp.MustCompile(`(?m)^[^#\n]*\| ?(?:map|select)\('(\w+)'`)
	namedInText = regexp.MustCompile(`^(?:map|select|reject)\(\s*['"](\w{3,})['"]|^(?:select|reject)attr\([^,]*,\s*['"](\w{3,})['"]`)
)

func (p *planter) plant(kind string, span lexer.Span, replacement string) {
	p.all[kind] = append(p.all[kind], planting{kind, p.path, p.text[:span.Start] + replacement + p.text[span.End:]})
}

func at(offset int32) lexer.Span { return lexer.Span{Start: offset, End: offset} }

// misspell plants one slip of the hand in a name.
func (p *planter) misspell(kind string, span lexer.Span) {
	name := p.text[span.Start:span.End]
	if len(name) < 3 {
		return
	}
	i := 1 + p.r.IntN(len(name)-2)
	typo := []string{
		name[:i] + name[i+1:], name[:i] + name[i:i+1] + name[i:], name[:i] + "x" + name[i+1:],
		name[:i] + name[i+1:i+2] + name[i:i+1] + name[i+2:],
	}[p.r.IntN(4)]
	if typo != name && !strings.ContainsAny(name[i:i+2], "./") {
		p.plant(kind, span, typo)
	}
}

func plantAll(texts map[string]string, dialects map[string]string) map[string][]planting {
	p := planter{r: rand.New(rand.NewPCG(13, 13)), texts: texts, macros: map[string]string{}, all: map[string][]planting{}}
	for _, text := range texts {
		for _, m := range macroText.FindAllStringSubmatch(text, -1) {
			p.macros[m[1]] += m[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		p.path, p.text = name, texts[name]
		if !strings.Contains(name, "templates/") && (strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")) {
			for kind, pattern := range []*regexp.Regexp{yamlFilter, yamlMap} {
				for _, m := range pattern.FindAllStringSubmatchIndex(p.text, -1) {
					p.misspell([]string{"filter in YAML", "name in a string"}[kind], lexer.Span{Start: int32(m[2]), End: int32(m[3])})
				}
			}
			continue
		}
		tree, _, err := parser.Parse(p.text, parser.Options{Header: true})
		if err != nil || strings.Contains(p.text, "((*") || strings.Contains(p.text, "<%") {
			continue
		}
		p.tree = tree
		if strings.Contains(p.text, "{%") {
			p.plant("break outside a loop", at(int32(len(p.text))), "{% break %}")
		}
		p.plantIn(tree.Node(ast.Root), dialects[name])
	}
	return p.all
}

func (p *planter) plantIn(root *ast.Node, dialect string) {
	tree, isChild := p.tree, false
	for n := range tree.Children(root) {
		isChild = isChild || n.Kind == ast.Extends
		if isChild && n.Kind == ast.Block {
			p.plant("output outside blocks", at(n.Start), "<p>lost</p>")
			if !regexp.MustCompile(`endblock\s+` + tree.Text(n)).MatchString(p.text) { // which would be a syntax error
				p.misspell("block name", n.Text)
			}
		}
	}
	tree.Walk(root, func(n *ast.Node) bool {
		switch n.Kind {
		case ast.Filter:
			p.misspell("filter name", n.Text)
			if m := namedInText.FindStringSubmatchIndex(p.text[n.Text.Start:n.End]); m != nil {
				p.misspell("name in a string", lexer.Span{Start: n.Text.Start + int32(max(m[2], m[4])), End: n.Text.Start + int32(max(m[3], m[5]))})
			}
		case ast.Test:
			p.misspell("test name", n.Text)
		case ast.GetAttr:
			if owner := tree.Node(n.First); owner.Kind == ast.Name && tree.Text(owner) == "loop" {
				p.misspell("loop attribute", n.Text)
			}
		case ast.Call:
			if n.Field != ast.InArgs || !strings.HasSuffix(p.text[:n.Start], "test ") { // which defines a dbt test
				p.plantInCall(n)
			}
		case ast.Output:
			if call := tree.Node(n.First); call.Kind == ast.Call && p.macroOf(call) != "" && !containsWord(p.macroOf(call), "caller", "kwargs") {
				p.plant("call without caller", n.Span, "{% call "+p.text[call.Start:call.End]+" %}x{% endcall %}")
			}
		case ast.Imported:
			p.plant("absent import", at(n.Start), "not_there, ")
		case ast.Extends, ast.Include, ast.Import, ast.FromImport:
			p.plantInReference(n, dialect)
		}
		return true
	})
}

func containsWord(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// macroOf returns the text of the macro that a call is of, or "".
func (p *planter) macroOf(call *ast.Node) string {
	callee := p.tree.Node(call.First)
	if callee.Kind == ast.GetAttr {
		owner := p.tree.Node(callee.First)
		if owner.Kind != ast.Name || !strings.Contains(p.text, " as "+p.tree.Text(owner)+" ") && !strings.HasPrefix(p.tree.Text(owner), "dbt") {
			return ""
		}
	} else if callee.Kind != ast.Name {
		return ""
	}
	return p.macros[p.tree.Text(callee)]
}

func (p *planter) plantInCall(call *ast.Node) {
	callee, macro := p.tree.Node(call.First), p.macroOf(call)
	if macro == "" {
		if callee.Kind == ast.Name {
			p.misspell("function name", callee.Text)
		}
		return
	}
	p.misspell("macro name", callee.Text)
	arguments := lexer.Span{Start: callee.End, End: call.End}
	if !containsWord(macro, "kwargs") {
		p.plant("macro keyword", arguments, "(no_such=1)")
	}
	if !containsWord(macro, "varargs") {
		p.plant("too many arguments", arguments, "("+strings.Repeat("1, ", 20)+")")
	}
}

func (p *planter) plantInReference(n *ast.Node, dialect string) {
	target := p.tree.Child(n, ast.InTemplate)
	name, ok := p.tree.StringValue(target)
	if !ok || n.Flags&ast.IgnoreMissing != 0 {
		return
	}
	dir, base := path.Split(name)
	stem, _, _ := strings.Cut(strings.TrimPrefix(base, "!"), ".")
	if start := strings.LastIndex(p.text[:target.End], stem+"."); start >= int(target.Start) {
		p.misspell("template name", lexer.Span{Start: int32(start), End: int32(start + len(stem))})
	}
	_, isSibling := p.texts[path.Join(path.Dir(p.path), base)]
	if dir != "" && isSibling && strings.HasSuffix(path.Dir(p.path)+"/", dir) && (dialect == "flask" || dialect == "mkdocs") {
		p.plant("relative target", target.Span, strconv.Quote(base))
	}
	if parent, ok := p.texts[path.Join(path.Dir(p.path), name)]; ok && n.Kind == ast.Extends && !strings.Contains(parent, "extends") {
		p.all["cycle of extends"] = append(p.all["cycle of extends"],
			planting{"cycle of extends", path.Join(path.Dir(p.path), name), "{% extends " + strconv.Quote(path.Base(p.path)) + " %}" + parent})
	}
	if alias := p.tree.Child(n, ast.InAlias); alias != nil && strings.Contains(p.text, p.tree.Text(alias)+".") {
		p.plant("missing import", n.Span, "")
	}
}
