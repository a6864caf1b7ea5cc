package main

import (
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/projecttest"
)

const reviewSkill = "---\nname: review\ndescription: Review a change\n---\n"

func TestGroupsAreDetected(t *testing.T) {
	for file, test := range map[string]struct{ text, want string }{
		"skills/__init__.py":                         {"", ""},
		"go.mod":                                     {"module a\n", "go://"},
		"go.work":                                    {"go 1.25.0\n", "go://"},
		"services/api/go.mod":                        {"module a\n", "go://"},
		"node_modules/a/go.mod":                      {"module a\n", ""},
		"pyproject.toml":                             {"[project]\nname = \"a\"\n", "python://"},
		"Cargo.toml":                                 {"[package]\nname = \"a\"\n", "cargo://"},
		"package.json":                               {"{}", "npm://"},
		"skills/review/SKILL.md":                     {reviewSkill, "skill://"},
		".agents/skills/review/SKILL.md":             {reviewSkill, "skill://"},
		".claude/skills/team/review/SKILL.md":        {reviewSkill, "skill://"},
		".aam/packages/tools/skills/review/SKILL.md": {reviewSkill, "skill://"},
	} {
		dir := projecttest.Files{file: test.text}.Dir(t)
		listed, _ := output(t, mcpres(t, "list", "-json", "-dir", dir), 0)
		for _, base := range []string{"go://", "npm://", "python://", "cargo://", "skill://"} {
			if got := strings.Contains(listed, `"`+base); got != (base == test.want) {
				t.Errorf("with %s: %s is listed: %v", file, base, got)
			}
		}
	}
}

func TestSkillsFlag(t *testing.T) {
	long := reviewSkill + strings.Repeat("A line that the budget must not cut.\n", 2000)
	dir := projecttest.Files{"review/SKILL.md": long}.Dir(t)
	for _, mode := range []string{"-assistant=false", "-assistant"} {
		if got, _ := output(t, mcpres(t, "read", mode, "-skills", dir, "skill://review/SKILL.md"), 0); got != long {
			t.Errorf("%s: got %d bytes, want %d", mode, len(got), len(long))
		}
	}
	_, stderr := output(t, mcpres(t, "list", "-skills", "missing"), 2)
	contains(t, stderr, "no such folder")
}
