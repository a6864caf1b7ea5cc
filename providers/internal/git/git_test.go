package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
)

// The tools' tests cover the kinds of change; these cover how git is run.

func changed(t *testing.T) string {
	dir := t.TempDir()
	gittest.Write(t, dir, map[string]string{"a.txt": "one\n", "same.bin": "\x00"})
	gittest.Commit(t, dir)
	gittest.Write(t, dir, map[string]string{"a.txt": "two\n"})
	touch(t, filepath.Join(dir, "same.bin"))
	return dir
}

func touch(t *testing.T, name string) {
	if past := time.Now().Add(-time.Hour); os.Chtimes(name, past, past) != nil {
		t.Fatal("cannot touch", name)
	}
}

func wantOneChange(t *testing.T, dir string) {
	t.Helper()
	got, err := Diff(t.Context(), dir, Query{MaxTextBytes: 1000})
	want := &Changes{
		Files: []File{{"a.txt", "M"}}, Insertions: 1, Deletions: 1,
		Text: "diff --git a/a.txt b/a.txt\nindex 5626abf..f719efd 100644\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(err, diff)
	}
	// Listing runs under the real config, so each test of a diff holds for it too.
	if tracked := check.Value(check.Value(Open(t.Context(), dir)).Tracked(t.Context())); !strings.Contains(string(tracked), "a.txt\x00") {
		t.Errorf("git tracks %q", tracked)
	}
}

// tracer returns a program that passes its input on, and a function that
// tells whether it has run since the last call.
func tracer(t *testing.T, path string) (program string, ran func() bool) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	mark := filepath.Join(t.TempDir(), "ran")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n: > '"+mark+"'\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path, func() bool { return os.Remove(mark) == nil }
}

func plainDiff(t *testing.T, dir string, args ...string) {
	r := &runner{dir: dir, env: os.Environ()}
	_, _ = r.output(t.Context(), append([]string{"diff"}, args...)...) // the tracer makes it fail
}

func TestConfigStartsNoProgram(t *testing.T) {
	for key, attribute := range map[string]string{
		"core.fsmonitor": "", "diff.external": "", "core.hooksPath": "",
		"diff.x.command": "diff=x", "diff.x.textconv": "diff=x",
		"filter.x.clean": "filter=x", "filter.x.process": "filter=x", "filter.X=y.z.clean": "filter=X=y.z",
	} {
		t.Run(key, func(t *testing.T) {
			dir := changed(t)
			program, ran := tracer(t, filepath.Join(t.TempDir(), "post-index-change"))
			if key == "core.hooksPath" {
				program = filepath.Dir(program)
			}
			// An included file counts as much as the config itself.
			gittest.Git(t, dir, "config", "--file", ".git/more", key, program)
			gittest.Git(t, dir, "config", "include.path", "more")
			gittest.Git(t, dir, "config", "filter.x.required", "true")
			gittest.Write(t, dir, map[string]string{".git/info/attributes": "*.txt " + attribute + "\n"})

			wantOneChange(t, dir)
			if ran() {
				t.Error("the program ran")
			}
			plainDiff(t, dir, "HEAD")
			if !ran() {
				t.Error("a plain git diff does not run the program either, so this tests nothing")
			}
		})
	}
}

// Since 2.54, git runs the hooks that a config names. With GIT_HAS_CONFIG_HOOKS
// set, an older git fails this test and does not skip it.
func TestConfigHookStartsNoProgram(t *testing.T) {
	dir := changed(t)
	program, ran := tracer(t, filepath.Join(t.TempDir(), "hook"))
	gittest.Git(t, dir, "config", "hook.x.command", program)
	gittest.Git(t, dir, "config", "hook.x.event", "post-index-change")

	wantOneChange(t, dir)
	if ran() {
		t.Error("the hook ran")
	}
	plainDiff(t, dir, "HEAD")
	switch {
	case ran():
	case os.Getenv("GIT_HAS_CONFIG_HOOKS") != "":
		t.Error("a plain git diff does not run the hook either, so this tests nothing")
	default:
		t.Skip("this git has no hooks in its config")
	}
}

func TestUsersConfigStartsNoProgram(t *testing.T) {
	dir, home := changed(t), t.TempDir()
	program, ran := tracer(t, filepath.Join(t.TempDir(), "filter"))
	gittest.Git(t, dir, "config", "--file", filepath.Join(home, ".gitconfig"), "filter.x.clean", program)
	gittest.Write(t, dir, map[string]string{".git/info/attributes": "*.txt filter=x\n"})
	t.Setenv("HOME", home)

	wantOneChange(t, dir)
	if ran() {
		t.Error("the program ran")
	}
	plainDiff(t, dir, "HEAD")
	if !ran() {
		t.Error("a plain git diff does not run the program either, so this tests nothing")
	}
}

// The isolated repository must see the work tree as the real one does.
func TestAgreesWithPlainGit(t *testing.T) {
	for name, setUp := range map[string][][]string{
		"sha256":      {{"init", "-q", "--object-format=sha256"}},
		"split index": {{"init", "-q"}, {"config", "core.splitIndex", "true"}},
		"line ends":   {{"init", "-q"}, {"config", "core.autocrlf", "true"}, {"config", "core.safecrlf", "false"}},
		"context":     {{"init", "-q"}, {"config", "diff.context", "0"}, {"config", "core.abbrev", "12"}},
		"sparse":      {{"init", "-q"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, args := range setUp {
				gittest.Git(t, dir, args...)
			}
			gittest.Write(t, dir, map[string]string{"in/a.txt": "one\r\ntwo\r\n", "in/b.dat": "a\n", "out/c.txt": "c\n", ".git/info/attributes": "*.dat -diff\n"})
			gittest.Commit(t, dir)
			if name == "sparse" {
				gittest.Git(t, dir, "sparse-checkout", "set", "--sparse-index", "in")
			}
			gittest.Write(t, dir, map[string]string{"in/a.txt": "one\r\nthree\r\n", "in/b.dat": "b\n"})
			for _, dir := range []string{dir, filepath.Join(dir, "in")} {
				got, err := Diff(t.Context(), dir, Query{MaxTextBytes: 1000})
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(gittest.Git(t, dir, "diff", "--relative", "HEAD"), got.Text); diff != "" || len(got.Files) != 2 {
					t.Error(got.Files, diff)
				}
			}
		})
	}
}

func TestSubmoduleConfigStartsNoProgram(t *testing.T) {
	dir := t.TempDir()
	sub := filepath.Join(dir, "sub")
	gittest.Write(t, dir, map[string]string{"a.txt": "one\n", "sub/b.txt": "b\n", "sub/.gitattributes": "* filter=x\n"})
	gittest.Commit(t, sub)
	gittest.Commit(t, dir)
	program, ran := tracer(t, filepath.Join(t.TempDir(), "filter"))
	gittest.Git(t, sub, "config", "filter.x.clean", program)
	gittest.Git(t, dir, "config", "diff.submodule", "diff")
	gittest.Write(t, dir, map[string]string{"a.txt": "two\n"})
	touch(t, filepath.Join(sub, "b.txt"))

	wantOneChange(t, dir)
	if ran() {
		t.Error("the program ran")
	}
	plainDiff(t, dir, "HEAD")
	if !ran() {
		t.Error("a plain git diff does not run the program either, so this tests nothing")
	}
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	origin, dir := changed(t), t.TempDir()
	program, ran := tracer(t, filepath.Join(t.TempDir(), "upload-pack"))
	gittest.Commit(t, origin)
	gittest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	gittest.Git(t, dir, "clone", "-q", "--filter=blob:none", "file://"+origin, ".")
	gittest.Git(t, dir, "config", "remote.origin.uploadpack", program)

	_, err := Diff(t.Context(), dir, Query{Base: "HEAD~1", MaxTextBytes: 1000})
	if !errors.As(err, new(Problem)) || !strings.Contains(err.Error(), "partial clone") || ran() {
		t.Errorf("got %v", err)
	}
	t.Setenv("GIT_NO_LAZY_FETCH", "0")
	plainDiff(t, dir, "HEAD~1", "HEAD")
	if !ran() {
		t.Error("a plain git diff does not run the program either, so this tests nothing")
	}
}

func TestSettingsDoNotChangeTheOutput(t *testing.T) {
	dir := changed(t)
	for key, value := range map[string]string{"color.ui": "always", "diff.noprefix": "true", "diff.autoRefreshIndex": "false"} {
		gittest.Git(t, dir, "config", key, value)
	}
	t.Setenv("GIT_DIR", t.TempDir())
	t.Setenv("GIT_ICASE_PATHSPECS", "1")
	wantOneChange(t, dir)
}

func TestNothingIsWritten(t *testing.T) {
	dir, scratch := changed(t), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	index := filepath.Join(dir, ".git", "index")
	before, _ := os.ReadFile(index)
	wantOneChange(t, dir)
	after, _ := os.ReadFile(index)
	left, _ := os.ReadDir(scratch)
	if len(before) == 0 || string(before) != string(after) || len(left) > 0 {
		t.Errorf("the index changed, or %v is left", left)
	}
}

func TestLinkedWorkTree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tree")
	gittest.Git(t, changed(t), "worktree", "add", "-q", dir)
	gittest.Write(t, dir, map[string]string{"a.txt": "two\n"})
	wantOneChange(t, dir)
}

func TestFailures(t *testing.T) {
	dir := changed(t)
	problem := func(dir string, q Query, want string) {
		t.Helper()
		if _, err := Diff(t.Context(), dir, q); !errors.As(err, new(Problem)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", q, err, want)
		}
	}
	for _, base := range []string{"gone", "--output=x", "main..HEAD", "^main", "HEAD:a.txt", "a\x00"} {
		problem(dir, Query{Base: base}, "is not a branch, tag or commit")
	}
	problem(filepath.Join(dir, ".git"), Query{}, "not in a git work tree")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Diff(ctx, dir, Query{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	gittest.Write(t, dir, map[string]string{".git/config": "[broken"})
	problem(dir, Query{}, "cannot read its configuration")
	t.Setenv("PATH", t.TempDir())
	problem(dir, Query{}, "git is not installed")
}

func TestTracked(t *testing.T) {
	for _, name := range []string{"plain", "line\nend"} {
		if runtime.GOOS == "windows" && name != "plain" {
			continue
		}
		dir := filepath.Join(t.TempDir(), name)
		gittest.Write(t, dir, map[string]string{"a": "", "s/é b": ""})
		gittest.Commit(t, dir)
		gittest.Git(t, dir, "update-index", "--split-index")
		gittest.Write(t, dir, map[string]string{"untracked": ""})
		repo := check.Value(Open(t.Context(), filepath.Join(dir, "s")))
		if got := string(check.Value(repo.Tracked(t.Context()))); got != "a\x00s/é b\x00" {
			t.Errorf("%q: got %q", name, got)
		}
	}
}
