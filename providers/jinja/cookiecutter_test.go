package jinja_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/templates"
)

// generate prints, for each folder, why cookiecutter fails on it, or an empty line.
const generate = `
import sys
from cookiecutter.main import cookiecutter
for folder in sys.argv[1:]:
    try:
        cookiecutter(folder, no_input=True, output_dir=folder + "-out", default_config={"replay_dir": folder + "-replay"})
        print()
    except Exception as error:
        print(type(error).__name__, repr(str(error)[:80]))
`

const workingPage = `# {{ cookiecutter.name | slugify }} ({% now 'utc', '%Y' %})
{% for key in cookiecutter %}{{ key }}={{ cookiecutter[key] | jsonify }}{% endfor %}
{% if cookiecutter.licence == "MIT" %}{{ cookiecutter['name'] | upper }}{% endif %}
{% set id = uuid4() %}{{ id }} {% raw %}${{ matrix.os }}{% endraw %}{# a remark #}
{% include "shared.txt" %}
`

// TestOracleCookiecutter compares the verdict on whole templates with cookiecutter's own.
func TestOracleCookiecutter(t *testing.T) {
	python := os.Getenv("MCPRES_COOKIECUTTER_PYTHON")
	if python == "" {
		t.Skip("MCPRES_COOKIECUTTER_PYTHON is not set; see .ci/checks/jinja.sh")
	}
	const top, broken = "{{cookiecutter.name}}/", "{% endfi %}"
	settings := func(more string) string { return `{"name": "site", "licence": ["MIT", "BSD"]` + more + "}" }
	copying := func(pattern, file string) tree {
		return tree{"cookiecutter.json": settings(`, "_copy_without_render": ["` + pattern + `"]`), top + file: broken}
	}
	cases := []tree{
		{}, {top + "manage.py": "import django\n" + broken}, {top + "Makefile": broken}, {top + "t/a.html": "{% load static %}"},
		{top + ".github/ci.yml": "${{ matrix.os }}"}, {top + "a.sh": "echo ${#list[@]}"}, {top + "a.go": "{{ .Name }}"},
		{top + "a": "{{ name }}"}, {top + "a": "{{ cookiecutter.other | default(1) }}{{ cookiecutter._template }}"},
		{top + "a": "{% if cookiecutter.other is defined %}{{ cookiecutter.other }}{% endif %}"},
		{top + "a": "{{ random_ascii_string(3, punctuation=true) }}"}, {top + "a": "{{ random_ascii_string() }}"},
		{top + "a": "{{ 1 | jsonify(2) }}{{ 'a' | slugify(separator='_') }}"}, {top + "a": "{{ 1 | to_yaml }}"},
		{top + "{{cookiecutter.licence}}/a": ""}, {top + "{{cookiecutter.license}}/a": ""}, {top + "{{ a": ""},
		{top + "logo.png": "\x89PNG\r\n\x1a\n\x00\x00{{"}, {"README.md": broken}, {"docs/a.html": broken},
		{"hooks/post_gen_project.py": "# {{ cookiecutter.name }}"}, {"hooks/post_gen_project.py": "# {{ cookiecutter.nmae }}"},
		{"hooks/pre_gen_project.py": "# {{ cookiecutter.update({'more': 1}) }}", top + "a": "{{ cookiecutter.more }}"},
		{"cookiecutter.json": "{,}"},
		{"cookiecutter.json": settings(`, "_jinja2_env_vars": {"comment_start_string": "<#", "comment_end_string": "#>"}`), top + "a": "${#a}"},
		copying("*.html", "a/b.html"), copying("*.html", "a/b.htm"), copying("a", "a/b/c"), copying("b", "a/b/c"), copying("a/*", "a/b/c"),
		copying("*b", "a/b/c"), copying("a/", "a/b"), copying("[!a]?", "bc"), copying("[!a]?", "ac"), copying("*.j2", "a.j2"),
	}
	written := len(cases)
	r := rand.New(rand.NewPCG(2, 7))
	for range 200 {
		at := r.IntN(len(workingPage))
		cases = append(cases, tree{top + "README.md": workingPage[:at] + workingPage[at+1:]})
	}
	base, args := t.TempDir(), []string{"-c", generate}
	for i, files := range cases {
		s := site{tb: t, dir: filepath.Join(base, fmt.Sprint(i))}
		s.saveAll(tree{"cookiecutter.json": settings(""), top + "README.md": workingPage, "templates/shared.txt": "{{ cookiecutter.name }}"})
		s.saveAll(files)
		args = append(args, s.dir)
	}
	verdicts := strings.Split(string(check.Value(exec.CommandContext(t.Context(), python, args...).Output())), "\n")
	failing, missed := 0, 0
	for i, files := range cases {
		w := jinja.New(args[2+i], &jinja.Options{Policy: kit.Policy{Hidden: true}})
		found := check.Value(templates.Check(t.Context(), w, templates.Query{})).Diagnostics
		fails := verdicts[i] != ""
		if fails {
			failing++
		}
		switch {
		case fails == (len(found) > 0):
		case fails && i >= written:
			missed++
			t.Logf("missed: %s", verdicts[i])
		default:
			t.Errorf("%q\ncookiecutter: %s\nours: %+v", files, verdicts[i], found)
		}
	}
	t.Logf("%d of %d templates fail, and %d of those were missed", failing, len(cases), missed)
	if failing < len(cases)/4 || failing > len(cases)*3/4 || 10*missed > failing {
		t.Error("that shows no agreement")
	}
}
