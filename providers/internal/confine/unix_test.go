//go:build unix

package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestSpecialFiles(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	check.Must(t, unix.Mkfifo(fifo, 0o600))
	for _, r := range []*Root{open(t, dir), openFS(t, os.DirFS(dir))} {
		if _, err := r.Read(t.Context(), "fifo", 0); !errors.Is(err, ErrNotRegular) {
			t.Errorf("reading: %v", err)
		}
		if _, err := r.Read(t.Context(), "fifo/a", 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading below: %v", err)
		}
		if _, err := r.ReadDir("fifo"); !errors.Is(err, ErrNotDir) {
			t.Errorf("listing: %v", err)
		}
		if got, err := r.List(""); len(got) != 0 || err != nil {
			t.Errorf("List = %v, %v", got, err)
		}
	}
	if _, err := (Folder{Dir: fifo}).Open(t.Context()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("as the root: %v", err)
	}
	for _, path := range []string{fifo, os.DevNull} {
		if _, err := ReadPath(t.Context(), path, "x", 0); !errors.Is(err, ErrNotRegular) {
			t.Errorf("trusted %s: %v", path, err)
		}
	}
}

// A name flips between a file, a FIFO and a link out of the root while it is
// read. A read that blocks shows as a time-out of the test.
func TestSwappedDuringRead(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "root")
	check.Must(t, os.Mkdir(dir, 0o700))
	check.Must(t, os.WriteFile(filepath.Join(top, "secret"), []byte("secret"), 0o600))
	done := make(chan error)
	go func() {
		var err error
		tmp, name := filepath.Join(top, "tmp"), filepath.Join(dir, "f")
		for i := 0; i < 500 && err == nil; i++ {
			err = errors.Join(
				os.WriteFile(tmp, []byte("plain"), 0o600), os.Rename(tmp, name),
				unix.Mkfifo(tmp, 0o600), os.Rename(tmp, name),
				os.WriteFile(tmp, []byte("plain"), 0o600), os.Rename(tmp, name),
				os.Symlink("../secret", tmp), os.Rename(tmp, name))
		}
		done <- err
	}()
	r := open(t, dir)
	for {
		data, err := r.Read(t.Context(), "f", 0)
		if err == nil && string(data) != "plain" || err != nil && strings.Contains(err.Error(), top) {
			t.Errorf("got %q, %v", data, err)
		}
		select {
		case err := <-done:
			check.Must(t, err)
			return
		default:
		}
	}
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	dir := t.TempDir()
	check.Must(t, os.WriteFile(filepath.Join(dir, "f"), nil, 0))
	check.Must(t, os.Mkdir(filepath.Join(dir, "d"), 0))
	if _, err := readIn(t, dir, "f", 0); !errors.Is(err, fs.ErrPermission) || err.Error() != "f: permission denied" {
		t.Errorf("got %v", err)
	}
	var got []string
	check.Must(t, open(t, dir).Walk(t.Context(), "", func(e Entry) error { got = append(got, e.Path); return nil }))
	if strings.Join(got, " ") != "d f" {
		t.Errorf("walked %q", got)
	}
}
