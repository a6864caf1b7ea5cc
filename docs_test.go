package mcpres_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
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

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Go code in the manual is taken from files that are compiled.
func TestDocsCodeIsCompiled(t *testing.T) {
	var sources []string
	for _, text := range readAll(t, ".go") {
		sources = append(sources, squeeze(text))
	}
	fence := regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	count := 0
	for page, text := range readAll(t, ".md") {
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			count++
			excerpt := squeeze(block[1])
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
				t.Errorf("%s: this is in no Go file:\n%s", page, block[1])
			}
		}
	}
	if count == 0 {
		t.Fatal("the manual has no Go code")
	}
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
