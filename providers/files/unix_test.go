//go:build unix

package files_test

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
)

func TestFIFO(t *testing.T) {
	dir := write(t, t.TempDir(), "a", "a")
	check.Must(t, unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for _, tree := range []*files.Tree{
		files.New(dir, nil), files.New(dir, hidden), files.NewFS(os.DirFS(dir), nil),
	} {
		c := connect(t, tree)
		fails(t, c, "pipe", "pipe: not a regular file")
		notFound(t, c, "pipe/", "pipe/a")
		same(t, listed(t, c), "file:///", "file:///a")
	}
}

func TestSearchClosesWhatItOpens(t *testing.T) {
	openFiles := func() int {
		entries, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Skip(err)
		}
		return len(entries)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close them
	dir := t.TempDir()
	for i := range 200 {
		write(t, dir, strconv.Itoa(i)+"/a", "hit")
	}
	mux := newMux(t, files.New(dir, nil))
	before := openFiles()
	for _, query := range []string{"?grep=hit&limit=1", "?grep=miss", "?glob=**&limit=3"} {
		_, err := mux.Read(t.Context(), "file:///"+query)
		check.Must(t, err)
	}
	if after := openFiles(); after > before {
		t.Errorf("%d files are open, and %d were before", after, before)
	}
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	dir := write(t, t.TempDir(), "z/a", "a")
	check.Must(t, os.Mkdir(filepath.Join(dir, "closed"), 0))
	check.Must(t, os.WriteFile(filepath.Join(dir, "locked"), nil, 0))
	c := connect(t, files.New(dir, nil))
	fails(t, c, "locked", "locked: permission denied")
	fails(t, c, "closed/", "closed: permission denied")
	same(t, listed(t, c), "file:///", "file:///locked", "file:///z/a")
	same(t, found(t, c, "file:///?grep=a"), "z/a:1:a")
	same(t, readPage(t, c, "file:///?grep=a").Skipped, "locked: permission denied")
}
