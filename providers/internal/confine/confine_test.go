package confine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/internal/policy"
)

// newTree returns a root folder with links of every kind. It is reached
// through a link itself, and has a secret beside it.
func newTree(t *testing.T) string {
	top := t.TempDir()
	dir := filepath.Join(top, "real")
	check.Must(t, os.CopyFS(top, fstest.MapFS{
		"secret":           {Data: []byte("secret")},
		"real2/secret":     {Data: []byte("secret")},
		"real/a.txt":       {Data: []byte("a")},
		"real/sub/b.txt":   {Data: []byte("b")},
		"real/sub/café/c":  {Data: []byte("c")},
		"real/.env":        {Data: []byte("env")},
		"real/.git/config": {Data: []byte("git")},
	}))
	for name, target := range map[string]string{
		"../alias":    "real",
		"rel":         "sub/b.txt",
		"sub/up":      "../a.txt",
		"sub/top":     "..",
		"abs":         filepath.Join(dir, "a.txt"),
		"abs-alias":   filepath.Join(top, "alias", "sub"),
		"abs-missing": filepath.Join(dir, "nothing"),
		"out":         "../secret",
		"out-abs":     filepath.Join(top, "secret"),
		"out-dir":     top,
		"out-dots":    dir + "/../secret",
		"out-missing": filepath.Join(top, "nothing"),
		"out-prefix":  filepath.Join(top, "real2", "secret"),
		"loop":        "loop",
		"loop-abs":    filepath.Join(dir, "loop-abs"),
		"env":         ".env",
		"git":         ".git",
		".via":        "a.txt",
		"via":         ".via",
	} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	return filepath.Join(top, "alias")
}

func open(t *testing.T, dir string) *Root {
	r := check.Value(Folder{Dir: dir}.Open(t.Context()))
	t.Cleanup(func() { r.Close() })
	return r
}

func openFS(t *testing.T, fsys fs.FS) *Root { return check.Value(Folder{FS: fsys}.Open(t.Context())) }

func readIn(t *testing.T, dir, name string, limit int64) ([]byte, error) {
	r, err := Folder{Dir: dir}.Open(t.Context())
	if err != nil {
		return nil, Rename(err, name)
	}
	defer r.Close()
	return r.Read(t.Context(), name, limit)
}

func TestRead(t *testing.T) {
	dir := newTree(t)
	for name, want := range map[string]string{
		"a.txt": "a", "./a.txt": "a", "sub/café/c": "c", "rel": "b", "sub/up": "a", "sub/top/sub/top/rel": "b",
		"abs": "a", "abs-alias/b.txt": "b", "abs-alias/up": "a",
	} {
		if got, err := readIn(t, dir, name, 0); string(got) != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := newTree(t)
	for want, names := range map[error][]string{
		fs.ErrNotExist: {"nothing", "no/thing", "a.txt/b", "abs-missing", "a\x00", strings.Repeat("n", 5000)},
		ErrOutside: {"..", "../secret", "sub/../../secret", "/secret", "out", "out-abs", "out-dir/secret",
			"out-dots", "out-missing", "out-prefix", "sub/top/../secret"},
		ErrLoop:  {"loop", "loop-abs", "loop/a"},
		ErrIsDir: {"sub", "abs-alias"},
	} {
		for _, name := range names {
			_, err := readIn(t, dir, name, 0)
			if !errors.Is(err, want) || err.Error() != name+": "+want.Error() {
				t.Errorf("%.40q: got %v, want %v", name, err, want)
			}
		}
	}
	if _, err := open(t, dir).ReadDir("a.txt"); !errors.Is(err, ErrNotDir) {
		t.Errorf("listing a file: %v", err)
	}
	if _, err := open(t, dir).ReadDir("out-dir"); !errors.Is(err, ErrOutside) {
		t.Errorf("listing outside: %v", err)
	}
	_, err := readIn(t, filepath.Join(dir, "nothing"), "a.txt", 0)
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != "a.txt: file does not exist" {
		t.Errorf("missing root: %v", err)
	}
}

func TestLinksToRefusedFiles(t *testing.T) {
	dir := newTree(t)
	for _, r := range []*Root{open(t, dir), openFS(t, os.DirFS(dir))} {
		for _, name := range []string{".env", ".git/config", "env", "git/config", "via", "sub/top/.env", ".git/../a.txt"} {
			if _, err := r.Read(t.Context(), name, 0); refusalIn(err) == nil {
				t.Errorf("%s: got %v, want it refused", name, err)
			}
		}
		if got, err := r.Resolve("sub/top/rel"); got != "sub/b.txt" {
			t.Errorf("Resolve = %q, %v", got, err)
		}
		for _, name := range []string{"out", "out-abs"} {
			if _, err := r.Read(t.Context(), name, 0); !errors.Is(err, ErrOutside) {
				t.Errorf("%s: got %v, want it outside", name, err)
			}
		}
	}
}

func TestReadPath(t *testing.T) {
	dir := newTree(t)
	if got, err := ReadPath(t.Context(), filepath.Join(dir, "out-abs"), "~/x", 0); string(got) != "secret" {
		t.Errorf("got %q, %v", got, err)
	}
	for name, want := range map[string]error{"nothing": fs.ErrNotExist, "loop": ErrLoop, "sub": ErrIsDir} {
		_, err := ReadPath(t.Context(), filepath.Join(dir, name), "~/x", 0)
		if !errors.Is(err, want) || err.Error() != "~/x: "+want.Error() {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "big")
	check.Must(t, os.WriteFile(file, nil, 0o600))
	check.Must(t, os.Truncate(file, DefaultLimit))
	if got, err := readIn(t, dir, "big", 0); len(got) != DefaultLimit {
		t.Errorf("at the limit: %d bytes, %v", len(got), err)
	}
	for _, size := range []int64{DefaultLimit + 1, 1 << 32} {
		check.Must(t, os.Truncate(file, size))
		_, err := readIn(t, dir, "big", 0)
		if !errors.Is(err, ErrTooLarge) || err.Error() != "big: file is larger than the limit of 8388608 bytes (8 MiB)" {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

// hookFS runs a function in place of each Read, and has no other abilities.
type hookFS struct {
	fsys fs.FS
	read func(f fs.File, p []byte) (int, error)
}

type hookFile struct {
	fs.File
	hookFS
}

func (h hookFS) Open(name string) (fs.File, error) {
	f, err := h.fsys.Open(name)
	return hookFile{f, h}, err
}

func (f hookFile) Read(p []byte) (int, error) { return f.read(f.File, p) }

func TestMisbehavingFS(t *testing.T) {
	base := fstest.MapFS{"f": {}}
	endless := hookFS{base, func(_ fs.File, p []byte) (int, error) { return len(p), nil }}
	if _, err := openFS(t, endless).Read(t.Context(), "f", 1000); !errors.Is(err, ErrTooLarge) {
		t.Errorf("endless file: %v", err)
	}
	cause := errors.New("password=hunter2")
	failing := hookFS{base, func(fs.File, []byte) (int, error) { return 0, cause }}
	if _, err := openFS(t, failing).Read(t.Context(), "f", 0); !errors.Is(err, cause) || err.Error() != "f: cannot be read" {
		t.Errorf("failing file: %v", err)
	}
}

func TestWrittenDuringRead(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "f")
	check.Must(t, os.WriteFile(file, []byte("old"), 0o600))
	reads := 0
	fsys := hookFS{os.DirFS(dir), func(f fs.File, p []byte) (int, error) {
		if reads++; reads == 2 {
			check.Must(t, os.WriteFile(file, []byte("NEW TEXT"), 0o600))
		}
		return f.Read(p[:1])
	}}
	if got, err := openFS(t, fsys).Read(t.Context(), "f", 0); string(got) != "NEW TEXT" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWalk(t *testing.T) {
	r := open(t, newTree(t))
	for prefix, want := range map[string][]string{
		"":             {"a.txt", "abs", "abs-alias", "rel", "sub", "sub/b.txt", "sub/café", "sub/café/c", "sub/top", "sub/up"},
		"sub/c":        {"sub/café", "sub/café/c"},
		"abs-alias/b":  {"abs-alias/b.txt"},
		"git/":         nil,
		"../":          nil,
		"/":            nil,
		"sub/../":      nil,
		"out-dir/":     nil,
		"a.txt/":       nil,
		"no/such/file": nil,
	} {
		var got []string
		check.Must(t, r.Walk(t.Context(), prefix, func(e Entry) error { got = append(got, e.Path); return nil }))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("prefix %q (-want +got):\n%s", prefix, diff)
		}
	}

	visits := 0
	check.Must(t, r.Walk(t.Context(), "sub/", func(Entry) error { visits++; return fs.SkipAll }))
	if visits != 1 {
		t.Errorf("%d visits, want SkipAll to stop at 1", visits)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := r.Walk(ctx, "", func(Entry) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
}

func TestWalkFrom(t *testing.T) {
	all := []string{"a", "a b", "a b/c", "a-b", "a-b.c", "a-b/c", "a.txt", "a/b", "a/b.c", "a/b/c", "a0", "ab", "ab/c"}
	fsys := fstest.MapFS{}
	for _, name := range all {
		if !slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(other, name+"/") }) {
			fsys[name] = &fstest.MapFile{}
		}
	}
	d, err := openFS(t, fsys).OpenDir(t.Context(), ".")
	check.Must(t, err)
	for _, from := range append([]string{"", "a-", "a/", "a/b/d", "z"}, all...) {
		var got []string
		check.Must(t, d.WalkFrom(t.Context(), from, func(e Entry) error {
			if e.Path >= from {
				got = append(got, e.Path)
			} else if !e.IsDir() {
				t.Errorf("from %q: visited %s", from, e.Path)
			}
			return nil
		}, func(_ Entry, err error) { t.Error(err) }))
		if first, _ := slices.BinarySearch(all, from); !slices.Equal(got, all[first:]) {
			t.Errorf("from %q: %q", from, got)
		}
	}
}

func TestLargeFolderIsShared(t *testing.T) {
	dir := t.TempDir()
	for i := range largeFolder + 1 {
		check.Must(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600))
	}
	time.Sleep(60 * time.Millisecond) // so that its stamp has settled
	r := open(t, dir)
	names := func() []dirName {
		d, err := r.OpenDir(t.Context(), ".")
		check.Must(t, err)
		d.Close()
		return d.names
	}
	if first, second := names(), names(); len(first) != largeFolder+1 || &first[0] != &second[0] {
		t.Error("the folder was read twice")
	}
	for i := range 5 { // faster than file times tick
		check.Must(t, os.WriteFile(filepath.Join(dir, "new"+strconv.Itoa(i)), nil, 0o600))
		if got := len(names()); got != largeFolder+2+i {
			t.Fatalf("%d names after %d new files", got, i+1)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.OpenDir(ctx, "."); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
}

// Otherwise each look-up in a folder of refused names would go through them all.
func TestStartingJudgesOnlyTheNamesThatFit(t *testing.T) {
	fsys := fstest.MapFS{"a.env": {}, "b.env": {}, "c.env": {}, "d": {}}
	root := check.Value(Folder{FS: fsys}.Open(t.Context()))
	defer root.Close()
	var refused []string
	root.Refused = func(name string, _ bool, _ *policy.Refusal) { refused = append(refused, name) }
	dir := check.Value(root.OpenDir(t.Context(), "."))
	defer dir.Close()
	if found := slices.Collect(dir.Starting("a")); len(found) > 0 || !slices.Equal(refused, []string{"a.env"}) {
		t.Errorf("found %v, and refused %q", found, refused)
	}
}
