package classify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

// folder makes the files in a list such as "a.py docs/ Gemfile=rails".
func folder(t *testing.T, list string) string {
	dir := t.TempDir()
	for file := range strings.FieldsSeq(list) {
		name, content, _ := strings.Cut(file, "=")
		gittest.Write(t, dir, map[string]string{name: strings.ReplaceAll(content, "·", " ")})
	}
	return dir
}

func check(t *testing.T, what, dir string, want Result) {
	t.Helper()
	got, err := Folder(t.Context(), dir, 100, func(int) {})
	if err != nil || !cmp.Equal(got, want, cmpopts.EquateApprox(0, 1e-12)) {
		t.Errorf("%s: %v, %v; want %v", what, got, err, want)
	}
}

func TestRules(t *testing.T) {
	for list, want := range map[string]Result{
		"":                                       {"library", "", 0},
		"go.mod":                                 {"library", "Go", 0},
		"a.go go.mod":                            {"library", "Go", 0.8},
		"a.go sub/go.mod":                        {"library", "Go", 0.6},
		"a.kt .git/x.rs node_modules/y/z.py":     {"library", "Python", 0.6},
		"a.sln A.PY":                             {"library", "C#", 0.6},
		"a.md":                                   {"documentation", "Markdown", 0.95},
		"README.md a.rb b.rb":                    {"documentation", "Ruby", 0.75},
		"README.md b.md a.rb b.rb c.rb":          {"library", "Ruby", 0.6}, // exactly 0.7
		"wiki/ a.php":                            {"documentation", "PHP", 0.95},
		"wiki a.php":                             {"library", "PHP", 0.6},
		"Dockerfile":                             {"library", "", 0.6},
		".github/workflows/ a.swift docs/":       {"service", "Swift", 15.0/36 + 0.4},
		"Procfile a.rb Gemfile=RAILS":            {"service", "Ruby/Rails", 0.95},
		"a.java pom.xml":                         {"library", "Java/Spring", 0.8},
		"a.ts package.json={}":                   {"library", "JavaScript/React", 0.8},
		`a.ts package.json={"bin":null}`:         {"library", "JavaScript/React", 0.6},
		"a.ts angular.json":                      {"library", "TypeScript/Angular", 0.6},
		"next.config.js":                         {"library", "JavaScript/Next.js", 0.6},
		"a.ts cdk.json package.json":             {"library", "JavaScript/Express/CDK", 0.8},
		"app.py":                                 {"library", "Python/CDK", 0.6},
		"manage.py requirements.txt=Flask":       {"library", "Python/Django", 0.6},
		"app.py manage.py pyproject.toml=flask":  {"library", "Python/Flask/CDK", 0.8},
		"app.py requirements.txt=mangum,fastapi": {"library", "Python/FastAPI/Lambda", 0.6},
		"setup.py=__name__·==·'__main__'":        {"library", "Python", 0.6},
		`setup.py a/b.py=__name__·==·"__main__"`: {"library", "Python", 0.8},
	} {
		check(t, list, folder(t, list), want)
	}
}

func TestOddFiles(t *testing.T) {
	dir := folder(t, "a.py")
	for name, content := range map[string][]byte{
		"UTF-16":  textenc.UTF16LE.Encode([]byte("flask\r\n")),
		"Latin-1": []byte("flask # caf\xe9\n"),
	} {
		gittest.Write(t, dir, map[string]string{"requirements.txt": string(content)})
		check(t, name, dir, Result{"library", "Python/Flask", 0.6})
	}
	check(t, "a file", filepath.Join(dir, "a.py"), Nothing)
	if _, err := Folder(t.Context(), filepath.Join(dir, "gone"), 100, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder: %v", err)
	}

	dir = folder(t, "a.go")
	if err := errors.Join(os.Symlink(".", filepath.Join(dir, "loop")), os.Symlink(folder(t, "b.py"), filepath.Join(dir, "out"))); err != nil {
		t.Skip(err)
	}
	check(t, "linked folders", dir, Result{"library", "Go", 0.6})
}

func TestOneWalkThatCanBeCancelled(t *testing.T) {
	var list strings.Builder
	for i := range 20 {
		fmt.Fprintf(&list, "d%d/a.go ", i)
	}
	dir, seen := folder(t, list.String()), 0
	if _, err := Folder(t.Context(), dir, 100, func(n int) { seen = n }); err != nil || seen != 40 {
		t.Errorf("saw %d entries of 40: %v", seen, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Folder(ctx, dir, 100, func(n int) { seen = n; cancel() }); !errors.Is(err, context.Canceled) || seen != 20 {
		t.Errorf("cancelled after 20 entries, saw %d: %v", seen, err)
	}
}
