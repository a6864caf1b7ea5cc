package air

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/internal/git"
)

// These tests compare our answers with those recorded from AIR itself.

// reference copies the recorded project. expected returns a recorded answer.
func reference(t *testing.T, withLinks bool) (f *fixture, expected func(name string) string) {
	data, home := os.DirFS(refdata.Path(t, "air")), realPath(t.TempDir())
	read := func(name string) string {
		text, err := fs.ReadFile(data, name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "/home/user", home)
	}
	f = serve(t, home, filepath.Join(home, "projects", "shop-review"), Options{AllowWrite: true})
	check.Must(f.t, fs.WalkDir(data, "home", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			gittest.Write(t, home, files{strings.TrimPrefix(name, "home/"): read(name)})
		}
		return err
	}))
	for _, l := range parse[[]struct{ Link, Target string }](t, read("links.json")) {
		if withLinks {
			f.link(l.Target, "repos/"+filepath.Base(l.Link))
		}
	}
	return f, func(name string) string { return read("expected/" + name + ".json") }
}

func TestReferenceResources(t *testing.T) {
	f, expected := reference(t, true)
	sameJSON(t, expected("config"), f.Text("air://config"))
	sameJSON(t, expected("resources-all"), f.Text("air://resources/all"))
	sameJSON(t, expected("tasks-recent"), f.Text("air://tasks/recent"))

	want := parse[struct {
		Project struct {
			Name, Mode string
			Resources  struct{ Review, Develop int }
		}
		Standards []struct{ Name, Path string }
	}](t, expected("context"))
	head := fmt.Sprintf("# AIR Project Context\n\n**Project:** %s\n**Mode:** %s\n**Resources:** %d\n\n## Recent Work\n",
		want.Project.Name, want.Project.Mode, want.Project.Resources.Review+want.Project.Resources.Develop)
	for _, task := range parse[[]taskSummary](t, expected("tasks-recent")) {
		head += fmt.Sprintf("- %s (%s)\n", task.Description, task.Status)
	}
	standards := ""
	for _, s := range want.Standards { // recorded in reverse order of name
		standards = "- " + s.Name + ": " + s.Path + "\n" + standards
	}
	same(t, head+"\n## Coding Standards\n"+standards, f.Text("air://context"))
}

func TestReferenceStatus(t *testing.T) {
	f, expected := reference(t, true)
	want := parse[struct {
		Project   struct{ Name, Mode, Created string }
		Resources struct{ Total int }
	}](t, expected("status"))
	lists := parse[struct{ Resources map[string]any }](t, expected("config")).Resources
	res := f.call("status", nil)
	sameJSON(t, fmt.Sprintf(`{"name":%q,"mode":%q,"created":%q,"resource_count":%d,"resources":%s,"recent_tasks":%s,
		"health":{"broken_links":0,"missing_resources":0,"validation_errors":[]}}`,
		want.Project.Name, want.Project.Mode, want.Project.Created, want.Resources.Total, encode(lists), expected("tasks-recent")),
		encode(res.StructuredContent))
	same(t, "AIR Project: shop-review\nMode: mixed\nResources: 4", text(res))
	same(t, "air://status/shop-review", embedded(res).URI)
	same(t, embedded(res).Text, f.Text("air://status/shop-review"))
}

func TestReferenceClassify(t *testing.T) {
	f, expected := reference(t, true)
	stacks := parse[map[string]classification](t, expected("classifier"))
	var want []classification
	for _, r := range parse[struct {
		Resources []struct {
			Name       string
			Type       string `json:"detected_type"`
			Confidence float64
		}
	}](t, expected("classify")).Resources {
		want = append(want, classification{r.Name, r.Type, stacks[r.Name].TechnologyStack, r.Confidence})
	}
	before := f.snapshot()
	same(t, want, output[classifyOutput](f, "classify", nil).Classifications)
	same(t, before, f.snapshot())
}

func TestReferenceValidate(t *testing.T) {
	f, expected := reference(t, false)
	for _, step := range []string{"validate-no-links", "validate-no-links-fix", "validate"} {
		recorded := parse[struct {
			Success                 bool
			Errors, Warnings, Fixed []string
		}](t, expected(step))
		want := validation{recorded.Success, []problem{}, recorded.Warnings, recorded.Fixed}
		for _, message := range recorded.Errors {
			want.Errors = append(want.Errors, problem{"links", message})
		}
		same(t, want, output[validation](f, "validate", args{"fix": strings.HasSuffix(step, "fix")}))
	}
	linked, _ := reference(t, true)
	for _, name := range []string{"repos/web-ui", "repos/handbook"} {
		want, _ := os.Readlink(linked.path(name))
		got, _ := os.Readlink(f.path(name))
		same(t, strings.Replace(want, linked.home, f.home, 1), got)
	}
}

func TestReferenceReview(t *testing.T) {
	f, expected := reference(t, true)
	f.commit()
	f.write(files{"analysis/reviews/orders-api.md": "# Orders API\n\nOne finding.\nSee below.\n"})
	recorded := parse[struct {
		Changes struct {
			Diff  string
			Stats changes
			Files []git.File
		}
		Context struct{ Standards []string }
	}](t, expected("review"))
	want := recorded.Changes.Stats
	want.Diff, want.Files = recorded.Changes.Diff, recorded.Changes.Files

	got := output[review](f, "review", nil)
	same(t, want, got.Changes)
	same(t, &projectBrief{"shop-review", "mixed", 4}, got.Context.Project)
	sameJSON(t, expected("resources-all"), encode(got.Context.RelatedResources))
	sameJSON(t, expected("tasks-recent"), encode(got.Context.RecentTasks))
	standards := files{}
	for _, name := range recorded.Context.Standards {
		standards[strings.TrimSuffix(filepath.Base(name), ".md")] = f.file(name)
	}
	same(t, standards, got.Context.Standards)
}

func TestReferenceWrites(t *testing.T) {
	for name, c := range map[string]struct {
		tool string
		in   args
	}{
		"task-new":        {"task_create", args{"description": "Check the API rate limits!", "prompt": "Are the limits right?"}},
		"task-complete":   {"task_complete", args{"task_file": ".air/tasks/20251007-001-1120-compare-error-handling.md", "status": "success", "notes": "All done"}},
		"link-add":        {"link_add", args{"path": "~/repos/mailer", "relationship": "developer"}},
		"classify-update": {"classify", args{"update_config": true}},
	} {
		t.Run(name, func(t *testing.T) {
			f, expected := reference(t, true)
			recorded := parse[struct{ File, Content string }](t, expected("write-"+name))
			want := f.snapshot()
			want[f.path(recorded.File)] = recorded.Content
			switch name {
			case "link-add":
				want[f.path("repos/mailer")] = filepath.Join(f.home, "repos", "mailer")
			case "classify-update": // AIR stores only the type; we store the stack too
				want[f.path(recorded.File)] = strings.Replace(recorded.Content, `"technology_stack": null`, `"technology_stack": "Python"`, 1)
			}
			f.call(c.tool, c.in)
			same(t, want, f.snapshot())
		})
	}
}
