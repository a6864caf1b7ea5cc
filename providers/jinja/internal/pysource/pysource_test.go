package pysource_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/pysource"
)

var sources = map[string]string{
	"env.filters['a'] = f\nenv.tests.setdefault(\"b\", f)\n# env.filters['c'] = f":       "filter:a test:b",
	"env.filters.update({\n 'a': f(')'),\n}, b=g)\nx = {'c': 1}":                         "filter:a filter:b",
	"@bp.app_template_filter('a')\ndef f(): pass\n@app.template_global()\ndef b(): pass": "filter:a function:b",
	"app.add_template_filter(utils.a)\napp.add_template_test(f, name='b')":               "filter:a test:b",
	"@app.context_processor\ndef f():\n\n  return dict(a=1)\ng(b=1)":                     "function:a",
	"class TestModule:\r\n  def tests(self):\r\n    return {'a': a}\r\n":                 "test:a",
	"def a(): pass\nfor f in all:\n  env.filters[f.__name__] = f":                        "filter:a partial:filter",
	"render_template('x.html', a=1)\nctx['b'] = 2":                                       "context:a context:b",
	"class Cache(Extension):\n  tags = set(['a'])":                                       "tag:a",
	"Flask(__name__, template_folder='web/pages')":                                       "root:pages",
	"Environment(line_statement_prefix='#')":                                             "line:#",
	`Environment(line_statement_prefix=r'\L')`:                                           `line:\L`,
	`Environment(line_statement_prefix='\\L')`:                                           `line:\L`,
	"query.filters.update(other)\nprint(1)":                                              "",
}

func TestScan(t *testing.T) {
	for source, want := range sources {
		var got []string
		add := func(label string, names ...string) {
			for _, name := range names {
				got = append(got, label+":"+name)
			}
		}
		if facts := pysource.Scan(source); facts != nil {
			for kind, names := range facts.Names {
				add(string(kind), names...)
			}
			for _, kind := range facts.Partial {
				add("partial", string(kind))
			}
			add("context", facts.Context...)
			add("tag", facts.Tags...)
			add("root", facts.Roots...)
			add("line", strings.Fields(facts.Syntax.LineStatementPrefix)...)
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", source, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for source := range sources {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		pysource.Templates(source)
		facts := pysource.Scan(source)
		if facts == nil {
			return
		}
		for _, name := range slices.Concat(facts.Context, facts.Tags, facts.Names[builtins.Filter]) {
			if !strings.Contains(source, name) {
				t.Errorf("%q is not in the source", name)
			}
		}
		if err := facts.Syntax.Check(); err != nil {
			t.Error(err)
		}
	})
}
