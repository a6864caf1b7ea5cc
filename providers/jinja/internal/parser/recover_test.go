package parser_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
)

// Each has one mistake, which must give one finding.
var mistakes = []struct {
	src     string
	code    diag.Code
	spans   string
	message string
}{
	{"{{ a + }}", diag.ExpectedExpression, "}}", "expected an expression, found `}}`"},
	{"{{ a b }}", diag.ExpectedToken, "b", "expected `}}`, found `b`"},
	{"{{ f(a }}", diag.ExpectedToken, "}}", "expected `,` or `)`"},
	{"{{ a|date:'Y' }}", diag.ExpectedToken, ":", "go in parentheses"},
	{"{{ a || b }}", diag.ExpectedToken, "|", "write `or`"},
	{"{{ a ? b : c }}", diag.UnexpectedChar, "?", "if condition else"},
	{"{{ “a” }}", diag.UnexpectedChar, "“", "straight quotes"},
	{"{{ a\u200b }}", diag.UnexpectedChar, "\u200b", "U+200B"},
	{`{{ "C:\users" }}`, diag.UnexpectedChar, `\u`, "malformed"},
	{`{{ "\N{" }}`, diag.UnexpectedChar, `\N`, "malformed"},
	{"{{ 007 }}", diag.ExpectedToken, "7", "found `7`"},
	{`{{ a b "{% if %}" }}`, diag.ExpectedToken, "b", "found `b`"},
	{"{{ a }</p> it's {% if b == 'c' %}{% endif %}", diag.UnterminatedExpression, "{{ a }</p> it's ", "found `}`"},
	{"{{ a +\n{{ b }}", diag.UnterminatedExpression, "{{ a +\n", "before the next `{{`"},
	{"{{ f({{ b }}) }}", diag.UnterminatedExpression, "{{ f(", "without braces"},
	{"{{ a", diag.UnterminatedExpression, "{{ a", "the end of the template"},
	{"{% if a }} {{ b }}{% endif %}", diag.UnterminatedBlock, "{% if a }} ", "found `}}`"},
	{"{% if a", diag.UnterminatedBlock, "{% if a", "the end of the template"},
	{"{% if {{ a }} > {{ b }} %}{% endif %}", diag.UnexpectedToken, "{{", "without braces"},
	{"{% if a %}{{ 'b }}{% endif %}", diag.UnterminatedString, "'b }}{% endif %}", "no closing quote"},
	{`{% if a %}{{ f("b) }}{% endif %}<a id="c">`, diag.UnterminatedString, `"b) `, "before `}}`"},
	{"{% if a %}{# b {% endif %}", diag.UnterminatedComment, "{# b {% endif %}", "`#}`"},
	{"{{ f(a=1, b) }}", diag.UnexpectedToken, "b", "positional"},
	{"{{ f(**a, b=1) }}", diag.UnexpectedToken, "b", "may follow"},
	{"{{ a is b is c }}", diag.UnexpectedToken, "is", "chained"},
	{"{% if a = 1 %}x{% else %}y{% endif %}", diag.ExpectedToken, "=", "compare with `==`"},
	{"{% if a && b %}{% endif %}", diag.UnexpectedChar, "&", "write `and`"},
	{"{% if a %}{% else if b %}{% else %}{% endif %}", diag.UnexpectedToken, "if", "write `elif`"},
	{"{% if a %}{% elseif b %}{% endif %}", diag.UnknownTag, "{%", "did you mean `elif`?"},
	{"{% iff a %}{% else %}{% endif %}", diag.UnknownTag, "{%", "did you mean `if`?"},
	{"{% if a %}{% end if %}", diag.UnknownTag, "{%", "expected `endif` to close the `if` on line 1"},
	{"{% if a %}{% if b %}{% edif %}{% endif %}", diag.UnknownTag, "{%", "expected `endif`"},
	{"{% if a %}{% if b %}{% endfor %}{% endif %}", diag.UnexpectedEndTag, "{% endfor %}", "expected `endif`"},
	{"{% cache 5 %}{% if a %}{% endif %}{% endcache %}", diag.UnknownTag, "{%", "unknown tag `cache`"},
	{"{% %}", diag.ExpectedToken, "%}", "the name of a tag"},
	{"\n{% for a in b %}x", diag.MissingEndTag, "{% for a in b %}", "the `for` on line 2 is not closed: expected `endfor`"},
	{"{% raw %}{{ a }}", diag.MissingEndTag, "{% raw %}", "expected `endraw`"},
	{"{% raw x %}a{% endraw %}", diag.ExpectedToken, "x", "after `raw`"},
	{"{% endif %}", diag.UnexpectedEndTag, "{% endif %}", "no `if` is open"},
	{"{% else %}", diag.UnexpectedToken, "else", "no `if` or `for` is open"},
	{"{% if a %}{% else %}{% elif b %}{% endif %}", diag.UnexpectedToken, "elif", "expected `endif`"},
	{"{% for a in b %}\n{% if c %}{% endfor %}", diag.UnexpectedEndTag, "{% endfor %}", "the `if` on line 2"},
	{"{% for a in b %}{% if c %}{% endfor %}{% endif %}", diag.UnexpectedEndTag, "{% endfor %}", "expected `endif`"},
	{"{% for a in b %}{% endif %}", diag.UnexpectedEndTag, "{% endif %}", "expected `endfor`"},
	{"{% if a %}{% for a in b %}{% endif %}{% endif %}", diag.UnexpectedEndTag, "{% endif %}", "expected `endfor`"},
	{"{% for a of b %}{% endfor %}", diag.ExpectedToken, "of", "expected `in`"},
	{"{% set a[0] = 1 %}", diag.ExpectedToken, "[", "expected `=`"},
	{"{% set a b %}x{% endset %}", diag.ExpectedToken, "b", "expected `=`"},
	{"{% set true = 1 %}", diag.UnexpectedToken, "true", "a name to assign to"},
	{"{% block a-b %}{% endblock a-b %}", diag.UnexpectedToken, "-", "write `_`"},
	{"{% block a %}{% endblock b %}", diag.UnexpectedToken, "b", "`a`, the name of the block on line 1"},
	{"{% block a required %}x{% endblock %}", diag.UnexpectedToken, "x", "only comments"},
	{"{% macro m %}{% endmacro %}", diag.ExpectedToken, "%}", "expected `(`"},
	{"{% macro m(a,) %}{% endmacro %}", diag.ExpectedToken, ")", "a parameter"},
	{"{% macro m(a=1, b) %}{% endmacro %}", diag.UnexpectedToken, "b", "needs a default"},
	{"{% macro m() %}{% endmacro m %}", diag.ExpectedToken, "m", "expected `%}`"},
	{"{% call m %}{% endcall %}", diag.ExpectedExpression, "m", "expected a call"},
	{"{% import 'a' %}", diag.ExpectedToken, "%}", "expected `as`"},
	{"{% from 'a' import _b %}", diag.UnexpectedToken, "_b", "private"},
	{"{% trans %}{{ a.b }}{% endtrans %}", diag.ExpectedToken, ".", "only a name"},
	{"{% trans %}{% if a %}{% endif %}{% endtrans %}", diag.UnexpectedToken, "if", "only text and names"},
	{"{% trans %}a{% pluralize %}b{% endtrans %}", diag.ExpectedToken, "{% trans %}", "a variable to count"},
	{"{% trans a %}{% pluralize b %}{% endtrans %}", diag.UnexpectedToken, "b", "not a variable"},
	{"{% trans a, a %}{% endtrans %}", diag.UnexpectedToken, "a", "twice"},
}

func TestOneFindingForOneMistake(t *testing.T) {
	for _, want := range mistakes {
		_, found := parse(t, want.src)
		if len(found) != 1 {
			t.Errorf("%s: %v", want.src, found)
			continue
		}
		f := found[0]
		if spans := want.src[f.Span.Start:f.Span.End]; f.Code != want.code || spans != want.spans || !strings.Contains(f.Message, want.message) {
			t.Errorf("%s\ngot  %s at %q: %s\nwant %s at %q: %s", want.src, f.Code, spans, f.Message, want.code, want.spans, want.message)
		}
	}
}

func TestParsingGoesOnAfterMistakes(t *testing.T) {
	src := "{% block a %}{{ x. }}\n{% for y on z %}{% include 'i' %}{% endfor %}\n{{ [1, }}{% endblock %}\n{% macro m() %}{% endmacro %}"
	tree, found := parse(t, src)
	var lines []int
	for _, f := range found {
		lines = append(lines, lineOf(src, f))
	}
	if !slices.Equal(lines, []int{1, 2, 3}) {
		t.Errorf("findings: %v", found)
	}
	if s := tree.Stats(); !slices.Equal(slices.Concat(s.Blocks, s.Includes, s.Macros), []string{"a", "i", "m"}) {
		t.Errorf("stats: %+v", s)
	}
}

func TestEachUnclosedBlockIsReported(t *testing.T) {
	for _, src := range []string{"{% if a %}{% for b in c %}", "{% block x %}{% if a %}{% for b in c %}{% endblock %}"} {
		if _, found := parse(t, src); len(found) != 2 {
			t.Errorf("%s: %v", src, found)
		}
	}
}
