package jinja_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/providers/templates"
)

var plantsOfAKind = flag.Int("plants", 8, "how many mistakes of each kind to plant in each real project")

// TestRealProjects holds the linter to two figures on working projects: it is
// quiet on them as they are, and it speaks up when a mistake is put in.
//
// testdata/real-findings.txt has the findings that are true. Any other is taken
// to be false.
func TestRealProjects(t *testing.T) {
	dir := jinjatest.Projects(t)
	known, err := os.ReadFile("testdata/real-findings.txt")
	check.Must(t, err)
	projects, err := os.ReadDir(dir)
	check.Must(t, err)
	files, falseWarnings := 0, 0
	planted, caught := map[string]int{}, map[string]int{}
	for _, project := range projects {
		root := t.TempDir()
		check.Must(t, os.CopyFS(root, os.DirFS(filepath.Join(dir, project.Name()))))
		w := jinja.New(root, nil)
		checked, err := w.Check(t.Context(), func(string) bool { return true })
		check.Must(t, err)
		texts, dialects, before := map[string]string{}, map[string]string{}, map[string][]templates.Diagnostic{}
		for _, file := range checked {
			for _, d := range serious(file.Diagnostics) {
				line := fmt.Sprintf("%s %s %s", project.Name(), file.Path, d.Code)
				switch {
				case strings.Contains(string(known), line+"\n"):
				case d.Severity == templates.Error:
					t.Errorf("false error: %s: line %d: %s", line, d.Span.Line, d.Message)
				default:
					falseWarnings++
					t.Logf("false warning: %s: line %d: %s", line, d.Span.Line, d.Message)
				}
			}
			if file.NotChecked != "" {
				continue
			}
			text, err := os.ReadFile(filepath.Join(root, file.Path))
			check.Must(t, err)
			texts[file.Path], dialects[file.Path], before[file.Path] = string(text), file.Dialect, file.Diagnostics
			files++
		}

		for kind, all := range plantAll(texts, dialects) {
			rand.New(rand.NewPCG(1, 3)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			for _, p := range all[:min(len(all), *plantsOfAKind)] {
				check.Must(t, os.WriteFile(filepath.Join(root, p.path), []byte(p.text), 0o644))
				found, err := w.Diagnostics(t.Context(), p.path)
				check.Must(t, err)
				check.Must(t, os.WriteFile(filepath.Join(root, p.path), []byte(texts[p.path]), 0o644))
				planted[kind]++
				if len(serious(found)) > len(serious(before[p.path])) {
					caught[kind]++
				} else {
					t.Logf("missed: %s in %s %s: %q", kind, project.Name(), p.path, around(texts[p.path], p.text))
				}
			}
		}
	}

	allPlanted, allCaught := 0, 0
	for _, kind := range slices.Sorted(maps.Keys(planted)) {
		t.Logf("%-24s %4d of %4d caught", kind, caught[kind], planted[kind])
		allPlanted, allCaught = allPlanted+planted[kind], allCaught+caught[kind]
	}
	t.Logf("%d false warnings in %d files; %d of %d planted mistakes caught", falseWarnings, files, allCaught, allPlanted)
	if files < 200 || len(planted) < 18 {
		t.Errorf("%d files and %d kinds of mistake are too few to tell", files, len(planted))
	}
	if 100*falseWarnings > 2*files {
		t.Error("there are more than 2 false warnings in 100 files")
	}
	if 10*allCaught < 9*allPlanted {
		t.Error("under 90% of the planted mistakes were caught")
	}
}

// Projects in other template languages must get no error and no warning.
func TestRealProjectsInOtherLanguages(t *testing.T) {
	dir := os.Getenv("MCPRES_JINJA_FOREIGN")
	if dir == "" {
		t.Skip("MCPRES_JINJA_FOREIGN is not set; see .ci/checks/jinja.sh")
	}
	passedOver := 0
	for _, project := range check.Value(os.ReadDir(dir)) {
		report := check.Value(templates.Check(t.Context(), jinja.New(filepath.Join(dir, project.Name()), nil), templates.Query{}))
		for _, d := range report.Diagnostics {
			t.Errorf("%s: %s:%d: %s", project.Name(), d.Path, d.Span.Line, d.Message)
		}
		t.Logf("%s: %d checked; not checked: %v", project.Name(), report.Files, report.NotChecked)
		for _, count := range report.NotChecked {
			passedOver += count
		}
	}
	if passedOver < 100 {
		t.Errorf("%d files are too few to tell", passedOver)
	}
}

func serious(found []templates.Diagnostic) []templates.Diagnostic {
	return slices.DeleteFunc(slices.Clone(found), func(d templates.Diagnostic) bool { return d.Severity == templates.Info })
}

// around returns the part of changed where it first differs from text.
func around(text, changed string) string {
	i := 0
	for i < len(text) && i < len(changed) && text[i] == changed[i] {
		i++
	}
	return changed[max(0, i-30):min(len(changed), i+30)]
}

func TestOracleVariables(t *testing.T) {
	_, _, sources := jinjatest.Corpus(t)
	r := rand.New(rand.NewPCG(6, 6))
	for range 1500 {
		sources = append(sources, scopes(r, 4))
	}
	dir := t.TempDir()
	w, compared := jinja.New(dir, &jinja.Options{Dialect: "none"}), 0
	for i, want := range jinjatest.Ask(t, jinjatest.Variables, sources) {
		if want.Error != "" {
			continue
		}
		check.Must(t, os.WriteFile(filepath.Join(dir, "a.j2"), []byte(sources[i]), 0o644))
		outline, err := w.Outline(t.Context(), "a.j2")
		check.Must(t, err)
		if !slices.Equal(outline.Variables, want.Variables) {
			t.Fatalf("%.1000s\nJinja: %v\nours:  %v", sources[i], want.Variables, outline.Variables)
		}
		compared++
	}
	t.Logf("the variables of %d of %d templates were compared", compared, len(sources))
	if compared < len(sources)*3/4 {
		t.Error("too few to show agreement")
	}
}

// scopes writes statements that load and store a few names in nested scopes.
func scopes(r *rand.Rand, depth int) string {
	forms := []string{
		"{{ N }}", "{{ N.x(N, k=N)|f(N) }}", "{% set N = N %}", "{% set N, N = 1, 2 %}", "{% set N.x = 1 %}", "{% import N as N %}",
		"{% from 'f' import N, z as N %}", "{% include N %}", "{% do N %}", "{% trans k=N %}{{ k }}{{ N }}{% endtrans %}",
		"{{ loop }}", "{{ caller }}", "{{ self }}{{ super }}", "{{ range }}",
		"BB", "BBB", "BB", "{% if N %}B{% endif %}", "{% if N %}B{% elif N %}B{% else %}B{% endif %}",
		"{% for N in N if N %}B{% else %}B{% endfor %}", "{% macro N(p=N) %}B{% endmacro %}", "{% macro m(N) %}B{% endmacro %}",
		"{% call(N) N() %}B{% endcall %}", "{% with N = N %}B{% endwith %}", "{% set N %}B{% endset %}",
		"{% filter f(N) %}B{% endfilter %}", "{% block I %}B{% endblock %}", "{% autoescape N %}B{% endautoescape %}",
	}
	const simple = 14
	form := forms[r.IntN(simple)]
	if depth > 0 {
		form = forms[simple+r.IntN(len(forms)-simple)]
	}
	var b strings.Builder
	for _, c := range form {
		switch c {
		case 'N':
			b.WriteByte("abcdefgh"[r.IntN(8)])
		case 'B':
			b.WriteString(scopes(r, r.IntN(depth)))
		case 'I':
			fmt.Fprintf(&b, "b%d", r.Int())
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

// Every plugin of Ansible and of the common collections must be known, and
// ansible.builtin must have no name that Ansible lacks.
func TestOracleAnsibleNames(t *testing.T) {
	common := []string{
		"ansible.builtin", "ansible.netcommon", "ansible.utils", "ansible.windows", "community.crypto", "community.dns",
		"community.general", "google.cloud", "kubernetes.core",
	}
	newerThanDebian := []string{"commonpath", "normpath", "timedout", "vaulted_file"}
	s := newSite(t, &jinja.Options{Dialect: "ansible"})
	for i, answer := range jinjatest.Ask(t, jinjatest.Ansible, kinds[:2]) {
		theirs := map[string]bool{}
		for _, plugin := range answer.Builtins {
			dot := strings.LastIndexByte(plugin.Name, '.')
			theirs[plugin.Name] = true
			if !slices.Contains(common, plugin.Name[:dot]) {
				continue
			}
			s.Text("crinkle://docs/" + kinds[i] + "/" + plugin.Name)
			for _, name := range []string{plugin.Name, plugin.Name[dot+1:]} {
				s.lints(map[string]string{"{{ a " + []string{"|", "is "}[i] + name + "(*b) }}": ""})
			}
		}
		if len(theirs) < 70 {
			t.Errorf("Ansible has only %d %ss", len(theirs), kinds[i])
		}
		for _, doc := range s.docs(kinds[i]) {
			dotted := "ansible.builtin." + doc.Name
			if slices.Contains(doc.Aliases, dotted) && !theirs[dotted] && !slices.Contains(newerThanDebian, doc.Name) {
				t.Errorf("Ansible has no %s %s", kinds[i], dotted)
			}
		}
	}
}
