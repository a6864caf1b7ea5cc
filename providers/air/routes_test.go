package air

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

const statusURI = "air://status/caf%C3%A9"

func (f *fixture) listed() (uris []string) {
	for r, err := range f.Resources(f.t.Context(), nil) {
		check.Must(f.t, err)
		uris = append(uris, r.URI)
	}
	for r, err := range f.ResourceTemplates(f.t.Context(), nil) {
		check.Must(f.t, err)
		uris = append(uris, r.URITemplate)
	}
	return uris
}

func TestContract(t *testing.T) {
	f := sample(t, Options{})
	f.commit()
	id := output[review](f, "review", nil).ID
	resourcetest.Check(t, f.project.Routes(), nil, "config", "resources/all", "tasks/recent", "context", "status/café", "review/"+id)
}

func TestDemoIsHealthy(t *testing.T) {
	f := serve(t, t.TempDir(), "../../examples/mcpres/demo/project", Options{})
	resourcetest.Check(t, f.project.Routes(), nil)
	s := output[status](f, "status", nil)
	same(t, []problem{}, s.Health.ValidationErrors)
	stored := append(s.Resources["review"], s.Resources["develop"]...)
	for i, c := range output[classifyOutput](f, "classify", nil).Classifications {
		same(t, stored[i].Type+*stored[i].TechnologyStack, c.Type+c.TechnologyStack)
	}
}

func TestOutsideAProject(t *testing.T) {
	dir := t.TempDir()
	f := serve(t, dir, filepath.Join(dir, "later"), Options{AllowWrite: true})
	same(t, nil, f.listed())
	for _, uri := range []string{"config", "resources/all", "tasks/recent", "context", "status/x", "review/x"} {
		f.fails("air://"+uri, "AIR_PROJECT_ROOT")
	}
	f.refused("status", nil, "AIR_PROJECT_ROOT")
	f.refused("task_create", args{"description": "a"}, "AIR_PROJECT_ROOT")

	f.write(files{".air/": ""})
	same(t, "[]", f.Text("air://tasks/recent"))
	f.fails("air://config", "no .air/air-config.json")
	f.write(files{configFile: sampleConfig})
	contains(t, strings.Join(f.listed(), " "), "air://config", "air://resources/all", "air://tasks/recent", "air://context",
		statusURI, "air://status/{name}", "air://review/{id}")
	f.fails("air://status/other", "Resource not found")
	f.fails("air://review/other", "call air__review")
}

func TestFindingTheRoot(t *testing.T) {
	f := sample(t, Options{})
	f.write(files{"src/deep/": "", "old/air-config.json": `{"name":"old","mode":"review"}`})
	finds := func(dir, name string) {
		t.Helper()
		got, err := New(dir, &Options{Home: f.home}).Context(t.Context())
		check.Must(f.t, err)
		contains(t, got, "**Project:** "+name+"\n")
	}
	t.Setenv("AIR_PROJECT_ROOT", "")
	t.Chdir(f.path("src/deep"))
	finds("", "café")
	t.Setenv("AIR_PROJECT_ROOT", "~/mes révisions/old")
	finds("", "old")
	finds("..", "café")
	finds(f.path("repos/lib"), "café")
	f.write(files{"old/" + configFile: `{"name":"new","mode":"review"}`})
	finds("", "new")
}

func TestResourcePaths(t *testing.T) {
	f := sample(t, Options{})
	same(t, []airconfig.Resource{{
		Name: "lib", Path: filepath.Join(f.home, "lib"), Type: "service", Relationship: "review-only", Branch: "main",
		Outputs: []string{}, Contributions: []airconfig.Contribution{},
	}}, parse[[]airconfig.Resource](t, f.Text("air://resources/all")))
	f.write(files{configFile: strings.Replace(sampleConfig, "~/lib", "../other", 1)})
	same(t, filepath.Join(f.home, "other"), parse[[]airconfig.Resource](t, f.Text("air://resources/all"))[0].Path)
}

func TestTaskOrder(t *testing.T) {
	f := sample(t, Options{})
	f.remove(sampleFile)
	order := []string{
		"20251003-001-2300-late.md", "20251003-1200-old-style.md", "20251003-003-0800-b.md", "20251003-002-0800-a.md",
		"20240101-001-0000-old.md", "zebra.md", "20259999-001-0000-no-date.md",
	}
	for _, name := range append(order, "TASKS.md", "notes.txt", "._zebra.md", "folder.md/", "archive/20261003-001-2300-a.md") {
		f.write(files{".air/tasks/" + name: "no headings"})
	}
	var got []string
	for _, task := range f.tasks() {
		got = append(got, filepath.Base(task.File))
	}
	same(t, order, got)
	contains(t, f.Text("air://tasks/recent"), `{"file":".air/tasks/zebra.md","description":"Unknown","status":"unknown","created":null}`)

	for i := range 20 {
		f.write(files{fmt.Sprintf(".air/tasks/202511%02d-001-0900-a.md", i+1): sampleTask})
	}
	tasks := f.tasks()
	same(t, 10, len(tasks))
	same(t, "2025-11-11T09:00:00Z", *tasks[9].Created)
	same(t, 5, strings.Count(f.Text("air://context"), "(in-progress)"))
}

func TestSubscriptions(t *testing.T) {
	writes := func(name, content string) func(*fixture) {
		return func(f *fixture) { f.write(files{name: content}) }
	}
	removes := func(name string) func(*fixture) { return func(f *fixture) { f.remove(name) } }
	newConfig := writes(configFile, strings.Replace(sampleConfig, "service", "library", 1))
	for i, c := range []struct {
		uri    string
		change func(*fixture)
	}{
		{"air://config", newConfig},
		{"air://resources/all", newConfig},
		{"air://resources/all", func(f *fixture) { f.call("link_add", args{"path": "~/other"}) }},
		{"air://tasks/recent", func(f *fixture) { f.call("task_complete", args{"task_file": sampleFile, "status": "success"}) }},
		{"air://tasks/recent", removes(tasksDir)},
		{"air://context", writes(".air/context/new.md", "")},
		{"air://context", writes(sampleFile, "# Task: Renamed")},
		{statusURI, newConfig},
		{statusURI, removes(sampleFile)},
		{statusURI, removes("repos/lib")},
		{statusURI, removes("../lib")},
		{statusURI, removes(".air/shared")},
	} {
		for _, version := range []string{"2025-11-25", "2026-07-28"} {
			t.Run(fmt.Sprint(i, c.uri, version), func(t *testing.T) {
				f := writable(t)
				f.Client = resourcetest.Connect(t, newServer(t, f.project), &resourcetest.Options{ProtocolVersion: version})
				before, changed := f.Text(c.uri), f.watch(c.uri)
				c.change(f)
				changed()
				if f.Text(c.uri) == before {
					t.Error("the read is stale")
				}
			})
		}
	}
}

// watch subscribes, and returns a function that waits for a notification.
func (f *fixture) watch(uri string) func() {
	f.t.Helper()
	changed, err := f.Watch(uri)
	check.Must(f.t, err)
	return func() {
		f.t.Helper()
		select {
		case <-changed:
		case <-time.After(10 * time.Second):
			f.t.Fatalf("no notification for %s", uri)
		}
	}
}

func TestSubscribingBeforeTheProjectExists(t *testing.T) {
	home := t.TempDir()
	f := serve(t, home, filepath.Join(home, "p", "sub"), Options{})
	changes, err := f.Watch("air://tasks/recent")
	check.Must(f.t, err)
	for _, made := range []files{{"p/.air/tasks/": ""}, {"p/" + sampleFile: sampleTask}, {"p/sub/.air/": ""}} {
		gittest.Write(t, home, made)
		// Waiting for quiet keeps one step's notifications from counting for the next.
		heard := 0
		for wait := 10 * time.Second; wait > 0; {
			select {
			case <-changes:
				heard, wait = heard+1, 150*time.Millisecond
			case <-time.After(wait):
				wait = 0
			}
		}
		if heard == 0 {
			t.Fatalf("no notification after making %v", made)
		}
		same(t, strings.Count(fmt.Sprint(made), sampleFile), len(f.tasks()))
	}
}

func BenchmarkRecentTasks(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		f := sample(b, Options{})
		for i := range n - 1 {
			f.write(files{clock.Add(time.Duration(i)*time.Hour).Format(".air/tasks/20060102-001-1504-") + "some-task.md": sampleTask})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f.Text("air://tasks/recent")
			}
		})
	}
}
