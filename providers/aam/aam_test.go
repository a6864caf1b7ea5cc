package aam_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

func TestContract(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.write(kit+"a/SKILL.md", "A")
	f.commit()
	resourcetest.Check(t, f.routes, nil, allURIs...)
}

const defaultConfig = `{"default_platform":"cursor","active_platforms":["cursor"],"registries":[],` +
	`"security":{"require_checksum":true,"require_signature":false,"on_signature_failure":"warn"},` +
	`"author":{"name":null,"email":null},"publish":{"default_scope":""},"sources":[],"removed_defaults":[]}`

func TestNoFiles(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.remove("home")
	f.remove("project")
	f.wantText("config", defaultConfig)
	for _, uri := range []string{"registries", "sources", "packages/installed", "sources/a/candidates"} {
		f.wantText(uri, "[]")
	}
	f.wantText("manifest", "null")
	f.wantText("sources/a", "null")
	f.wantPart("init_status", `"sources_configured":0,"source_names":[]`)
	wantNotFound(f, "packages/notes")
	if all := f.snapshot(); len(all) != 1 {
		t.Errorf("reads made files: %v", all)
	}
}

func TestReadsNeitherWriteNorLeak(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.write(kit+"a/SKILL.md", strings.Repeat("x", 240)+" https://u:HUSH-and-more@example.com")
	f.commit()
	before := f.snapshot()
	for _, uri := range allURIs {
		f.wantPart(uri, "{")
	}
	if diff := cmp.Diff(before, f.snapshot()); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
}

func TestConfigMerging(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.wantText("config", `{"default_platform":"claude","active_platforms":["cursor"],`+
		`"registries":[{"name":"café","url":"https://***@packages.example.com","type":"http","default":true}],`+
		`"security":{"require_checksum":false,"require_signature":false,"on_signature_failure":"warn"},`+
		`"author":{"name":"Équipe Example","email":null},"publish":{"default_scope":""},`+
		`"sources":[{"name":"lab/kit","type":"git","url":"https://***@git.example.com/lab/kit.git","ref":"main","path":"",`+
		`"last_commit":null,"last_fetched":null,"artifact_count":123456789012345678901234567890,"default":false}],"removed_defaults":[]}`)

	f.write(projectConfig, "registries: [{name: a, url: /srv/a}]\nsources: []")
	f.wantText("registries", `[{"name":"a","url":"/srv/a","type":"local","is_default":false,"accessible":null}]`)
	f.wantText("sources", "[]")

	// Only the merged result has to be valid.
	f.write(globalConfig, "security:\ndefault_platform: 1")
	f.write(projectConfig, "security: {require_checksum: 'Yes', require_signature: 0}\ndefault_platform: cursor")
	f.wantText("config", defaultConfig)
	f.write(projectConfig, "default_platform: cursor")
	f.wantFailure("config", "~/.aam/config.yaml: line 1: security must be a mapping, not null")

	f.write(globalConfig, "- a list")
	f.write(projectConfig, "# nothing yet")
	f.wantText("config", defaultConfig)
}

func TestInvalidConfig(t *testing.T) {
	f := newFixture(t, aam.Options{})
	for text, want := range map[string]string{
		"\nsecurity:":                                               "line 2: security must be a mapping, not null",
		"default_platform: 1.0":                                     "line 1: default_platform must be a string, not a number; put it in quotes",
		"active_platforms:\n- a\n- no":                              "line 3: active_platforms[1] must be a string, not a boolean",
		"active_platforms: HUSH":                                    "line 1: active_platforms must be a list, not a string",
		"registries:\n- {name: a, url: b}\n- name: c":               "line 3: registries[1].url is required",
		"registries: [HUSH]":                                        "line 1: registries[0] must be a mapping",
		"security: {require_checksum: HUSH}":                        "line 1: security.require_checksum must be true or false",
		"sources: [{name: a, url: b, type: HUSH}]":                  `line 1: sources[0].type must be "git"`,
		"sources: [{name: a, url: b, artifact_count: 1.5}]":         "line 1: sources[0].artifact_count must be an integer",
		"sources: [{name: a, url: b, artifact_count: []}]":          "line 1: sources[0].artifact_count must be an integer",
		"sources:\n- last_fetched: 2026-01-15\n  name: a\n  url: b": "line 2: sources[0].last_fetched must be a string, not a date",
		"a: 1\ntoken: *HUSH":                                        "line 2: an alias has no anchor",
	} {
		f.write(projectConfig, text)
		for _, uri := range []string{"config", "registries", "sources", "sources/a", "init_status"} {
			f.wantFailure(uri, ".aam/config.yaml: "+want)
		}
		f.wantPart("packages/installed", "notes")
		f.wantPart("manifest", "atelier")
	}
}

func TestCheckRegistries(t *testing.T) {
	for check, want := range map[bool][]string{false: {"null", "null", "null"}, true: {"true", "false", "null"}} {
		f := newFixture(t, aam.Options{CheckRegistries: check})
		for i, url := range []string{"file://" + filepath.ToSlash(f.dir), "file://" + filepath.ToSlash(f.path(lockFile)), f.dir} {
			f.write(projectConfig, fmt.Sprintf("registries: [{name: a, url: %q}]", url))
			if got := f.Text("aam://registries"); !strings.HasSuffix(got, `"accessible":`+want[i]+"}]") {
				t.Errorf("got %s, want %s", got, want[i])
			}
		}
	}
}

func TestManifest(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.wantText("manifest", `{"name":"atelier","version":2.5,"private":true,"released":"2025-07-09","build":123456789012345678901234567890,`+
		`"homepage":"https://***@example.com/é","publish":{"api_key":"***"},"dependencies":{"token":"^1.0.0"}}`)
	for text, want := range map[string]string{
		"":           `{}`,
		"- 1":        `{"_root":[1]}`,
		"no":         `{"_root":false}`,
		"a: 'HUSH\n": `{"error":"YAML parse error: aam.yaml: line 2: found unexpected end of stream (opened on line 1)"}`,
	} {
		f.write(ownManifest, text)
		f.wantText("manifest", want)
	}
}

func TestInitStatus(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.write("project/.cursor", "a file is not the folder")
	f.wantPart("init_status", `"detected_platform":null`)
	f.remove("project/.cursor")
	for _, c := range [][2]string{{".codex/a", "codex"}, {"CLAUDE.md", "claude"}, {".github/copilot/a", "copilot"}, {".cursor/a", "cursor"}} {
		f.write("project/"+c[0], "")
		f.wantPart("init_status", `"detected_platform":"`+c[1]+`"`)
	}
}

func TestDefaultHome(t *testing.T) {
	f := newFixture(t, aam.Options{})
	for home, want := range map[string]string{f.path("home"): "café", "": "[]"} {
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
		f.Client = connect(t, aam.New(f.path("project"), nil).Routes())
		f.wantPart("registries", want)
	}
}

func TestDiscovery(t *testing.T) {
	f := newFixture(t, aam.Options{})
	listed := func() (uris []string) {
		for r, err := range f.Resources(t.Context(), nil) {
			check.Must(f.t, err)
			uris = append(uris, strings.TrimPrefix(r.URI, "aam://"))
		}
		return slices.Sorted(slices.Values(uris))
	}
	want := strings.Fields("config init_status manifest packages/installed packages/lab--lint packages/notes registries sources")
	if diff := cmp.Diff(want, listed()); diff != "" {
		t.Error(diff)
	}
	for _, c := range [][3]string{{"packages/{name}", "name", "lab--lint"}, {"sources/{source_id}/candidates", "source_id", "lab--kit"}} {
		got, err := f.Complete(t.Context(), &mcp.CompleteParams{
			Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "aam://" + c[0]},
			Argument: mcp.CompleteParamsArgument{Name: c[1], Value: "la"},
		})
		check.Must(f.t, err)
		if !slices.Equal(got.Completion.Values, c[2:]) {
			t.Errorf("%s: got %q", c[0], got.Completion.Values)
		}
	}
	if got := f.Error("aam://packages/ntoes"); !strings.Contains(string(got.Data), `"aam://packages/notes"`) {
		t.Errorf("no suggestion in %s", got.Data)
	}

	f.write(lockFile, "[")
	if got := listed(); len(got) != len(want)-2 {
		t.Errorf("with a broken lock file, all but the two packages should be listed: %q", got)
	}
}
