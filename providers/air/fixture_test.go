package air

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// As shorthand in tests.
type (
	files = map[string]string
	args  = map[string]any
)

var clock = time.Date(2025, 10, 7, 15, 42, 0, 0, time.UTC)

const (
	sampleConfig = `{
  "name": "café",
  "mode": "develop",
  "created": "2025-09-01T08:15:30",
  "build": 123456789012345678901234567890,
  "resources": {
    "review": [
      {
        "name": "lib",
        "path": "~/lib",
        "type": "service",
        "relationship": "review-only",
        "owner": "web"
      }
    ]
  }
}
`
	sampleFile = ".air/tasks/20251001-001-0900-tidy-the-menú.md"
	sampleTask = "# Task: Tidy the menú\n\n## Actions Taken\n1.\n\n## Outcome\n⏳ In Progress\n\n## Notes\n"
)

// A fixture is a project on disk, and a client of its server.
type fixture struct {
	*resourcetest.Client
	t          testing.TB
	project    *Project
	home, root string
}

func newServer(tb testing.TB, p *Project) *mcp.Server {
	mux := resources.NewMux(nil)
	if err := mux.Add(p.opts.Base, p.Routes()...); err != nil {
		tb.Fatal(err)
	}
	server := mux.NewServer(&mcp.Implementation{Name: "air-toolkit"}, p.ServerOptions(nil))
	p.AddTools(server)
	p.AddPrompts(server)
	return server
}

func serve(tb testing.TB, home, root string, opts Options) *fixture {
	opts.Home = home
	p := New(root, &opts)
	p.now = func() time.Time { return clock }
	return &fixture{resourcetest.Connect(tb, newServer(tb, p), nil), tb, p, home, root}
}

// sample is a valid project with one task and one linked folder.
func sample(tb testing.TB, opts Options) *fixture {
	home := realPath(tb.TempDir())
	f := serve(tb, home, filepath.Join(home, "mes révisions"), opts)
	gittest.Write(tb, home, files{"lib/go.mod": "", "lib/a.go": "", "other/README.md": ""})
	f.write(files{
		configFile: sampleConfig, sampleFile: sampleTask, ".air/context/style.md": "# Style\n",
		".air/templates/": "", ".air/agents/": "", ".air/shared/": "", "repos/": "",
	})
	f.link(filepath.Join(home, "lib"), "repos/lib")
	return f
}

func writable(tb testing.TB) *fixture { return sample(tb, Options{AllowWrite: true}) }

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }
func (f *fixture) write(all files)         { f.t.Helper(); gittest.Write(f.t, f.root, all) }
func (f *fixture) remove(name string)      { f.t.Helper(); check.Must(f.t, os.RemoveAll(f.path(name))) }
func (f *fixture) git(args ...string)      { f.t.Helper(); gittest.Git(f.t, f.root, args...) }
func (f *fixture) commit()                 { f.t.Helper(); gittest.Commit(f.t, f.root) }

func (f *fixture) link(target, name string) {
	f.t.Helper()
	check.Must(f.t, os.Symlink(target, f.path(name)))
}

func (f *fixture) file(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.path(name))
	check.Must(f.t, err)
	return string(data)
}

// snapshot returns all that is under the home folder, which holds the project.
func (f *fixture) snapshot() files {
	all := files{}
	check.Must(f.t, filepath.WalkDir(f.home, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			all[path] = string(data)
		} else {
			all[path], _ = os.Readlink(path)
		}
		return nil
	}))
	return all
}

func (f *fixture) try(tool string, in args) *mcp.CallToolResult {
	f.t.Helper()
	res, err := f.CallTool(f.t.Context(), &mcp.CallToolParams{Name: "air__" + tool, Arguments: in})
	check.Must(f.t, err)
	return res
}

func (f *fixture) call(tool string, in args) *mcp.CallToolResult {
	f.t.Helper()
	res := f.try(tool, in)
	if res.IsError {
		f.t.Fatalf("%s: %s", tool, text(res))
	}
	return res
}

// refused checks that a call fails for the right reason and changes nothing.
func (f *fixture) refused(tool string, in args, want string) {
	f.t.Helper()
	before := f.snapshot()
	res := f.try(tool, in)
	if got := text(res); !res.IsError || !strings.Contains(got, want) || strings.Contains(got, f.home) {
		f.t.Errorf("%s %.200v: got %.300q, want an error with %q and no absolute path", tool, in, got, want)
	}
	same(f.t, before, f.snapshot())
}

// fails checks that a read fails for the right reason.
func (f *fixture) fails(uri, want string) {
	f.t.Helper()
	if got := f.Error(uri).Message; !strings.Contains(got, want) || strings.Contains(got, f.home) {
		f.t.Errorf("%s: got %q, want an error with %q and no absolute path", uri, got, want)
	}
}

func (f *fixture) tasks() []taskSummary {
	f.t.Helper()
	return parse[[]taskSummary](f.t, f.Text("air://tasks/recent"))
}

func text(res *mcp.CallToolResult) string { return res.Content[0].(*mcp.TextContent).Text }

func embedded(res *mcp.CallToolResult) *mcp.ResourceContents {
	return res.Content[1].(*mcp.EmbeddedResource).Resource
}

// output calls a tool and returns its structured content.
func output[T any](f *fixture, tool string, in args) T {
	f.t.Helper()
	return parse[T](f.t, encode(f.call(tool, in).StructuredContent))
}

func parse[T any](tb testing.TB, text string) (v T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		tb.Fatalf("%v in %.200q", err, text)
	}
	return v
}

func same[T any](tb testing.TB, want, got T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got)\n%.3000s", diff)
	}
}

func sameJSON(tb testing.TB, want, got string) {
	tb.Helper()
	same(tb, parse[any](tb, want), parse[any](tb, got))
}

func contains(tb testing.TB, got string, want ...string) {
	tb.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			tb.Errorf("no %q in %.2000q", w, got)
		}
	}
}
