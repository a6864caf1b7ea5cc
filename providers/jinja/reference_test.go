package jinja_test

import (
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
	"github.com/mcpres/mcpres/providers/templates"
)

var kinds = []string{"filter", "test", "function"}

// docs reads every page that the list of a kind names.
func (s site) docs(kind string) []builtins.Doc {
	var list map[string][]struct{ Name string }
	check.Must(s.tb, json.Unmarshal([]byte(s.Text("crinkle://builtins/"+kind+"s")), &list))
	docs := make([]builtins.Doc, len(list[kind+"s"]))
	for i, entry := range list[kind+"s"] {
		check.Must(s.tb, json.Unmarshal([]byte(s.Text("crinkle://docs/"+kind+"/"+url.QueryEscape(entry.Name))), &docs[i]))
	}
	return docs
}

func TestDocsAreComplete(t *testing.T) {
	s := newSite(t, nil)
	var all []builtins.Doc
	for i, kind := range kinds {
		all = append(all, s.docs(kind)...)
		if want := []int{54, 54 + 39, 54 + 39 + 6}[i]; len(all) != want {
			t.Errorf("%d entries up to the %ss, want %d", len(all), kind, want)
		}
	}
	for _, doc := range all {
		if doc.Description == "" || len(doc.Examples) == 0 || len(doc.Related) == 0 || len(doc.Parameters) == 0 {
			t.Errorf("incomplete: %+v", doc)
		}
		for _, name := range doc.Related {
			if !slices.ContainsFunc(all, func(d builtins.Doc) bool { return d.Name == name }) {
				t.Errorf("%s: no builtin is named %s", doc.Name, name)
			}
		}
		var spelled []string
		for _, p := range doc.Parameters {
			if p.Description == "" || !slices.Contains(strings.Fields("any string int number bool sequence mapping"), p.Type) {
				t.Errorf("%s: %+v", doc.Name, p)
			}
			if strings.HasPrefix(p.Name, "*") {
				spelled = append(spelled, p.Name)
			} else {
				spelled = append(spelled, strings.TrimSuffix(p.Name+": "+p.Type+" = "+p.Default, " = "))
			}
		}
		if want := "(" + strings.Join(spelled, ", ") + ") -> "; !strings.Contains(strings.ReplaceAll(doc.Signature, "?", ""), want) {
			t.Errorf("%s: the signature %q lacks %q", doc.Name, doc.Signature, want)
		}
		for _, example := range doc.Examples {
			if !strings.Contains(example.Template, doc.Name) || example.Description == "" {
				t.Errorf("%s: %+v", doc.Name, example)
			}
			s.lints(map[string]string{example.Template: ""})
		}
	}
}

var templateSpelling = strings.NewReplacer("'", `"`, "None", "none", "True", "true", "False", "false")

// agreeOnBuiltins compares names, parameters and defaults, and whether the
// linter allows a keyword.
func agreeOnBuiltins(t *testing.T, kind string, theirs []jinjatest.Builtin) {
	s := newSite(t, nil)
	got, want := map[string][]string{}, map[string][]string{}
	for _, doc := range s.docs(kind) {
		for _, p := range doc.Parameters {
			got[doc.Name] = append(got[doc.Name], p.Name+"="+p.Default)
		}
	}
	for _, b := range theirs {
		if b.Name == "dict" || b.Name == "range" { // Python has no signature for them
			want[b.Name] = got[b.Name]
			continue
		}
		for i, p := range b.Params {
			if b.Name == "truncate" && p.Name == "leeway" {
				p.Default = "5" // None stands for the policy; an example shows its effect
			}
			stars := map[string]string{"var_positional": "*", "var_keyword": "**"}[p.Kind]
			want[b.Name] = append(want[b.Name], stars+p.Name+"="+templateSpelling.Replace(p.Default))
			if stars != "" || i == 0 && kind != "function" || strings.ContainsAny(b.Name, "<=>") {
				continue
			}
			finding := ""
			if p.Kind == "positional_only" {
				finding = "error Linter/UnknownKwarg"
			}
			subject := map[string]string{"filter": "x|", "test": "x is "}[kind]
			s.lints(map[string]string{"{{ " + subject + b.Name + "(" + p.Name + "=1, **rest) }}": finding})
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%ss (-Jinja +ours):\n%s", kind, diff)
	}
}

func TestReferenceSignatures(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "jinja/builtins.json"))
	check.Must(t, err)
	var file struct{ Filters, Tests, Functions []jinjatest.Builtin }
	check.Must(t, json.Unmarshal(data, &file))
	for i, theirs := range [][]jinjatest.Builtin{file.Filters, file.Tests, file.Functions} {
		agreeOnBuiltins(t, kinds[i], theirs)
	}
}

func TestOracleSignatures(t *testing.T) {
	for i, answer := range jinjatest.Ask(t, jinjatest.Builtins, kinds) {
		agreeOnBuiltins(t, kinds[i], answer.Builtins)
	}
}

func TestOracleExamples(t *testing.T) {
	s := newSite(t, nil)
	var names, sources, outputs []string
	for _, kind := range kinds {
		for _, doc := range s.docs(kind) {
			for _, e := range doc.Examples {
				names, sources, outputs = append(names, doc.Name), append(sources, e.Template), append(outputs, e.Output)
			}
		}
	}
	for i, got := range jinjatest.Ask(t, jinjatest.Render, sources) {
		if got.Error != "" || got.Output != outputs[i] && names[i] != "random" && names[i] != "lipsum" {
			t.Errorf("%s gives %q %s, want %q", sources[i], got.Output, got.Error, outputs[i])
		}
	}
	t.Logf("%d examples", len(sources))
}

func TestOracleRealTemplates(t *testing.T) {
	dir, paths, sources := jinjatest.Corpus(t)
	// The oracle is plain Jinja, with the default delimiters.
	s := serve(t, dir, &jinja.Options{Dialect: "none", Endings: []string{".j2", ".jinja", ".jinja2", ".html", ".xml", ".tpl", "_t"}})
	valid, compiled, codes := 0, 0, map[string]int{}
	for i, want := range jinjatest.Ask(t, jinjatest.Facts, sources) {
		sound := true
		for _, d := range s.diagnostics(paths[i]) {
			codes[d.Code]++
			sound = sound && !strings.HasPrefix(d.Code, "Lexer/") && !strings.HasPrefix(d.Code, "Parser/")
			if want.Compiles && d.Severity == templates.Error {
				t.Errorf("%s compiles, but: %+v", paths[i], d)
			}
		}
		stats := s.ast(paths[i]).Stats
		if sound != (want.Error == "") {
			t.Errorf("%s: valid is %v, but Jinja says %q", paths[i], sound, want.Error)
		}
		if want.Error != "" {
			continue
		}
		if valid++; want.Compiles {
			compiled++
		}
		got := jinjatest.Answer{Compiles: want.Compiles, HasExtends: stats.HasExtends, Blocks: stats.Blocks, Macros: stats.Macros, Includes: stats.Includes}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-Jinja +ours):\n%s", paths[i], diff)
		}
	}
	t.Logf("%d templates, %d valid, %d compile; findings: %v", len(paths), valid, compiled, codes)
	if compiled < len(paths)*3/4 {
		t.Error("too few compile to show agreement")
	}
}
