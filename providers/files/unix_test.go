//go:build unix

package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpres/mcpres/providers/files"
)

func TestFIFO(t *testing.T) {
	dir := write(t, t.TempDir(), "a", "a")
	must(t, unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for _, tree := range []*files.Tree{
		files.New(dir, nil), files.New(dir, &files.Options{Hidden: true}), files.NewFS(os.DirFS(dir), nil),
	} {
		c := connect(t, tree)
		fails(t, c, "pipe", "pipe: not a regular file")
		notFound(t, c, "pipe/", "pipe/a")
		same(t, listed(t, c), "file:///", "file:///a")
	}
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	dir := write(t, t.TempDir(), "z/a", "a")
	must(t, os.Mkdir(filepath.Join(dir, "closed"), 0))
	must(t, os.WriteFile(filepath.Join(dir, "locked"), nil, 0))
	c := connect(t, files.New(dir, nil))
	fails(t, c, "locked", "locked: permission denied")
	fails(t, c, "closed/", "closed: permission denied")
	same(t, listed(t, c), "file:///", "file:///locked", "file:///z/a")
	same(t, found(t, c, "file:///?grep=a"), "z/a:1:a")
	same(t, readPage(t, c, "file:///?grep=a").Skipped, "locked: permission denied")
}
