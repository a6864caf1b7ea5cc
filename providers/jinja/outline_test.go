package jinja_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/mask"
)

// uses sums up the users of a template, the calls of its macros, and the note.
func (s site) uses(name string) string {
	s.tb.Helper()
	o := s.outline(name)
	text := strings.Join(o.UsedBy, " ")
	for _, macro := range o.Macros {
		text += fmt.Sprintf(" | %s%s %v", macro.Name, macro.Signature, macro.Calls)
	}
	return text + strings.Replace(o.UsedByNote, "used_by may lack some:", " ~", 1)
}

func TestUsedBy(t *testing.T) {
	for _, c := range []struct{ files, want tree }{
		{
			tree{
				"app.py":                     "import flask\nrender_template('index.html')\n# render_template('old.html')\nrender_template(\n  f'mail/{kind}.html')",
				"admin.py":                   "class View:\n  page = 'admin/index.html'\n  def f(): return render_template('parts/' + name + '.html')",
				"templates/index.html":       "{% from theme('forms.html') import field as f %}\n{{ f() }}{% import 'other.html' as o %}{{ o.field() }}",
				"templates/admin/index.html": "{% import 'forms.html' as forms %}{% include 'a.html' if b else 'row.html' %}{% include 'icons/' ~ i ~ '.html' %}",
				"templates/row.html":         "\n\n{{ forms.field() }}",
				"templates/forms.html":       "{% macro field(a=1) %}{{ label() }}{% endmacro %}\n{% macro label() %}{% endmacro %}",
				"templates/other.html":       "{% macro field() %}{% endmacro %}",
				"templates/old.html":         "", "templates/mail/a.html": "", "templates/parts/a.html": "", "templates/icons/x.html": "",
			},
			tree{
				"templates/index.html": "app.py", "templates/admin/index.html": "admin.py", "templates/old.html": "",
				"templates/row.html": "templates/admin/index.html",
				"templates/forms.html": "templates/admin/index.html templates/index.html templates/row.html" +
					" | field(a=1) [{templates/index.html 2} {templates/row.html 3}] | label() [{templates/forms.html 1}]",
				"templates/other.html":   "templates/index.html | field() [{templates/index.html 2}]",
				"templates/mail/a.html":  " ~ app.py:4 has `mail/*.html`, which could mean this file",
				"templates/parts/a.html": " ~ admin.py:3 has `parts/*.html`, which could mean this file",
				"templates/icons/x.html": " ~ templates/admin/index.html has `icons/*.html`, which could mean this file",
			},
		},
		{
			tree{
				"roles/a/tasks/main.yml":    "- template: src=motd dest=/etc/motd\n- ansible.builtin.template: {src: conf.j2}\n- copy: {src: plain}\n- debug: {msg: \"{{ lookup('template', 'key') }}\"}",
				"roles/a/defaults/main.yml": "unit: unit.j2",
				"roles/b/tasks/main.yml":    "- block:\n  - template:\n      src: '{{ item }}.j2'",
				"roles/a/templates/motd":    "", "roles/a/templates/conf.j2": "", "roles/a/templates/plain": "", "roles/a/templates/key": "",
				"roles/a/templates/unit.j2": "", "roles/b/templates/conf.j2": "",
			},
			tree{
				"roles/a/templates/motd": "roles/a/tasks/main.yml", "roles/a/templates/conf.j2": "roles/a/tasks/main.yml",
				"roles/a/templates/key": "roles/a/tasks/main.yml", "roles/a/templates/plain": "",
				"roles/a/templates/unit.j2": "roles/a/defaults/main.yml",
				"roles/b/templates/conf.j2": " ~ roles/b/tasks/main.yml:3 has `*.j2`, which could mean this file",
			},
		},
		{
			tree{
				"r/tasks/main.yml": "- template:\n\tsrc: a", "r/templates/a": "", "d/dbt_project.yml": "\tname", "d/a.sql": "",
			},
			tree{"r/templates/a": " ~ r/tasks/main.yml could not be read", "d/a.sql": " ~ d/dbt_project.yml could not be read"},
		},
		{
			tree{"a.j2": "", "b.j2": "\xe9", "c.html": "{% include 'a.j2' %}{{", "d.html": "{% include 'b.j2' %}{{", "e.py": "\xe9"},
			tree{"a.j2": " ~ b.j2 could not be read as Jinja; c.html could not be read as Jinja; e.py could not be read"},
		},
		{
			tree{
				"dbt_project.yml":   "name: p\non-run-end:\n  - '{{ p.grant() }}'",
				"models/schema.yml": "models:\n- tests:\n  - positive\n  - p.positive: {a: 1}\n  - other.positive",
				"models/a.sql":      "{{ config(post_hook='{{ grant() }}') }}\n{{ adapter.dispatch('cut')() }}",
				"models/b.sql":      "{{ ref('a') }}",
				"macros/t.sql":      "{% test positive(model, n=0) %}{% endtest %}",
				"macros/m.sql":      "{% macro grant() %}{% endmacro %}{% macro pg__cut() %}{% endmacro %}",
				"macros/name.sql":   "{% macro generate_schema_name() %}{% endmacro %}",
			},
			tree{
				"macros/t.sql":    "models/schema.yml | test_positive(model, n=0) [{models/schema.yml 3} {models/schema.yml 4}]",
				"macros/m.sql":    "dbt_project.yml models/a.sql | grant() [{dbt_project.yml 3} {models/a.sql 1}] | pg__cut() [{models/a.sql 2}]",
				"macros/name.sql": " | generate_schema_name() [] ~ dbt itself may call `generate_schema_name`",
				"models/a.sql":    "models/b.sql",
			},
		},
	} {
		s := newProject(t, nil, c.files)
		for name, want := range c.want {
			if got := s.uses(name); got != want {
				t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
			}
		}
	}
}

func TestContext(t *testing.T) {
	s := newProject(t, nil, tree{
		"base.j2": "{% set year = 1 %}{{ site }}{{ active }}{% block title %}{{ heading }}{% endblock %}" +
			"{% for row in rows %}{% block row scoped %}{% endblock %}{% endfor %}",
		"part.j2":   "{{ item }}{{ colour }}",
		"macros.j2": "{% macro m() %}{{ user }}{% endmacro %}",
		"loop.j2":   "{{ a }}{% include 'loop.j2' %}",
	})
	const child = "{% extends 'base.j2' %}"
	for text, want := range map[string]string{
		child: "active heading rows site",
		child + "{% set active = 1 %}{% block title %}{{ year }}{{ active }}{{ own }}{% endblock %}":                           "own rows site",
		child + "{% block title %}{{ super() }}{% endblock %}{% block row %}{{ row }}{% endblock %}":                           "active heading rows site",
		child + "{% block title %}{% block new %}{{ inner }}{% endblock %}{% endblock %}{% block lost %}{{ x }}{% endblock %}": "active inner rows site",
		"{% for item in items %}{% include 'part.j2' %}{% endfor %}":                                                           "colour items",
		"{% include 'part.j2' %}{% set item = 1 %}":                                                                            "colour item",
		"{% include 'part.j2' without context %}{% import 'macros.j2' as m %}":                                                 "",
		"{% from 'macros.j2' import m with context %}":                                                                         "user",
		"{% if a %}{% set b = 1 %}{% else %}{% set b = 2 %}{% endif %}{{ range(b) }}":                                          "a",
		"{% include 'loop.j2' %}":                                "a",
		"{% extends layout %}{% block a %}{{ b }}{% endblock %}": "b layout ~ a computed name",
		"{% include 'gone.j2' %}":                                " ~ `gone.j2`",
	} {
		s.save("page.j2", text)
		o := s.outline("page.j2")
		names, note, _ := strings.Cut(want, " ~ ")
		if strings.Join(o.Context, " ") != names || !strings.HasSuffix(o.ContextNote, note) || (note == "") != (o.ContextNote == "") {
			t.Errorf("%s:\ngot  %v %s\nwant %s", text, o.Context, o.ContextNote, want)
		}
	}

	// Each of these includes the next one twice.
	for i := range 60 {
		s.save(fmt.Sprint(i, ".j2"), strings.Repeat(fmt.Sprintf("{%% include '%d.j2' %%}", i+1), 2)+strings.Repeat("{{ a }}", 50))
	}
	if o := s.outline("0.j2"); fmt.Sprint(o.Context) != "[a]" || o.ContextNote == "" {
		t.Errorf("got %v %q", o.Context, o.ContextNote)
	}
}

// FuzzReports checks that any text gets its three reports, and that none has a planted secret.
func FuzzReports(f *testing.F) {
	f.Add("{% extends 'b.j2' if a else t('c') ~ d %}{% block b scoped %}{{ super() }}{% include ['a.j2', e] %}{% endblock %}")
	f.Add("{% macro m(a='') %}{% endmacro %}{% set p = 'b.j2' %}{% from p import m as n with context %}{% call n() %}{{ cookiecutter['a'] }}")
	f.Add("{% test a %}{% endtest %}{% materialization %}{% endmaterialization %}{% import_yaml %}{% filter d %}{% set %}{% include %}")
	const secret = "madeUp7Qx2Lk"
	s := newProject(f, nil, tree{"b.j2": "{% block b %}{% endblock %}", "d/dbt_project.yml": "", "c/cookiecutter.json": "{}"})
	w := jinja.New(s.dir, nil)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Replace(text, "''", "' postgres://app:"+secret+"@db/x '", 1)
		for _, name := range []string{"a.j2", "d/a.sql", "c/{{cookiecutter.a}}/a"} {
			site{tb: t, dir: s.dir}.save(name, text)
			root, _ := w.AST(t.Context(), name, 1<<20)
			outline, _ := w.Outline(t.Context(), name)
			found, _ := w.Diagnostics(t.Context(), name)
			all := check.Value(json.Marshal([]any{root, outline, found}))
			if masked, _ := (*mask.Options)(nil).File(name, text); !strings.Contains(masked, secret) && strings.Contains(string(all), secret) {
				t.Errorf("%s", all)
			}
		}
	})
}
