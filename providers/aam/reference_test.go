package aam_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/aam"
)

// TestAnswersOfAAM compares our answers with those recorded from AAM's own server.
func TestAnswersOfAAM(t *testing.T) {
	f := &fixture{t: t, dir: t.TempDir()}
	check.Must(f.t, os.CopyFS(f.dir, os.DirFS(refdata.Path(t, "aam"))))
	rehomed := func(name string) string {
		return strings.ReplaceAll(f.file(name), "/home/user", filepath.ToSlash(f.path("home")))
	}
	f.write(globalConfig, rehomed(globalConfig))
	var sources []struct {
		Commit string `json:"last_commit"`
	}
	check.Must(f.t, json.Unmarshal([]byte(f.file("expected/sources.json")), &sources))
	f.write("home/.aam/cache/git/git.example.com/acme/skills/.git/HEAD", sources[0].Commit+"\n")

	departures := map[string]func(*fixture, string){
		"packages-not-installed.json":    wantNotFound,
		"empty.packages-style-base.json": wantNotFound,
		"resource-list.json":             wantSameLists,
		"bad-manifest.manifest.json": func(f *fixture, uri string) {
			f.wantText(uri, `{"error":"YAML parse error: aam.yaml: line 3: did not find expected ',' or ']' (opened on line 2)"}`)
		},
		"init_status.json": func(f *fixture, uri string) {
			f.wantText(uri, `{"detected_platform":null,"current_platform":"claude","supported_platforms":["cursor","copilot","claude","codex"],`+
				`"is_initialized":true,"sources_configured":1,"source_names":["acme/skills"]}`)
		},
	}
	var index []struct{ File, Cwd, URI string }
	check.Must(f.t, json.Unmarshal([]byte(f.file("expected/index.json")), &index))
	if len(index) < 21 {
		t.Fatalf("only %d recorded answers", len(index))
	}
	for _, c := range index {
		t.Run(c.File, func(t *testing.T) {
			workspace := aam.New(f.path(c.Cwd), &aam.Options{Home: f.path("home"), CheckRegistries: true})
			f := &fixture{t: t, dir: f.dir, Client: connect(t, workspace.Routes())}
			if check := departures[c.File]; check != nil {
				check(f, strings.TrimPrefix(c.URI, "aam://"))
				return
			}
			var got, want any
			check.Must(f.t, json.Unmarshal([]byte(f.Text(c.URI)), &got))
			check.Must(f.t, json.Unmarshal([]byte(rehomed("expected/"+c.File)), &want))
			var opts cmp.Options
			if strings.HasPrefix(c.URI, "aam://sources/") { // AAM's order is the file system's
				name := func(v any) string { return v.(map[string]any)["name"].(string) }
				opts = append(opts, cmpopts.SortSlices(func(a, b any) bool { return name(a) < name(b) }))
			}
			if diff := cmp.Diff(want, got, opts); diff != "" {
				t.Errorf("(-AAM +ours)\n%s", diff)
			}
		})
	}
}

func wantNotFound(f *fixture, uri string) {
	f.t.Helper()
	if got := f.Error("aam://" + uri); !strings.HasPrefix(got.Message, "Resource not found") {
		f.t.Errorf("%s: got %d %s, want not found", uri, got.Code, got.Message)
	}
}

func wantSameLists(f *fixture, _ string) {
	var want struct {
		Resources, Templates []struct{ URI, URITemplate string }
	}
	check.Must(f.t, json.Unmarshal([]byte(f.file("expected/resource-list.json")), &want))
	types := map[string]string{}
	for r, err := range f.Resources(f.t.Context(), nil) {
		check.Must(f.t, err)
		types[r.URI] = r.MIMEType
	}
	for r, err := range f.ResourceTemplates(f.t.Context(), nil) {
		check.Must(f.t, err)
		types[r.URITemplate] = r.MIMEType
	}
	all := append(want.Resources, want.Templates...)
	for _, r := range all {
		if types[r.URI+r.URITemplate] != "application/json" {
			f.t.Errorf("%v is not listed as JSON", r)
		}
	}
	if len(all) != len(aam.New("", nil).Routes()) {
		f.t.Errorf("AAM has %d resources, and we do not", len(all))
	}
}
