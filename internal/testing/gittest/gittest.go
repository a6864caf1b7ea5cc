// Package gittest makes folders and git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Write makes files under dir. A name that ends in a slash is a folder.
func Write(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		folder, file := filepath.Split(filepath.FromSlash(name))
		err := os.MkdirAll(filepath.Join(dir, folder), 0o755)
		if err == nil && file != "" {
			err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
}

// Git runs git in dir, apart from the user's own settings, and returns its output.
func Git(tb testing.TB, dir string, args ...string) string {
	tb.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = dir
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "GIT_") {
			cmd.Env = append(cmd.Env, v)
		}
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Init makes dir a repository on the branch main, with no commit.
func Init(tb testing.TB, dir string) {
	tb.Helper()
	Git(tb, dir, "init", "-q", "-b", "main", "--template=")
}

// Commit commits everything in dir, after making it a repository if need be.
func Commit(tb testing.TB, dir string) {
	tb.Helper()
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		Init(tb, dir)
	}
	Git(tb, dir, "add", "-A")
	Git(tb, dir, "commit", "-q", "--allow-empty", "-m", "Save")
}
