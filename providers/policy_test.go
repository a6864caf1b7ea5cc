package providers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// openers reach a file's content or a folder's names without the policy.
var openers = []string{
	"os.DirFS", "os.Open", "os.OpenFile", "os.OpenInRoot", "os.OpenRoot", "os.ReadDir", "os.ReadFile",
	"filepath.Glob", "filepath.Walk", "filepath.WalkDir", "ioutil.ReadDir", "ioutil.ReadFile", "parser.ParseDir",
	"syscall.Open", "unix.Open", "unix.Openat", "confine.ReadPath",
}

// mayOpen has the packages and files that use openers, and why that is safe.
var mayOpen = map[string]string{
	"internal/confine":         "it applies the policy",
	"internal/policy":          "it reads git's rules",
	"internal/git":             "it copies git's index",
	"internal/watch":           "it polls folders, and serves nothing",
	"aam/files.go":             "it reads the user's own settings",
	"deps/project.go":          "it reads the user's own settings",
	"air/internal/classify":    "it looks for signs of a kind of project, and serves nothing",
	"air/internal/store":       "it writes AIR's files",
	"jinja/internal/jinjatest": "it is for tests",
}

func TestProvidersOpenFilesOnlyThroughThePolicy(t *testing.T) {
	used := map[string]bool{}
	check.Must(t, filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		file = filepath.ToSlash(file)
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") || strings.Contains(file, "/testdata/") {
			return err
		}
		for _, opener := range openersIn(file) {
			used[file], used[path.Dir(file)] = true, true
			if mayOpen[file] == "" && mayOpen[path.Dir(file)] == "" {
				t.Errorf("%s uses %s: open a user's files through kit.Folder or confine.Folder", file, opener)
			}
		}
		return nil
	}))
	for name := range mayOpen {
		if !used[name] {
			t.Errorf("%s no longer needs its exception", name)
		}
	}
}

func openersIn(file string) (found []string) {
	tree := check.Value(parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution))
	for node := range ast.Preorder(tree) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if pkg, ok := selector.X.(*ast.Ident); ok && slices.Contains(openers, pkg.Name+"."+selector.Sel.Name) {
				found = append(found, pkg.Name+"."+selector.Sel.Name)
			}
		}
	}
	return found
}
