package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja"
)

// writeSite writes a Flask application with that many pages. Each extends a
// layout, imports macros, includes a part, and uses a filter from its Python.
func writeSite(dir string, pages int) error {
	const section = `<section class="orders">
  <h2>{{ title|default("Orders")|title }}</h2>
  {# One row for each order that is still open. #}
  <table>
  {% for order in orders if order.state != "closed" %}
    <tr class="{{ loop.cycle('odd', 'even') }}">
      <td><a href="{{ url_for('order', id=order.id) }}">{{ order.customer.name|e }}</a></td>
      {% if order.total > 100 %}<td class="large">{% else %}<td>{% endif %}{{ order.total|money }}</td>
    </tr>
  {% endfor %}
  </table>
  <form>{{ form.hidden_tag() }}{{ forms.input("note", label="A note") }}</form>
</section>
`
	files := map[string]string{
		"app.py":               "from flask import Flask\napp = Flask(__name__)\napp.jinja_env.filters['money'] = str\n",
		"templates/base.html":  "<html>{% block content %}{% endblock %}</html>\n",
		"templates/forms.html": "{% macro input(name, label='') %}<input name=\"{{ name }}\">{{ label }}{% endmacro %}\n",
	}
	for i := range pages {
		part := fmt.Sprintf("area%d/part.html", i/20)
		files["templates/"+part] = "<nav>{{ request.path }}</nav>\n"
		files[fmt.Sprintf("templates/area%d/page%d.html", i/20, i)] = "{% extends 'base.html' %}\n{% import 'forms.html' as forms %}\n" +
			"{% block content %}\n{% include '" + part + "' %}\n" + strings.Repeat(section, 1+i%5) + "{% endblock %}\n"
	}
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// checkedTexts returns the files that a check of dir covers.
func checkedTexts(dir string) (texts []string, err error) {
	files, err := jinja.New(dir, nil).Check(context.Background(), func(string) bool { return true })
	for _, file := range files {
		if file.NotChecked != "" {
			continue
		}
		data, readErr := os.ReadFile(filepath.Join(dir, file.Path))
		texts, err = append(texts, string(data)), errors.Join(err, readErr)
	}
	return texts, err
}

// checkOf is the whole process "mcpres check" on a project.
func checkOf(binary, dir string) *contender {
	return each(filepath.Base(dir), func(int) error {
		if out, err := exec.Command(binary, "check", "-dir", dir).CombinedOutput(); err != nil {
			return fmt.Errorf("mcpres check: %w\n%s", err, out)
		}
		return nil
	})
}

// benchJinjaCheck sets "mcpres check", from start to exit, beside the time that a
// running Python takes only to parse the same files from memory.
func benchJinjaCheck() error {
	work, err := os.MkdirTemp("", "jinja-check")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	binary, small, large := filepath.Join(work, "mcpres"), filepath.Join(work, "500 pages"), filepath.Join(work, "5,000 pages")
	build := exec.Command("go", "build", "-o", binary, "./examples/mcpres")
	build.Dir, build.Stderr = "../../..", os.Stderr
	debian, err := fetchFolder("jinja-projects.sh")
	pages := 500
	if *once {
		pages = 20
	}
	if err := errors.Join(err, build.Run(), writeSite(small, pages), writeSite(large, 10*pages)); err != nil {
		return err
	}
	fmt.Println("mcpres check of a whole project, beside Python's Jinja parsing the same files")
	dirs := []string{small, large, filepath.Join(debian, "mkdocs-material"), filepath.Join(debian, "ansible")}
	var checks []*contender
	for _, dir := range dirs {
		checks = append(checks, checkOf(binary, dir))
	}
	if err := race(checks...); err != nil {
		return err
	}
	for i, dir := range dirs {
		texts, err := checkedTexts(dir)
		if err != nil {
			return err
		}
		_, python, err := parseInPython(texts)
		if err != nil {
			return err
		}
		check := checks[i]
		fmt.Printf("  %-18s %5d files %10s and %10s: %5.1f times as fast\n", check.name, len(texts), duration(check.ns), duration(python), python/check.ns)
	}
	fmt.Printf("  ten times the pages take %.1fx the time\n", checks[1].ratio)
	return nil
}
