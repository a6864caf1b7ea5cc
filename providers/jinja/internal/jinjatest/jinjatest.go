// Package jinjatest gives tests Jinja itself to compare with, and templates.
//
// MCPRES_JINJA_PYTHON names a Python that has Jinja, and MCPRES_JINJA_CORPUS a
// folder of real templates, which .ci/jinja-corpus.sh makes. A test that needs
// one skips if the variable is unset, and fails if what it names is missing.
package jinjatest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

//go:embed oracle.py
var oracle string

// A Question is something to ask Jinja about each of several strings.
type Question string

// The questions, and the fields of the [Answer] that each fills.
const (
	Verdict   Question = "verdict"   // Error and Line
	Facts     Question = "facts"     // those, or Compiles to Includes
	Group     Question = "group"     // those, or Output: one {{ expression }} in prefix form
	Render    Question = "render"    // Error or Output
	Builtins  Question = "builtins"  // Builtins, for "filter", "test" or "function"
	Variables Question = "variables" // Error or Variables
	Syntax    Question = "syntax"    // Error, or all names as Variables; the first line has the environment's options as JSON
	Ansible   Question = "ansible"   // Builtins, for "filter" or "test": the installed Ansible's, by dotted name
)

// An Answer is what Jinja says.
type Answer struct {
	Error                    string
	Line                     int
	Compiles, HasExtends     bool
	Blocks, Macros, Includes []string
	Variables                []string
	Output                   string
	Builtins                 []Builtin
}

// A Builtin is a filter, test or function as Python sees it.
type Builtin struct {
	Name   string
	Params []struct{ Name, Kind, Default string }
}

func setting(tb testing.TB, name string) string {
	tb.Helper()
	value := os.Getenv(name)
	if value == "" {
		tb.Skipf("%s is not set; see .ci/checks/jinja.sh", name)
	}
	return value
}

// Ask returns Jinja's answer for each input.
func Ask(tb testing.TB, question Question, inputs []string) []Answer {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), setting(tb, "MCPRES_JINJA_PYTHON"), "-c", oracle, string(question))
	in, err := json.Marshal(inputs)
	if err != nil {
		tb.Fatal(err)
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(in), &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("oracle: %v\n%s", err, &stderr)
	}
	var answers []Answer
	if err := json.Unmarshal(out, &answers); err != nil || len(answers) != len(inputs) {
		tb.Fatalf("oracle: %d answers for %d inputs: %v", len(answers), len(inputs), err)
	}
	return answers
}

// Corpus returns the folder of real templates, and their paths and texts.
func Corpus(tb testing.TB) (dir string, paths, sources []string) {
	tb.Helper()
	dir = setting(tb, "MCPRES_JINJA_CORPUS")
	fsys := os.DirFS(dir)
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, path)
		paths, sources = append(paths, path), append(sources, string(data))
		return err
	})
	if err != nil || len(paths) < 200 {
		tb.Fatalf("corpus: %d templates, want at least 200: %v", len(paths), err)
	}
	return dir, paths, sources
}

// Projects returns the folder of real projects, one to a subfolder, that
// MCPRES_JINJA_PROJECTS names.
func Projects(tb testing.TB) string {
	tb.Helper()
	return setting(tb, "MCPRES_JINJA_PROJECTS")
}

// A Shape is a kind of large template.
type Shape struct{ Name, Unit string }

// Text repeats the shape's unit to about size bytes.
func (s Shape) Text(size int) string { return strings.Repeat(s.Unit, size/len(s.Unit)) }

// Shapes are an ordinary template, then those that could take more than linear time.
var Shapes = []Shape{
	{"page", `<section class="orders">
  <h2>{{ title|default("Orders")|title }}</h2>
  {# One row for each order that is still open. #}
  <table>
  {% for order in orders if order.state != "closed" %}
    <tr class="{{ loop.cycle('odd', 'even') }}">
      <td><a href="/orders/{{ order.id }}">{{ order.customer.name|e }}</a></td>
      {% if order.total > 100 %}<td class="large">{% else %}<td>{% endif %}{{ "%.2f"|format(order.total) }}</td>
    </tr>
  {% endfor %}
  </table>
</section>
`},
	{"one-line", "naïve text on one long line, {{ word|upper }} "},
	{"many-errors", "{{ a + }} {% if x = 1 %}y{% endif %} \n"},
	{"unclosed-tags", "{{ a {% set b "},
	{"stray-ends", "{% endfor %}{% else %}{% nosuch %}"},
	{"runaway-strings", `<a href="{{ url("home) }}">`},
	{"unknown-names", "{{ a|uper(b=1) }}{% include 'gone' %}"},
}

// Sizes are those at which benchmarks run each shape.
var Sizes = []struct {
	Name  string
	Bytes int
}{{"200KB", 200_000}, {"2MB", 2_000_000}}
