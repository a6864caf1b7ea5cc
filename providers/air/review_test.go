package air

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/gittest"
)

// reviewed checks the totals and files of a review, and returns its diff.
func (f *fixture) reviewed(in args, want string) string {
	f.t.Helper()
	c := output[review](f, "review", in).Changes
	got := fmt.Sprintf("%d +%d -%d", c.FilesChanged, c.Insertions, c.Deletions)
	for _, file := range c.Files {
		got += ", " + file.Status + " " + file.Path
	}
	same(f.t, want, got)
	return c.Diff
}

func TestReviewKindsOfChange(t *testing.T) {
	f := sample(t, Options{})
	f.write(files{"old.txt": "1\n2\n3\n", "gone.txt": "x\n", "logo.png": "\x00a", "src/é 日本.txt": "a\n", "latin.txt": "a\n"})
	f.commit()
	same(t, "", f.reviewed(nil, "0 +0 -0"))

	f.git("mv", "old.txt", "nouveau é.txt")
	f.write(files{"--output=x": "staged\n"})
	f.git("add", "-A")
	f.remove("gone.txt")
	f.write(files{"logo.png": "\x00b", "src/é 日本.txt": "b\nc\n", "latin.txt": "caf\xe9\n", "untracked.txt": "u\n"})
	diff := f.reviewed(nil, "6 +4 -3, A --output=x, D gone.txt, M latin.txt, M logo.png, R100 nouveau é.txt, M src/é 日本.txt")
	contains(t, diff, "+staged\n", "rename to nouveau é.txt\n", "Binary files a/logo.png and b/logo.png differ\n", "+++ b/src/é 日本.txt", "+caf\uFFFD\n")

	f.reviewed(args{"files": []string{"--output=x", "gone.txt", f.path("src")}, "pr": true}, "3 +3 -2, A --output=x, D gone.txt, M src/é 日本.txt")
	f.reviewed(args{"files": []string{"*.txt", ":(top)src"}}, "0 +0 -0")
	for _, file := range []string{"../lib/a.go", f.home, "repos/lib/a.go", "repos/lib/gone/a.go"} {
		f.refused("review", args{"files": []string{"src", file}}, "files[1] must be inside the project")
	}
	f.refused("review", args{"files": strings.Fields(strings.Repeat("latin.txt ", 5000))}, "limit")
	f.refused("review", args{"focus": "style"}, "focus")
}

func TestReviewWithNoCommitYet(t *testing.T) {
	f := sample(t, Options{})
	t.Setenv("GIT_CEILING_DIRECTORIES", f.home)
	f.refused("review", nil, "not in a git work tree")
	gittest.Init(t, f.root)
	f.reviewed(nil, "0 +0 -0")
	f.write(files{"a.txt": "1\n"})
	f.git("add", "a.txt")
	f.write(files{"a.txt": "1\n2\n"})
	f.reviewed(nil, "1 +2 -0, A a.txt")
	f.refused("review", args{"pr": true}, "no commit yet")

	f.remove(configFile)
	same(t, nil, output[review](f, "review", nil).Context.Project)
}

func TestReviewOfABranch(t *testing.T) {
	f := sample(t, Options{})
	f.commit()
	f.git("branch", "topic")
	f.write(files{"main": "a file named like the branch\n"})
	f.commit()
	f.git("checkout", "-q", "topic")
	f.write(files{"b.txt": "1\n2\n"})
	f.commit()
	f.write(files{"b.txt": "1\n2\nnot committed\n"})

	f.reviewed(args{"pr": true}, "2 +2 -1, A b.txt, D main") // tip against tip
	f.reviewed(args{"pr": true, "base": "HEAD~1"}, "1 +2 -0, A b.txt")
	f.reviewed(args{"base": "gone"}, "1 +1 -0, M b.txt")
	f.refused("review", args{"pr": true, "base": "gone"}, `base "gone" is not`)
	f.refused("review", args{"pr": true, "base": "--output=x"}, `cannot start with "-"`)
}

func TestReviewStaysInsideTheProject(t *testing.T) {
	f := sample(t, Options{})
	f.write(files{"a.txt": "1\n"})
	gittest.Commit(t, f.home)
	f.write(files{"a.txt": "2\n", "../lib/a.go": "package lib\n"})
	f.reviewed(nil, "1 +1 -1, M a.txt")
}

func TestLargeReviewsAreCut(t *testing.T) {
	// Quotes and angle brackets grow the most when they are encoded.
	line := strings.Repeat(`<"é">`, 20) + "\n"
	for _, c := range []struct{ limit, lines int }{{20_000, 70}, {20_000, 5000}, {0, 17_000}} {
		f := sample(t, Options{MaxResultBytes: c.limit})
		f.write(files{"a.txt": "", "z.txt": "z\n"})
		f.commit()
		f.write(files{"a.txt": strings.Repeat(line, c.lines), "z.txt": ""})
		res := f.call("review", nil)
		got, limit := parse[review](t, embedded(res).Text).Changes, f.project.opts.MaxResultBytes
		same(t, fmt.Sprint(2, 2, c.lines, 1, true), fmt.Sprint(got.FilesChanged, len(got.Files), got.Insertions, got.Deletions, got.DiffTruncated))
		contains(t, text(res), "cut")
		if size := wireSize(res); size > limit || size < limit*8/10 || !strings.HasSuffix(got.Diff, "\n+"+line) {
			t.Errorf("%d bytes for a limit of %d", size, limit)
		}
	}
}

func TestReviewOfTooManyFiles(t *testing.T) {
	f := sample(t, Options{MaxResultBytes: 8000})
	f.write(files{".air/context/huge.md": strings.Repeat("x", 3000), ".air/context/latin.md": "caf\xe9"})
	f.commit()
	for i := range 200 {
		f.write(files{filepath.Join("src", fmt.Sprint(i)): "x\n"})
	}
	f.git("add", "-A")
	got := output[review](f, "review", nil)
	if c := got.Changes; c.FilesChanged != 200 || c.Insertions != 200 || !c.FilesTruncated || !c.DiffTruncated || len(c.Files) == 0 {
		t.Errorf("got %+v", c)
	}
	same(t, files{"style": "# Style\n"}, got.Context.Standards)
	contains(t, strings.Join(got.Context.SkippedStandards, "\n"), ".air/context/huge.md: too large", ".air/context/latin.md: line 1")
}

func TestOldReviewsAreDropped(t *testing.T) {
	f := sample(t, Options{MaxReviews: 2})
	f.commit()
	next := func() string { return embedded(f.call("review", nil)).URI }
	first, second := next(), next()
	dropped := f.watch(first)
	third := next()
	dropped()
	f.fails(first, "last 2 reviews")
	contains(t, f.Text(second), strings.TrimPrefix(second, "air://review/"))
	contains(t, strings.Join(f.listed(), " "), second, third)
}

func TestAReviewLeavesOutTheChangesToCredentialFiles(t *testing.T) {
	f := sample(t, Options{})
	f.write(files{"a.txt": "old\n", "dé ploy/id_rsa": "oldBytes\n", "prod.env": "COLOUR=oldBytes\n", "z.txt": "old\n"})
	gittest.Init(t, f.root)
	f.commit()
	f.write(files{"a.txt": "first\n", "dé ploy/id_rsa": "newBytes\n", "z.txt": "last\n"})
	f.remove("prod.env")
	diff := output[review](f, "review", nil).Changes.Diff
	contains(t, diff, "+first", "+last", "prod.env")
	if strings.Contains(diff, "Bytes") || strings.Count(diff, "left out") != 2 {
		t.Errorf("got %s", diff)
	}
}
