package ignore

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/providers/internal/confine"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		name := filepath.Join(dir, pair[0])
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(pair[1]), 0o600))
	}
	return dir
}

func open(t testing.TB, dir string) *confine.Root {
	root, err := confine.Open(dir)
	must(t, err)
	t.Cleanup(func() { root.Close() })
	return root.Visible()
}

func walked(t testing.TB, root *confine.Root, prefix string) (names []string) {
	must(t, Walk(t.Context(), root, prefix, func(e confine.Entry) error {
		if !e.IsDir() {
			names = append(names, e.Path)
		}
		return nil
	}))
	return names
}

var (
	sampleNames = []string{"a", "b", "ab", "a.c", "b.log", "a b", "c ", "#x", "!x", "[a]", "]", "a-", "é", "B", "7", "{a,b}", "*"}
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

func growTree(t *testing.T, r *rand.Rand, dir string, depth int) {
	write(t, dir, ignoreFile, randomRules(r))
	for _, name := range sampleNames {
		switch n := r.IntN(len(sampleNames)); {
		case depth > 0 && n < 2+3*strings.Count("ab", name):
			growTree(t, r, filepath.Join(dir, name), depth-1)
		case n < 9:
			write(t, dir, name, "")
		}
	}
}

func TestAgainstGit(t *testing.T) {
	trees := 12
	if _, err := fmt.Sscan(os.Getenv("IGNORE_TREES"), &trees); err == nil {
		t.Log(trees, "trees")
	}
	total, ignored := 0, 0
	for seed := range uint64(trees) {
		r, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		git := func(stdin string, args ...string) string {
			cmd := exec.Command("git", append([]string{"-c", "core.excludesFile=", "-c", "core.ignoreCase=false"}, args...)...)
			cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
			out, err := cmd.Output()
			if cmd.ProcessState.ExitCode() != 1 { // which says that nothing is ignored
				must(t, err)
			}
			return string(out)
		}
		git("", "init", "-q", "--template=")
		write(t, dir, excludeFile, randomRules(r))
		growTree(t, r, dir, 3)

		root := open(t, dir)
		var names []string
		byEntry, isDir := map[string]bool{}, map[string]bool{}
		m := New(root)
		must(t, root.Walk(t.Context(), "", func(e confine.Entry) error {
			names = append(names, e.Path)
			byEntry[e.Path], isDir[e.Path] = m.IgnoredEntry(e), e.IsDir()
			return nil
		}))
		byGit := strings.Split(git(strings.Join(names, "\x00"), "check-ignore", "-z", "--stdin"), "\x00")
		var kept []string
		m = New(root)
		for _, name := range names {
			want := slices.Contains(byGit, name)
			if byName := m.Ignored(name, isDir[name]); byName != want || byEntry[name] != want {
				t.Fatalf("seed %d: %q: ignored by name %v, by entry %v, by git %v\n%s", seed, name, byName, byEntry[name], want, git("", "check-ignore", "-v", "-n", name))
			}
			if !want && !isDir[name] {
				kept = append(kept, name)
			}
		}
		if diff := cmp.Diff(kept, walked(t, root, "")); diff != "" {
			t.Fatalf("seed %d (-git +walked):\n%s", seed, diff)
		}
		total, ignored = total+len(names), ignored+len(byGit)-1
	}
	t.Logf("%d paths, %d ignored", total, ignored)
	if ignored < total/10 || ignored > total*9/10 {
		t.Error("the trees are too one-sided to show much")
	}
}

func TestToolFolders(t *testing.T) {
	root := open(t, write(t, t.TempDir(),
		"web/node_modules/x/a.js", "", "py/pyvenv.cfg", "", "py/lib/a.py", "", "conda/conda-meta/h", "",
		"env/settings.py", "", "venv/__init__.py", "",
		ignoreFile, "*.gen\n!node_modules\n", "a.gen", "",
		"sub/"+excludeFile, "b\n", "sub/a.gen", "", "sub/b", ""))
	if diff := cmp.Diff([]string{"env/settings.py", "sub/a.gen", "venv/__init__.py"}, walked(t, root, "")); diff != "" {
		t.Error(diff)
	}
	for _, prefix := range []string{"py/", "py/lib/a", "web/node_modules/x/", "../", "/", "./"} {
		if got := walked(t, root, prefix); got != nil {
			t.Errorf("%s: walked %q", prefix, got)
		}
	}
}

func TestSavedForms(t *testing.T) {
	for name, text := range map[string]string{
		"mark": "\uFEFFa\n", "CRLF": "a\r\n", "no line end": "a", "UTF-16": "\xff\xfea\x00\r\x00\n\x00", "Latin-1": "# caf\xe9\na\n",
	} {
		root := confine.FromFS(fstest.MapFS{ignoreFile: {Data: []byte(text)}, "a": {}, "b": {}}).Visible()
		if got := walked(t, root, ""); !slices.Equal(got, []string{"b"}) {
			t.Errorf("%s: walked %q", name, got)
		}
	}
}

type spyFS struct {
	fs.FS
	opened *[]string
}

func (s spyFS) Open(name string) (fs.File, error) {
	*s.opened = append(*s.opened, name)
	return s.FS.Open(name)
}

func TestIgnoredFolderIsNotRead(t *testing.T) {
	var opened []string
	walked(t, confine.FromFS(spyFS{fstest.MapFS{ignoreFile: {Data: []byte("out/")}, "out/a": {}, "src/a": {}}, &opened}), "")
	if slices.Contains(opened, "out") || !slices.Contains(opened, "src") {
		t.Errorf("opened %q", opened)
	}
}

func TestCredentials(t *testing.T) {
	for _, name := range strings.Fields("id_rsa a/id_ed25519_work tls.KEY c.pem credentials.json .ssh/config client_secret_1.json a.tfstate .npmrc") {
		if !IsCredential(name) {
			t.Errorf("%s is served", name)
		}
	}
	for _, name := range strings.Fields("id_rsa.pub key.go keys.json credentials.go credentials/doc.md pem/a.go client_secret.py monkey") {
		if IsCredential(name) {
			t.Errorf("%s is hidden", name)
		}
	}
}

func TestWatchTree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	var calls atomic.Int64
	must(t, Tree{Dir: dir, Hides: confine.Hidden}.Watch(t.Context(), func() { calls.Add(1) }))
	announces := func(what string, change func()) {
		t.Helper()
		before := calls.Load()
		change()
		for deadline := time.Now().Add(20 * time.Second); calls.Load() == before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("no call after", what)
			}
		}
	}
	staged := write(t, t.TempDir(), ignoreFile, "out/\n*.log\n", "a", "", "out/a", "", "x/a", "")
	announces("making the root", func() { must(t, os.Rename(staged, dir)) })

	// This follows a change of one step, so that no call can be left over from it.
	before := calls.Load()
	write(t, dir, "a", "written", "out/b", "", "x/b.log", "", ".swap", "", "node_modules/a", "")
	time.Sleep(600 * time.Millisecond)
	if calls.Load() != before {
		t.Error("a call, although the tree has the same files")
	}
	announces("a file in new folders", func() { write(t, dir, "new/y/z", "") })
	announces("a removal", func() { must(t, os.Remove(filepath.Join(dir, "new/y/z"))) })
	announces("a change of rules", func() { write(t, dir, ignoreFile, "*.log\n") })
}

func TestWatchIsBounded(t *testing.T) {
	dir := write(t, t.TempDir(), "node_modules/x/a", "")
	for i := range maxWatchedFolders + 10 {
		must(t, os.Mkdir(filepath.Join(dir, fmt.Sprint("p", i)), 0o700))
	}
	_, folders, _ := Tree{Dir: dir}.survey(t.Context())
	if len(folders) != maxWatchedFolders || slices.Contains(folders, "node_modules") {
		t.Errorf("%d folders, from %q", len(folders), folders[:3])
	}
}

func FuzzPattern(f *testing.F) {
	for _, glob := range sampleGlobs {
		f.Add("!/a/**/"+glob+"/", "a/b/c")
	}
	f.Fuzz(func(t *testing.T, rules, name string) {
		for _, p := range parse(rules) {
			if p.matches(name, filepath.Base(name), false) && !p.matches(name, filepath.Base(name), true) {
				t.Errorf("%q matches %q as a file but not as a folder", rules, name)
			}
		}
	})
}
