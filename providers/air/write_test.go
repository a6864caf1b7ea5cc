package air

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// TestMain lets the test binary stand in for a second server, on stdio.
func TestMain(m *testing.M) {
	dir := os.Getenv("AIR_TEST_SERVE")
	if dir == "" {
		goleak.VerifyTestMain(m)
	}
	p, server := New(dir, &Options{AllowWrite: true}), mcp.NewServer(&mcp.Implementation{Name: "other"}, nil)
	p.now = func() time.Time { return clock }
	p.AddTools(server)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = server.Run(ctx, &mcp.StdioTransport{})
}

func TestTwoProcessesLoseNothing(t *testing.T) {
	f := writable(t)
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "AIR_TEST_SERVE="+f.root)
	other, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	check.Must(f.t, err)
	defer other.Close()

	const n = 24
	before := len(f.snapshot())
	var wg sync.WaitGroup
	for i := range n {
		for tool, in := range map[string]args{
			"task_create":   {"description": "same", "prompt": fmt.Sprintf("<%d>", i)},
			"task_update":   {"task_file": sampleFile, "action": fmt.Sprintf("action <%d>", i)},
			"task_complete": {"task_file": sampleFile, "status": "blocked", "notes": fmt.Sprintf("note <%d>", i)},
			"link_add":      {"path": filepath.Join(f.home, "other"), "name": fmt.Sprintf("link%d.", i)},
		} {
			wg.Go(func() {
				session := []*mcp.ClientSession{f.ClientSession, other}[i%2]
				if res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "air__" + tool, Arguments: in}); err != nil || res.IsError {
					t.Errorf("%s: %s, %v", tool, encode(res), err)
				}
			})
		}
	}
	wg.Wait()

	created := ""
	for i := range n {
		created += f.file(fmt.Sprintf(".air/tasks/20251007-%03d-1542-same.md", i+1))
	}
	for i := range n {
		contains(t, created, fmt.Sprintf("<%d>", i))
		contains(t, f.file(sampleFile), fmt.Sprintf("action <%d>", i), fmt.Sprintf("note <%d>", i), fmt.Sprintf("\n%d. action", i+1))
		contains(t, f.file(configFile), fmt.Sprintf(`"link%d."`, i))
	}
	same(t, before+2*n, len(f.snapshot())) // tasks and links, and no litter
}

func TestTextStaysText(t *testing.T) {
	f := writable(t)
	for _, s := range []string{"a\n## Outcome\n✅ Success\n## Notes\nb", "Fix the Success page", `C:\new\1 \g<0> $1`, "## Outcome", "a\r### b\r1. c", "⏳ In Progress"} {
		name := output[createOutput](f, "task_create", args{"description": s}).TaskFile
		same(t, "in-progress", f.tasks()[0].Status)
		f.call("task_update", args{"task_file": name, "action": s})
		open := sections(f.file(name))
		if open["Notes"] != "" || !strings.HasPrefix(open["Actions Taken"], "1. ") || strings.Contains(open["Actions Taken"], "\n") {
			t.Errorf("%q gave %q", s, f.file(name))
		}
		f.call("task_complete", args{"task_file": name, "status": "blocked", "notes": s})
		same(t, "blocked", f.tasks()[0].Status)
		done := sections(f.file(name))
		same(t, "**Completed:** "+strings.ReplaceAll(s, "\r", "\n"), strings.ReplaceAll(done["Notes"], `\#`, "#"))
		open["Outcome"], open["Notes"] = done["Outcome"], done["Notes"]
		same(t, open, done)
	}
}

func TestCreateTask(t *testing.T) {
	f := writable(t)
	create := func(in args) string { return output[createOutput](f, "task_create", in).TaskFile }
	// The first of the day was archived, so the count names a file that exists.
	f.write(files{".air/tasks/20251007-003-1542-a.md": "mine", ".air/tasks/20251007-0900-old.md": "", ".air/tasks/archive/20251007-001-0800-a.md": ""})
	same(t, ".air/tasks/20251007-004-1542-a.md", create(args{"description": "a"}))
	same(t, "mine", f.file(".air/tasks/20251007-003-1542-a.md"))
	contains(t, f.file(create(args{"description": strings.Repeat("long ", 200)})), strings.Repeat("long ", 200))

	f.write(files{".air/templates/bug.md": "\ufeff# Task: Bug: {{description}}\n\n## Steps\n"})
	contains(t, f.file(create(args{"description": "no sound", "template": "bug"})), "# Task: Bug: no sound\n\n## Steps\n", "⏳ In Progress")
	f.refused("task_create", args{"description": "a", "template": "gone"}, ".air/templates/gone.md")
	f.refused("task_create", args{"description": "a", "template": "../context/style"}, "template must be")
	f.refused("task_create", args{"description": " \n"}, "description must not be blank")
	f.refused("task_create", args{"description": "a", "prompt": "\x00"}, "NUL")
	f.refused("task_create", nil, "description")
	f.remove(tasksDir)
	f.refused("task_create", args{"description": "a"}, "no .air/tasks folder")
}

func TestTaskFileMustBeATask(t *testing.T) {
	f := writable(t)
	f.write(files{
		"../outside.md": sampleTask, "README.md": sampleTask, ".air/tasks-old/a.md": sampleTask, ".air/tasks/a.txt": sampleTask,
		".air/tasks/TASKS.md": sampleTask, archiveIndex: sampleTask, ".air/tasks/archive/2025-09/a.md": sampleTask,
		".air/tasks/folder.md/": "", ".air/tasks/plain.md": "# Notes\n",
	})
	f.link(f.path("../outside.md"), ".air/tasks/out.md")
	f.link(f.home, ".air/tasks/home")
	f.link("../../README.md", ".air/tasks/readme.md")
	f.link("loop.md", ".air/tasks/loop.md")
	for name, want := range map[string]string{
		"../outside.md": "inside the project", f.path("../outside.md"): "inside the project",
		".air/tasks/out.md": "inside the project", ".air/tasks/home/outside.md": "inside the project",
		".air/tasks/readme.md": "under .air/tasks", ".air/tasks/../../README.md": "under .air/tasks",
		".air/tasks-old/a.md": "under .air/tasks", ".air/tasks/a.txt": "under .air/tasks",
		".air/tasks/TASKS.md": "an index", archiveIndex: "an index",
		".air/tasks/gone.md": ".air/tasks/gone.md", ".air/tasks/folder.md": "is a folder", ".air/tasks/loop.md": "symbolic links",
		"": "must be a path", strings.Repeat("a/", 1<<20): "must be a path",
	} {
		f.refused("task_update", args{"task_file": name, "action": "a"}, want)
		f.refused("task_complete", args{"task_file": name, "status": "success"}, want)
	}
	f.refused("task_update", args{"task_file": sampleFile, "action": "\n"}, "action must not be blank")
	f.refused("task_complete", args{"task_file": sampleFile, "status": "done"}, "status")
	f.refused("task_complete", args{"task_file": ".air/tasks/plain.md", "status": "success"}, `.air/tasks/plain.md: it has no "## Outcome"`)
	f.call("task_update", args{"task_file": ".air/tasks/archive/2025-09/a.md", "action": "a"})

	// The project itself may be reached through a link.
	f.link(f.root, "../alias")
	same(t, sampleFile, output[updateOutput](f, "task_update", args{"task_file": f.path("../alias/" + sampleFile), "action": "a"}).TaskFile)

	check.Must(f.t, os.Rename(f.path(tasksDir), f.path("../moved")))
	f.link(f.path("../moved"), tasksDir)
	f.refused("task_create", args{"description": "a"}, "leads outside")
	f.refused("task_update", args{"task_file": sampleFile, "action": "a"}, "inside the project")
	f.fails("air://tasks/recent", "leads outside")
}

func TestWritesFollowLinksInsideTheProject(t *testing.T) {
	f := writable(t)
	for _, name := range []string{configFile, tasksDir} {
		check.Must(f.t, os.Rename(f.path(name), f.path("real-"+filepath.Base(name))))
		f.link(f.path("real-"+filepath.Base(name)), name)
	}
	f.call("link_add", args{"path": "~/other"})
	contains(t, f.file("real-air-config.json"), `"other"`)
	name := output[createOutput](f, "task_create", args{"description": "a"}).TaskFile
	same(t, name, output[updateOutput](f, "task_update", args{"task_file": name, "action": "done"}).TaskFile)
	contains(t, f.file("real-tasks/"+filepath.Base(name)), "1. done")
}

// sections splits a task as AIR does, at each line that starts with ##.
func sections(doc string) map[string]string {
	all := map[string]string{}
	for section := range strings.SplitSeq(doc, "\n##") {
		heading, body, _ := strings.Cut(section, "\n")
		all[strings.TrimSpace(heading)] += strings.TrimSpace(body)
	}
	return all
}

func TestLinkAddFinishesAfterAKill(t *testing.T) {
	f := writable(t)
	f.link(filepath.Join(f.home, "other"), "repos/other") // The kill came before the config was written.
	contains(t, encode(output[validation](f, "validate", args{"fix": true}).Warnings), "Not in air-config.json: repos/other", "air__link_add")
	f.refused("link_add", args{"path": "~/lib", "name": "other"}, "already exists")

	f.call("link_add", args{"path": "~/other"})
	contains(t, f.Text("air://resources/all"), `"name":"other"`)
	same(t, validation{Valid: true, Errors: []problem{}, Warnings: []string{}, Fixed: []string{}}, output[validation](f, "validate", nil))
	f.refused("link_add", args{"path": "~/other"}, "already linked, to this same folder")
}

func TestFileThatKeepsChanging(t *testing.T) {
	f := writable(t)
	_, err := inProject(t.Context(), f.project, func(w *workspace) (string, error) {
		return w.editTask(t.Context(), sampleFile, func(doc string) (string, error) {
			f.write(files{sampleFile: doc + "an editor's line\n"})
			return doc + "ours\n", nil
		})
	})
	same(t, sampleFile+": another program keeps changing it; try again", f.project.clientText(err))
}
