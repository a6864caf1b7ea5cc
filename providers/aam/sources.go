package aam

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
)

const sourceVar = "source_id"

type sourceScan struct {
	SourceName      string         `json:"source_name"`
	Commit          string         `json:"commit"`
	ScanPath        string         `json:"scan_path"`
	TotalCount      int            `json:"total_count"`
	ArtifactsByType map[string]int `json:"artifacts_by_type"`
	Artifacts       []candidate    `json:"artifacts"`
}

func (w *Workspace) sourceRoutes() []resources.Route {
	return []resources.Route{
		resources.Typed(resources.Route{
			Pattern:     "sources",
			Name:        "sources",
			Title:       "Sources",
			Description: "The git repositories that artifacts can be installed from.",
			Watch: func(ctx context.Context, _ *resources.Request, changed func()) error {
				return w.watchConfig(ctx, changed)
			},
		}, w.readSources),
		resources.Typed(resources.Route{
			Pattern:     "sources/{" + sourceVar + "}",
			Name:        "source",
			Title:       "Source",
			Description: "The commit and artifacts of a source's clone, or null if it has none. Write -- for each / in its name.",
			Complete:    w.completeSource,
			Watch:       w.watchSource,
		}, w.readSource),
		resources.Typed(resources.Route{
			Pattern:     "sources/{" + sourceVar + "}/candidates",
			Name:        "source-candidates",
			Title:       "Source candidates",
			Description: "The skills, agents, prompts and instructions found in a source's clone.",
			Complete:    w.completeSource,
			Watch:       w.watchSource,
		}, w.readCandidates),
	}
}

func (w *Workspace) readSources(ctx context.Context, _ *resources.Request, _ struct{}) ([]source, error) {
	s, err := w.settings(ctx)
	if err != nil {
		return nil, err
	}
	return s.Sources, nil
}

func (w *Workspace) readSource(ctx context.Context, req *resources.Request, _ struct{}) (*sourceScan, error) {
	c, found, err := w.scanSource(ctx, req)
	if c == nil || err != nil {
		return nil, err
	}
	commit, err := c.head(ctx)
	if err != nil {
		return nil, err
	}
	byType := map[string]int{}
	for _, kind := range artifactKinds {
		byType[kind] = 0
	}
	for _, a := range found {
		byType[a.Type+"s"]++
	}
	return &sourceScan{
		SourceName: c.Name, Commit: commit, ScanPath: c.Path,
		TotalCount: len(found), ArtifactsByType: byType, Artifacts: found,
	}, nil
}

func (w *Workspace) readCandidates(ctx context.Context, req *resources.Request, _ struct{}) ([]candidate, error) {
	_, found, err := w.scanSource(ctx, req)
	return found, err
}

// scanSource gives a nil clone for a source that is unknown or not cloned, as
// AAM does. With an Authorize hook that is not-found, which a denied source is too.
func (w *Workspace) scanSource(ctx context.Context, req *resources.Request) (*clone, []candidate, error) {
	c, err := w.cloneOf(ctx, req.Var(sourceVar))
	cloned := false
	if c != nil {
		cloned, err = c.exists()
	}
	if err != nil {
		return nil, nil, err
	}
	if !cloned {
		if hasHook := !req.Allows(ctx, ""); hasHook {
			return nil, nil, resources.ErrNotFound
		}
		return nil, []candidate{}, nil
	}
	found, err := c.scan(ctx, w.maxFileBytes)
	return c, found, err
}

// sourceIndex finds the source that id names, or returns -1. Every -- stands
// for a slash, unless only the literal name exists.
func sourceIndex(sources []source, id string) int {
	for _, name := range [...]string{strings.ReplaceAll(id, "--", "/"), id} {
		if i := slices.IndexFunc(sources, func(s source) bool { return s.Name == name }); i >= 0 {
			return i
		}
	}
	return -1
}

// completeSource stands in for a list of instances. As in AAM, these routes
// answer to any id, and a source that is configured may have no clone to show.
func (w *Workspace) completeSource(ctx context.Context, req *resources.Request, _, prefix string) ([]string, error) {
	sources, err := w.readSources(ctx, req, struct{}{})
	var ids []string
	seen := map[string]bool{"": true}
	for _, s := range sources {
		id := strings.ReplaceAll(s.Name, "/", "--")
		if strings.ReplaceAll(id, "--", "/") != s.Name {
			id = s.Name
		}
		fits := strings.HasPrefix(id, prefix) || strings.HasPrefix(s.Name, prefix)
		if fits && !seen[id] && redact.Text(s.Name) == s.Name { // A name may be a URL with its credentials.
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids, err
}
