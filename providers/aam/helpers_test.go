package aam_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// Paths are from the fixture's folder, which holds home and project.
const (
	globalConfig  = "home/.aam/config.yaml"
	projectConfig = "project/.aam/config.yaml"
	lockFile      = "project/.aam/aam-lock.yaml"
	notesManifest = "project/.aam/packages/notes/aam.yaml"
	ownManifest   = "project/aam.yaml"
	kit           = "home/.aam/cache/git/git.example.com/lab/kit/"
)

var allURIs = strings.Fields(`config registries manifest packages/installed packages/notes packages/lab--lint
	sources sources/lab--kit sources/lab--kit/candidates init_status`)

// A fixture is a client of a copy of testdata, in which every secret is HUSH.
type fixture struct {
	*resourcetest.Client
	t      testing.TB
	dir    string
	routes []resources.Route
}

func newFixture(t testing.TB, opts aam.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: filepath.Join(t.TempDir(), "mes données")}
	check.Must(f.t, os.CopyFS(f.dir, os.DirFS("testdata")))
	opts.Home = f.path("home")
	f.routes = aam.New(f.path("project"), &opts).Routes()
	f.Client = connect(t, f.routes)
	return f
}

func newMux(t testing.TB, routes []resources.Route) *resources.Mux {
	t.Helper()
	mux := resources.NewMux(nil)
	if err := mux.Add("aam://", routes...); err != nil {
		t.Fatal(err)
	}
	return mux
}

func connect(t testing.TB, routes []resources.Route) *resourcetest.Client {
	t.Helper()
	return resourcetest.Connect(t, newMux(t, routes).NewServer(&mcp.Implementation{Name: "aam"}, nil), nil)
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *fixture) file(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.path(name))
	check.Must(f.t, err)
	return string(data)
}

func (f *fixture) write(name, text string) {
	f.t.Helper()
	check.Must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	check.Must(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) remove(name string) {
	f.t.Helper()
	check.Must(f.t, os.RemoveAll(f.path(name)))
}

// commit commits all of the clone, making it first if need be.
func (f *fixture) commit() string {
	f.t.Helper()
	check.Must(f.t, os.MkdirAll(f.path(kit), 0o755))
	f.git("init")
	f.git("add", ".")
	f.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Change")
	return f.git("rev-parse", "HEAD")
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = f.path(kit)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) wantText(uri, want string) {
	f.t.Helper()
	if got := f.Text("aam://" + uri); got != want {
		f.t.Errorf("%s:\ngot  %s\nwant %s", uri, got, want)
	}
}

func (f *fixture) wantPart(uri, want string) {
	f.t.Helper()
	if got := f.Text("aam://" + uri); !strings.Contains(got, want) || f.leaks(got) {
		f.t.Errorf("%s:\ngot  %.2000s\nwant %s in it", uri, got, want)
	}
}

func (f *fixture) wantFailure(uri, want string) {
	f.t.Helper()
	if got := f.Error("aam://" + uri); got.Code != -32603 || !strings.Contains(got.Message, want) || f.leaks(got.Message) {
		f.t.Errorf("%s:\ngot  %d %s\nwant -32603 %s", uri, got.Code, got.Message, want)
	}
}

func (f *fixture) leaks(s string) bool {
	return strings.Contains(s, "HUSH") || strings.Contains(s, f.dir)
}

// snapshot describes every file and folder.
func (f *fixture) snapshot() map[string]string {
	all := map[string]string{}
	check.Must(f.t, filepath.WalkDir(f.dir, func(path string, d fs.DirEntry, err error) error {
		check.Must(f.t, err)
		info, err := d.Info()
		check.Must(f.t, err)
		all[path] = fs.FormatFileInfo(info) + info.ModTime().String()
		return nil
	}))
	return all
}
