package mcpres_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// readAll returns the text of each file in the repository that has the ending.
func readAll(t *testing.T, ending string) map[string]string {
	texts := map[string]string{}
	err := filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains([]string{".git", "testdata", "demo"}, d.Name()):
			return filepath.SkipDir
		case !d.IsDir() && strings.HasSuffix(path, ending):
			data, err := os.ReadFile(path)
			texts[path] = string(data)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// eachBlock calls f with every fenced block of a language in the manual.
func eachBlock(t *testing.T, language string, f func(page, block string)) {
	fence := regexp.MustCompile("(?ms)^ *```" + language + "\n(.*?)^ *```")
	count := 0
	for page, text := range readAll(t, ".md") {
		for _, m := range fence.FindAllStringSubmatch(text, -1) {
			f(page, m[1])
			count++
		}
	}
	if count == 0 {
		t.Fatalf("the manual has no %s block", language)
	}
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Go code in the manual is taken from files that are compiled.
func TestDocsCodeIsCompiled(t *testing.T) {
	var sources []string
	for _, text := range readAll(t, ".go") {
		sources = append(sources, squeeze(text))
	}
	eachBlock(t, "go", func(page, block string) {
		excerpt := squeeze(block)
		if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
			t.Errorf("%s: this is in no Go file:\n%s", page, block)
		}
	})
}

func TestDocsCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	// Each "go run" takes far longer than the command itself, so it is built once.
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", bin, "./examples/mcpres").CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	eachBlock(t, "sh", func(page, block string) {
		// This test is a part of that command.
		script := regexp.MustCompile(`(?m)^go test \./\.\.\.( .*)?$`).ReplaceAllString(block, "")
		script = strings.ReplaceAll(script, "go run ./examples/mcpres ", "mcpres ")
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		if out, err := exec.CommandContext(ctx, "sh", "-ec", script).CombinedOutput(); err != nil {
			t.Errorf("%s: %v:\n%s\n%s", page, err, block, out)
		}
	})
}

func TestDocsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(?:#([^)]+))?\)`)
	punctuation := regexp.MustCompile(`[^\w\n# -]`)
	pages := readAll(t, ".md")
	for page, text := range pages {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(page), m[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(pages[target]), ""), " ", "-")
			if m[2] != "" && !strings.Contains(anchors, "#-"+m[2]+"\n") {
				t.Errorf("%s: %s has no heading %q", page, target, m[2])
			}
		}
	}
}
