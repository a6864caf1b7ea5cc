package aam

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/packages"
)

// shownManifest returns the project's aam.yaml as it is, unchecked, or nil if there
// is none. As in AAM, a file that cannot be read or parsed is no failure: the
// result is an object whose "error" says why. One that passes a limit is.
func (w *Workspace) shownManifest(ctx context.Context) (any, error) {
	v, err := loadFromProject(ctx, w, w.trees, manifestFile, asTree)
	switch {
	case err == nil:
		return v, nil
	case isMissing(err):
		return nil, nil
	case ctx.Err() != nil, pastLimit(err):
		return nil, forClient(err)
	}
	return map[string]string{"error": "YAML parse error: " + err.Error()}, nil
}

func pastLimit(err error) bool {
	var inYAML *yamljson.Error
	return errors.Is(err, confine.ErrTooLarge) || errors.As(err, &inYAML) && inYAML.Limit
}

var artifactKinds = []string{"agents", "skills", "prompts", "instructions"}

const maxDescription = 256

type platform struct {
	SkillScope           string `json:"skill_scope"`
	DeployInstructionsAs string `json:"deploy_instructions_as"`
	MergeInstructions    bool   `json:"merge_instructions"`
}

// manifestDecoder checks the manifest of an installed package.
func manifestDecoder(name string) func(*yamljson.Value) (*packages.Package, error) {
	return func(tree *yamljson.Value) (*packages.Package, error) { return decodeManifest(rootField(name, tree)) }
}

func decodeManifest(f *field) (*packages.Package, error) {
	pkg := &packages.Package{
		Name:         f.need("name").textThat(isPackageName, packageNameRule),
		Version:      f.need("version").textThat(isVersion, "must be a version such as 1.2.0"),
		Description:  description(f),
		Author:       f.get("author").textOrEmpty(),
		License:      f.get("license").textOrEmpty(),
		Repository:   f.get("repository").textOrEmpty(),
		Homepage:     f.get("homepage").textOrEmpty(),
		Keywords:     f.get("keywords").texts(),
		Artifacts:    decodeArtifacts(f.need("artifacts")),
		Dependencies: map[string]string{},
		Platforms:    map[string]any{},
	}
	if strings.TrimSpace(pkg.Description) == "" {
		f.get("description").fail("must not be blank")
	}
	for dep := range f.get("dependencies").members() {
		if !isPackageName(dep.key) {
			dep.fail(packageNameRule)
		}
		pkg.Dependencies[dep.key] = dep.textThat(isConstraint, "must be a constraint such as *, ^1.2.0, ~1.2.0 or >=1.2.0,<2.0.0")
	}
	for p := range f.get("platforms").members() {
		pkg.Platforms[p.key] = platform{
			SkillScope:           p.get("skill_scope").textOr("project"),
			DeployInstructionsAs: p.get("deploy_instructions_as").textOr("rules"),
			MergeInstructions:    p.get("merge_instructions").boolOr(false),
		}
	}
	checkQuality(f.get("quality"))
	checkProvenance(f.get("provenance"))
	return pkg, f.err()
}

func description(f *field) string {
	fits := func(s string) bool { return utf8.RuneCountInString(s) <= maxDescription }
	return f.need("description").textThat(fits, "must be at most 256 characters")
}

func decodeArtifacts(f *field) map[string][]packages.Artifact {
	byKind := map[string][]packages.Artifact{}
	for _, kind := range artifactKinds {
		for a := range f.get(kind).items() {
			byKind[kind] = append(byKind[kind], packages.Artifact{
				Name:        a.need("name").textThat(isPlainName, "must be "+nameRule),
				Path:        a.need("path").textThat(isInsidePath, `must be relative, with no ".."`),
				Description: description(a),
			})
		}
	}
	if len(byKind) == 0 {
		f.fail("must hold at least one agent, skill, prompt or instruction")
	}
	return byKind
}

// No resource shows an installed package's quality or provenance, but AAM
// rejects a manifest for a fault in them.

func checkQuality(f *field) {
	if f.unset() {
		return
	}
	for test := range f.get("tests").items() {
		needTexts(test, "name", "command", "description")
	}
	for eval := range f.get("evals").items() {
		needTexts(eval, "name", "path", "description")
		if metrics := eval.get("metrics"); !metrics.unset() {
			for metric := range metrics.items() {
				needTexts(metric, "name", "type")
			}
		}
	}
}

func needTexts(f *field, keys ...string) {
	for _, key := range keys {
		f.need(key).text()
	}
}

func checkProvenance(f *field) {
	if f.unset() {
		return
	}
	f.need("source_type").textThat(func(s string) bool { return s == "git" || s == "local" }, `must be "git" or "local"`)
	for _, key := range []string{"source_url", "source_ref", "source_path", "source_commit", "fetched_at"} {
		f.get(key).textOrEmpty()
	}
}
