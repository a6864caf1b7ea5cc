package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Cookiecutter is what a cookiecutter.json says about its template.
type Cookiecutter struct {
	Keys     []string // sorted
	Syntax   lexer.Syntax
	Extended bool // it loads extensions, which add names

	copied *regexp.Regexp // nil if every file is rendered
}

const maxPatterns = 1000

// ParseCookiecutter reads a cookiecutter.json.
func ParseCookiecutter(text string) (*Cookiecutter, error) {
	if len(text) > MaxBytes {
		return nil, confine.TooLarge(MaxBytes)
	}
	var keys map[string]json.RawMessage
	var options struct {
		Copied     []string       `json:"_copy_without_render"`
		Extensions []string       `json:"_extensions"`
		Jinja      map[string]any `json:"_jinja2_env_vars"`
	}
	if err := cmp.Or(json.Unmarshal([]byte(text), &keys), json.Unmarshal([]byte(text), &options)); err != nil {
		return nil, withLine(text, err)
	}
	c := &Cookiecutter{Keys: slices.Sorted(maps.Keys(keys)), Extended: len(options.Extensions) > 0}
	for option, value := range options.Jinja {
		delimiter, _ := value.(string)
		c.Syntax.Set(option, delimiter)
	}
	if err := c.Syntax.Check(); err != nil {
		return nil, fmt.Errorf("_jinja2_env_vars: %w", err)
	}
	if len(options.Copied) == 0 {
		return c, nil
	}
	if len(options.Copied) > maxPatterns {
		return nil, fmt.Errorf("_copy_without_render has more than the limit of %d patterns", maxPatterns)
	}
	// These are Python's fnmatch patterns, in which a star also matches a slash.
	toRegexp := strings.NewReplacer(`\*`, `.*`, `\?`, `.`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`)
	for i, pattern := range options.Copied {
		options.Copied[i] = toRegexp.Replace(regexp.QuoteMeta(pattern))
	}
	var err error
	if c.copied, err = regexp.Compile(`^(` + strings.Join(options.Copied, "|") + `)(/|$)`); err != nil {
		return nil, errors.New("_copy_without_render has a pattern that cannot be read")
	}
	return c, nil
}

// Copies reports whether a file, named from the template's folder, is not rendered.
func (c *Cookiecutter) Copies(name string) bool { return c.copied != nil && c.copied.MatchString(name) }
