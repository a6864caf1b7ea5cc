package project_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpres/mcpres/providers/jinja/internal/project"
	"github.com/mcpres/mcpres/providers/templates"
)

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, p *project.Project) []templates.CheckedFile {
	t.Helper()
	files, err := project.With(t.Context(), p, nil, func(s *project.Snapshot) ([]templates.CheckedFile, error) {
		return s.Check(func(string) bool { return true })
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestOnlyDependentsAreLintedAgain(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"base.html": "{% block a %}{% endblock %}", "child.html": "{% extends 'base.html' %}", "grandchild.html": "{% extends 'child.html' %}",
		"filtered.html": "{{ a|money }}", "waiting.html": "{% include 'later.html' %}", "alone.html": "{{ form.field() }}", "app.py": "",
		".crinkle/config.yaml": "",
	} {
		save(t, dir, name, text)
	}
	p := project.New(dir, project.Options{})
	check(t, p)
	for _, c := range []struct {
		name, text string
		want       int64
	}{
		{"alone.html", "{{ form.field() }}", 0}, // as it was
		{"alone.html", "{{ form.other() }}", 1},
		{"base.html", "{% block b %}{% endblock %}", 3},
		{"app.py", "env.filters['money'] = f", 1},
		{"app.py", "env.filters['money'] = g", 0},
		{"later.html", "", 2},
	} {
		before := p.Linted()
		save(t, dir, c.name, c.text)
		check(t, p)
		if got := p.Linted() - before; got != c.want {
			t.Errorf("saving %s linted %d files, want %d", c.name, got, c.want)
		}
	}
}

// After any series of saves, a project that has seen them all agrees with a new one.
func TestNoAnswerIsStale(t *testing.T) {
	pages := []string{
		"{% extends 'a.html' %}{% block one %}{% endblock %}", "{% extends 'b.html' %}{% block two %}{% endblock %}", "{% block one %}{% endblock %}",
		"{% import 'a.html' as m %}{{ m.row(a=1) }}{% include 'c.html' %}", "{% macro row(a) %}{% endmacro %}x", "{% macro row(b) %}{% endmacro %}",
		"{{ m.row() }}{{ rwo() }}{{ a|money|as_bool }}", "{% note %}{{ row(1, 2) }}", "[[ a|uper ]]{{ $b }}",
	}
	contents := map[string][]string{
		"templates/a.html": pages, "templates/b.html": pages, "templates/sub/c.html": pages, "other/templates/c.html": pages, "m.sql": pages, "n.sql": pages,
		"app.py":                    {"import flask", "env.filters['money'] = f", "class A(Extension):\n tags = {'note'}", "import jinja2", "Environment(variable_start_string='[[', variable_end_string=']]')"},
		"dbt_project.yml":           {"name: m", "name: other"},
		"package.json":              {"{}"},
		"cookiecutter.json":         {`{"a": 1}`, `{"b": 1, "_copy_without_render": ["*.html"]}`},
		"{{cookiecutter.a}}/d.html": pages,
		".gitignore":                {"other/", "app.py"},
		".crinkle/config.yaml":      {"dialect: ansible", "ignore: [UnknownFilter]", "template_paths: [templates/sub]"},
	}
	names := slices.Sorted(maps.Keys(contents))
	dir, r := t.TempDir(), rand.New(rand.NewPCG(7, 7))
	p := project.New(dir, project.Options{})
	for step := range 200 {
		name := names[r.IntN(len(names))]
		if r.IntN(4) == 0 || name[0] == '.' && r.IntN(2) == 0 {
			os.Remove(filepath.Join(dir, name))
		} else {
			save(t, dir, name, contents[name][r.IntN(len(contents[name]))])
		}
		if got, want := check(t, p), check(t, project.New(dir, project.Options{})); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d, %s:\ngot  %+v\nwant %+v", step, name, got, want)
		}
	}
}

func TestSaveThatKeepsSizeAndTime(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("the time of the last change is not read here")
	}
	dir, past := t.TempDir(), time.Unix(1e9, 1234)
	p := project.New(dir, project.Options{})
	for findings, text := range []string{"{{ a|upper }}", "{{ a|uppre }}"} {
		save(t, dir, "a.j2", text)
		if err := os.Chtimes(filepath.Join(dir, "a.j2"), past, past); err != nil {
			t.Fatal(err)
		}
		time.Sleep(60 * time.Millisecond) // so that its stamp is trusted
		if got := check(t, p)[0].Diagnostics; len(got) != findings {
			t.Errorf("%s: %+v", text, got)
		}
	}
}

func TestLargeFileIsLintedOnce(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "a.j2", strings.Repeat("{{ a|upper }} and some text\n", 10_000))
	p := project.New(dir, project.Options{})
	var readers sync.WaitGroup
	for range 16 {
		readers.Go(func() {
			_, err := project.With(t.Context(), p, nil, func(s *project.Snapshot) ([]templates.Diagnostic, error) { return s.Diagnostics("a.j2") })
			if err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
	if p.Linted() != 1 {
		t.Errorf("it was linted %d times", p.Linted())
	}
}
