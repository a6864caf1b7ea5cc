package jinja_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func (s site) outline(name string) (outline templates.Outline) {
	s.tb.Helper()
	check.Must(s.tb, json.Unmarshal([]byte(s.Text(uri(name, "outline"))), &outline))
	return outline
}

func (s site) report(uri string) (report templates.Report) {
	s.tb.Helper()
	check.Must(s.tb, json.Unmarshal([]byte(s.Text(uri)), &report))
	return report
}

func (s site) project(query string) templates.Report {
	s.tb.Helper()
	return s.report("crinkle://project/diagnostics" + query)
}

func serveWith(tb testing.TB, files tree, opts *resources.Options) site {
	s := site{tb: tb, dir: tb.TempDir(), mux: resources.NewMux(opts)}
	s.saveAll(files)
	check.Must(tb, s.mux.Add("crinkle://", jinja.New(s.dir, nil).Routes()...))
	s.Client = resourcetest.Connect(tb, s.mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	return s
}

func TestOutline(t *testing.T) {
	s := newProject(t, nil, flaskApp)
	s.save("app/templates/auth/login.html", "{% extends 'base.html' %}{% import 'forms.html' as f %}\n{% macro row(a, b = 'x') %}{{ a }}{{ c }}{% endmacro %}"+
		"{% block content %}{% include 'auth/part.html' %}{{ url_for(user, request, asset_url, _('a')) }}{% endblock %}")
	s.save("app/templates/b.html", "{% extends 'auth/login.html' %}")
	want := `{"path":"app/templates/auth/login.html","dialect":"flask","extends":"base.html","blocks":["content"],` +
		`"macros":[{"name":"row","signature":"(a, b = 'x')","line":2,"calls":[]}],"imports":["forms.html"],"includes":["auth/part.html"],` +
		`"variables":["c","user"],"context":["c","forms","user"],"used_by":["app/templates/b.html"]}`
	if got := s.Text(uri("app/templates/auth/login.html", "outline")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestProjectQueries(t *testing.T) {
	s := newProject(t, nil, tree{"a/x.j2": "{{ }}{{ a|uper }} \n", "a/y.html": "{% set b = a is od %}", "a.b/z.j2": "{{ a|uper }}", "ok.j2": "", "latin1.j2": "\xe9"})
	for query, want := range map[string]string{
		"":                           "4 {1 4 1} a.b/z.j2 a/x.j2 a/x.j2 a/y.html latin1.j2",
		"?severity=error":            "4 {1 4 1} a/x.j2",
		"?severity=info&path=a/x.j2": "1 {1 1 1} a/x.j2 a/x.j2 a/x.j2",
		"?path=a/":                   "2 {1 2 1} a/x.j2 a/x.j2 a/y.html",
		"?path=**/*.html":            "1 {0 1 0} a/y.html",
		"?code=UnknownFilter":        "4 {0 2 0} a.b/z.j2 a/x.j2",
		"?code=Linter/NotChecked":    "4 {0 1 0} latin1.j2",
	} {
		report := s.project(query)
		got := fmt.Sprint(report.Files, report.Summary)
		for _, d := range report.Diagnostics {
			got += " " + d.Path
		}
		if got != want || report.Next != "" {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	for query, word := range map[string]string{"severity=fatal": "warning", "code=Typo": "Linter/UnknownFilter", "path=%5B": "glob", "cursor=x": "cursor", "limit=0": "limit"} {
		s.refuses("crinkle://project/diagnostics?"+query, word)
	}
}

func TestPagesFitTheBudget(t *testing.T) {
	const budget = 1500
	files := tree{}
	for i := range 30 {
		files[fmt.Sprintf("pages/é %02d.j2", i)] = "{{ a|uper }}{{ b|lowr }}"
	}
	s := serveWith(t, files, &resources.Options{View: view.New(budget)})
	for _, query := range []string{"", "?limit=1", "?limit=7&code=UnknownFilter"} {
		seen := map[string]bool{}
		for next := "crinkle://project/diagnostics" + query; next != ""; {
			if size := len(s.Text(next)); size > budget {
				t.Fatalf("%s has %d bytes", next, size)
			}
			report := s.report(next) // which fails if the budget had to cut it
			for _, d := range report.Diagnostics {
				seen[d.Path+d.Message] = true
			}
			next = report.Next
		}
		if len(seen) != 60 {
			t.Errorf("%q: the pages have %d findings", query, len(seen))
		}
	}
	next := s.project("?limit=2").Next
	s.save("pages/é 00.j2", "")
	if first := s.report(next).Diagnostics[0]; first.Path != "pages/é 01.j2" || first.Span.Start != 5 {
		t.Errorf("after mending the first page, the second starts at %+v", first)
	}
}

func TestAuthorizeGovernsEveryPath(t *testing.T) {
	files := tree{
		".crinkle/config.yaml": "", "base.html": "", "open.html": "{% extends 'base.html' %}{% import 'secret/m.html' as m %}{% do m.hiden() %}{% include 'secret/pgae.html' %}",
		"secret/page.html": "{% extends 'base.html' %}{{ }}", "secret/m.html": "{% macro hidden() %}{% endmacro %}",
		"secret/chat_template.jinja": "",
	}
	var deny atomic.Bool
	files["secret/views.py"] = "render_template('base.html')"
	s := serveWith(t, files, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !deny.Load() || !strings.Contains(req.URI, "template/secret/")
	}})
	for _, denied := range []bool{false, true, false} { // so each answer follows a cached one
		deny.Store(denied)
		all := s.Text("crinkle://project/diagnostics?severity=info") + s.Text(uri("base.html", "outline")) + s.Text(uri("open.html", "diagnostics"))
		for _, secret := range []string{"secret/page.html", "secret/views.py", "`hidden`", "huggingface", `"files":5`, `"errors":2`} {
			if strings.Contains(all, secret) == denied {
				t.Errorf("denied is %v, and yet %s:\n%s", denied, secret, all)
			}
		}
	}
}

func TestPolicy(t *testing.T) {
	files := tree{
		".gitignore": "build/\n*.gen.j2\n", "a.j2": "{% include 'a.gen.j2' %}", "a.gen.j2": "{{ }}",
		"build/b.j2": "{{ }}", "node_modules/c.j2": "{{ }}", "env/pyvenv.cfg": "", "env/d.j2": "{{ }}",
	}
	s := newProject(t, nil, files)
	report := s.project("")
	if s.complete("")+s.complete("build/") != "a.j2" || report.Files != 1 || len(report.Diagnostics) != 0 {
		t.Errorf("completion %q, check %+v", s.complete(""), report)
	}
	if got := fmt.Sprint(report.NotChecked); !strings.Contains(got, "git ignores") || !strings.HasSuffix(got, ":1]") {
		t.Errorf("not checked: %s", got)
	}
	if message := s.Error(uri("build/bb.j2", "ast")).Message; strings.Contains(message, "build/b.j2") {
		t.Errorf("an ignored file is suggested: %s", message)
	}
	loose := serve(t, s.dir, &jinja.Options{Policy: kit.Policy{ShowIgnored: true}})
	for _, name := range []string{"a.gen.j2", "build/b.j2", "env/d.j2"} {
		s.refusesBoth(name, "not served", "-hide-ignored=false")
		if len(loose.diagnostics(name)) != 1 {
			t.Errorf("%s cannot be read", name)
		}
	}
	s.refusesBoth("build/absent.j2", "not served", "-hide-ignored=false")
}

func TestRelativeFolderIsFixedAtTheStart(t *testing.T) {
	s := newProject(t, nil, tree{"site/a.j2": ""})
	t.Chdir(s.dir)
	served := serve(t, "site", nil)
	t.Chdir(t.TempDir())
	if got := served.complete(""); got != "a.j2" {
		t.Errorf("after a change of directory: %q", got)
	}
}

func TestWorkStopsWithItsRequest(t *testing.T) {
	files := tree{}
	for i := range 200 {
		files[fmt.Sprintf("%d.j2", i)] = ""
	}
	w := jinja.New(newProject(t, nil, files).dir, nil)
	ctx, cancel := context.WithCancel(t.Context())
	var asked atomic.Int32
	_, err := w.Check(ctx, func(string) bool {
		cancel()
		return asked.Add(1) > 0
	})
	if !errors.Is(err, context.Canceled) || int(asked.Load()) > 100 {
		t.Errorf("%v after %d files", err, asked.Load())
	}
}

// await waits for a notification that comes with the expected state.
func await(t *testing.T, changes <-chan struct{}, what string, done func() bool) {
	t.Helper()
	for {
		select {
		case <-changes:
			if done() {
				return
			}
		case <-time.After(10 * time.Second):
			t.Fatalf("no notification of %s", what)
		}
	}
}

func TestProjectSubscriptions(t *testing.T) {
	s := newProject(t, nil, flaskApp)
	project, err := s.Watch("crinkle://project/diagnostics")
	check.Must(t, err)
	outline, err := s.Watch(uri("app/templates/base.html", "outline"))
	check.Must(t, err)
	warnings := func(n int) func() bool { return func() bool { return s.project("").Summary.Warnings == n } }
	s.save("app/templates/new/deep/a.html", "{% extends 'base.html' %}{% block title %}{{ a|slugged }}{% endblock %}")
	await(t, project, "a new file", warnings(1))
	await(t, outline, "a new user", func() bool { return len(s.outline("app/templates/base.html").UsedBy) == 2 })
	s.save("app/more.py", "env.filters['slugged'] = f")
	await(t, project, "a new filter", warnings(0))
	s.save(".crinkle/config.yaml", "dialect: salt")
	await(t, outline, "new settings", func() bool { return s.outline("app/templates/base.html").Dialect == "salt" })
}

func TestListChanges(t *testing.T) {
	s := newProject(t, nil, tree{"a.j2": "", ".gitignore": "out/"})
	lists := make(chan string, 100)
	check.Must(t, jinja.New(s.dir, nil).Watch(t.Context(), templates.Topic{Kind: templates.ListTopic}, func() {
		_, err := os.Stat(s.path("new/deep/c.j2"))
		lists <- fmt.Sprint(err)
	}))
	s.saveAll(tree{"a.j2": "edited", "notes.txt": "", "out/b.j2": ""})
	// A subscription that has heard of a later save shows that those have been seen.
	edits := check.Value(s.Watch(uri("a.j2", "ast")))
	s.save("a.j2", "edited again")
	await(t, edits, "an edit", func() bool { return true })
	s.save("new/deep/c.j2", "")
	check.Eventually(t, "a change of the list", func() bool { return len(lists) > 0 })
	if first := <-lists; first != "<nil>" {
		t.Errorf("a change was announced while the list was the same: %s", first)
	}
}
