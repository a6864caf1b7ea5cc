package aam_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
)

func (f *fixture) source(fields string) {
	f.write(projectConfig, "sources: [{name: lab/kit, url: 'git@git.example.com:lab/kit.git', "+fields+"}]")
}

func TestScan(t *testing.T) {
	f := newFixture(t, aam.Options{})
	for name, text := range map[string]string{
		".curated/été/SKILL.md": "\ufeff---\r\nname: x\r\n---\r\n\r\n## Plan a trip \r\nmore",
		"long/SKILL.md":         strings.Repeat("é", 300),
	} {
		f.write(kit+name, text)
	}
	for name := range strings.FieldsSeq(`CLAUDE.md AGENTS.md bot/agent.yaml agents/scout.yaml agents/readme.md
		empty/SKILL.md empty/agents/companion.yaml prompts/fix.prompt.md prompts/deeper/no.md x/commands/go.md x/CLAUDE.md
		instructions/tone.md node_modules/a/SKILL.md x/build/SKILL.md`) {
		f.write(kit+name, "")
	}
	commit := f.commit()
	var found []struct {
		Name, Type, Path, Description string
		Vendor                        bool `json:"has_vendor_agent"`
	}
	candidates := f.Text("aam://sources/lab--kit/candidates")
	check.Must(f.t, json.Unmarshal([]byte(candidates), &found))
	var got []string
	for _, a := range found {
		got = append(got, fmt.Sprint(a))
	}
	if diff := cmp.Diff([]string{
		"{codex-instructions instruction AGENTS.md Platform instruction at AGENTS.md false}",
		"{claude-instructions instruction CLAUDE.md Platform instruction at CLAUDE.md false}",
		"{été skill .curated/été Plan a trip false}",
		"{scout agent agents/scout.yaml Vendor agent at agents/scout.yaml true}",
		"{bot agent bot Agent at bot false}",
		"{empty skill empty Skill at empty false}",
		"{tone instruction instructions/tone.md Instruction at instructions/tone.md false}",
		"{long skill long " + strings.Repeat("é", 256) + " false}",
		"{fix prompt prompts/fix.prompt.md Prompt at prompts/fix.prompt.md false}",
		"{go prompt x/commands/go.md Prompt at x/commands/go.md false}",
	}, got); diff != "" {
		t.Error(diff)
	}
	f.wantText("sources/lab--kit", `{"source_name":"lab/kit","commit":"`+commit+`","scan_path":"","total_count":10,`+
		`"artifacts_by_type":{"agents":2,"instructions":3,"prompts":2,"skills":3},"artifacts":`+candidates+`}`)

	f.source("path: empty/")
	f.wantText("sources/lab--kit/candidates", `[{"name":"empty","type":"skill","path":".","description":"Skill at .","has_vendor_agent":false}]`)
	for _, path := range []string{"gone", "CLAUDE.md"} {
		f.source("path: " + path)
		f.wantPart("sources/lab--kit", `"total_count":0`)
	}
	for _, path := range []string{"../other", "/"} {
		f.source("path: " + path)
		f.wantFailure("sources/lab--kit/candidates", "leads outside its clone")
	}
}

func TestCloneStates(t *testing.T) {
	f := newFixture(t, aam.Options{})
	f.wantText("sources/lab--kit", "null")
	f.write(kit+"a/SKILL.md", "A")
	f.wantText("sources/lab--kit", "null")
	f.wantText("sources/lab--kit/candidates", "[]")
	if f.file(kit+"a/SKILL.md") != "A" {
		t.Error("a clone with no .git was changed")
	}
	f.git("init")
	f.wantFailure("sources/lab--kit", "~/.aam/cache/git/git.example.com/lab/kit: git finds no commit")
	first, second := f.commit(), f.commit()
	f.git("pack-refs", "--all")
	t.Setenv("GIT_COMMON_DIR", f.dir) // the server may have been started by a git hook
	f.wantPart("sources/lab--kit", second)
	t.Setenv("PATH", "")
	f.wantFailure("sources/lab--kit", "needs git")
	f.write(kit+".git/HEAD", first+"\n")
	f.wantPart("sources/lab--kit", first)
}

func TestSourceURLs(t *testing.T) {
	f := newFixture(t, aam.Options{})
	for _, clone := range []string{kit, "home/.aam/cache/git/github.com/lab/kit/", "home/.aam/cache/kit/"} {
		f.write(clone+".git/HEAD", "")
		f.write(clone+"SKILL.md", "In "+clone)
	}
	for url, want := range map[string]string{
		"https://git.example.com/lab/kit/":               "git.example.com",
		"git+https://u:HUSH@git.example.com/lab/kit.git": "git.example.com",
		"https://git.example.com/lab/kit/tree/main/a":    "git.example.com",
		"https://git.example.com/lab/kit?token=HUSH":     "git.example.com",
		"ssh://git@git.example.com/lab/kit.git":          "git.example.com",
		"git@git.example.com:lab/kit.git":                "git.example.com",
		"lab/kit":                                        "github.com",
		"lab/kit@develop:skills":                         "github.com",
		"https://git.example.com/lab":                    "[]",
		"https://.././kit":                               "[]",
	} {
		f.write(projectConfig, "sources: [{name: a--b, url: '"+url+"'}]")
		f.wantPart("sources/a--b/candidates", want)
	}
	f.source("ref: main")
	f.wantPart("sources", `"git@git.example.com:lab/kit.git"`)
}
