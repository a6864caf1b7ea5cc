package aam

import (
	"context"
	"os"

	"github.com/mcpres/mcpres/providers/internal/watch"
	"github.com/mcpres/mcpres/resources"
)

// platforms are in the order of detection, each with what gives it away.
var platforms = []struct {
	name, marker string
	isDir        bool
}{
	{"cursor", ".cursor", true},
	{"copilot", ".github/copilot", true},
	{"claude", "CLAUDE.md", false},
	{"codex", ".codex", true},
}

type initStatus struct {
	DetectedPlatform   *string  `json:"detected_platform"`
	CurrentPlatform    string   `json:"current_platform"`
	SupportedPlatforms []string `json:"supported_platforms"`
	IsInitialized      bool     `json:"is_initialized"`
	SourcesConfigured  int      `json:"sources_configured"`
	SourceNames        []string `json:"source_names"`
}

func (w *Workspace) statusRoute() resources.Route {
	return resources.Typed(resources.Route{
		Pattern:     "init_status",
		Name:        "init-status",
		Title:       "Set-up status",
		Description: "The detected and the configured platform, and the names of the sources.",
		Watch: func(ctx context.Context, _ *resources.Request, changed func()) error {
			paths := w.configPaths()
			for _, p := range platforms {
				paths = append(paths, w.inProject(p.marker))
			}
			return watch.Paths(ctx, watch.Fixed(paths...), changed)
		},
	}, w.readStatus)
}

func (w *Workspace) readStatus(ctx context.Context, _ *resources.Request, _ struct{}) (*initStatus, error) {
	s, err := w.settings(ctx)
	if err != nil {
		return nil, err
	}
	status := &initStatus{
		CurrentPlatform:   s.DefaultPlatform,
		IsInitialized:     true,
		SourcesConfigured: len(s.Sources),
		SourceNames:       []string{},
	}
	for _, src := range s.Sources {
		status.SourceNames = append(status.SourceNames, src.Name)
	}
	for _, p := range platforms {
		status.SupportedPlatforms = append(status.SupportedPlatforms, p.name)
		// Not confined: nothing is read, and a marker is often a link to shared settings.
		info, err := os.Stat(w.inProject(p.marker))
		if err == nil && info.IsDir() == p.isDir && status.DetectedPlatform == nil {
			status.DetectedPlatform = &p.name
		}
	}
	return status, nil
}
