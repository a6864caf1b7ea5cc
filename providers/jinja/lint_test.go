package jinja_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja"
)

// lints checks each template's findings, written as "severity code <spanned text> message".
// The last message may be cut short.
func (s site) lints(cases map[string]string) {
	s.tb.Helper()
	s.save(".crinkle/config.yaml", "") // which shows the pages to be Jinja
	for src, want := range cases {
		s.save("app/pages/page.html", src)
		var found []string
		for _, d := range s.diagnostics("app/pages/page.html") {
			found = append(found, fmt.Sprintf("%s %s <%s> %s", d.Severity, d.Code, src[d.Span.Start:d.Span.End], d.Message))
		}
		got := strings.Join(found, " + ")
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") || strings.Count(got, " + ") != strings.Count(want, " + ") {
			s.tb.Errorf("%s\ngot  %s\nwant %s", src, got, want)
		}
	}
}

func TestRules(t *testing.T) {
	newSite(t, nil).lints(map[string]string{
		"{% extends a %}{% extends b %}":                              "warning Linter/MultipleExtends <{% extends b %}>",
		"x{% extends a %}":                                            "warning Linter/ExtendsNotFirst <{% extends a %}>",
		"\n{% block a %}{% block a %}{% endblock %}{% endblock %}":    "error Linter/DuplicateBlock <{% block a %}{% endblock %}> block `a` is already defined on line 2",
		"{% macro m() %}{% endmacro %}{% macro m(a) %}{% endmacro %}": "warning Linter/DuplicateMacro <{% macro m(a) %}{% endmacro %}>",
		"{% macro m() %}{% endmacro %}text":                           "warning Linter/UnusedMacro <{% macro m() %}{% endmacro %}>",
		"{% from 'a' import b as c %}{{ b() }}":                       "warning Linter/MissingTemplate <'a'> template `a` is not under the root + info Linter/UnknownFunction <b()>",
		"{% include ['a', 'b'] %}":                                    "warning Linter/MissingTemplate <['a', 'b']>",
		"{% extends '../../../outside' %}":                            "warning Linter/MissingTemplate",
		"{% macro m(a=b|lngth(1)) %}{% endmacro %}":                   "warning Linter/UnknownFilter <lngth(1)> unknown filter `lngth`; did you mean `length`?",
		"{% filter nosuch %}{% endfilter %}":                          "info Linter/UnknownFilter <nosuch> unknown filter `nosuch`; the application may supply it",
		"{{ a is not definde }}":                                      "warning Linter/UnknownTest <definde> unknown test `definde`; did you mean `defined`?",
		"{% call nosuch() %}{% endcall %}":                            "info Linter/UnknownFunction <nosuch>",
		"{{ a|upper(1) }}":                                            "error Linter/WrongArgumentCount <upper(1)> too many arguments for filter `upper`: it takes at most 0, and is given 1",
		"{{ range(1, 2, 3, 4) }}":                                     "error Linter/WrongArgumentCount <range(1, 2, 3, 4)> too many arguments for function `range`: it takes at most 3",
		"{{ a|join(',', d=';') }}":                                    "error Linter/WrongArgumentCount <d=';'> filter `join` is given `d` twice",
		"{{ a|join(separator=',') }}":                                 "error Linter/UnknownKwarg <separator=','>",
		"{{ a|replace('a', nwe='b') }}":                               "error Linter/UnknownKwarg <nwe='b'> filter `replace` has no parameter `nwe`; did you mean `new`?",
		"{{ range(stop=3) }}":                                         "error Linter/UnknownKwarg <stop=3> function `range` takes no keywords",
		"{{ 60|random(seed=host) }}":                                  "warning Linter/UnknownKwarg <seed=host> Jinja's filter `random` has no parameter `seed`; that of Ansible does",
		"{{ a|replace('a') }}":                                        "error Linter/MissingRequiredArgument <replace('a')> filter `replace` needs the argument `new`",
		"{{ a is divisibleby }}":                                      "error Linter/MissingRequiredArgument <divisibleby>",
		"{{ range() }}":                                               "error Linter/MissingRequiredArgument <range()> function `range` needs the argument `stop`",
		"a \t\r\nb":                                                   "info Style/TrailingWhitespace < \t>",
		"a\n \tb":                                                     "info Style/MixedIndentation < \t>",
		"a\r\n\r\n\r\n\r\nb":                                          "info Style/ExcessiveBlankLines <>",
		"{{ a|nosuch(1 2) }}{% macro m() %}{% endmacro %}{% include 'gone' x %}": "error Parser/ExpectedToken <2> expected `,` or `)`, found `2` + error Parser/ExpectedToken <x>",
		"a \n{{ b| }}": "info Style/TrailingWhitespace < > the line ends in white space + error Parser/ExpectedToken",
	})
}

func TestNoFalseAlarms(t *testing.T) {
	s := newSite(t, nil)
	for _, name := range []string{"root.html", "app/base.html", "app/pages/notes.txt"} {
		s.save(name, "")
	}
	cases := map[string]string{}
	for _, src := range []string{
		"", "a\n\n\nb\n",
		" {# c #}\n{% extends 'base.html' %}{% block a %}{{ super() }}{% endblock %}",
		"{% if a %}{% extends 'root.html' %}{% else %}{% extends '/app/base.html' %}{% endif %}",
		"{% include './notes.txt' %}{% include 'gone' ignore missing %}{% include ['gone', 'base.html'] %}{% include ['gone', a] %}{% include a ~ 'x' %}",
		"{% import a as b %}{% set c = 1 %}\n{% if c %}{% macro m() %}x{% endmacro %}{% endif %}",
		"{{ m() }}{% macro m(f) %}{{ f() }}{{ caller() }}{% endmacro %}",
		"{% macro m() %}{% endmacro %}{{ a.render(m) }}",
		"{% from a import b, c as d %}{% import a as e %}{{ b() }}{{ d() }}{{ e() }}{{ e.f() }}",
		"{% set a, b = c %}{% with d = c %}{% for e, (f,) in c recursive %}{{ a(b(d(e(f(loop(1)))))) }}{% endfor %}{% endwith %}",
		"{% call(a, b=1) x.m() %}{{ a() }}{{ b() }}{% endcall %}",
		"{% macro range(n) %}{% endmacro %}{{ range(n=1) }}",
		"{{ _('a') }}{{ ngettext('a', 'b', 2) }}",
		"{% if f is defined and 'g' is filter and 'h' is test %}{{ f()|g is h }}{% endif %}",
		"{{ range(1) }}{{ range(1, 2) }}{{ range(*a) }}{{ dict(a, b=1) }}{{ cycler(1, 2, 3) }}{{ namespace(a=1) }}",
		"{{ a|replace(**b)|replace(new=1, old=2)|map(attribute='x', default=1)|format(1, 2)|d }}{{ a is in b }}",
	} {
		cases[src] = ""
	}
	s.lints(cases)
}

func TestHostEntries(t *testing.T) {
	s := newSite(t, &jinja.Options{
		Filters: []builtins.Doc{
			{Name: "money", Signature: `(value: number, unit: string, pad?: int, sep: string = ", )") -> string`, Description: "A price."},
			{Name: "ansible.builtin.to_yaml"},
			{Name: "upper", Signature: "(value: string, locale?: string) -> string"},
			{Name: "old", Deprecated: "use `money`"},
		},
		Tests:     []builtins.Doc{{Name: "prime", Signature: "free text"}},
		Functions: []builtins.Doc{{Name: "ref", Signature: "(*args) -> any"}},
		Tags:      []string{"test", "materialization"},
	})
	s.lints(map[string]string{
		"{{ ref(1, 2)|money('EUR', sep='')|ansible.builtin.to_yaml(a=1)|upper('tr') is prime 1 }}": "",
		"{% test positive(model, f) %}{{ f() }}{% endtest %}":                                      "",
		"{% materialization view, adapter='x' %}{{ nosuch() }}{% endmaterialization %}":            "info Linter/UnknownFunction",
		"{{ a|money }}": "error Linter/MissingRequiredArgument",
		"{{ a|mony }}":  "warning Linter/UnknownFilter <mony> unknown filter `mony`; did you mean `money`?",
		"{{ a|old }}":   "warning Linter/DeprecatedUsage <old> filter `old` is deprecated: use `money`",
		"{% endtest %}": "error Parser/UnexpectedEndTag",
	})
	if doc := s.Text("crinkle://docs/filter/money"); !strings.Contains(doc, "A price.") {
		t.Errorf("doc: %s", doc)
	}
	newSite(t, nil).refuses("crinkle://docs/filter/money", "not found")
}
