package air

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
)

// AddTools adds air__status, air__review, air__classify and air__validate to
// server. With [Options.AllowWrite] it also adds air__task_create,
// air__task_update, air__task_complete and air__link_add.
//
// These calls do not pass through a Mux, so its Authorize hook does not govern
// them: guard them as the server's other tools.
func (p *Project) AddTools(server *mcp.Server) {
	for _, t := range tools() {
		if t.needsWrite && !p.opts.AllowWrite {
			continue
		}
		readOnly := t.onlyReads || !p.opts.AllowWrite
		destructive, openWorld := t.replaces && !readOnly, false
		t.add(server, p, &mcp.ToolAnnotations{
			Title:           t.title,
			ReadOnlyHint:    readOnly,
			DestructiveHint: &destructive,
			IdempotentHint:  t.idempotent,
			OpenWorldHint:   &openWorld,
		})
	}
}

type tool struct {
	name, title, description string

	onlyReads  bool // even where writing is allowed
	needsWrite bool // not offered otherwise
	replaces   bool // its writes can replace something, not just add
	idempotent bool

	enums    map[string][]string // by input property
	defaults map[string]string   // by input property, as JSON

	add func(*mcp.Server, *Project, *mcp.ToolAnnotations)
}

// The schemas are built once, as a host may make a server for each request.
var tools = sync.OnceValue(func() []tool {
	return []tool{
		define((*call).status, tool{
			name: "air__status", title: "Project status", onlyReads: true, idempotent: true,
			description: "Report the AIR project's mode, linked repositories, recent tasks and health.",
			defaults:    map[string]string{"include_resources": "true", "include_tasks": "true"},
		}),
		define((*call).review, tool{
			name: "air__review", title: "Gather changes for review", onlyReads: true, idempotent: true,
			description: "Get the git diff of the project, with its linked repositories, recent tasks and coding standards. " +
				"By default the diff holds the staged and unstaged changes to tracked files.",
			enums:    map[string][]string{"focus": focuses},
			defaults: map[string]string{"pr": "false", "base": `"main"`},
		}),
		define((*call).createTask, tool{
			name: "air__task_create", title: "Create a task", needsWrite: true,
			description: "Start a task file in .air/tasks, to record a piece of work.",
		}),
		define((*call).updateTask, tool{
			name: "air__task_update", title: "Record an action", needsWrite: true,
			description: "Add one numbered line to a task's Actions Taken.",
		}),
		define((*call).completeTask, tool{
			name: "air__task_complete", title: "Complete a task", needsWrite: true, replaces: true,
			description: "Set a task's outcome, and add closing notes.",
			enums:       map[string][]string{"status": {"success", "partial", "blocked"}},
		}),
		define((*call).addLink, tool{
			name: "air__link_add", title: "Link a repository", needsWrite: true, idempotent: true,
			description: "Link a local folder into the project as repos/<name>, and add it to the config.",
			enums:       map[string][]string{"relationship": {"review", "developer"}, "resource_type": airconfig.Types},
			defaults:    map[string]string{"relationship": `"review"`},
		}),
		define((*call).classify, tool{
			name: "air__classify", title: "Classify linked repositories", replaces: true, idempotent: true,
			description: "Tell from their files whether linked repositories are libraries, services or documentation, and on which stack.",
			defaults:    map[string]string{"update_config": "false"},
		}),
		define((*call).validate, tool{
			name: "air__validate", title: "Validate the project", replaces: true, idempotent: true,
			description: "Check the project's folders, config and links.",
			enums:       map[string][]string{"check_type": {checkAll, checkStructure, checkLinks}},
			defaults:    map[string]string{"check_type": `"all"`, "fix": "false"},
		}),
	}
})

func define[In, Out any](run func(*call, context.Context, In) (*Out, error), t tool) tool {
	in, out := schemaFor[In](), schemaFor[Out]()
	for name, values := range t.enums {
		for _, v := range values {
			in.Properties[name].Enum = append(in.Properties[name].Enum, v)
		}
	}
	for name, value := range t.defaults {
		in.Properties[name].Default = json.RawMessage(value)
	}
	// Some clients cannot take a list of types, and a list can be left out instead.
	for _, property := range in.Properties {
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	outWithCut := schemaFor[Out]()
	outWithCut.Properties[cutKey] = &jsonschema.Schema{Type: "string", Description: "what was cut to fit, and where the whole is"}
	t.add = func(server *mcp.Server, p *Project, hints *mcp.ToolAnnotations) {
		out := out
		if p.opts.Budget > 0 {
			out = outWithCut
		}
		mcp.AddTool(server, &mcp.Tool{
			Name: t.name, Title: t.title, Description: t.description,
			InputSchema: in, OutputSchema: out, Annotations: hints,
		}, toolHandler(p, run))
	}
	return t
}

func schemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // the types are this package's own
	}
	return schema
}
