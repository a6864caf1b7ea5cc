package kit_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func save(t *testing.T, name, text string) {
	t.Helper()
	check.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	check.Must(t, os.WriteFile(name, []byte(text), 0o600))
}

// makeRoot makes the folder "root" in a new working directory.
func makeRoot(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"outside": "o", "root/a": "a", "root/.env": "e", "root/sub/b": "b", "root/large": "123456789",
		"root/utf16": "\xff\xfe\xe9\x00", "root/latin1": "\ncaf\xe9",
	} {
		save(t, name, text)
	}
	for name, target := range map[string]string{"in": "sub/b", "out": "../outside", "up": "..", "env": ".env"} {
		if err := os.Symlink(target, filepath.Join("root", name)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
}

func serveFolder(t *testing.T, folder *kit.Folder) *resourcetest.Client {
	mux := resources.NewMux(nil)
	check.Must(t, mux.Add("app://", resources.Route{
		Pattern: "f/{+name}",
		Name:    "file",
		Read: func(ctx context.Context, req *resources.Request) (*mcp.ReadResourceResult, error) {
			text, err := folder.ReadText(ctx, req.Var("name"))
			if err != nil {
				return nil, err
			}
			return resources.Text(text)
		},
		Watch: func(ctx context.Context, req *resources.Request, changed func()) error {
			return folder.Watch(req.Var("name"))(ctx, req, changed)
		},
	}))
	return resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
}

func TestFolderReads(t *testing.T) {
	makeRoot(t)
	folder := kit.NewFolder("root", &kit.FolderOptions{MaxFileBytes: 8})
	t.Chdir(t.TempDir()) // the folder stays where it was
	c := serveFolder(t, folder)
	for name, want := range map[string]string{"a": "a", "in": "b", "utf16": "é"} {
		if got := c.Text("app://f/" + name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]string{
		"none":   "Resource not found: app://f/none",
		"env":    "Resource not found: app://f/env (env: not served, because its name is that of a credential file; the server's option -include lifts this rule)",
		"out":    "Resource not found: app://f/out (out: leads outside the root folder)",
		"sub":    "sub: is a folder, not a regular file",
		"large":  "large: file is larger than the limit of 8 bytes",
		"latin1": "latin1: line 2: byte 0xE9 is not valid UTF-8; save the file as UTF-8",
	} {
		if got := c.Error("app://f/" + name).Message; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}

	for _, f := range []*kit.Folder{folder, kit.NewFolder("missing", nil)} {
		_, err := f.ReadFile(t.Context(), "none")
		if !errors.Is(err, fs.ErrNotExist) || !errors.Is(err, resources.ErrNotFound) || !strings.HasPrefix(err.Error(), "none: ") {
			t.Errorf("a missing file: %v", err)
		}
	}
	entries, err := folder.ReadDir(t.Context(), ".")
	check.Must(t, err)
	var names []string
	for _, e := range entries {
		info, err := e.Info()
		check.Must(t, err)
		names = append(names, e.Name())
		if e.Name() == "large" && info.Size() != 9 {
			t.Errorf("large has %d bytes", info.Size())
		}
	}
	if want := []string{"a", "in", "large", "latin1", "sub", "utf16"}; !slices.Equal(names, want) {
		t.Errorf("entries %q, want %q", names, want)
	}
}

func TestFolderWatchStaysInside(t *testing.T) {
	makeRoot(t)
	c := serveFolder(t, kit.NewFolder("root", nil))
	updates := map[string]<-chan struct{}{}
	for _, name := range []string{"in", "out", "up", "up/outside", "env"} {
		var err error
		updates[name], err = c.Watch("app://f/" + name)
		check.Must(t, err)
	}
	await := func(name string) {
		t.Helper()
		select {
		case <-updates[name]:
		case <-time.After(20 * time.Second):
			t.Fatal("no update of", name)
		}
	}
	save(t, "outside", "new")
	save(t, "root/.env", "new")
	save(t, "root/sub/b", "new")
	await("in")
	save(t, "root/sub/b", "newer") // By its second update, the others have had their turn.
	await("in")
	for name, update := range updates {
		if name != "in" && len(update) > 0 {
			t.Errorf("%s told of a change to a file that cannot be read", name)
		}
	}

	// The link itself is inside.
	check.Must(t, os.Remove("root/out"))
	await("out")
}

func TestOwnAndPolicyLiftARefusal(t *testing.T) {
	makeRoot(t)
	strict := kit.NewFolder("root", nil)
	included := kit.NewFolder("root", &kit.FolderOptions{Policy: kit.Policy{Include: []string{".env"}}})
	for _, folder := range []*kit.Folder{strict.Own(".env"), included} {
		if got := serveFolder(t, folder).Text("app://f/.env"); got != "e" {
			t.Errorf("got %q", got)
		}
	}
	// A provider that takes a missing file for an empty one must not do so with this.
	if _, err := strict.ReadFile(t.Context(), ".env"); !errors.Is(err, resources.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
