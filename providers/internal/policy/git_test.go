package policy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/internal/confine"
)

var (
	sampleNames = []string{"a", "b", "ab", "a.c", "b.log", "a b", "c ", "#x", "!x", "[a]", "]", "a-", "é", "B", "7", ".d", "A", "{a,b}", "*"}
	sampleGlobs = []string{
		"*", "**", "***", "?", "??", "a*", "*b", "*.log", "*.*", "a**", "**b", "[ab]", "[!a]", "[^a]*", "[a-c]?", "[]]", "[!]]", "a[-]", "a[x-]",
		"[b-a]", "[[:upper:]]", "[[:digit:]a]", "[[:nope:]]", "[[:punct:]]*", "[a", `\#x`, `\!x`, `\[a\]`, `c\ `, `\*`, `[\]]`, "[é]?", "",
	}
)

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }

func randomRules(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(6) {
		var elems []string
		for range 1 + r.IntN(3)*r.IntN(2) {
			elems = append(elems, pick(r, []string{pick(r, sampleNames), pick(r, sampleGlobs), pick(r, sampleNames[:3]), pick(r, sampleGlobs[:2])}))
		}
		line := strings.Join(elems, "/")
		// Some versions of git take the ** of a**/b for a whole element.
		if strings.Contains(line, "a**") && len(elems) > 1 {
			continue
		}
		start := pick(r, []string{"", "", "", "!", "!", "/", "!/"})
		if strings.Contains(line, "a**") {
			start = ""
		}
		text.WriteString(start + line + pick(r, []string{"", "", "", "/", "  "}) + pick(r, []string{"\n", "\n", "\r\n"}))
	}
	return text.String()
}

// growTree returns random files under prefix, with random rules in each folder.
func growTree(r *rand.Rand, prefix string, depth int) files {
	tree := files{prefix + ".gitignore": randomRules(r)}
	for _, name := range sampleNames {
		switch n := r.IntN(len(sampleNames)); {
		case depth > 0 && n < 2+3*strings.Count("ab.d", name):
			maps.Copy(tree, growTree(r, prefix+name+"/", depth-1))
		case n < 9:
			tree[prefix+name] = ""
		}
	}
	return tree
}

// growRepository makes a repository that tracks some of its files, whatever its
// rules say.
func growRepository(t *testing.T, r *rand.Rand, dir string, depth int) {
	tree := growTree(r, "", depth)
	gittest.Write(t, dir, tree)
	gittest.Init(t, dir)
	excludes := filepath.Join(write(t, files{"rules": randomRules(r)}), "rules")
	gittest.Git(t, dir, "config", "core.excludesFile", excludes)
	gittest.Write(t, dir, files{".git/info/exclude": randomRules(r)})
	add := []string{"--literal-pathspecs", "add", "-f", "--"}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		// Git cannot keep names apart that differ in case, if it is told to ignore that.
		if r.IntN(6) == 0 && name == strings.ToLower(name) {
			add = append(add, name)
		}
	}
	gittest.Git(t, dir, add...)
	gittest.Git(t, dir, "commit", "-q", "--allow-empty", "-m", "Start")
}

// byGit returns what should be served from dir: what git tracks, and what it
// would add but for names with a dot. It goes into submodules.
func byGit(t *testing.T, dir string) (served []string) {
	list := func(option ...string) []string {
		out := gittest.Git(t, dir, append([]string{"ls-files", "-z"}, option...)...)
		return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
	}
	untracked := slices.DeleteFunc(list("--others", "--exclude-standard"), func(name string) bool { return strings.Contains("/"+name, "/.") })
	for _, name := range append(list("--cached"), untracked...) {
		if !check.Value(os.Stat(filepath.Join(dir, name))).IsDir() {
			served = append(served, name)
			continue
		}
		for _, inner := range byGit(t, filepath.Join(dir, name)) {
			served = append(served, path.Join(name, inner))
		}
	}
	slices.Sort(served)
	return served
}

// wantAsGit checks a walk of dir, and a look-up of each file that is there.
func wantAsGit(t *testing.T, dir string) (served, all int) {
	t.Helper()
	want, folder := byGit(t, dir), confine.Folder{Dir: dir}
	if diff := cmp.Diff(want, walk(t, folder)); diff != "" {
		t.Fatalf("%s (-git +walked):\n%s", dir, diff)
	}
	root := open(t, folder)
	check.Must(t, filepath.WalkDir(dir, func(file string, e os.DirEntry, err error) error {
		if err != nil || e.IsDir() && e.Name() != ".git" {
			return err
		}
		if e.IsDir() {
			return filepath.SkipDir
		}
		all++
		name := filepath.ToSlash(check.Value(filepath.Rel(dir, file)))
		if _, err := root.Stat(name); (err == nil) != slices.Contains(want, name) {
			t.Errorf("%s: git and a look-up differ: %v", file, err)
		}
		return nil
	}))
	return len(want), all
}

func TestAgreesWithGit(t *testing.T) {
	seeds := 6
	if n, err := strconv.Atoi(os.Getenv("POLICY_SEEDS")); err == nil {
		seeds = n
	}
	var served, all, subfolders int
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, top := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			dir, linked, library := filepath.Join(top, "main"), filepath.Join(top, "linked"), filepath.Join(top, "library")
			growRepository(t, r, dir, 3)
			growRepository(t, r, library, 1)
			gittest.Git(t, dir, "worktree", "add", "-q", linked)
			gittest.Write(t, linked, files{"new/a": "", "new/b.log": "", "new/.d": "", "new/.gitignore": randomRules(r)})
			gittest.Git(t, dir, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "-f", library, "deps/sub")
			gittest.Write(t, dir, growTree(r, "deps/sub/new/", 1))
			growRepository(t, r, filepath.Join(dir, "nested"), 1)
			if seed%3 == 2 {
				ignoreCase(t, dir)
			}

			folders := []string{dir, linked, filepath.Join(dir, "deps/sub")}
			// A folder that is ignored as a whole is served all the same, unlike in git.
			for _, name := range sampleNames {
				info, err := os.Stat(filepath.Join(dir, name))
				if err == nil && info.IsDir() && !isIgnored(t, dir, name) {
					folders = append(folders, filepath.Join(dir, name))
					subfolders++
				}
			}
			for _, folder := range folders {
				n, of := wantAsGit(t, folder)
				served, all = served+n, all+of
			}
		})
	}
	t.Logf("%d of %d files are served; %d subfolders were roots", served, all, subfolders)
	if served < all/10 || served > all*9/10 || subfolders == 0 {
		t.Error("the trees are too one-sided to show much")
	}
}

// ignoreCase sets core.ignoreCase, and removes the names that would then be twins.
func ignoreCase(t *testing.T, dir string) {
	gittest.Git(t, dir, "config", "core.ignoreCase", "true")
	check.Must(t, filepath.WalkDir(dir, func(file string, e os.DirEntry, err error) error {
		if err != nil || e.Name() != "A" && e.Name() != "B" {
			return err
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(file), strings.ToLower(e.Name()))); err != nil {
			return nil //nolint:nilerr // it has no twin
		}
		check.Must(t, os.RemoveAll(file))
		if e.IsDir() {
			return filepath.SkipDir
		}
		return nil
	}))
}

func isIgnored(t *testing.T, dir, name string) bool {
	cmd := exec.CommandContext(t.Context(), "git", "check-ignore", "-q", "--no-index", "./"+name)
	cmd.Dir = dir
	return cmd.Run() == nil
}
