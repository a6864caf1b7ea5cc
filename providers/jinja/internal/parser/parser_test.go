package parser_test

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/ast"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
)

// validTemplates cover the grammar, with its odd corners.
var validTemplates = []string{
	"a {{- b -}} c {{+ d }} {%+ if e +%} {%- endif -%}",
	"{#- a -#}{##}{#+ {{ #}", "a {#", "{% raw %}\n", "{% raw -%}  ",
	"{%- raw -%} {{ a }} {% if %} {%+ endraw +%}{%raw%}{%endraw%}",
	"{% if a, b: %}x{% elif not c: %}y{% else: %}z{% endif %}",
	"{% for a, (b, c) in d, e if f if g else h recursive %}{% break %}{% else %}x{% endfor %}",
	"{% for () in a %}{% continue %}{% endfor %}",
	"{% set a, b = 1, 2, %}{% set (c) = 3 %}", "{% set ns.a = 1 %}",
	"{% set a | f(1) | g.h %}x{% endset %}{% set b: %}{% endset %}",
	"{% with a = 1, (b, c) = d %}{% endwith %}{% with %}{% endwith %}",
	"{% block a scoped %}x{% endblock a %}", "{% block b scoped required %} {# c #} {% endblock %}",
	"{% extends a if b else 'c' %}", "{% include ['a', b] ignore missing without context %}",
	"{% import 'a' as b with context %}", "{% from 'a' import b as c, d, with context %}",
	"{% macro m(a, b=1) %}{{ caller() }}{% endmacro %}",
	"{% call(a, b=1) m(1, k=2) %}x{% endcall %}", "{% call() (m()) %}{% endcall %}",
	"{% filter a|b(1) %}x{% endfilter %}", "{% autoescape true %}{% endautoescape %}",
	"{% print a, b %}{% print %}{% do a.b(), c %}",
	"{% trans 'c' trimmed a, n=f(),: %}{% endtrans %}", "{% trans a, n=f() %}{{ a }}{% pluralize n %}{{ n }}{% endtrans %}",
	"{% trans notrimmed: %}{{ a }}{# b #}{% pluralize %}{% raw %}c{% endraw %}{% endtrans %}",
	"{{ {'a': {'b': 1}} }}{{ {1: 2,}}}{{ [a,] }}{{ (a,) }}{{ a, }}",
	"{{ a[] ~ a[:] ~ a[::] ~ a[1:2:3, b] ~ a.0.1 }}",
	"{{ f(a, k=1, *b, j=2, **c,)() }}",
	"{{ a is b c.d or a is not e(1) and a is f.g }}",
	"{{ a < b not in c == d in e }}", "{{ -a ** +b // c % d|f }}", "{{ if if if else else }}",
	"{{ 1_000 + 0x_f + 0B1 + 0o7 + 00 + 1.5e+3 + 1E3 + 1if a }}",
	`{{ "a" 'b\'' "\x41\u0041\U00000041\q }}" }}`, "{{\u00a0größe_1\u2003}}",
}

func TestValidTemplates(t *testing.T) {
	newer := []string{"{% set ns.a, ns.b = 1, 2 %}", `{{ "\N{DIGIT ONE}" }}`}
	for _, src := range slices.Concat(validTemplates, newer) {
		if _, found := parse(t, src); len(found) > 0 {
			t.Errorf("%s: %v", src, found)
		}
	}
}

func TestGrouping(t *testing.T) {
	for src, want := range map[string]string{
		"a or b and not c == d":   "(or a (and b (not (== c d))))",
		"a + b ~ c * d ** e":      "(+ a (~ b (* c (** d e))))",
		"-a ** b ** c":            "(** (** (- a) b) c)",
		"-a.b|f + c is not t d":   "(+ (| (- (. a b)) f) (not (is c t d)))",
		"a < b not\nin c":         "(chain a (< b) (not in c))",
		"a if b else c if d":      "(if a b (if c d _))",
		"a[:b, c]|x . y(*d, **e)": "(| ([] a (tuple (: _ b _) c)) x.y (* d) (** e))",
	} {
		if tree, _ := parse(t, "{{ "+src+" }}"); groupingOf(t, tree) != want {
			t.Errorf("%s: got %s, want %s", src, groupingOf(t, tree), want)
		}
	}
}

var (
	spanPattern = regexp.MustCompile(`,"span":\{.*?\}`)
	namePattern = regexp.MustCompile(`\{"type":"(?:Name|Text|Literal)","value":(.*?)\}`)
)

// brief is the JSON of a template's nodes with no spans or quotes, and with only
// the value of each leaf.
func brief(tree *ast.Tree) string {
	data, _ := tree.JSON(math.MaxInt, asWritten)
	s := namePattern.ReplaceAllString(spanPattern.ReplaceAllString(string(data), ""), "$1")
	s = strings.TrimSuffix(strings.TrimPrefix(s, `{"type":"Template","nodes":[`), "]}")
	return strings.NewReplacer(`"type":`, "", `"`, "").Replace(s)
}

func TestNodes(t *testing.T) {
	for src, want := range map[string]string{
		"a {#- b -#}{% raw %}{{{% endraw %}":                      "a ,{Comment,text: b },{Raw,text:{{}",
		"{% if a %}b{% elif c %}d{% else %}e{% endif %}":          "{If,test:a,body:[b],else:[{If,test:c,body:[d],else:[e]}]}",
		"{% for a in b if c recursive %}d{% else %}e{% endfor %}": "{For,target:a,iter:b,test:c,recursive:true,body:[d],else:[e]}",
		"{% set a.b = (c) %}":                                     "{Set,target:{GetAttr,target:a,name:b},value:{Group,expr:c}}",
		"{% set a|f %}b{% endset %}":                              "{SetBlock,target:a,filter:{Filter,expr:null,name:f,args:[],kwargs:[]},body:[b]}",
		"{% with a=b %}c{% endwith %}":                            "{With,assignments:[{target:a,value:b}],body:[c]}",
		"{% block a scoped %}b{% endblock %}":                     "{Block,name:a,scoped:true,required:false,body:[b]}",
		"{% extends a %}{% do b %}{% print c %}{% break %}":       "{Extends,template:a},{Do,expr:b},{Print,items:[c]},{Break}",
		"{% include a %}":                                         "{Include,template:a,with_context:true,ignore_missing:false}",
		"{% include a with context %}":                            "{Include,template:a,with_context:true,ignore_missing:false}",
		"{% include a ignore missing without context %}":          "{Include,template:a,with_context:false,ignore_missing:true}",
		"{% import a as b with context %}":                        "{Import,template:a,alias:b,with_context:true}",
		"{% from a import b as c, d %}":                           "{FromImport,template:a,names:[{name:b,alias:c},{name:d,alias:null}],with_context:false}",
		"{% macro m(a, b=1) %}c{% endmacro %}":                    "{Macro,name:m,params:[{name:a,default:null},{name:b,default:1}],body:[c]}",
		"{% call m(a) %}b{% endcall %}":                           "{CallBlock,callee:m,args:[a],kwargs:[],body:[b]}",
		"{% call(a, b=1) m(k=2) %}{% endcall %}":                  "{CallBlock,call_args:[a],call_kwargs:[{name:b,value:1}],callee:m,args:[],kwargs:[{name:k,value:2}],body:[]}",
		"{% autoescape true %}a{% endautoescape %}":               "{Autoescape,expr:true,body:[a]}",
		"{% trans 'c' n %}a{% pluralize n %}b{% endtrans %}":      "{Trans,context:c,variables:[{name:n,value:n}],trimmed:false,body:[a],count:n,plural:[b]}",
		"{% test a, k=1 %}b{% endtest %}{% test c => $ %}":        "{CustomTag,name:test,args:[a],kwargs:[{name:k,value:1}],body:[b]},{CustomTag,name:test,args:[],kwargs:[{name:c,value:null}],body:[]}",
		"{% print 12345678901234567890123, 0xff, 0_1.50, none %}": "{Print,items:[12345678901234567890123,255,1.50,null]}",
		`{% print "\ud83d\ude00" '\x01\t' %}`:                     `{Print,items:[😀\u0001\t]}`,
	} {
		if tree, found := parse(t, src, "test"); brief(tree) != want || len(found) > 0 {
			t.Errorf("%s\ngot  %s\nwant %s\n%v", src, brief(tree), want, found)
		}
	}
}

func TestSpans(t *testing.T) {
	src := "{% if a.b %}é{%- elif (c)|f(1) -%}{% raw %}r{% endraw %}{% endif %}"
	tree, _ := parse(t, src)
	var got []string
	tree.Walk(tree.Node(ast.Root), func(n *ast.Node) bool {
		got = append(got, src[n.Start:n.End])
		return true
	})
	want := []string{src, src, "a.b", "a", "é", src[strings.Index(src, "{%- elif"):], "(c)|f(1)", "(c)", "c", "1", "r"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDepthLimit(t *testing.T) {
	for _, shape := range [][5]string{ // before, open, middle, close, after
		{"", "{% if a %}", "{{ b }}", "{% endif %}", ""},
		{"", "{% test %}", "", "{% endtest %}", ""},
		{"{% if a %}", "{% elif a %}", "", "", "{% endif %}"},
		{"{% set ", "(", "a", ")", " = 1 %}"},
		{"{{ ", "(", "a", ")", " }}"},
		{"{{ ", "[", "a", "]", " }}"},
		{"{{ ", "{1:", "a", " }", " }}"},
		{"{{ ", "f(k=", "a", ")", " }}"},
		{"{{ ", "not ", "a", "", " }}"},
		{"{{ ", "- ", "a", "", " }}"},
		{"{{ ", "a if b else ", "c", "", " }}"},
		{"{{ ", "", "a", " if b", " }}"},
		{"{{ ", "", "a", "+b", " }}"},
		{"{{ ", "", "a", "|f", " }}"},
		{"{{ ", "", "a", ".b", " }}"},
		{"{% filter ", "", "a", "|f", " %}{% endfilter %}"},
	} {
		nest := func(n int) string {
			return "\n" + shape[0] + strings.Repeat(shape[1], n) + shape[2] + strings.Repeat(shape[3], n) + shape[4]
		}
		tree, found := parse(t, nest(parser.DefaultMaxDepth), "test")
		if decode(t, tree); len(found) > 0 || tree.Stats().MaxDepth < parser.DefaultMaxDepth {
			t.Errorf("%q: depth %d, %v", shape, tree.Stats().MaxDepth, found)
		}
		for _, n := range []int{parser.DefaultMaxDepth + 5, 100_000} {
			var deep *parser.DepthError
			if _, _, err := parser.Parse(nest(n), parser.Options{}); !errors.As(err, &deep) || deep.Line != 2 {
				t.Errorf("%q, %d deep: %#v", shape, n, err)
			}
		}
	}
}

func TestAnyDepthLimitGivesDecodableJSON(t *testing.T) {
	nest := func(n int) string { return "{{ " + strings.Repeat("f(k=", n) + "a" + strings.Repeat(")", n) + " }}" }
	opts := parser.Options{MaxDepth: math.MaxInt}
	tree, _, err := parser.Parse(nest(3000), opts)
	if err != nil {
		t.Fatal(err)
	}
	decode(t, tree)
	if _, _, err := parser.Parse(nest(3001), opts); err == nil {
		t.Error("no error past the highest limit")
	}
}

func TestLongIntegerIsRefused(t *testing.T) {
	if _, found := parse(t, "{{ 0x"+strings.Repeat("f", 1<<20)+" }}"); len(found) != 1 {
		t.Errorf("findings: %v", found)
	}
}

func TestParseStopsWhenDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, shape := range jinjatest.Shapes {
		if _, _, err := parser.Parse(shape.Text(200_000), parser.Options{Done: ctx.Done()}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", shape.Name, err)
		}
	}
}
