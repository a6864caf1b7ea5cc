package aam_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

// readers has, for each kind of file, a resource that fails with it and the
// name that errors give it.
var readers = map[string]struct{ uri, shown string }{
	globalConfig:  {"config", "~/.aam/config.yaml"},
	projectConfig: {"config", ".aam/config.yaml"},
	lockFile:      {"packages/installed", ".aam/aam-lock.yaml"},
	notesManifest: {"packages/notes", ".aam/packages/notes/aam.yaml"},
	ownManifest:   {"manifest", "aam.yaml"},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	f := newFixture(t, aam.Options{})
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	encode := func(e textenc.Encoding) func(string) string {
		return func(s string) string { return string(e.Encode([]byte(s))) }
	}
	for form, save := range map[string]func(string) string{
		"BOM":              encode(textenc.UTF8BOM),
		"UTF-16LE":         encode(textenc.UTF16LE),
		"UTF-16BE":         encode(textenc.UTF16BE),
		"CRLF":             replace("\n", "\r\n"),
		"CR":               replace("\n", "\r"),
		"trailing spaces":  replace("\n", " \t\n"),
		"comments":         replace("\n", " # é\n\n"),
		"yes and no":       replace("true", "Yes", "false", "off", "null", "~"),
		"no final newline": strings.TrimSpace,
		"markers":          func(s string) string { return "%YAML 1.2\n---\n" + s + "...\n" },
		"stray marker":     func(s string) string { return "---\n" + s + "---\n" },
		"merged":           func(s string) string { return "<<: &all\n  " + strings.ReplaceAll(s, "\n", "\n  ") + "\n<<: *all" },
	} {
		for file, r := range readers {
			clean, want := f.file(file), f.Text("aam://"+r.uri)
			f.write(file, save(clean))
			if got := f.Text("aam://" + r.uri); got != want {
				t.Errorf("%s with %s:\ngot  %s\nwant %s", file, form, got, want)
			}
			f.write(file, clean)
		}
	}
}

// wantRefusal breaks each kind of file in turn, and checks that reads work
// again once it is mended.
func (f *fixture) wantRefusal(breakFile func(file string), cause string) {
	f.t.Helper()
	for file, r := range readers {
		clean, want := f.file(file), f.Text("aam://"+r.uri)
		f.remove(file)
		breakFile(file)
		if file == ownManifest && !strings.Contains(cause, "limit") {
			f.wantPart(r.uri, `{"error":"YAML parse error: aam.yaml: `+cause)
		} else {
			f.wantFailure(r.uri, r.shown+": "+cause)
		}
		if file == notesManifest {
			f.wantPart("packages/installed", notesUncounted)
		}
		f.remove(file)
		f.write(file, clean)
		f.wantText(r.uri, want)
	}
}

func TestBadContent(t *testing.T) {
	f := newFixture(t, aam.Options{})
	growth := "a0: &a0 [HUSH]"
	for i := range 60 {
		growth += fmt.Sprintf("\na%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	for text, cause := range map[string]string{
		"a: 1\nb: caf\xe9": "line 2: byte 0xE9 is not valid UTF-8",
		"a: 1\n---\na: 2":  "line 2: a second document",
		"a: &a [*a]":       "line 1: an alias refers to a value that contains it",
		growth:             "line 21: aliases or merges expand past the limit of 12582912 bytes",
		"a: {" + strings.Repeat("a,", 4<<20-8) + "}": "line 1: more than the limit of 500000 keys and list items",
		"a: " + strings.Repeat("[", 50_000):          "line 1: nested deeper than the limit of 1000 levels",
	} {
		f.wantRefusal(func(file string) { f.write(file, text) }, cause)
	}
	f.wantRefusal(func(file string) { f.write(file+"/a", "") }, "is a folder")
	f.wantRefusal(func(file string) {
		f.write(file, "")
		check.Must(f.t, os.Truncate(f.path(file), 64<<20))
	}, "file is larger than the limit of 8388608 bytes")
}

func TestLimitOptions(t *testing.T) {
	f := newFixture(t, aam.Options{MaxFileBytes: 100, MaxDepth: 2, MaxItems: 6, MaxExpandedBytes: 50})
	for text, cause := range map[string]string{
		"a: " + strings.Repeat("x", 97):      "",
		"a: " + strings.Repeat("x", 98):      "limit of 100 bytes",
		"a: [1, 2, 3, 4, 5]":                 "",
		"a: [1, 2, 3, 4, 5, 6]":              "limit of 6 keys and list items",
		"a: [1]":                             "",
		"a: [[1]]":                           "limit of 2 levels",
		"a: [&b 1234567890, *b, *b, *b]":     "",
		"a: [&b 1234567890, *b, *b, *b, *b]": "limit of 50 bytes",
	} {
		if f.write(ownManifest, text); cause == "" {
			f.wantPart("manifest", `{"a":`)
		} else {
			f.wantFailure("manifest", cause)
		}
	}
}

func TestFileReplacedDuringReads(t *testing.T) {
	f := newFixture(t, aam.Options{})
	mux := newMux(t, f.routes)
	versions := []string{f.file(lockFile), "packages:\n  other" + plainEntry}
	answers := map[string]bool{}
	for _, text := range versions {
		f.write(lockFile, text)
		answers[f.Text("aam://packages/installed")] = true
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	for range 4 {
		wg.Go(func() {
			for range 100 {
				if got, err := mux.Read(t.Context(), "aam://packages/installed"); err != nil || !answers[got.Contents[0].Text] {
					t.Errorf("got neither version: %v, %v", got, err)
					return
				}
			}
		})
	}
	for i := range 200 {
		f.write(lockFile+".tmp", versions[i%2])
		check.Must(f.t, os.Rename(f.path(lockFile+".tmp"), f.path(lockFile)))
		f.wantPart("packages/installed", []string{"notes", "other"}[i%2])
	}
}
