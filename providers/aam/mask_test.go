package aam_test

import (
	"testing"

	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/providers/mask"
)

func TestMaskOptions(t *testing.T) {
	f := newFixture(t, aam.Options{Mask: &mask.Options{SecretKeys: []string{"url"}, HarmlessKeys: []string{"launch_token"}}})
	f.write("project/aam.yaml", "launch_token: rocket\ntoken: rocket\nhook_url: a\n")
	f.wantText("manifest", `{"launch_token":"rocket","token":"***","hook_url":"***"}`)
	for _, uri := range []string{"config", "registries", "sources"} {
		f.wantPart(uri, `"url":"***"`)
	}
}
