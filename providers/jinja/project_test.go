package jinja_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

func (s site) outline(name string) (outline templates.Outline) {
	s.tb.Helper()
	must(s.tb, json.Unmarshal([]byte(s.Text(uri(name, "outline"))), &outline))
	return outline
}

func (s site) report(uri string) (report templates.Report) {
	s.tb.Helper()
	must(s.tb, json.Unmarshal([]byte(s.Text(uri)), &report))
	return report
}

func (s site) project(query string) templates.Report {
	s.tb.Helper()
	return s.report("crinkle://project/diagnostics" + query)
}

func serveWith(tb testing.TB, files tree, opts *resources.Options) site {
	s := site{tb: tb, dir: tb.TempDir(), mux: resources.NewMux(opts)}
	s.saveAll(files)
	must(tb, s.mux.Add("crinkle://", jinja.New(s.dir, nil).Routes()...))
	s.Client = resourcetest.Connect(tb, s.mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	return s
}

func TestOutline(t *testing.T) {
	s := newProject(t, nil, flaskApp)
	s.save("app/templates/auth/login.html", "{% extends 'base.html' %}{% import 'forms.html' as f %}\n{% macro row(a, b = 'x') %}{{ a }}{{ c }}{% endmacro %}"+
		"{% block content %}{% include 'auth/part.html' %}{{ url_for(user, request, asset_url, _('a')) }}{% endblock %}")
	s.save("app/templates/b.html", "{% extends 'auth/login.html' %}")
	want := `{"path":"app/templates/auth/login.html","dialect":"flask","extends":"base.html","blocks":["content"],` +
		`"macros":[{"name":"row","signature":"(a, b = 'x')","line":2}],"imports":["forms.html"],"includes":["auth/part.html"],` +
		`"variables":["c","user"],"used_by":["app/templates/b.html"]}`
	if got := s.Text(uri("app/templates/auth/login.html", "outline")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestProjectQueries(t *testing.T) {
	s := newProject(t, nil, tree{"a/x.j2": "{{ }}{{ a|uper }} \n", "a/y.html": "{{ a is od }}", "a.b/z.j2": "{{ a|uper }}", "ok.j2": "", "latin1.j2": "\xe9"})
	for query, want := range map[string]string{
		"":                           "5 {1 4 1} a.b/z.j2 a/x.j2 a/x.j2 a/y.html latin1.j2",
		"?severity=error":            "5 {1 4 1} a/x.j2",
		"?severity=info&path=a/x.j2": "1 {1 1 1} a/x.j2 a/x.j2 a/x.j2",
		"?path=a/":                   "2 {1 2 1} a/x.j2 a/x.j2 a/y.html",
		"?path=**/*.html":            "1 {0 1 0} a/y.html",
		"?code=UnknownFilter":        "5 {0 2 0} a.b/z.j2 a/x.j2",
		"?code=Linter/NotChecked":    "5 {0 1 0} latin1.j2",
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
		"base.html": "", "open.html": "{% extends 'base.html' %}{% import 'secret/m.html' as m %}{% do m.hiden() %}{% include 'secret/pgae.html' %}",
		"secret/page.html": "{% extends 'base.html' %}{{ }}", "secret/m.html": "{% macro hidden() %}{% endmacro %}",
		"secret/chat_template.jinja": "",
	}
	var deny atomic.Bool
	s := serveWith(t, files, &resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !deny.Load() || !strings.Contains(req.URI, "template/secret/")
	}})
	for _, denied := range []bool{false, true, false} { // so each answer follows a cached one
		deny.Store(denied)
		all := s.Text("crinkle://project/diagnostics?severity=info") + s.Text(uri("base.html", "outline")) + s.Text(uri("open.html", "diagnostics"))
		for _, secret := range []string{"secret/page.html", "`hidden`", "huggingface", `"files":5`, `"errors":2`} {
			if strings.Contains(all, secret) == denied {
				t.Errorf("denied is %v, and yet %s:\n%s", denied, secret, all)
			}
		}
	}
}

func TestIgnoredFiles(t *testing.T) {
	files := tree{
		".gitignore": "build/\n*.gen.html\n", "a.html": "{% include 'a.gen.html' %}", "a.gen.html": "{{ }}",
		"build/b.html": "{{ }}", "node_modules/c.html": "{{ }}", "env/pyvenv.cfg": "", "env/d.html": "{{ }}",
	}
	for _, hide := range []bool{false, true} {
		s := newProject(t, &jinja.Options{HideIgnored: hide}, files)
		if report := s.project(""); s.complete("")+s.complete("build/") != "a.html" || report.Files != 1 || len(report.Diagnostics) != 0 {
			t.Errorf("completion %q, check %+v", s.complete(""), report)
		}
		if message := s.Error(uri("build/bb.html", "ast")).Message; strings.Contains(message, "build/b.html") {
			t.Errorf("an ignored file is suggested: %s", message)
		}
		for _, name := range []string{"a.gen.html", "build/b.html", "env/d.html"} {
			if hide {
				s.refusesBoth(name, "not found")
			} else if len(s.diagnostics(name)) != 1 {
				t.Errorf("%s cannot be read", name)
			}
		}
	}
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
	must(t, err)
	outline, err := s.Watch(uri("app/templates/base.html", "outline"))
	must(t, err)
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
	changes := make(chan struct{}, 100)
	must(t, jinja.New(s.dir, nil).WatchList(t.Context(), func() { changes <- struct{}{} }))
	s.saveAll(tree{"a.j2": "edited", "notes.txt": "", "out/b.j2": ""})
	select {
	case <-changes:
		t.Error("the list is the same")
	case <-time.After(200 * time.Millisecond):
	}
	s.save("new/deep/c.j2", "")
	await(t, changes, "a new template", func() bool { return true })
}
