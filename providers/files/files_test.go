package files_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// write makes files from pairs of name and content.
func write(t testing.TB, dir string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		check.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check.Must(t, os.WriteFile(path, []byte(pair[1]), 0o600))
	}
	return dir
}

func link(t *testing.T, dir, name, target string) {
	if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
		t.Skip("no symbolic links:", err)
	}
}

const template = "file:///{+path}{?glob,grep,icase,context,count,limit,cursor}"

const dotNames = "untracked files and folders whose names start with a dot (-hidden serves them)"

var hidden = &files.Options{Policy: kit.Policy{Hidden: true}}

const png = "\x89PNG\r\n\x1a\n\x00"

func sample(t *testing.T) string {
	return write(t, t.TempDir(),
		"README.md", "# Hi\n", "empty", "", "docs/a.json", "{}", "docs/api/b.png", png, "zoo.txt", "z",
		".env", "KEY=1", ".git/config", "[core]", "docs/.draft.md", "x")
}

func newMux(t testing.TB, tree *files.Tree) *resources.Mux {
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("file:///", tree.Routes()...))
	return mux
}

func connect(t *testing.T, tree *files.Tree) *resourcetest.Client {
	return serve(t, nil, tree.Routes())
}

func listed(t *testing.T, c *resourcetest.Client) (uris []string) {
	for r, err := range c.Resources(t.Context(), nil) {
		check.Must(t, err)
		uris = append(uris, r.URI)
	}
	return slices.Sorted(slices.Values(uris))
}

func entryURIs(t *testing.T, c *resourcetest.Client, uri string) (uris []string) {
	var folder struct{ Entries []struct{ URI string } }
	check.Must(t, json.Unmarshal([]byte(c.Text(uri)), &folder))
	for _, e := range folder.Entries {
		uris = append(uris, e.URI)
	}
	return uris
}

func complete(t *testing.T, c *resourcetest.Client, prefix string) mcp.CompletionResultDetails {
	res, err := c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
		Argument: mcp.CompleteParamsArgument{Name: "path", Value: prefix},
	})
	check.Must(t, err)
	return res.Completion
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func notFound(t *testing.T, c *resourcetest.Client, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if err := c.Error("file:///" + path); !strings.HasPrefix(err.Message, "Resource not found") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func fails(t *testing.T, c *resourcetest.Client, path, want string) {
	t.Helper()
	if err := c.Error("file:///" + path); err.Code != jsonrpc.CodeInternalError || err.Message != want {
		t.Errorf("%s: got %d %q, want %q", path, err.Code, err.Message, want)
	}
}

func TestContract(t *testing.T) {
	dir := sample(t)
	resourcetest.Check(t, files.New(dir, nil).Routes(), nil, "docs", "docs/api/")
	resourcetest.Check(t, files.New(dir, hidden).Routes(), nil, "docs/.draft.md")
	resourcetest.Check(t, files.NewFS(os.DirFS(dir), nil).Routes(), nil, "docs")
}

func TestContent(t *testing.T) {
	for _, tt := range []struct {
		name, data, mimeType, text string
		blob                       bool
	}{
		{name: "a.md", data: "é \r\nb", mimeType: "text/markdown", text: "é \r\nb"},
		{name: "A.TS", data: "let a", mimeType: "text/x-typescript", text: "let a"},
		{name: "Makefile", data: "<html>", mimeType: "text/plain", text: "<html>"},
		{name: "empty", mimeType: "text/plain"},
		{name: "broken.json", data: "{", mimeType: "application/json", text: "{"},
		{name: "bom.json", data: "\xef\xbb\xbf{}", mimeType: "application/json", text: "{}"},
		{name: "utf16.txt", data: "\xff\xfe\xe9\x00", mimeType: "text/plain", text: "é"},
		{name: "mac.txt", data: "a\rb\r", mimeType: "text/plain", text: "a\nb\n"},
		{name: "latin1.csv", data: "caf\xe9", mimeType: "text/csv", blob: true},
		{name: "latin1", data: "caf\xe9", mimeType: "application/octet-stream", blob: true},
		{name: "nul", data: "a\x00", mimeType: "application/octet-stream", blob: true},
		{name: "ascii.pdf", data: "%PDF-1.4", mimeType: "application/pdf", blob: true},
		{name: "empty.png", mimeType: "image/png", blob: true},
		{name: "picture", data: png, mimeType: "image/png", blob: true},
	} {
		uri := "file:///" + tt.name
		res, err := connect(t, files.New(write(t, t.TempDir(), tt.name, tt.data), nil)).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		check.Must(t, err)
		want := &mcp.ResourceContents{URI: uri, MIMEType: tt.mimeType, Text: tt.text}
		if tt.blob {
			want.Blob = []byte(tt.data)
		}
		if diff := cmp.Diff([]*mcp.ResourceContents{want}, res.Contents); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

func TestFolders(t *testing.T) {
	c := connect(t, files.New(sample(t), nil))
	const want = `{"entries":[{"name":"a.json","type":"file","uri":"file:///docs/a.json","mime_type":"application/json","size":2},` +
		`{"name":"api","type":"folder","uri":"file:///docs/api/"}],"skipped":["` + dotNames + `"]}`
	same(t, []string{c.Text("file:///docs"), c.Text("file:///docs/")}, want, want)
	same(t, entryURIs(t, c, "file:///"), "file:///README.md", "file:///docs/", "file:///empty", "file:///zoo.txt")
	same(t, listed(t, c), "file:///", "file:///README.md", "file:///docs/a.json", "file:///docs/api/b.png", "file:///empty", "file:///zoo.txt")
	if got := connect(t, files.New(t.TempDir(), nil)).Text("file:///"); got != `{"entries":[]}` {
		t.Errorf("empty folder: %s", got)
	}
}

// An authorization hook that goes by the path must not meet other spellings.
func TestOneSpelling(t *testing.T) {
	c := connect(t, files.New(sample(t), nil))
	notFound(t, c, "./zoo.txt", "docs//a.json", "docs/./a.json", "/zoo.txt", "zoo.txt/", "docs//", ".", "/", "zoo.txt/a", "caf%E9")
}

func TestAwkwardNames(t *testing.T) {
	names := []string{"café/été.txt", "a b", "50%", "%41", "a?b#c", "{x}", "a+b&c=d", "v1..v2", "a\nb", "日本語", "[x]", `a\b`, `..\a`, `b\..\c`}
	fsys := fstest.MapFS{}
	for _, name := range names {
		fsys["d/"+name] = &fstest.MapFile{Data: []byte(name)}
	}
	c := connect(t, files.NewFS(fsys, hidden))
	fromFolders := append(entryURIs(t, c, "file:///d/"), entryURIs(t, c, "file:///d/café/")...)
	for _, uris := range [][]string{listed(t, c), fromFolders} {
		var got []string
		for _, uri := range uris {
			if !strings.HasSuffix(uri, "/") {
				got = append(got, c.Text(uri))
			}
		}
		slices.Sort(got)
		// The Mux refuses the last two, so they are not offered.
		same(t, got, slices.Sorted(slices.Values(names[:len(names)-2]))...)
	}
}

func TestCompletion(t *testing.T) {
	c := connect(t, files.New(sample(t), nil))
	same(t, complete(t, c, "").Values, "README.md", "docs/", "empty", "zoo.txt")
	same(t, complete(t, c, "docs/a").Values, "docs/a.json", "docs/api/")
	for _, prefix := range []string{".", ".git/", "docs/.", "/", "no/such/"} {
		same(t, complete(t, c, prefix).Values)
	}
	for typo, want := range map[string]string{"zooo.txt": "zoo.txt", "docs/b.json": "docs/a.json"} {
		if data := string(c.Error("file:///" + typo).Data); !strings.Contains(data, `"file:///`+want+`"`) {
			t.Errorf("%s: suggested %s, want %s", typo, data, want)
		}
	}
}

func TestHiddenAndLinks(t *testing.T) {
	top := write(t, t.TempDir(), "secret", "s", "root/a", "a", "root/.env", "e", "root/.git/config", "c")
	dir := filepath.Join(top, "root")
	link(t, dir, "abs", filepath.Join(dir, "a"))
	link(t, dir, "self", ".")
	link(t, dir, "env", ".env")
	link(t, dir, "git", ".git")
	link(t, dir, "out", "../secret")
	link(t, dir, "up", top)
	link(t, dir, "loop", "loop")

	c := connect(t, files.New(dir, nil))
	same(t, []string{c.Text("file:///abs"), c.Text("file:///self/self/a")}, "a", "a")
	notFound(t, c, ".env", "%2Eenv", ".git/", ".git/config", "env", "git", "git/config", "out", "up/", "up/secret")
	fails(t, c, "loop", "loop: too many levels of symbolic links")
	same(t, listed(t, c), "file:///", "file:///a", "file:///abs")
	same(t, entryURIs(t, c, "file:///"), "file:///a", "file:///abs", "file:///self/")
	same(t, complete(t, c, "up/").Values)
	for _, path := range []string{"../secret", "%2E%2E%2Fsecret"} {
		if err := c.Error("file:///" + path); err.Code != jsonrpc.CodeInvalidParams {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, path := range []string{".env", "out", "up/later"} {
		if _, err := c.Watch("file:///" + path); err == nil {
			t.Errorf("subscribed to %s", path)
		}
	}

	c = connect(t, files.New(dir, hidden))
	notFound(t, c, "out", ".env", "env", "git/config")
}

func TestLimits(t *testing.T) {
	dir := write(t, t.TempDir(), "fits", "1234", "over", "12345")
	c := connect(t, files.New(dir, &files.Options{MaxFileBytes: 4}))
	fails(t, c, "over", "over: file is larger than the limit of 4 bytes")
	same(t, []string{c.Text("file:///fits")}, "1234")
	same(t, listed(t, c), "file:///", "file:///fits")

	check.Must(t, os.Truncate(filepath.Join(dir, "fits"), 7<<20))
	check.Must(t, os.Truncate(filepath.Join(dir, "over"), 4<<30))
	fails(t, connect(t, files.New(dir, nil)), "over", "over: file is larger than the limit of 8388608 bytes (8 MiB)")
	res, err := newMux(t, files.New(dir, nil)).Read(t.Context(), "file:///fits")
	if err != nil || len(res.Contents[0].Blob) != 7<<20 {
		t.Errorf("a large blob does not fit a result: %v", err)
	}
}

func TestManyFiles(t *testing.T) {
	fsys := fstest.MapFS{}
	for i := range 300 {
		fsys[fmt.Sprintf("many/%03d", i)] = &fstest.MapFile{Data: []byte("x")}
	}
	fsys["z"] = &fstest.MapFile{Data: []byte("x")}
	c := connect(t, files.NewFS(fsys, nil))
	if !slices.Contains(listed(t, c), "file:///z") {
		t.Error("a large folder crowds the root's file out of the list")
	}
	done := complete(t, c, "many/")
	got := []int{len(listed(t, c)), len(entryURIs(t, c, "file:///many/")), len(done.Values), done.Total}
	if want := []int{1 + 200, 300, 100, 300}; !slices.Equal(got, want) {
		t.Errorf("listed, entries, completed, total = %v, want %v", got, want)
	}
}

func TestHugeFolder(t *testing.T) {
	fsys := fstest.MapFS{}
	for i := range 12_000 {
		fsys[fmt.Sprintf("note-%05d.md", i)] = &fstest.MapFile{}
	}
	entries, err := fsys.ReadDir(".")
	check.Must(t, err)
	c := connect(t, files.NewFS(listedFS{fsys, entries}, nil))
	if done := complete(t, c, "note"); len(done.Values) != 100 || !done.HasMore || done.Total != 0 {
		t.Errorf("%d values of %d, more: %v", len(done.Values), done.Total, done.HasMore)
	}
	same(t, complete(t, c, "note-11999").Values, "note-11999.md")
	if got := suggested(t, c, "file:///note-11942.mdx"); len(got) != 5 || got[0] != "file:///note-11942.md" {
		t.Errorf("suggested %q", got)
	}
}

// A listedFS has its root's entries ready, which a large MapFS is slow to make.
type listedFS struct {
	fstest.MapFS
	entries []fs.DirEntry
}

func (l listedFS) ReadDir(string) ([]fs.DirEntry, error) { return l.entries, nil }

func wait(t *testing.T, updates <-chan struct{}) {
	t.Helper()
	select {
	case <-updates:
	case <-time.After(20 * time.Second):
		t.Fatal("no notification")
	}
}

func TestWatch(t *testing.T) {
	for _, opts := range []resourcetest.Options{
		{ProtocolVersion: "2025-11-25"}, {}, {ProtocolVersion: "2025-11-25", HTTP: true}, {HTTP: true},
	} {
		t.Run(fmt.Sprintf("%+v", opts), func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "later")
			c := resourcetest.Connect(t, newMux(t, files.New(dir, nil)).NewServer(&mcp.Implementation{Name: "test"}, nil), &opts)
			same(t, listed(t, c))
			notFound(t, c, "", "d/a")
			file, err := c.Watch("file:///d/a")
			check.Must(t, err)
			root, err := c.Watch("file:///")
			check.Must(t, err)

			write(t, dir, "d/a", "one")
			wait(t, file)
			wait(t, root)
			folder, err := c.Watch("file:///d/")
			check.Must(t, err)

			write(t, dir, "new", "two")
			check.Must(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, "d/a")))
			wait(t, file)
			wait(t, folder)
			same(t, []string{c.Text("file:///d/a")}, "two")
		})
	}
}

type watchedFS struct {
	fstest.MapFS
	names   chan string
	changed chan func()
}

func (w watchedFS) WatchFile(_ context.Context, name string, changed func()) error {
	w.names <- name
	w.changed <- changed
	return nil
}

func TestWatcher(t *testing.T) {
	fsys := watchedFS{fstest.MapFS{"d/a": {}}, make(chan string, 1), make(chan func(), 1)}
	c := connect(t, files.NewFS(fsys, nil))
	for uri, want := range map[string]string{"file:///": ".", "file:///d/": "d", "file:///d/a": "d/a"} {
		updates, err := c.Watch(uri)
		check.Must(t, err)
		same(t, []string{<-fsys.names}, want)
		(<-fsys.changed)()
		wait(t, updates)
	}
}

func TestListingLeavesOutWhatIsDenied(t *testing.T) {
	mux := resources.NewMux(&resources.Options{Authorize: func(_ context.Context, req *resources.Request) bool {
		return !strings.HasPrefix(req.Var("path"), "secret")
	}})
	dir := write(t, t.TempDir(), "open.txt", "", "secret.txt", "", "secrets/a", "")
	check.Must(t, mux.Add("file:///", files.New(dir, nil).Routes()...))
	listing := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil).Text("file:///")
	if !strings.Contains(listing, "open.txt") || strings.Contains(listing, "secret") {
		t.Errorf("got %s", listing)
	}
}
