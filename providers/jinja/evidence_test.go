package jinja_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/providers/templates"
)

// Each project has page.html, which is checked only on evidence that it is Jinja.
func TestJinjaNeedsEvidence(t *testing.T) {
	const broken, page = "{% if a %}{% endfi %}", "templates/page.html"
	for name, c := range map[string]struct {
		files tree
		want  string // why it is not checked
	}{
		"nothing":                {tree{page: broken}, "not known"},
		"no statement":           {tree{page: "{{ a }}"}, "not known"},
		"Thymeleaf":              {tree{page: `<p th:text="${#lists.size(xs)}">`, "pom.xml": ""}, "not known"},
		"Tera":                   {tree{page: `{% import "m.html" as m %}{{ m::f(a=config.extra.b) }}`, "config.toml": ""}, "not known"},
		"Nunjucks":               {tree{page: `{% set a = r/b/ %}`, "package.json": ""}, "not known"},
		"a Django library":       {tree{page: `{% include "theirs.html" %}`, "pyproject.toml": ""}, "not known"},
		"Jinja in another part":  {tree{page: broken, "pom.xml": "", "tools/gen.py": "import jinja2"}, "not known"},
		"Jinja only in a remark": {tree{page: broken, "a.py": "# import jinja2\nprint('jinja2')"}, "not known"},
		"Go beside Jinja":        {tree{page: "{{ .Name }}", "a.py": "import jinja2"}, "Go"},

		"valid statements":    {tree{page: "{% if a %}{% endif %}"}, ""},
		"a tag of its own":    {tree{page: "{% set a = 1 %}" + broken}, ""},
		"a neighbour":         {tree{page: broken, "templates/m.html": "{% macro m() %}{% endmacro %}"}, ""},
		"Python":              {tree{page: "{{ a. }}", "src/a.py": "from jinja2 import Environment"}, ""},
		"Python with scripts": {tree{page: broken, "package.json": "", "a.py": "from fastapi.templating import Jinja2Templates"}, ""},
		"settings":            {tree{page: broken, "go.mod": "", ".crinkle/config.yaml": ""}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newProject(t, nil, c.files)
			report := s.project("?path=" + page)
			if found := jinja.New(s.dir, nil).Found(t.Context()); found != (c.want == "") {
				t.Errorf("Found is %v", found)
			}
			if c.want == "" {
				if report.Files != 1 || report.NotChecked != nil || report.Note != "" {
					t.Errorf("got %+v", report)
				}
				return
			}
			if report.Files != 0 || report.Note == "" || report.Summary != (templates.Summary{Info: 1}) || !strings.Contains(fmt.Sprint(report.NotChecked), c.want) {
				t.Errorf("got %+v", report)
			}
			s.refuses(uri(page, "outline"), c.want)
		})
	}
}

func TestCookiecutter(t *testing.T) {
	const top = "{{cookiecutter.slug}}/"
	s := newProject(t, nil, tree{
		"cookiecutter.json":    "\uFEFF" + `{"slug": "x", "licence": ["MIT"], "_copy_without_render": ["*.vue", "raw", "a/[!x].html"]}`,
		"local_extensions.py":  "@simple_filter\ndef shout(v): pass",
		"README.md":            "{{",
		top + "app.py":         "import flask",
		top + "a/b.vue":        "{{",
		top + "a/b.html":       "{% set %}",
		top + "raw/c.txt":      "{{",
		top + "logo.png":       "\x89PNG\x00",
		top + ".github/ci.yml": "",
	})
	report := s.project("")
	if len(report.Diagnostics) != 0 || report.Files != 1 || len(report.NotChecked) != 3 {
		t.Errorf("got %+v", report)
	}
	for _, name := range []string{top + "manage.py", top + "templates/a.html", "hooks/post_gen_project.py"} {
		s.finds(name, map[string]string{
			"{% now 'utc', '%Y' %}{{ cookiecutter.slug|slugify|jsonify|shout }}{{ uuid4() }}{{ cookiecutter._template }}":    "",
			"{% if cookiecutter.x is defined %}{{ cookiecutter.x }}{% endif %}{{ y|default(1) }}{{ cookiecutter.get('z') }}": "",
			"{% for k in cookiecutter %}{% set v = cookiecutter[k] %}{{ v }}{% endfor %}{% raw %}${{ a }}{% endraw %}":       "",
			"{% if cookiecutter.slug %}{% endfi %}": "error UnknownTag <{%>",
			"{% load static %}":                     "error UnknownTag <{%>",
			"{{ cookiecutter.license }}":            "warning UnknownVariable <cookiecutter.license> ~ `licence`",
			"{{ cookiecutter['other'] }}":           "warning UnknownVariable <cookiecutter['other']>",
			"{{ slug }}":                            "warning UnknownVariable <slug> ~ `cookiecutter.slug`",
			"${{ matrix.os }}":                      "warning UnknownVariable <matrix> ~ raw",
			"{{ 1|url_quote }}":                     "warning UnknownFilter <url_quote>",
		})
	}
	s.finds(top+"{{cookiecutter.slgu}}/a.txt", map[string]string{"": "warning UnknownVariable <> ~ in the file's path"})
	s.save("hooks/pre_gen_project.py", "{{ cookiecutter.update({'other': 1}) }}")
	s.finds(top+"a.txt", map[string]string{"{{ cookiecutter.other }}": ""})
	s.save("cookiecutter.json", `{"slug": 1, "_jinja2_env_vars": {"variable_start_string": "<<", "variable_end_string": ">>", "trim_blocks": true}}`)
	s.finds(top+"a.txt", map[string]string{"{{ << cookiecutter.slugg >>": "warning UnknownVariable <cookiecutter.slugg>"})
	s.save("cookiecutter.json", "{\n,}")
	s.refuses(uri(top+"a.txt", "diagnostics"), "cookiecutter.json: line 2")
	if report := s.project(""); report.Files != 0 || report.Summary.Warnings == 0 {
		t.Errorf("with broken settings: %+v", report)
	}
}

func TestHomeAssistant(t *testing.T) {
	newProject(t, nil, tree{"configuration.yaml": ""}).finds("custom_templates/a.jinja", map[string]string{
		"{{ states('a')|float(default=0)|round(1, default=0) }}{{ a|select('is_state', 'on') }}{{ now()|as_timestamp is is_number }}": "",
		"{{ stats('a') }}":  "warning UnknownFunction <stats('a')> ~ `states`",
		"{{ a|to_yaml_2 }}": "warning UnknownFilter <to_yaml_2>",
	})
}

func TestMasking(t *testing.T) {
	const secret = "madeUp7Qx2Lk"
	const url = "postgres://app:" + secret + "@db/x"
	files := tree{
		"db.yml.j2": "user: {{ name }}\npassword: " + secret + "\nport: {{ port }}\n",
		"a.j2": "{# " + url + " #}{% extends '" + url + "' %}{% include '" + url + "' ~ a %}{% macro m(u='\\t" + url + "') %}{% endmacro %}" +
			"{{ 1 '" + url + "' }}{% raw %}" + url + "{% endraw %}",
		"b.j2":                   "{% include 'a.j2' %}",
		"roles/r/tasks/main.yml": "- debug: {msg: \"{{ 1 '" + url + "' }}\"}\n",
	}
	s := newProject(t, nil, files)
	exact := serve(t, s.dir, &jinja.Options{Mask: &mask.Options{Off: true}})
	for _, read := range []string{
		uri("db.yml.j2", "ast"), uri("a.j2", "ast"), uri("a.j2", "outline"), uri("b.j2", "outline"), uri("a.j2", "diagnostics"),
		uri("roles/r/tasks/main.yml", "diagnostics"), "crinkle://project/diagnostics",
	} {
		content := check.Value(s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: read})).Contents[0]
		if strings.Contains(content.Text, secret) || !strings.Contains(content.Text, "***") || content.Meta["mcpres/masked"] == nil || !json.Valid([]byte(content.Text)) {
			t.Errorf("%s: %s %v", read, content.Text, content.Meta)
		}
		if !strings.Contains(exact.Text(read), secret) {
			t.Errorf("%s is masked with masking off", read)
		}
	}
	want := strings.ReplaceAll(exact.Text(uri("db.yml.j2", "ast")), secret, "***")
	if got := s.Text(uri("db.yml.j2", "ast")); got != want {
		t.Errorf("a mask changed more than the secret:\n%s\n%s", got, want)
	}
}
