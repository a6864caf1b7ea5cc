package jinja_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestContract(t *testing.T) {
	s := newSite(t, nil)
	s.save("pages/café menu.html", "{% if a %}")
	resourcetest.Check(t, jinja.New(s.dir, nil).Routes(), nil,
		"docs/filter/d", "docs/test/%3E%3D", "docs/function/range", "template/pages/caf%C3%A9%20menu.html/ast")
	resourcetest.Check(t, jinja.New(s.path("absent"), nil).Routes(), nil)
}

func TestASTReport(t *testing.T) {
	s := newSite(t, nil)
	s.save("a.j2", "<é>\n{{ b }}")
	want := `{"path":"a.j2","ast":{"type":"Template","span":{"start":0,"end":12,"line":1,"column":1},"nodes":[` +
		`{"type":"Text","span":{"start":0,"end":5,"line":1,"column":1},"value":"<é>\n"},` +
		`{"type":"Output","span":{"start":5,"end":12,"line":2,"column":1},"expr":` +
		`{"type":"Name","span":{"start":8,"end":9,"line":2,"column":4},"value":"b"}}]},` +
		`"stats":{"nodeCount":4,"maxDepth":3,"hasExtends":false,"blocks":[],"macros":[],"includes":[]}}`
	if got := s.Text(uri("a.j2", "ast")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	s.save("b.j2", "{% if a %}{% extends b %}{% endif %}{% block x %}{% block y %}{% include ('i', c, 'i') %}{% endblock %}{% endblock %}"+
		"{% macro m(p=1) %}{% include 'j' ~ d %}{% endmacro %}")
	stats := templates.Stats{NodeCount: 18, MaxDepth: 6, HasExtends: true, Blocks: []string{"x", "y"}, Macros: []string{"m"}, Includes: []string{"i", "i"}}
	if diff := cmp.Diff(stats, s.ast("b.j2").Stats); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTemplatesAreServed(t *testing.T) {
	s := newSite(t, nil)
	for _, name := range []string{"a.j2", "B.HTML", "dir.html/c.sql", "notes.txt", ".env.j2", ".git/d.html"} {
		s.save(name, "x")
	}
	if got := s.complete(""); got != "B.HTML a.j2 dir.html/c.sql" {
		t.Errorf("completion: %s", got)
	}
	if got := s.complete("di") + s.complete("."); got != "dir.html/c.sql" {
		t.Errorf("completion: %s", got)
	}
	for _, name := range []string{"notes.txt", "dir.html", "a.j2/b.j2", "gone.j2", "dir.html//c.sql", "./a.j2", "/a.j2"} {
		s.refusesBoth(name, "not found")
	}
	s.refusesBoth(".env.j2", "not served")
	s.refusesBoth(".git/d.html", "not served")
	s.refusesBoth("../"+filepath.Base(s.dir)+"/a.j2", "..")

	other := serve(t, s.dir, &jinja.Options{Endings: []string{".txt"}})
	other.ast("notes.txt")
	other.refusesBoth("a.j2", "not found")

	// A finding does not tell whether a hidden file exists.
	s.lints(map[string]string{"{% include '.env.j2' %}{% include '.gone' %}": ""})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{% extends base %}\n{% block größe %}\n😀\t{{ é|uper }}{% endblock %}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	s := newSite(t, nil)
	for name, form := range map[string]struct {
		text     string
		encoding textenc.Encoding
		shift    int // of offsets
	}{
		"clean": {clean, textenc.UTF8, 0}, "no final newline": {strings.TrimSpace(clean), textenc.UTF8, 0},
		"CRLF": {crlf, textenc.UTF8, 0}, "CR": {strings.ReplaceAll(clean, "\n", "\r"), textenc.UTF8, 0},
		"BOM": {crlf, textenc.UTF8BOM, 3}, "UTF-16LE": {crlf, textenc.UTF16LE, 0}, "UTF-16BE": {clean, textenc.UTF16BE, 0},
	} {
		path := "modèles/" + name + ".html"
		s.save(path, string(form.encoding.Encode([]byte(form.text))))
		start := strings.Index(form.text, "uper") + form.shift
		want := templates.Span{Start: start, End: start + 4, Line: 3, Column: 8}
		if found := s.diagnostics(path); len(found) != 1 || found[0].Span != want {
			t.Errorf("%s: got %+v, want one at %+v", name, found, want)
		}
		var root struct {
			Nodes []struct{ Span templates.Span }
		}
		report := s.ast(path)
		check.Must(t, json.Unmarshal(report.Root, &root))
		if want := (templates.Span{Start: form.shift, End: form.shift + 18, Line: 1, Column: 1}); root.Nodes[0].Span != want || report.Stats.Blocks[0] != "größe" {
			t.Errorf("%s: %+v, %+v", name, root, report.Stats)
		}
	}
	s.save("latin1.html", "a\ncaf\xe9")
	s.refusesBoth("latin1.html", "latin1.html", "line 2", "UTF-8")
	s.save("nomark.html", "{\x00{\x00")
	s.refusesBoth("nomark.html", "nomark.html", "line 1")
}

func TestLimits(t *testing.T) {
	s := newSite(t, nil)
	chain := func(n int) string { return "\n{{ a" + strings.Repeat("|e", n) + " }}" }
	s.save("deep.j2", chain(500_000))
	s.refusesBoth("deep.j2", "deep.j2: line 2", "limit of 1000 levels")
	s.save("deep.j2", chain(1000))
	var tree any
	check.Must(t, json.Unmarshal(s.ast("deep.j2").Root, &tree))
	serve(t, s.dir, &jinja.Options{MaxDepth: 10}).refusesBoth("deep.j2", "limit of 10 levels")
	serve(t, s.dir, &jinja.Options{MaxFileBytes: 100}).refusesBoth("deep.j2", "deep.j2", "limit")

	s.save("big.j2", strings.Repeat("x", 8<<20))
	if found := s.diagnostics("big.j2"); len(found) != 0 {
		t.Errorf("findings: %v", found)
	}
	check.Must(t, os.Truncate(s.path("big.j2"), 8<<20+1))
	s.refusesBoth("big.j2", "big.j2", "limit")
}

func TestLargeTreeIsRefusedCheaply(t *testing.T) {
	s := newSite(t, nil)
	for _, src := range []string{
		"{{ [" + strings.Repeat("1,", 4_000_000) + "] }}", // 350 MB as JSON
		strings.Repeat("{{a}}", 200_000),
		strings.Repeat("\x01", 8<<20),
	} {
		s.save("big.j2", src)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.refuses(uri("big.j2", "ast"), "big.j2", "larger than the limit of")
		runtime.ReadMemStats(&after)
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 100 {
			t.Errorf("%.10q: allocated %d MiB", src, mib)
		}
	}
}

func TestManyFindings(t *testing.T) {
	s := newSite(t, &jinja.Options{MaxDiagnostics: 2})
	s.save("a.j2", strings.Repeat("a \n", 5)+strings.Repeat("{{ }}", 3))
	var got []string
	found := s.diagnostics("a.j2")
	for _, d := range found {
		got = append(got, string(d.Severity))
	}
	last := found[len(found)-1]
	if strings.Join(got, " ") != "info info error error info" || last.Code != "Linter/TooManyFindings" || !strings.HasSuffix(last.Message, "1 error, 0 warning, 3 info") {
		t.Errorf("findings: %+v", found)
	}
}

func TestSubscriptions(t *testing.T) {
	s := serve(t, filepath.Join(t.TempDir(), "later"), nil)
	trees, err := s.Watch(uri("pages/a.j2", "ast"))
	check.Must(t, err)
	s.save("pages/a.tmp", "{% extends 'base.j2' %}")
	check.Must(t, os.Rename(s.path("pages/a.tmp"), s.path("pages/a.j2")))
	await(t, trees, "a new file", func() bool {
		_, err := s.mux.Read(t.Context(), uri("pages/a.j2", "ast"))
		return err == nil
	})

	findings, err := s.Watch(uri("pages/a.j2", "diagnostics"))
	check.Must(t, err)
	count := func(n int) func() bool { return func() bool { return len(s.diagnostics("pages/a.j2")) == n } }
	s.save("base.j2", "")
	await(t, findings, "a new parent", count(0))
	check.Must(t, os.Remove(s.path("base.j2")))
	await(t, findings, "a lost parent", count(1))
	s.save("pages/a.j2", "{{ }}{{ }}")
	await(t, findings, "an edit", count(2))

	if _, err := s.Watch(uri(".env", "ast")); err == nil {
		t.Error("subscribed to a file that is not served")
	}
}
