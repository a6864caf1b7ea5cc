package policy_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
)

// TestMain keeps the user's own git settings out of the tests.
func TestMain(m *testing.M) {
	home := check.Value(os.MkdirTemp("", "home"))
	defer os.RemoveAll(home)
	for key, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(key, value) // The names are valid.
	}
	m.Run()
}

type files = map[string]string

func write(t testing.TB, tree files) string {
	dir := t.TempDir()
	gittest.Write(t, dir, tree)
	return dir
}

// touch makes a folder with a .gitignore, and empty files of the names.
func touch(t testing.TB, rules, names string) string {
	tree := files{".gitignore": rules}
	for name := range strings.FieldsSeq(names) {
		tree[name] = ""
	}
	return write(t, tree)
}

func open(t testing.TB, folder confine.Folder) *confine.Root {
	root := check.Value(folder.Open(t.Context()))
	t.Cleanup(func() { root.Close() })
	return root
}

func walk(t testing.TB, folder confine.Folder) (names []string) {
	t.Helper()
	check.Must(t, open(t, folder).Walk(t.Context(), "", func(e confine.Entry) error {
		if !e.IsDir() {
			names = append(names, e.Path)
		}
		return nil
	}))
	slices.Sort(names)
	return names
}

// wantServed checks both a walk and a read of each name.
func wantServed(t testing.TB, folder confine.Folder, want string) {
	t.Helper()
	if got := strings.Join(walk(t, folder), " "); got != want {
		t.Errorf("%+v:\n got %s\nwant %s", folder.Policy, got, want)
	}
	for name := range strings.FieldsSeq(want) {
		if _, err := open(t, folder).Read(t.Context(), name, 0); err != nil {
			t.Error(err)
		}
	}
}

// refusal returns the words that name is refused with, or "".
func refusal(t testing.TB, folder confine.Folder, name string) string {
	var why *policy.Refusal
	if _, err := open(t, folder).Stat(name); errors.As(err, &why) {
		return why.Error()
	}
	return ""
}

func TestLoosening(t *testing.T) {
	dir := touch(t, "logs/\n*.tmp\n", "a a.tmp .dot .env .ssh/config .git/config logs/x.log logs/y.txt node_modules/p/z.log py/pyvenv.cfg venv/v")
	for want, opts := range map[string]policy.Options{
		"a venv/v": {},
		"a a.tmp logs/x.log logs/y.txt node_modules/p/z.log py/pyvenv.cfg venv/v": {ShowIgnored: true},
		".dot .gitignore a venv/v":                       {Hidden: true},
		"a logs/x.log venv/v":                            {Include: []string{"*.log"}},
		"a logs/x.log logs/y.txt venv/v":                 {Include: []string{"./logs/**"}},
		"a logs/y.txt venv/v":                            {Include: []string{"logs", "!*.log"}},
		".env .git/config a node_modules/p/z.log venv/v": {Include: []string{".env", ".git/config", "node_modules/p"}},
	} {
		wantServed(t, confine.Folder{Dir: dir, Policy: opts}, want)
		wantServed(t, confine.Folder{FS: os.DirFS(dir), Policy: opts}, want)
	}
}

func TestRefusalsDoNotTellWhatExists(t *testing.T) {
	const rules = "build/\n*.tmp\n"
	names := files{
		"build": "-hide-ignored=false", "build/x/y": "-hide-ignored=false", "s/a.tmp": "git's ignore rules", "build/id_rsa": "credential file",
		".cache/x": "-hidden", "s/.env": "-include", "s/.git/config": "git's own folder", "node_modules/p/a": "node_modules", "s/.ssh": "credential",
	}
	full := confine.Folder{Dir: touch(t, rules, "build/x/y s/a.tmp build/id_rsa .cache/x s/.env s/.git/config node_modules/p/a s/.ssh/config")}
	empty := confine.Folder{Dir: touch(t, rules, "")}
	for name, want := range names {
		if got := refusal(t, full, name); !strings.Contains(got, want) || got != refusal(t, empty, name) {
			t.Errorf("%s: got %q, and if it is missing %q; want both with %q", name, got, refusal(t, empty, name), want)
		}
	}
	if _, err := open(t, full).Stat("s/none"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file that would be served: %v", err)
	}
}

func TestAWalkSaysWhatItPassedOver(t *testing.T) {
	root := open(t, confine.Folder{Dir: touch(t, "out/\n", "a out/a s/tls.key .git/HEAD")})
	kinds := map[string]bool{}
	root.Refused = func(_ string, _ bool, why *policy.Refusal) { kinds[why.Kind()] = true }
	check.Must(t, root.Walk(t.Context(), "", func(confine.Entry) error { return nil }))
	want := []string{
		"credential files (-include serves them)", "files that git ignores (-hide-ignored=false serves them)",
		"untracked files and folders whose names start with a dot (-hidden serves them)",
	}
	if got := slices.Sorted(maps.Keys(kinds)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func link(t *testing.T, dir string, links files) {
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
}

func TestALinkShowsNothingThatIsRefused(t *testing.T) {
	dir := touch(t, "out/\n/s/local\n", "a .env out/a s/local")
	link(t, dir, files{"env": ".env", "o": "out", "oa": "out/a", "t": "s", ".via": "a", "via": ".via", "good": "a", "package.json": "s/local"})
	folder := confine.Folder{Dir: dir, Own: []string{"package.json"}}
	wantServed(t, folder, "a good")
	for _, name := range []string{"env", "o/a", "oa", "t/local", "t/../out/a", "via", "package.json"} {
		if refusal(t, folder, name) == "" {
			t.Errorf("%s is not refused", name)
		}
	}
}

func TestOwnFiles(t *testing.T) {
	dir := touch(t, ".tool/**\n*.local\ndist\nlock\n", `.npmrc lock .tool/other .tool/own/a .tool/own/a.local .tool/own/.dot .tool/own/id_rsa
		node_modules/.pnpm/p@1/node_modules/p/dist/a.js node_modules/.pnpm/p@1/node_modules/p/.env work/dist/a.js work/b.js`)
	link(t, dir, files{"node_modules/p": ".pnpm/p@1/node_modules/p", "node_modules/work": "../work"})
	folder := confine.Folder{Dir: dir, Own: []string{".npmrc", "lock", ".tool/own", "node_modules"}}
	wantServed(t, folder, ".npmrc .tool/own/a lock node_modules/.pnpm/p@1/node_modules/p/dist/a.js work/b.js")
	if refusal(t, folder, "node_modules/p/dist/a.js") != "" || refusal(t, folder, "node_modules/work/dist/a.js") == "" {
		t.Error("git's rules are for the project's own packages, and not for installed ones")
	}
}

func TestARootThatIsIgnoredAsAWhole(t *testing.T) {
	for _, rules := range []string{"out/\n*.local\n", "*\n*.local\n"} {
		dir := touch(t, rules, "out/site/a out/site/s/b out/site/a.local")
		gittest.Init(t, dir)
		wantServed(t, confine.Folder{Dir: filepath.Join(dir, "out/site")}, "a s/b")
	}
}

// Each change counts at once, although the answer before it was kept.
func TestChangesCountAtOnce(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	dir := touch(t, "", "a b c d .dot")
	folder := confine.Folder{Dir: dir}
	after := func(want string, change func()) {
		t.Helper()
		time.Sleep(60 * time.Millisecond) // so that the files' stamps have settled
		walk(t, folder)
		change()
		wantServed(t, folder, want)
	}
	after("a b c d", func() { gittest.Write(t, dir, files{".git/": ""}) })
	after("a b c d", func() { gittest.Init(t, dir) })
	after("a b c d e", func() { gittest.Write(t, dir, files{"e": ""}) })
	after(".dot a b c d e", func() { gittest.Git(t, dir, "add", ".dot") })
	after(".dot b c d e", func() { gittest.Write(t, dir, files{".gitignore": "a\nD\n"}) })
	after(".dot c d e", func() { gittest.Write(t, home, files{".config/git/ignore": "b\n"}) })
	after(".dot b d e", func() {
		gittest.Write(t, home, files{".gitconfig": "[core]\nexcludesFile = ~/rules\n", "rules": "c\n"})
	})
	after(".dot b e", func() { gittest.Git(t, dir, "config", "core.ignoreCase", "true") })
	after("b e", func() { gittest.Git(t, dir, "rm", "-q", "--cached", ".dot") })
}

func TestRulesThatCannotBeReadHideTheFolder(t *testing.T) {
	for cause, spoil := range map[string]func(t *testing.T, dir string){
		"git is not installed":           func(t *testing.T, _ string) { t.Setenv("PATH", t.TempDir()) },
		"cannot read its configuration":  func(t *testing.T, dir string) { gittest.Write(t, dir, files{".git/config": "[broken"}) },
		"larger than the limit of 4 MiB": func(t *testing.T, dir string) { check.Must(t, os.Truncate(filepath.Join(dir, ".gitignore"), 5<<20)) },
	} {
		t.Run(cause, func(t *testing.T) {
			dir := touch(t, "", "a s/b go.mod")
			gittest.Init(t, dir)
			spoil(t, dir)
			folder := confine.Folder{Dir: dir}
			_, err := open(t, folder).List(".")
			for _, got := range []string{fmt.Sprint(err), refusal(t, folder, "a"), refusal(t, folder, "s/b")} {
				if !strings.Contains(got, cause) || strings.Contains(got, dir) {
					t.Errorf("got %q", got)
				}
			}
			if got := refusal(t, confine.Folder{Dir: dir, Own: []string{"go.mod"}}, "go.mod"); got != "" {
				t.Errorf("a group's own file: %s", got)
			}
			wantServed(t, confine.Folder{Dir: dir, Policy: policy.Options{ShowIgnored: true}}, "a go.mod s/b")
		})
	}
}

func TestARepositorysConfigRunsNothing(t *testing.T) {
	dir := touch(t, "", ".dot")
	gittest.Commit(t, dir)
	mark := filepath.Join(t.TempDir(), "ran")
	gittest.Git(t, dir, "config", "core.fsmonitor", "touch '"+filepath.ToSlash(mark)+"'; false")
	wantServed(t, confine.Folder{Dir: dir}, ".dot .gitignore")
	if _, err := os.Stat(mark); err == nil {
		t.Error("the monitor ran")
	}
	gittest.Git(t, dir, "ls-files")
	if _, err := os.Stat(mark); err != nil {
		t.Error("plain git does not run the monitor either, so this shows nothing")
	}
}

func TestRulesAsSaved(t *testing.T) {
	for _, text := range []string{"\uFEFFa\n", "a\r\n", "a", "\xff\xfea\x00\r\x00\n\x00", "# caf\xe9\na\n"} {
		wantServed(t, confine.Folder{FS: fstest.MapFS{".gitignore": {Data: []byte(text)}, "a": {}, "b": {}}}, "b")
	}
}

// A line of one letter costs the most for its size.
func TestReadsShareALargeIgnoreFile(t *testing.T) {
	folder := confine.Folder{Dir: touch(t, strings.Repeat("x\n", 1<<20), "a x")}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var reads sync.WaitGroup
	for range 64 {
		reads.Go(func() {
			if refusal(t, folder, "a") != "" || refusal(t, folder, "x") == "" {
				t.Error("the rules were not applied")
			}
		})
	}
	reads.Wait()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 768<<20 {
		t.Errorf("the reads took %d MiB", used>>20)
	} else {
		t.Logf("%d MiB in all", used>>20)
	}
}

// BenchmarkRead reads a file of the repository at POLICY_DIR, or else of a small one.
func BenchmarkRead(b *testing.B) {
	dir, names := os.Getenv("POLICY_DIR"), strings.Fields(os.Getenv("POLICY_FILES"))
	if dir == "" {
		dir, names = touch(b, "*.log\nout/\n", "a/b/c.go .github/ci.yml"), []string{"a/b/c.go", ".github/ci.yml"}
		gittest.Commit(b, dir)
		time.Sleep(60 * time.Millisecond) // so that the files' stamps have settled
	}
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				root := check.Value(confine.Folder{Dir: dir}.Open(b.Context()))
				check.Value(root.Read(b.Context(), name, 0))
				root.Close()
			}
		})
	}
}
