package confine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/watch"
)

type files = map[string]string

// A counter counts the calls of a watch.
type counter struct{ atomic.Int64 }

func (c *counter) call() { c.Add(1) }

func (c *counter) hears(t *testing.T, what string, change func()) {
	t.Helper()
	before := c.Load()
	change()
	check.Eventually(t, "a call after "+what, func() bool { return c.Load() > before })
}

func TestWatchesFollowThePolicy(t *testing.T) {
	for kind, start := range map[string]func(Folder, context.Context, func()) error{
		"names": func(f Folder, ctx context.Context, changed func()) error {
			return f.Watch(ctx, watch.Fixed("."), changed)
		},
		"tree": Folder.WatchTree,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			write := func(tree files) func() { return func() { gittest.Write(t, dir, tree) } }
			write(files{".gitignore": "*.log\n", "a": "", "a.log": "", ".env": "", ".dot": ""})()
			gittest.Init(t, dir)
			var strict, loose counter
			check.Must(t, start(Folder{Dir: dir}, t.Context(), strict.call))
			check.Must(t, start(Folder{Dir: dir, Policy: policy.Options{ShowIgnored: true}}, t.Context(), loose.call))

			// By the loose watch's second call, the strict one has had its turn.
			loose.hears(t, "an ignored file", write(files{"a.log": "new", ".env": "new", "b.log": "", "id_rsa": "", "node_modules/a": ""}))
			loose.hears(t, "another", write(files{"c.log": ""}))
			if strict.Load() > 0 {
				t.Error("a call for files that are not served")
			}
			strict.hears(t, "git add", func() { gittest.Git(t, dir, "add", ".dot") })
			strict.hears(t, "a change of rules", write(files{".gitignore": ""}))
			strict.hears(t, "a new file", write(files{"b": ""}))
			strict.hears(t, "a removal", func() { check.Must(t, os.Remove(filepath.Join(dir, "a"))) })
		})
	}
}

func TestWatchTreeOfAFolderThatComesLater(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	var calls counter
	check.Must(t, Folder{Dir: dir}.WatchTree(t.Context(), calls.call))
	calls.hears(t, "making the root", func() { check.Must(t, os.Mkdir(dir, 0o700)) })
	calls.hears(t, "a file in new folders", func() { gittest.Write(t, dir, files{"x/y/z": ""}) })
}

func TestWatchTreeIsBounded(t *testing.T) {
	dir := t.TempDir()
	for i := range maxWatchedFolders + 10 {
		check.Must(t, os.Mkdir(filepath.Join(dir, fmt.Sprint("p", i)), 0o700))
	}
	if got := len(Folder{Dir: dir}.planTree(t.Context()).Folders); got != maxWatchedFolders {
		t.Errorf("%d folders", got)
	}
}
