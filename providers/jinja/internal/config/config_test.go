package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/jinja/internal/config"
)

// FuzzSettings checks that whatever is accepted can be used.
func FuzzSettings(f *testing.F) {
	f.Add("endings: [tmpl]\nsyntax: {line_statement_prefix: '#'}\ntemplate_paths: [a/]")
	f.Add(`{"version": 2, "filters": {"a": {"deprecated": "b", "params": [{"name": "v", "default": [1]}]}}, "tags": {"t": {"has_body": true}}}`)
	f.Add(`{"a": 1, "_copy_without_render": ["a/[!x]", "*.b"], "_jinja2_env_vars": {"block_start_string": "<%"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := config.Parse(t.Context(), text); err == nil && (c.Syntax.Check() != nil || slices.Contains(c.Endings, ".")) {
			t.Errorf("accepted %+v", c)
		}
		if c, err := config.ParseCookiecutter(text); err == nil && (c.Syntax.Check() != nil || c.Copies("a/b") && !c.Copies("a/b/c")) {
			t.Errorf("accepted %+v", c)
		}
		schema, _ := config.ParseSchema(text)
		for _, entry := range schema.Entries {
			if entry.Parameters != nil && !strings.HasPrefix(entry.Signature, "(") {
				t.Errorf("%+v has no signature", entry)
			}
		}
	})
}
