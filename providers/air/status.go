package air

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/resources"
)

type statusInput struct {
	IncludeResources bool   `json:"include_resources,omitempty" jsonschema:"list the linked resources"`
	IncludeTasks     bool   `json:"include_tasks,omitempty" jsonschema:"list the ten newest tasks"`
	ProjectPath      string `json:"project_path,omitempty" jsonschema:"a folder inside the current project; the nearest project at or above it is reported"`
}

type status struct {
	Name          string                          `json:"name"`
	Mode          string                          `json:"mode"`
	Created       string                          `json:"created"`
	ResourceCount int                             `json:"resource_count"`
	Resources     map[string][]airconfig.Resource `json:"resources"`
	RecentTasks   []taskSummary                   `json:"recent_tasks"`
	Health        health                          `json:"health"`
}

type health struct {
	BrokenLinks      int       `json:"broken_links"`
	MissingResources int       `json:"missing_resources"`
	ValidationErrors []problem `json:"validation_errors"`
}

func (c *call) status(ctx context.Context, in statusInput) (*status, error) {
	dir := c.root
	if in.ProjectPath != "" {
		name, err := c.inside("project_path", c.expandHome(in.ProjectPath))
		if err != nil {
			return nil, err
		}
		if _, err := c.files.Stat(name); err != nil {
			return nil, resources.Invalidf("project_path: %w", err)
		}
		dir = c.abs(name)
	}
	s, err := inProjectAt(ctx, c.Project, dir, func(w *workspace) (*status, error) {
		return w.status(ctx, in.IncludeResources, in.IncludeTasks)
	})
	if err != nil {
		return nil, err
	}
	c.content = []mcp.Content{
		&mcp.TextContent{Text: fmt.Sprintf("AIR Project: %s\nMode: %s\nResources: %d", s.Name, s.Mode, s.ResourceCount)},
		embed(c.uri("status/", s.Name), jsonType, encode(s)),
	}
	return s, nil
}

func (w *workspace) status(ctx context.Context, withResources, withTasks bool) (*status, error) {
	read := w.readConfig()
	if read.err != nil {
		return nil, read.err
	}
	v, err := w.validate(ctx, read, checkAll, nil) // It follows the paths, so it comes before masking.
	if err != nil {
		return nil, err
	}
	cfg := read.cfg
	w.maskConfig(cfg)
	s := &status{
		Name: cfg.Name, Mode: cfg.Mode, Created: cfg.Created, ResourceCount: len(cfg.All()),
		Resources:   map[string][]airconfig.Resource{"review": {}, "develop": {}},
		RecentTasks: []taskSummary{},
	}
	for _, list := range cfg.Lists {
		s.Resources[list.Key] = []airconfig.Resource{}
		if withResources {
			s.Resources[list.Key] = list.Resources
		}
	}
	if withTasks {
		if s.RecentTasks, err = w.newestTasks(ctx, recentTasks); err != nil {
			return nil, err
		}
	}
	s.Health.ValidationErrors = v.Errors
	for _, e := range v.Errors {
		switch {
		case strings.HasPrefix(e.Message, brokenLink):
			s.Health.BrokenLinks++
		case strings.HasPrefix(e.Message, missingResource):
			s.Health.MissingResources++
		}
	}
	return s, nil
}
