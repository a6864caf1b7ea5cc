// Package config reads what a project declares about its templates, in the
// files of the crinkle linter.
package config

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// The files, from the project's root.
const (
	File       = ".crinkle/config.yaml"
	SchemaFile = ".crinkle/schema.json" // unless File names another
)

// MaxBytes bounds a file of settings, which every read depends on. A schema may be four times that.
const MaxBytes = 256 << 10

// A Config is the content of [File]. Other keys are passed over.
type Config struct {
	TemplatePaths []string
	Dialect       string
	Endings       []string
	Syntax        lexer.Syntax
	Ignore        []string
	SchemaPath    string
}

// Parse reads a config file.
func Parse(ctx context.Context, text string) (Config, error) {
	file, err := yamljson.ParseStrings(ctx, text, yamljson.Limits{})
	if err != nil {
		return Config{}, err
	}
	var r reader
	r.expect(file, yamljson.Map, "the file")
	c := Config{
		TemplatePaths: r.list(file.Get("template_paths"), "template_paths"),
		Dialect:       r.text(file.Get("dialect"), "dialect"),
		Endings:       r.list(file.Get("endings"), "endings"),
		Ignore:        r.list(file.Get("ignore"), "ignore"),
	}
	if schema := file.Get("schema"); r.expect(schema, yamljson.Map, "schema") {
		c.SchemaPath = r.text(schema.Get("path"), "schema.path")
	}
	if syntax := file.Get("syntax"); r.expect(syntax, yamljson.Map, "syntax") {
		for option, value := range syntax.Members {
			c.Syntax.Set(option.Text, r.text(value, "an option of syntax"))
		}
	}
	if r.err != nil {
		return Config{}, r.err
	}
	if err := c.Syntax.Check(); err != nil {
		return Config{}, fmt.Errorf("syntax: %w", err)
	}
	for i, ending := range c.Endings {
		if strings.Trim(ending, ".") == "" || strings.ContainsAny(ending, `*/\`) {
			return Config{}, fmt.Errorf("endings: %q is not a file ending such as .j2", ending)
		}
		c.Endings[i] = "." + strings.TrimPrefix(ending, ".")
	}
	for i, folder := range c.TemplatePaths {
		c.TemplatePaths[i] = path.Clean(strings.ReplaceAll(folder, `\`, "/"))
	}
	return c, nil
}

// A reader keeps the first value that is of the wrong kind.
type reader struct{ err error }

// expect reports whether v is there, and of the kind.
func (r *reader) expect(v *yamljson.Value, kind yamljson.Kind, what string) bool {
	if v == nil || v.Kind == yamljson.Null {
		return false
	}
	if v.Kind != kind && r.err == nil {
		r.err = fmt.Errorf("line %d: %s must be %v", v.Line, what, kind)
	}
	return v.Kind == kind
}

func (r *reader) text(v *yamljson.Value, what string) string {
	if !r.expect(v, yamljson.String, what) {
		return ""
	}
	return v.Text
}

func (r *reader) list(v *yamljson.Value, what string) (texts []string) {
	if r.expect(v, yamljson.List, what) {
		for _, item := range v.Items {
			texts = append(texts, r.text(item, "an item of "+what))
		}
	}
	return texts
}
