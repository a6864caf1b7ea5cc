// Package config reads what a project declares about its templates, in the
// files of the crinkle linter.
package config

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// The files, from the project's root.
const (
	File       = ".crinkle/config.yaml"
	SchemaFile = ".crinkle/schema.json" // unless File names another
)

// A Config is the content of [File]. Other keys are passed over.
type Config struct {
	TemplatePaths []string     `yaml:"template_paths"`
	Dialect       string       `yaml:"dialect"`
	Endings       []string     `yaml:"endings"`
	Syntax        lexer.Syntax `yaml:"syntax"`
	Ignore        []string     `yaml:"ignore"`
	Schema        struct {
		Path string `yaml:"path"`
	} `yaml:"schema"`
}

// Parse reads a config file.
func Parse(text string) (Config, error) {
	var c Config
	if err := yaml.Unmarshal([]byte(text), &c); err != nil {
		message := strings.NewReplacer("yaml: ", "", "unmarshal errors:", "", "lexer.Syntax", "a mapping of options", "[]string", "a list").Replace(err.Error())
		return Config{}, errors.New(strings.Join(strings.Fields(message), " "))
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
