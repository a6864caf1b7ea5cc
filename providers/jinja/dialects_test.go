package jinja_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/templates"
)

// A tree is the files of a project, by path.
type tree = map[string]string

func (s site) saveAll(files tree) {
	s.tb.Helper()
	for name, text := range files {
		s.save(name, text)
	}
}

// finds saves each text at path, and compares its errors and warnings, written
// as "severity Code <spanned text>" and joined with " + ". After " ~ " may come
// a part of the last one's message.
func (s site) finds(path string, cases map[string]string) {
	s.tb.Helper()
	for text, want := range cases {
		s.save(path, text)
		var found []string
		message := ""
		for _, d := range serious(s.diagnostics(path)) {
			_, code, _ := strings.Cut(d.Code, "/")
			found, message = append(found, fmt.Sprintf("%s %s <%s>", d.Severity, code, text[d.Span.Start:d.Span.End])), d.Message
		}
		want, part, _ := strings.Cut(want, " ~ ")
		if got := strings.Join(found, " + "); got != want || !strings.Contains(message, part) {
			s.tb.Errorf("%s: %s\ngot  %s ~ %s\nwant %s ~ %s", path, text, got, message, want, part)
		}
	}
}

func newProject(tb testing.TB, opts *jinja.Options, files tree) site {
	s := newSite(tb, opts)
	s.saveAll(files)
	return s
}

var flaskApp = tree{
	"app/__init__.py": `from flask import Flask
app = Flask(__name__)
app.jinja_env.filters["money"] = money
# app.jinja_env.filters["retired"] = retired
app.jinja_env.globals.update(asset_url=asset_url)

@app.template_filter()
def plural(n): pass

@app.template_test("prime")
def is_prime(n): pass

@app.context_processor
def helpers():
    return {"format_price": format_price}
`,
	"app/templates/base.html":       "{% import 'forms.html' as shared %}{% block title %}{% endblock %}{% block content %}{% endblock %}{{ self.aside() }}",
	"app/templates/forms.html":      "{% macro input(name, type='text') %}{% endmacro %}{% macro any() %}{{ varargs }}{{ kwargs }}{% endmacro %}{% macro box() %}{{ caller() }}{% endmacro %}{% set width = 3 %}",
	"app/templates/auth/login.html": "{% extends 'base.html' %}{% import 'forms.html' as forms %}{% from 'forms.html' import box %}{% block content %}{{ forms.input('a') }}{% include 'auth/part.html' %}{% endblock %}",
	"app/templates/auth/part.html":  "{{ forms.input('b') }}",
	"shop/templates/cart.html":      "",
}

func TestFlask(t *testing.T) {
	s := newProject(t, nil, flaskApp)
	s.finds("app/templates/auth/page.html", map[string]string{
		"{{ url_for('a', b=1)|money|plural|datetimeformat is prime }}{{ asset_url() }}{{ format_price() }}{{ from_the_view() }}": "",
		"{% cache 60 %}{% include 'cart.html' %}{% include 'security/_menu.html' %}{% include 'ext/a.html' %}{% endcache %}":     "",
		"{{ url_fro('a') }}":                  "warning UnknownFunction <url_fro('a')> ~ did you mean `url_for`?",
		"{{ format_prise() }}":                "warning UnknownFunction <format_prise()> ~ `format_price`",
		"{{ a|mony }}":                        "warning UnknownFilter <mony> ~ `money`",
		"{{ a|retired }}":                     "warning UnknownFilter <retired>",
		"{{ a|date:'Y' }}":                    "error ExpectedToken <:>",
		"{% include 'login.html' %}":          "warning RelativeTemplate <'login.html'> ~ did you mean `auth/login.html`?",
		"{% extends '../base.html' %}":        "warning RelativeTemplate <'../base.html'> ~ `base.html`",
		"{% include 'auth/lgoin.html' %}":     "warning MissingTemplate <'auth/lgoin.html'> ~ `auth/login.html`",
		"{% include 'auth/elsewhere.html' %}": "warning MissingTemplate <'auth/elsewhere.html'>",
	})
	s.save("app/templates/a.html", "{{ a|date }}")
	if message := s.diagnostics("app/templates/a.html")[0].Message; message != "unknown filter `date`" {
		t.Errorf("a suggestion that is no near miss: %s", message)
	}
}

func TestMistakesThatSpanFiles(t *testing.T) {
	const forms, child = "{% import 'forms.html' as f %}", "{% extends 'base.html' %}"
	s := newProject(t, nil, flaskApp)
	s.save("app/templates/loop.html", "{% extends 'page.html' %}")
	s.save("app/templates/open.html", "{% extends layout %}{% block sidebar %}{% endblock %}")
	s.finds("app/templates/page.html", map[string]string{
		forms + "{{ f.input() }}{{ f.any(1, 2, a=3) }}{% call f.box() %}{% endcall %}{{ f.width }}": "",
		forms + "{{ f.input(nam='a') }}":                        "error UnknownKwarg <nam='a'> ~ `name`",
		forms + "{{ f.input(1, 2, 3) }}":                        "error WrongArgumentCount <f.input(1, 2, 3)>",
		forms + "{{ f.inptu() }}":                               "error UnknownImport <f.inptu()> ~ `input`",
		forms + "{% call f.input() %}{% endcall %}":             "error UnusedCaller <f.input>",
		forms + "{% set f = other %}{{ f.inptu() }}":            "",
		"{% from 'forms.html' import width, absent %}":          "warning UnknownImport <absent>",
		"{% from 'forms.html' import input as i %}{{ i(a=1) }}": "error UnknownKwarg <a=1>",
		"{% macro m(a) %}{% endmacro %}{{ m(1, a=2) }}":         "error WrongArgumentCount <a=2>",
		"{{ forms.input() }}":                                   "warning MissingImport <forms.input()> ~ `forms.html`",
		"{% call box() %}{% endcall %}":                         "warning MissingImport <box>",
		"{{ forms.items() }}":                                   "",

		child + "{% block content %}{{ shared.input() }}{% block new %}{% endblock %}{% endblock %}{% block aside %}{% endblock %}": "",
		"<!-- licence -->{% set a = 1 %}" + child + "\n<!-- {{ b }} -->\n":                                                          "",
		child + "{% block contnet %}{% endblock %}":                                                                                 "warning UnknownBlock <contnet> ~ `content`",
		child + "{% block content %}{% block new %}{{ super() }}{% endblock %}{% endblock %}":                                       "warning UnknownBlock <new>",
		child + "\n<p>{{ a }}</p>": "warning OutputOutsideBlock <<p>>",
		"{% extends 'open.html' %}{% block anything %}{% endblock %}{% block sidebra %}{% endblock %}": "warning UnknownBlock <sidebra>",
		"{% extends 'loop.html' %}": "error ExtendsCycle <{% extends 'loop.html' %}>",
		"{% extends 'page.html' %}": "error ExtendsCycle <{% extends 'page.html' %}>",

		"{% for a in b %}{{ loop.frist }}{{ loop.index0 }}{% break %}{% endfor %}{{ loop.x }}":      "warning UnknownLoopAttribute <loop.frist> ~ `first`",
		"{% for a in b %}{% else %}{% continue %}{% endfor %}":                                      "error LoopControlOutsideLoop <{% continue %}>",
		"{{ a|map('uper')|select('od')|selectattr('x', 'eq', 1)|map(attribute='y') }}":              "warning UnknownFilter <'uper'> + warning UnknownTest <'od'> ~ `odd`",
		"{% if a %}{% macro m() %}{% endmacro %}{% else %}{% macro m() %}{% endmacro %}{% endif %}": "",

		"{{ a|uper }}{# noqa #}\n{{ b|lowr }}{# noqa: UnknownTest #}\n{{ c|titel }}{#- noqa: X, Linter/UnknownFilter -#}": "warning UnknownFilter <lowr>",
	})
	s.finds("app/templates/auth/part.html", map[string]string{"{{ forms.input('b') }}": ""}) // its includer imports it
}

func TestAnsible(t *testing.T) {
	s := newProject(t, nil, tree{
		"roles/web/tasks/main.yml":         "",
		"roles/web/defaults/main.yml":      "password: '{{ a|nosuch }}'",
		"roles/web/filter_plugins/mine.py": "class FilterModule:\n    def filters(self):\n        return {\n            'to_port': to_port,\n        }\n",
		"roles/web/tasks/rules.yml":        "- template:\n    variable_start_string: '[['\n    variable_end_string: ']]'\n",
	})
	s.finds("roles/web/templates/nginx.conf", map[string]string{
		"{{ lookup('env', 'A')|to_json|ansible.utils.ipaddr|json_query('a')|to_port|me.web.to_port|their.own.thing is version('1', '>') }}": "",
		"{{ 60|random(seed=inventory_hostname) }}":                                              "",
		"#jinja2:variable_start_string:'[%', variable_end_string:'%]'\n{{ $a }}[% b|to_jsno %]": "warning UnknownFilter <to_jsno> ~ `to_json`",
		"{{ $labels.host }} [[ a|to_prot ]]":                                                    "warning UnknownFilter <to_prot> ~ `to_port`",
		"{{ a|ansible.builtin.nosuch }}":                                                        "warning UnknownFilter <ansible.builtin.nosuch>",
		"{{ a|ansible.util.ipaddr }}":                                                           "warning UnknownFilter <ansible.util.ipaddr>",
		"{{ a|match('b') }}":                                                                    "warning UnknownFilter <match('b')> ~ it is a test",
		"{{ a|ternary(1) }}":                                                                    "warning MissingRequiredArgument <ternary(1)>",
	})
	s.finds("roles/web/tasks/main.yml", map[string]string{
		"- debug: {msg: \"{{ a|regex_replace('\\\\x', '') }}\"}\n  when: [a is changed, true]\n  vars: {b: !unsafe '{{ $c }}', when: not jinja at all}\n": "",
		"- name: é\n  debug:\n    msg: \"é\\t\\\"{{ a|uper }}\"\n":                                                                                        "warning UnknownFilter <uper>",
		"- shell: &x 'it''s {{ a|uper }}'\r\n":                                                                                                            "warning UnknownFilter <uper>",
		"- shell: >- # uper\n    one\n\n      two {{ a\n    |uper }}\n":                                                                                   "warning UnknownFilter <uper>",
		"- block:\n  - ping:\n    when: a is defined and\n      b = 1\n":                                                                                  "error ExpectedToken <=> ~ expected the end of the condition",
		"- assert:\n    that:\n    - a is succeedd\n":                                                                                                     "warning UnknownTest <succeedd>",
		"- ping:\n- debug: {{ a }}\n":                                                                                                                     "warning InvalidYAML <> ~ must be in quotes",
		"- a: b\n c: 'd\n":                                                                                                                                "warning InvalidYAML <>",
	})
	s.finds("site.yml", map[string]string{"---\n- hosts: all\n  roles:\n  - role: web\n    when: a|boool\n": "warning UnknownFilter <boool>"})
	s.refuses(uri("site.yml", "ast"), "only diagnostics")
	s.refusesBoth("roles/web/defaults/main.yml", "not found", "-jinja-ext")
	if got := s.complete("roles/"); got != "roles/web/templates/nginx.conf" {
		t.Errorf("completion of trees: %s", got)
	}
	for _, name := range []string{"to_json", "ansible.builtin.to_json", "community.general.json_query"} {
		if doc := s.Text("crinkle://docs/filter/" + name); !strings.Contains(doc, `"signature":"(value`) {
			t.Errorf("%s: %s", name, doc)
		}
	}
}

func TestDbt(t *testing.T) {
	s := newProject(t, nil, tree{
		".gitignore":           "dbt_packages/\n",
		"shop/dbt_project.yml": "name: shop\n",
		"shop/macros/m.sql": "-- money\n{% macro cents(c) %}{% endmacro %}{% macro default__rounded(c) %}{% endmacro %}" +
			"{% test big(model) %}{% endtest %}{% materialization view, adapter='x' %}{% endmaterialization %}",
		"shop/dbt_packages/utils/dbt_project.yml": "name: utils\n",
		"shop/dbt_packages/utils/macros/star.sql": "{% macro star(from) %}{{ a|nosuch }}{% endmacro %}",
	})
	s.finds("shop/models/a.sql", map[string]string{
		"{{ config(a=1) }}{{ cents(ref('b')) }}{{ shop.cents(1) }}{{ utils.star(from=this) }}{{ dbt.type_int() }}{{ absent.any() }}": "",
		"{% test a(model) %}{{ adapter.dispatch('rounded')(1) }}{% endtest %}{% snapshot s %}{% endsnapshot %}":                      "",
		"{% materialization m, default %}{% call statement('main') %}{% endcall %}{% endmaterialization %}":                          "",
		"{{ shop.test_big(1) }}{{ shop.materialization_view_x() }}":                                                                  "",
		"{{ cnets(1) }}":                       "warning UnknownFunction <cnets(1)> ~ `cents`",
		"{{ rfe('a') }}":                       "warning UnknownFunction <rfe('a')> ~ `ref`",
		"{{ utils.stra() }}":                   "warning UnknownFunction <utils.stra()> ~ `utils.star`",
		"{{ dbt.datedif() }}":                  "warning UnknownFunction <dbt.datedif()> ~ `dbt.datediff`",
		"{{ cents(1, 2) }}":                    "error WrongArgumentCount <cents(1, 2)>",
		"{{ adapter.dispatch('ruonded')(1) }}": "warning UnknownDispatch <'ruonded'>",
		"{% test a(model) %}":                  "error MissingEndTag <{% test a(model) %}>",
	})
	s.save("shop/models/a.sql", "{{ cents(price) }}{{ ref('b') }}{{ this }}")
	if a, m := s.outline("shop/models/a.sql"), s.outline("shop/macros/m.sql"); fmt.Sprint(a.Variables, m.UsedBy) != "[price] [shop/models/a.sql]" {
		t.Errorf("variables %v, used by %v", a.Variables, m.UsedBy)
	}
	if report := s.project(""); report.Files != 2 {
		t.Errorf("an installed package was checked: %+v", report)
	}
}

// One repository holds all of these, each under its own folder.
func TestOtherDialects(t *testing.T) {
	s := newProject(t, nil, tree{
		"salt/top.sls": "", "salt/web/map.jinja": "{% import_yaml 'web/d.yaml' as d %}{% load_yaml as web %}a: 1{% endload %}", "salt/web/d.yaml": "",
		"docs/conf.py": "", "mkdocs.yml": "", "nb/conf.json": `{"base_template": "latex"}`,
		"site/manage.py": "import django", "chart/Chart.yaml": "",
	})
	for _, c := range []struct{ path, dialect, text, want string }{
		{"salt/web/init.sls", "salt", "{% from 'web/map.jinja' import web, d %}{% from './map.jinja' import web as w %}{% import 'other/map.jinja' as o %}{{ web|yaml }}", ""},
		{"salt/web/init.sls", "salt", "{% import_yaml 'web/dd.yaml' as d %}", "warning MissingTemplate <'web/dd.yaml'>"},
		{"salt/web/init.sls", "salt", "{% import 'map.jinja' as m %}", "warning RelativeTemplate <'map.jinja'>"},
		{"salt/web/py.sls", "first line", "#!py\n{{", ""},
		{"model/chat_template.jinja", "huggingface", "{% generation %}{{ a|tojson(ensure_ascii=false) }}{% endgeneration %}{{ raise_exeption('a') }}", "warning UnknownFunction <raise_exeption('a')>"},
		{"docs/_templates/layout.html", "sphinx", "{% extends '!layout.html' %}{% block theirs %}{{ pathto('a')|tobool }}{% endblock %}{% block extrahaed %}{% endblock %}", "warning UnknownBlock <extrahaed>"},
		{"docs/_templates/a.tex_t", "sphinx", `{{ <%= a|eabbr %> <% if b %>`, "error MissingEndTag <<% if b %>>"},
		{"overrides/main.html", "mkdocs", "{% extends 'base.html' %}{% block content %}{% include 'partials/any.html' %}{{ a|url }}{% endblock %}", ""},
		{"overrides/main.html", "mkdocs", "{% extends 'bsae.html' %}", "warning MissingTemplate <'bsae.html'>"},
		{"nb/index.tex.j2", "nbconvert", `((* extends 'style_jupyter.tex.j2' *))((* block body *)){{{((( a|escape_latx )))((* endblock *))`, "warning UnknownFilter <escape_latx>"},
		{"site/templates/a.html", "Django", "{{ a|date:'Y' }} ", ""},
		{"site/templates/b.html", "none", "{{ static('a')|uper }}", "warning UnknownFilter <uper>"},
		{"a.html", "Django", "{% load static %}", ""},
		{"a.html", "Go", "{{ range .Items }}{{ .Name }}{{ end }}", ""},
		{"a.html", "Liquid", "{% assign a = b | append: 'c' %}", ""},
		{"a.html", "Twig", "{% apply upper %}{% endapply %}", ""},
		{"a.j2", "none", "{% load static %}", "error UnknownTag <{%>"},
	} {
		s.finds(c.path, map[string]string{c.text: c.want})
		if slices.Contains(jinja.DialectNames(), c.dialect) {
			if got := s.outline(c.path).Dialect; got != c.dialect {
				t.Errorf("%s: the dialect is %s, want %s", c.path, got, c.dialect)
			}
			continue
		}
		s.refuses(uri(c.path, "outline"), c.dialect)
		if found := s.diagnostics(c.path); len(found) != 1 || found[0].Code != "Linter/NotJinja" {
			t.Errorf("%s: %+v", c.text, found)
		}
	}
	if got := fmt.Sprint(s.project("").Dialects); got != "[huggingface mkdocs nbconvert salt sphinx]" {
		t.Errorf("dialects: %s", got)
	}
}

func TestEveryDialectNameHasASignature(t *testing.T) {
	for _, name := range jinja.DialectNames() {
		w, own := jinja.New(t.TempDir(), &jinja.Options{Dialect: name}), 0
		for _, kind := range kinds {
			docs, err := w.Builtins(t.Context(), builtins.Kind(kind))
			check.Must(t, err)
			for _, doc := range docs {
				if lint.ParseSignatures(doc.Signature) == nil || !strings.HasSuffix(doc.Description, ".") {
					t.Errorf("%s: %+v", name, doc)
				}
				own += strings.Count(doc.Description, name+" dialect")
			}
		}
		if (own == 0) != (name == "none") {
			t.Errorf("%s has %d names of its own", name, own)
		}
	}
}

func TestChosenDialects(t *testing.T) {
	files := tree{"dbt_project.yml": "", "sub/site.toml": ""}
	newProject(t, &jinja.Options{Dialect: "none"}, files).finds("a.sql", map[string]string{"{{ a|as_bool }}": "warning UnknownFilter <as_bool>"})
	newProject(t, &jinja.Options{Dialect: "ansible"}, files).finds("a.sql", map[string]string{"{{ a|to_json }}": ""})
	newProject(t, &jinja.Options{Dialect: "nosuch"}, tree{"a.j2": ""}).refusesBoth("a.j2", `"nosuch"`, "ansible, cookiecutter")
	s := newProject(t, &jinja.Options{Dialects: []jinja.Dialect{{
		Name: "mine", Markers: []string{"site.toml"}, Endings: []string{".page"}, Tags: []string{"hero"},
		Filters: []builtins.Doc{{Name: "slug", Signature: "(value)"}}, Syntax: jinja.Syntax{VariableStart: "${", VariableEnd: "}"},
	}}}, files)
	s.finds("sub/a.page", map[string]string{"{% hero %}{{ ${ a|slug(1) }": "error WrongArgumentCount <slug(1)>"})
	s.finds("a.j2", map[string]string{"{{ a|slug(1) }}": ""})
	s.Text("crinkle://docs/filter/slug")
}

func TestDeclarations(t *testing.T) {
	s := newProject(t, nil, tree{
		".crinkle/config.yaml": "\uFEFFtemplate_paths: [./shared/, pages]\r\nendings: [tmpl]\r\nignore: [Lint/UnknownTest]\r\ndialect: flask\r\n" +
			"syntax: {line_statement_prefix: '%%'}\r\nschema: {path: schema.json}\r\ninference: {enabled: true}\r\n",
		"schema.json": `{"version": 2, "globals": {"site": "Site"},
			"filters": {"money": {"name": "money", "doc": "A price.", "params": [{"name": "value", "required": true}, {"name": "unit", "type": "String", "default": "EUR"}]},
				"old": {"deprecated": true, "params": [{"name": "all", "variadic": true}]}},
			"tags": {"note": {"has_body": true, "end_tag": "stop"}, "hr": {"has_body": false}}}`,
		"shared/base.html": "{% block a %}{% endblock %}", "pages/sub/b.html": "",
	})
	s.finds("pages/sub/a.tmpl", map[string]string{
		"{% note 1 %}{{ url_for(site())|money(unit='a') is anything }}{% stop %}{% hr %}": "",
		"%% extends 'base.html'\n%% block b\n%% endblock\n":                               "warning UnknownBlock <b>",
		"{% include 'b.html' %}": "warning RelativeTemplate <'b.html'>",
		"{{ a|money(1, 2) }}":    "error WrongArgumentCount <money(1, 2)>",
		"{{ a|old(1, b=2) }}":    "warning DeprecatedUsage <old(1, b=2)>",
	})
	if doc := s.Text("crinkle://docs/filter/money"); !strings.Contains(doc, `(value: any, unit: String = \"EUR\")`) {
		t.Errorf("doc: %s", doc)
	}
	for _, c := range []struct{ file, text, want string }{
		{"schema.json", "{\n\"version\": 2,,}", "schema.json: line 2"},
		{"schema.json", `{"version": 2, "tests": {"a": {"params": [{}]}}}`, "needs a `name`"},
		{"schema.json", `{"version": 1}`, "must be 2"},
		{".crinkle/config.yaml", "schema: {path: ../outside.json}", "schema.path"},
		{".crinkle/config.yaml", "\nendings: 5", "config.yaml: line 2"},
		{".crinkle/config.yaml", "dialect: anisble", "choose from ansible"},
		{".crinkle/config.yaml", "syntax: {block_start_string: '{{'}", "must differ"},
	} {
		s.save(c.file, c.text)
		s.refuses(uri("shared/base.html", "diagnostics"), c.want)
		s.refuses("crinkle://project/diagnostics", c.want)
		if got := s.complete("sh"); got != "shared/base.html" {
			t.Errorf("completion with broken settings: %s", got)
		}
	}
}

func TestReferenceFaults(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "faults.json"))
	check.Must(t, err)
	var faults struct {
		Cases []struct {
			Name, Read string
			Files      json.RawMessage
			Want       any
		}
	}
	check.Must(t, json.Unmarshal(data, &faults))
	ran := 0
	for _, c := range faults.Cases {
		if !strings.HasPrefix(c.Read, "crinkle://") {
			continue
		}
		var files tree
		check.Must(t, json.Unmarshal(c.Files, &files))
		var report templates.Report
		check.Must(t, json.Unmarshal([]byte(newProject(t, nil, files).Text(c.Read)), &report))
		if clean := report.Summary.Errors+report.Summary.Warnings == 0; clean != (c.Want == "clean") {
			t.Errorf("%s: want %v, got %+v", c.Name, c.Want, report.Diagnostics)
		}
		ran++
	}
	if ran < 8 {
		t.Errorf("only %d cases", ran)
	}
}
