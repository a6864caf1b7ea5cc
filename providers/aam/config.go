package aam

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/registries"
)

// settings is the merged config. Keys that it lacks are dropped.
type settings struct {
	DefaultPlatform string     `json:"default_platform"`
	ActivePlatforms []string   `json:"active_platforms"`
	Registries      []registry `json:"registries"`
	Security        struct {
		RequireChecksum    bool   `json:"require_checksum"`
		RequireSignature   bool   `json:"require_signature"`
		OnSignatureFailure string `json:"on_signature_failure"`
	} `json:"security"`
	Author struct {
		Name  *string `json:"name"`
		Email *string `json:"email"`
	} `json:"author"`
	Publish struct {
		DefaultScope string `json:"default_scope"`
	} `json:"publish"`
	Sources         []source `json:"sources"`
	RemovedDefaults []string `json:"removed_defaults"`
}

type registry struct {
	Name    string `json:"name"`
	URL     string `json:"url"`
	Type    string `json:"type"`
	Default bool   `json:"default"`
}

// A source is a git repository that artifacts are installed from.
type source struct {
	Name          string       `json:"name"`
	Type          string       `json:"type"`
	URL           string       `json:"url"`
	Ref           string       `json:"ref"`
	Path          string       `json:"path"`
	LastCommit    *string      `json:"last_commit"`
	LastFetched   *string      `json:"last_fetched"`
	ArtifactCount *json.Number `json:"artifact_count"`
	Default       bool         `json:"default"`
}

// shownConfig returns the project's config laid over the global one, with defaults
// filled in. Its routes mask secrets; this method does not.
func (w *Workspace) shownConfig(ctx context.Context) (any, error) {
	s, err := w.settings(ctx)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Registries returns the registries of the merged config.
func (w *Workspace) Registries(ctx context.Context) ([]registries.Registry, error) {
	s, err := w.settings(ctx)
	if err != nil {
		return nil, err
	}
	list := make([]registries.Registry, len(s.Registries))
	for i, r := range s.Registries {
		list[i] = registries.Registry{Name: r.Name, URL: r.URL, Type: r.Type, Default: r.Default}
		if dir, ok := strings.CutPrefix(r.URL, "file://"); ok && w.checkRegistries {
			info, err := os.Stat(dir) // AAM does not percent-decode it
			isDir := err == nil && info.IsDir()
			list[i].Accessible = &isDir
		}
	}
	return list, nil
}

func (w *Workspace) settings(ctx context.Context) (*settings, error) {
	layer := func(name string, tree *yamljson.Value, err error) (*field, error) {
		if isMissing(err) {
			tree = emptyTree()
		} else if err != nil {
			return nil, forClient(err)
		}
		return rootField(name, tree), nil
	}
	tree, err := load(ctx, w, w.trees, w.globalConfig(), asTree)
	merged, err := layer(homeLabel+configFile, tree, err)
	if err != nil {
		return nil, err
	}
	if w.dir != w.home { // Otherwise it is the same file, as after "aam install -g".
		tree, err := loadFromProject(ctx, w, w.trees, configFile, asTree)
		project, err := layer(configFile, tree, err)
		if err != nil {
			return nil, err
		}
		merged = project.over(merged)
	}
	return decodeSettings(merged), forClient(merged.err())
}

func decodeSettings(f *field) *settings {
	s := &settings{
		DefaultPlatform: f.get("default_platform").textOr("cursor"),
		ActivePlatforms: f.get("active_platforms").texts("cursor"),
		Registries:      []registry{},
		Sources:         []source{},
		RemovedDefaults: f.get("removed_defaults").texts(),
	}
	for r := range f.get("registries").items() {
		s.Registries = append(s.Registries, registry{
			Name:    r.need("name").text(),
			URL:     r.need("url").text(),
			Type:    r.get("type").textOr("local"),
			Default: r.get("default").boolOr(false),
		})
	}
	security, author := f.get("security"), f.get("author")
	s.Security.RequireChecksum = security.get("require_checksum").boolOr(true)
	s.Security.RequireSignature = security.get("require_signature").boolOr(false)
	s.Security.OnSignatureFailure = security.get("on_signature_failure").textOr("warn")
	s.Author.Name = author.get("name").textOrNull()
	s.Author.Email = author.get("email").textOrNull()
	s.Publish.DefaultScope = f.get("publish").get("default_scope").text()
	for src := range f.get("sources").items() {
		if kind := src.get("type"); kind.textOr("git") != "git" {
			kind.fail(`must be "git"`)
		}
		s.Sources = append(s.Sources, source{
			Name:          src.need("name").text(),
			Type:          "git",
			URL:           src.need("url").text(),
			Ref:           src.get("ref").textOr("main"),
			Path:          src.get("path").text(),
			LastCommit:    src.get("last_commit").textOrNull(),
			LastFetched:   src.get("last_fetched").textOrNull(),
			ArtifactCount: src.get("artifact_count").intOrNull(),
			Default:       src.get("default").boolOr(false),
		})
	}
	return s
}
