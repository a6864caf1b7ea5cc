package air

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestFromStatusToCompletion(t *testing.T) {
	for _, opts := range []resourcetest.Options{{}, {HTTP: true}, {ProtocolVersion: "2025-11-25"}, {ProtocolVersion: "2025-11-25", HTTP: true}} {
		t.Run(fmt.Sprint(opts), func(t *testing.T) {
			f := writable(t)
			f.Client = resourcetest.Connect(t, newServer(t, f.project), &opts)
			f.write(files{"app.py": "a = 1\n"})
			f.commit()
			f.write(files{"app.py": "a = 2\n"})

			res := f.call("status", nil)
			same(t, "AIR Project: café\nMode: develop\nResources: 1", text(res))
			same(t, &mcp.ResourceContents{URI: statusURI, MIMEType: jsonType, Text: f.Text(statusURI)}, embedded(res))

			res = f.call("review", args{"focus": "security"})
			same(t, "Review of 1 changed file (+1 -1)", text(res))
			sameJSON(t, encode(res.StructuredContent), embedded(res).Text)
			same(t, embedded(res).Text, f.Text(embedded(res).URI))
			contains(t, embedded(res).Text, `"timestamp":"2025-10-07T15:42:00Z","focus":"security"`, `+a = 2`, `"standards":{"style":"# Style\n"}`)

			const name = ".air/tasks/20251007-001-1542-check-app.md"
			res = f.call("task_create", args{"description": "check App"})
			sameJSON(t, `{"task_file":"`+name+`","timestamp":"2025-10-07T15:42:00Z"}`, encode(res.StructuredContent))
			same(t, "Task created: "+name, text(res))
			same(t, &mcp.ResourceContents{URI: fileURI(f.home) + "/mes%20r%C3%A9visions/" + name, MIMEType: markdownType, Text: f.file(name)}, embedded(res))
			same(t, "in-progress", f.tasks()[0].Status)

			f.call("task_update", args{"task_file": name, "action": "Read it"})
			sameJSON(t, `{"success":true,"task_file":"`+name+`"}`, text(f.call("task_update", args{"task_file": f.path(name), "action": "Ran it"})))
			sameJSON(t, `{"success":true,"task_file":"`+name+`","final_status":"partial"}`,
				text(f.call("task_complete", args{"task_file": name, "status": "partial", "notes": "One left"})))
			same(t, "# Task: Check app\n\n## Date\n2025-10-07 15:42 UTC\n\n## Prompt\ncheck App\n\n## Actions Taken\n1. Read it\n2. Ran it\n\n"+
				"## Files Changed\n-\n\n## Outcome\n⚠️ Partial\n\nWorking on: check App\n\n## Notes\n**Completed:** One left\n", f.file(name))
			same(t, "partial", output[status](f, "status", nil).RecentTasks[0].Status)
		})
	}
}

// offered describes each tool by its hints and enums.
func (f *fixture) offered() map[string]string {
	got := map[string]string{}
	for tool, err := range f.Tools(f.t.Context(), nil) {
		check.Must(f.t, err)
		a, hints := tool.Annotations, "adds"
		if a.ReadOnlyHint {
			hints = "reads"
		} else if *a.DestructiveHint {
			hints = "replaces"
		}
		if *a.OpenWorldHint || tool.OutputSchema == nil {
			f.t.Errorf("%s: %+v", tool.Name, tool)
		}
		schema := parse[jsonschema.Schema](f.t, encode(tool.InputSchema))
		hints += fmt.Sprint(" ", schema.Required)
		for _, name := range []string{"focus", "status", "relationship", "resource_type", "check_type"} {
			if p := schema.Properties[name]; p != nil {
				hints += fmt.Sprint(" ", p.Enum)
			}
		}
		got[tool.Name] = hints
	}
	return got
}

func TestToolsOffered(t *testing.T) {
	same(t, map[string]string{
		"air__status":        "reads []",
		"air__review":        "reads [] [security performance architecture]",
		"air__classify":      "replaces []",
		"air__validate":      "replaces [] [all structure links]",
		"air__task_create":   "adds [description]",
		"air__task_update":   "adds [task_file action]",
		"air__task_complete": "replaces [task_file status] [success partial blocked]",
		"air__link_add":      "adds [path] [review developer] [library documentation service]",
	}, writable(t).offered())
}

func TestNothingWritesByDefault(t *testing.T) {
	f := sample(t, Options{})
	same(t, map[string]string{
		"air__status":   "reads []",
		"air__review":   "reads [] [security performance architecture]",
		"air__classify": "reads []",
		"air__validate": "reads [] [all structure links]",
	}, f.offered())
	f.remove("repos/lib")
	f.commit()
	f.refused("validate", args{"fix": true}, "-allow-write")
	f.refused("classify", args{"update_config": true}, "-allow-write")
	before := f.snapshot()
	for _, tool := range []string{"status", "review", "classify", "validate"} {
		f.call(tool, nil)
	}
	if _, err := f.CallTool(t.Context(), &mcp.CallToolParams{Name: "air__task_create", Arguments: args{"description": "a"}}); err == nil {
		t.Error("air__task_create can be called")
	}
	same(t, before, f.snapshot())
}

func TestHiddenFailures(t *testing.T) {
	var log bytes.Buffer
	f := sample(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	server := newServer(t, f.project)
	for name, fail := range map[string]func() error{
		"panic": func() error { panic("detail of panic") },
		"error": func() error { return errors.New("detail of error") },
	} {
		mcp.AddTool(server, &mcp.Tool{Name: "air__" + name}, toolHandler(f.project, func(*call, context.Context, struct{}) (*struct{}, error) {
			return nil, fail()
		}))
		f.Client = resourcetest.Connect(t, server, nil)
		res := f.try(name, nil)
		id := regexp.MustCompile(`^internal error \(id (\w+)\)$`).FindStringSubmatch(text(res))
		if !res.IsError || id == nil {
			t.Fatalf("got %q", text(res))
		}
		contains(t, log.String(), id[1], "detail of "+name)
		f.call("status", nil)
	}
}

func TestDeadline(t *testing.T) {
	f := sample(t, Options{AllowWrite: true, ToolTimeout: 50 * time.Millisecond})
	other, err := store.Lock(t.Context(), f.root)
	check.Must(f.t, err)
	f.refused("task_update", args{"task_file": sampleFile, "action": "a"}, "longer than the limit of 50ms")
	other.Unlock()

	f = sample(t, Options{ToolTimeout: time.Nanosecond})
	f.commit()
	for _, tool := range []string{"status", "review", "classify", "validate"} {
		f.refused(tool, nil, "longer than the limit")
	}
}

func TestResultLimit(t *testing.T) {
	f := sample(t, Options{AllowWrite: true, MaxResultBytes: 4000})
	f.refused("task_create", args{"description": "a", "prompt": strings.Repeat("x", 4000)}, "limit of 4000 bytes")
	f.write(files{sampleFile: "# Task: " + strings.Repeat("x", 2000)})
	f.refused("status", nil, "limit of 4000 bytes")
	f.call("status", args{"include_tasks": false})
}

func TestStatusInputs(t *testing.T) {
	f := sample(t, Options{Base: "work://air/"})
	res := f.call("status", args{"include_resources": false, "include_tasks": false})
	contains(t, f.Text(embedded(res).URI), `"name":"lib"`)
	sameJSON(t, `{"name":"café","mode":"develop","created":"2025-09-01T08:15:30","resource_count":1,"resources":{"review":[],"develop":[]},
		"recent_tasks":[],"health":{"broken_links":0,"missing_resources":0,"validation_errors":[]}}`, embedded(res).Text)

	f.write(files{"inner/" + configFile: `{"name":"inner","mode":"review"}`})
	for path, name := range map[string]string{".": "café", f.root: "café", ".air/tasks": "café", "inner": "inner"} {
		same(t, name, output[status](f, "status", args{"project_path": path}).Name)
	}
	for _, path := range []string{"..", f.home, "~", "repos/lib"} {
		f.refused("status", args{"project_path": path}, "must be inside the project")
	}
	f.refused("status", args{"project_path": "gone"}, "project_path: gone")
}

func TestPrompts(t *testing.T) {
	f := sample(t, Options{})
	prompt := func(name, focus string) string {
		res, err := f.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"focus": focus}})
		check.Must(f.t, err)
		return res.Messages[0].Content.(*mcp.TextContent).Text
	}
	contains(t, prompt("air-review", ""), "Concentrate on: general", "air__review tool to", "severity")
	contains(t, prompt("air-review", "security"), `with focus "security"`)
	contains(t, prompt("air-review", "naming"), "Concentrate on: naming", "air__review tool to")
	contains(t, prompt("air-analyze-repos", ""), "air__status", "air__classify", "analysis/reviews/2025-10-07-cross-repo-analysis.md")
	if _, err := f.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "air-other"}); err == nil {
		t.Error("an unknown prompt is no error")
	}

	complete := func(ref mcp.CompleteReference, name, value string) string {
		res, err := f.Complete(t.Context(), &mcp.CompleteParams{Ref: &ref, Argument: mcp.CompleteParamsArgument{Name: name, Value: value}})
		check.Must(f.t, err)
		return strings.Join(res.Completion.Values, " ")
	}
	ours, other := mcp.CompleteReference{Type: "ref/prompt", Name: "air-review"}, mcp.CompleteReference{Type: "ref/prompt", Name: "other"}
	same(t, "general security performance architecture", complete(ours, "focus", ""))
	same(t, "", complete(ours, "other", ""))
	if _, err := f.Complete(t.Context(), &mcp.CompleteParams{Ref: &other, Argument: mcp.CompleteParamsArgument{Name: "focus"}}); err == nil {
		t.Error("completing an unknown prompt is no error")
	}
	same(t, "café", complete(mcp.CompleteReference{Type: "ref/resource", URI: "air://status/{name}"}, "name", "c"))

	f.Client = resourcetest.Connect(t, mcp.NewServer(&mcp.Implementation{Name: "host"}, f.project.ServerOptions(&mcp.ServerOptions{
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"host"}}}, nil
		},
	})), nil)
	same(t, "security", complete(ours, "focus", "Se"))
	same(t, "host", complete(other, "focus", ""))
}
