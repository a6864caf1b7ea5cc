package aam_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
)

const (
	notesCounted   = `"artifact_count":1,"artifacts":{"prompts":1},"checksum":null`
	notesUncounted = `"artifact_count":0,"artifacts":{},"checksum":null`
	plainEntry     = ": {version: 1.0.0, source: local, checksum: ''}\n"
)

func TestPackages(t *testing.T) {
	f := newFixture(t, aam.Options{})
	const origin = `"source":"source","source_name":"lab/kit","source_commit":"abc123"`
	f.wantText("packages/installed", `[{"name":"notes","version":"0.1.0","source":"local","source_name":null,"source_commit":null,`+notesCounted+`},`+
		`{"name":"@lab/lint","version":"2.0.0",`+origin+`,"artifact_count":2,"artifacts":{"skills":2},"checksum":"sha256:00ff"}]`)
	for _, name := range []string{"lab--lint", "%40lab%2Flint"} {
		f.wantText("packages/"+name, `{"name":"@lab/lint","version":"2.1.0-beta.2","description":"Vérifie le style","author":null,"license":null,`+
			`"repository":"https://git.example.com/lab/lint?private_token=***","homepage":null,"keywords":[],"artifacts":{"skills":[`+
			`{"name":"imports","path":"skills/imports/","description":"Sorts imports"},{"name":"names","path":"skills/names/","description":""}]},`+
			`"dependencies":{"token":">=1.0, <2"},`+
			`"platforms":{"claude":{"skill_scope":"project","deploy_instructions_as":"rules","merge_instructions":true}},`+
			`"installed":true,"installed_version":"2.0.0",`+origin+`}`)
	}
	f.write(lockFile, "packages:\n  notes: not a mapping")
	f.wantText("packages/installed", "[]")
	wantNotFound(f, "packages/notes")
	f.write(lockFile, "packages:")
	f.wantText("packages/installed", "[]")
}

func TestNamesWithDoubleHyphens(t *testing.T) {
	f := newFixture(t, aam.Options{})
	lock := "packages:\n"
	for i, c := range [][2]string{{"a--b", "a--b"}, {"@c--d/e", "c--d--e"}, {"@f/g--h", "f--g--h"}, {"i--j", "i--j"}, {"@i/j", "i--j"}} {
		lock += fmt.Sprintf("  '%s': {version: v%d, source: local, checksum: ''}\n", c[0], i)
		f.write("project/.aam/packages/"+c[1]+"/aam.yaml", f.file(notesManifest))
	}
	f.write(lockFile, lock)
	want := map[string]string{"a--b": "v0", "%40c--d%2Fe": "v1", "f--g--h": "v2", "i--j": "v4"}
	for r, err := range f.Resources(t.Context(), nil) {
		check.Must(f.t, err)
		if name, ok := strings.CutPrefix(r.URI, "aam://packages/"); ok && name != "installed" {
			f.wantPart("packages/"+name, `"installed_version":"`+want[name]+`"`)
			delete(want, name)
		}
	}
	if len(want) > 0 {
		t.Errorf("not listed: %v", want)
	}
}

func TestInvalidLockFile(t *testing.T) {
	f := newFixture(t, aam.Options{})
	const start = "packages:\n  notes" + plainEntry
	for text, want := range map[string]string{
		"packages: []":                              "line 1: packages must be a mapping, not a list",
		start + "  a:\n    version: 1.0\n":          "line 4: packages.a.version must be a string, not a number",
		start + "  a: {version: v1, source: local}": "line 3: packages.a.checksum is required",
		start + "  12" + plainEntry:                 "line 3: packages.12 is a number, but a key must be a string",
		start + "  a: {version: v1, source: a, checksum: '', source_name: b}":        "line 3: packages.a must have both",
		start + "  a: {version: v1, source: a, checksum: '', dependencies: {b: 1}}":  "line 3: packages.a.dependencies.b must be a string",
		start + "  'https://u:HUSH@example.com': {}":                                 "line 3: packages.https://***@example.com.version is required",
		start + "  'https://u:HUSH" + strings.Repeat("x", 300) + "@example.com': {}": "line 3: packages.https://***@example.com.version is required",
		start + " a: 1": "line 3: did not find expected key",
	} {
		f.write(lockFile, text)
		f.wantFailure("packages/installed", ".aam/aam-lock.yaml: "+want)
		f.wantFailure("packages/notes", ".aam/aam-lock.yaml: "+want)
		f.wantPart("config", "claude")
	}

	f.write(lockFile, start+"  a/b"+plainEntry+"  ../.."+plainEntry)
	f.wantFailure("packages/installed", `.aam/aam-lock.yaml: line 3: "a/b" must be a package name`)
	f.wantFailure("packages/a%2Fb", `line 3: "a/b" must be a package name`)
	f.wantPart("packages/notes", "Takes notes")
}

func TestManifestRules(t *testing.T) {
	f := newFixture(t, aam.Options{})
	clean := f.file(notesManifest)
	artifact := func(fields string) string { return "artifacts: {agents: [{" + fields + "}]}" }
	// Each line is added as the seventh, and replaces a key that is there. "" means valid.
	for line, want := range map[string]string{
		"name: '@a_b/c-'":                                        "",
		"name: " + strings.Repeat("a", 64):                       "",
		"name: " + strings.Repeat("a", 65):                       "name must be a package name",
		"name: a_b":                                              "name must be a package name",
		"name: '@_a/b'":                                          "name must be a package name",
		"version: v1!2.0RC1.post2.dev3+a.1":                      "",
		"version: '1'":                                           "",
		"version: 1.0":                                           "version must be a string, not a number",
		"version: 1.0.0-nightly":                                 "version must be a version",
		"description: " + strings.Repeat("é", 256):               "",
		"description: " + strings.Repeat("é", 257):               "description must be at most 256",
		"description: ' '":                                       "description must not be blank",
		"author:":                                                "",
		"author: {name: a}":                                      "author must be a string, not a mapping",
		"keywords:":                                              "keywords must be a list, not null",
		"artifacts: {hooks: [a], agents: []}":                    "artifacts must hold at least one",
		artifact("name: a, path: a..b, description: ''"):         "",
		artifact("name: a, path: a/../b, description: ''"):       "artifacts.agents[0].path must be relative",
		artifact("name: a, path: /a, description: ''"):           "artifacts.agents[0].path must be relative",
		artifact("name: '@a/b', path: a, description: ''"):       "artifacts.agents[0].name must be lower-case",
		artifact("name: a, path: a"):                             "artifacts.agents[0].description is required",
		"dependencies: {a: '*', b: ~1.2.3, c: '=1, < 2.0b1'}":    "",
		"dependencies: {a: ^1.2}":                                "dependencies.a must be a constraint",
		"dependencies: {a: '!=1.0'}":                             "dependencies.a must be a constraint",
		"dependencies: {A: '*'}":                                 "dependencies.A must be a package name",
		"platforms: {a: }":                                       "platforms.a must be a mapping, not null",
		"quality: {evals: [{name: a, path: b, description: c}]}": "",
		"quality: {tests: [{name: a}]}":                          "quality.tests[0].command is required",
		"provenance: {source_type: svn}":                         "provenance.source_type must be",
	} {
		f.write(notesManifest, clean+line)
		if want == "" {
			f.wantPart("packages/notes", `"installed":true`)
			continue
		}
		f.wantFailure("packages/notes", ".aam/packages/notes/aam.yaml: line 7: "+want)
		f.wantPart("packages/installed", notesUncounted)
	}
	f.remove(notesManifest)
	f.wantFailure("packages/notes", ".aam/packages/notes/aam.yaml: file does not exist")
	f.wantPart("packages/installed", notesUncounted)
}

func TestNeverStale(t *testing.T) {
	f := newFixture(t, aam.Options{})
	// The size, the time and the inode all stay the same.
	edit := func(name, from, to string) {
		info, err := os.Stat(f.path(name))
		check.Must(f.t, err)
		f.write(name, strings.Replace(f.file(name), from, to, 1))
		check.Must(f.t, os.Chtimes(f.path(name), info.ModTime(), info.ModTime()))
	}
	f.wantPart("packages/installed", notesCounted)
	edit(notesManifest, "prompts:", "agents: ")
	f.wantPart("packages/installed", `{"agents":1}`)
	edit(notesManifest, "name:", "nome:")
	f.wantPart("packages/installed", notesUncounted)
	edit(notesManifest, "nome:", "name:")
	f.wantPart("packages/installed", `{"agents":1}`)
	edit(lockFile, "0.1.0", "0.2.0")
	f.wantPart("packages/installed", "0.2.0")
	f.wantPart("packages/notes", "0.2.0")
	f.remove(lockFile)
	f.wantText("packages/installed", "[]")
}

// manyPackages installs n packages, each with a manifest of its own and of the
// usual size.
func manyPackages(tb testing.TB, n int) *fixture {
	f := newFixture(tb, aam.Options{})
	lock := []byte("lockfile_version: 1\npackages:\n")
	for i := range n {
		lock = fmt.Appendf(lock, "  '@lab/p%d':\n    version: 1.%[1]d.0\n    source: team\n    checksum: sha256:%064[1]x\n"+
			"    dependencies:\n      notes: ^0.1.0\n    file_checksums: null\n    source_name: null\n    source_commit: null\n", i)
		f.write(fmt.Sprintf("project/.aam/packages/lab--p%d/aam.yaml", i), fmt.Sprintf(`name: '@lab/p%d'
version: 1.%[1]d.0
description: Package number %[1]d
author: Example
license: MIT
dependencies:
  notes: ^0.1.0
artifacts:
  skills:
  - name: reader
    path: skills/reader/
    description: Reads a change
  prompts:
  - name: summary
    path: prompts/summary.md
    description: Sums up a change
file_checksums:
  algorithm: sha256
  files:
    aam.yaml: a%063[1]x
    prompts/summary.md: b%063[1]x
    skills/reader/SKILL.md: c%063[1]x
`, i))
	}
	f.write(lockFile, string(lock))
	return f
}

func TestRepeatedListDoesNotParse(t *testing.T) {
	f := manyPackages(t, 50)
	list := func(w *aam.Workspace) {
		_, err := w.Packages(t.Context())
		check.Must(f.t, err)
	}
	kept := aam.New(f.path("project"), nil)
	first := testing.AllocsPerRun(2, func() { list(aam.New(f.path("project"), nil)) })
	// Files that were written a moment ago are read again, to compare them.
	check.Eventually(t, "a repeated list allocates a tenth as much as the first", func() bool {
		return testing.AllocsPerRun(2, func() { list(kept) }) <= first/10
	})
}

// BenchmarkInstalled reads aam://packages/installed, in process and through a
// client. The files are in the system's cache for the first read too.
func BenchmarkInstalled(b *testing.B) {
	const uri = "aam://packages/installed"
	for _, n := range []int{500, 5000} {
		f := manyPackages(b, n)
		if got := strings.Count(f.Text(uri), `"artifact_count":2`); got != n {
			b.Fatalf("%d of %d packages were counted", got, n)
		}
		for _, via := range []string{"mux", "client"} {
			for _, which := range []string{"first", "repeated"} {
				b.Run(fmt.Sprintf("%d/%s/%s", n, via, which), func(b *testing.B) {
					workspace := aam.New(f.path("project"), nil)
					mux, client := newMux(b, workspace.Routes()), connect(b, workspace.Routes())
					client.Text(uri)
					b.ReportAllocs()
					for b.Loop() {
						if which == "first" {
							workspace.Forget()
						}
						if via == "client" {
							client.Text(uri)
						} else if _, err := mux.Read(b.Context(), uri); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
