package air

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestAddLink(t *testing.T) {
	f := writable(t)
	// An older project has its config in the root, and this one has no repos yet.
	check.Must(f.t, os.Rename(f.path(configFile), f.path(oldConfigFile)))
	f.remove(reposDir)
	f.link(f.path("../other"), "../alias")
	other := filepath.Join(f.home, "other")
	same(t, linkOutput{true, linkedResource{"other", other, "service", "review-only"}},
		output[linkOutput](f, "link_add", args{"path": "../alias", "resource_type": "service"}))
	same(t, strings.Replace(sampleConfig, "\"web\"\n      }", `"web"
      },
      {
        "name": "other",
        "path": `+encode(other)+`,
        "type": "service",
        "technology_stack": null,
        "relationship": "review-only",
        "writable": false,
        "branch": "main",
        "clone": false,
        "outputs": [],
        "contributions": []
      }`, 1), f.file(oldConfigFile))
	same(t, other, f.snapshot()[f.path("repos/other")])
	same(t, false, exists(f.path(configFile)))

	f.link("nowhere", "repos/dangling")
	for name, want := range map[string]string{
		"lib": "already linked", "dangling": "already exists", ".": "single path element", "..": "single path element",
		"a/b": "single path element", `a\b`: "single path element", "a\n": "single path element", strings.Repeat("n", 300): "too long",
	} {
		f.refused("link_add", args{"path": other, "name": name}, want)
	}
	for path, want := range map[string]string{"~/gone": "does not exist", "~/lib/a.go": "not a folder", "": "must name a folder", "https://example.com/a.git": "clone"} {
		f.refused("link_add", args{"path": path}, want)
	}

	// When the config cannot be written, the link is taken back.
	f = sample(t, Options{AllowWrite: true, MaxFileBytes: int64(len(sampleConfig))})
	f.refused("link_add", args{"path": "~/other"}, "larger than the limit")
}

// withResources is a config whose resources are given as name and path.
func withResources(pairs ...string) files {
	var list []string
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, fmt.Sprintf(`{"name":%q,"path":%q,"type":"service","technology_stack":"Elixir","relationship":"developer"}`, pairs[i], pairs[i+1]))
	}
	return files{configFile: `{"name":"p","mode":"develop","resources":{"custom":[` + strings.Join(list, ",") + `]}}`}
}

func TestClassify(t *testing.T) {
	f := writable(t)
	f.write(withResources("gone", "~/gone", "lib", "~/lib", "again", "repos/lib", "empty", ".air/shared"))
	same(t, []classification{{"gone", "library", "", 0}, {"lib", "library", "Go", 0.8}, {"again", "library", "Go", 0.8}, {"empty", "library", "", 0}},
		output[classifyOutput](f, "classify", nil).Classifications)
	f.refused("classify", args{"resource_name": "gone"}, "does not exist")
	f.refused("classify", args{"resource_name": "other"}, `no linked resource is named "other"`)

	stored := func() (all string) {
		for _, r := range output[status](f, "status", nil).Resources["custom"] {
			all += r.Type + ":" + *r.TechnologyStack + " "
		}
		return all
	}
	f.call("classify", args{"resource_name": "lib", "update_config": true})
	same(t, "service:Elixir library:Go service:Elixir service:Elixir ", stored())
	f.call("classify", args{"update_config": true})
	same(t, "service:Elixir library:Go library:Go library:Elixir ", stored())

	before, _ := os.Stat(f.path(configFile))
	f.call("classify", args{"update_config": true})
	if after, _ := os.Stat(f.path(configFile)); !os.SameFile(before, after) {
		t.Error("an unchanged config was written")
	}

	f.write(withResources("long", strings.Repeat("a/", 200_000)))
	same(t, []classification{{"long", "library", "", 0}}, output[classifyOutput](f, "classify", nil).Classifications)
}

func TestClassifyProgress(t *testing.T) {
	f := sample(t, Options{})
	f.write(withResources("lib", "~/lib", "again", "repos/lib", "other", "~/other"))
	reports := make(chan *mcp.ProgressNotificationParams, 100)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
	})
	ours, theirs := mcp.NewInMemoryTransports()
	_, err := newServer(t, f.project).Connect(t.Context(), theirs, nil)
	check.Must(f.t, err)
	session, err := client.Connect(t.Context(), ours, nil)
	check.Must(f.t, err)
	defer session.Close()

	for _, meta := range []mcp.Meta{nil, {"progressToken": "t"}} {
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "air__classify", Meta: meta})
		check.Must(f.t, err)
	}
	var messages string
	for last := 0.0; last < 3; {
		select {
		case r := <-reports:
			if r.ProgressToken != "t" || r.Progress <= last || r.Total != 3 {
				t.Fatalf("after %v: %+v", last, r)
			}
			last, messages = r.Progress, messages+r.Message+"\n"
		case <-time.After(10 * time.Second):
			t.Fatalf("progress stopped at %v", last)
		}
	}
	contains(t, messages, "Classifying lib: 2 files", "Classified again", "Classifying other")
	if strings.Contains(messages, "Classifying again") {
		t.Error("one folder was walked twice")
	}
}

// validated checks a validation, given as lines.
func (f *fixture) validated(in args, want ...string) {
	f.t.Helper()
	v := output[validation](f, "validate", in)
	var got []string
	for _, e := range v.Errors {
		got = append(got, e.Check+": "+e.Message)
	}
	same(f.t, want, append(append(got, v.Warnings...), v.Fixed...))
	same(f.t, len(v.Errors) == 0, v.Valid)
}

func TestValidateStructureAndConfig(t *testing.T) {
	f := writable(t)
	f.validated(nil)
	f.remove(configFile)
	f.validated(nil, "structure: Missing air-config.json", "config: Missing air-config.json",
		"links: Failed to validate resources from config: the project has no .air/air-config.json")

	f.write(files{oldConfigFile: `{"name":"p"}`, "README.md": "", "analysis": ""})
	f.validated(args{"check_type": "structure", "fix": true},
		"structure: Missing required file: CLAUDE.md", "structure: Missing required file: .air/air-config.json", "structure: Missing required file: .gitignore",
		"structure: Not a directory: analysis", "structure: Missing directory: analysis/reviews")

	f.write(files{configFile: `{"name":"p","mode":"solo"}`})
	const why = ": .air/air-config.json: line 1: mode must be one of review, develop, mixed"
	f.validated(nil, "structure: Invalid project mode: solo", "config: Invalid config"+why, "links: Failed to validate resources from config"+why)
	f.write(files{configFile: ""})
	f.validated(args{"check_type": "structure"}, "structure: Failed to read config: .air/air-config.json: line 1: the file is empty")
}

func TestValidateLinks(t *testing.T) {
	f := writable(t)
	f.write(withResources("lib", "~/other", "absent", "~/lib", "dangling", "../lib", "gone", "~/gone", "../escape", "~/lib"))
	f.write(files{"repos/plain/": "", "repos/clone/.git/": "", "repos/.gitkeep": "", "repos/file": ""})
	f.link("nowhere", "repos/dangling")
	f.link("stray", "repos/stray")
	const badName = `links: Invalid resource name: "../escape" is not a single path element`
	missing := func(name string) string {
		return "links: Missing resource: repos/" + name + " (configured in air-config.json but not found)"
	}
	f.validated(args{"check_type": "links"}, missing("absent"), missing("dangling"), missing("gone"), badName,
		"links: Broken symlink: repos/dangling", "links: Broken symlink: repos/stray", "Not a git repository: repos/plain")
	h := output[status](f, "status", nil).Health
	same(t, []int{2, 3, 6}, []int{h.BrokenLinks, h.MissingResources, len(h.ValidationErrors)})

	want := f.snapshot()
	want[f.path("repos/absent")], want[f.path("repos/dangling")] = f.path("../lib"), f.path("../lib")
	f.validated(args{"fix": true}, "links: Cannot fix repos/gone: source path does not exist: "+f.path("../gone"), badName,
		"links: Broken symlink: repos/stray", "Not a git repository: repos/plain",
		"Recreated symlink: repos/absent", "Fixed broken symlink: repos/dangling")
	same(t, want, f.snapshot())
}

func TestReposOutsideTheProject(t *testing.T) {
	f := writable(t)
	f.remove(reposDir)
	f.link(f.path("../other"), reposDir)
	f.refused("link_add", args{"path": "~/other"}, "leads outside")
	before := f.snapshot()
	contains(t, text(f.call("validate", args{"fix": true})), "Cannot fix repos/lib: repos: leads outside")
	same(t, before, f.snapshot())
}
