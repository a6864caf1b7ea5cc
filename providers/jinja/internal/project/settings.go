package project

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/resources"
)

// settings are the host's options together with what the project declares. They
// are replaced when one of the project's two files changes.
type settings struct {
	text settingsText
	err  error // if it is set, the rest is as if the project declared nothing

	config.Config
	schema  config.Schema
	forced  *dialect.Dialect // nil to detect one for each file
	endings []string

	// declared says that the host or the project has described its Jinja, and so has some.
	declared bool

	vocabularies memo[*dialect.Dialect, *vocabulary]
}

type settingsText struct {
	exists                     bool
	config, schemaPath, schema string
}

func (s *Snapshot) readSettings() *settings {
	p := s.project
	text, declared, err := s.readSettingsText()
	if err != nil {
		return p.failedSettings(text, err)
	}
	if !text.exists && text.schema == "" {
		return p.defaults
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.settings == nil || p.settings.text != text {
		p.settings = p.newSettings(text, declared)
	}
	return p.settings
}

func (s *Snapshot) readSettingsText() (text settingsText, declared config.Config, err error) {
	read := func(name string, limit int64) (string, error) {
		data, err := s.root.Read(s.ctx, name, limit)
		if err != nil {
			return "", err
		}
		text, err := decode(name, data)
		return strings.TrimPrefix(text, lexer.BOM), err
	}
	text.config, err = read(config.File, config.MaxBytes)
	if err != nil && !isMissing(err) {
		return text, declared, err
	}
	if text.exists = err == nil; text.exists {
		if declared, err = s.project.parseConfig(s.ctx, text.config); err != nil {
			return text, declared, fmt.Errorf("%s: %w", config.File, err)
		}
	}
	text.schemaPath = path.Clean(cmp.Or(declared.SchemaPath, config.SchemaFile))
	text.schema, err = read(text.schemaPath, 4*config.MaxBytes)
	if isMissing(err) && text.schemaPath == config.SchemaFile {
		return text, declared, nil
	}
	if err != nil && declared.SchemaPath != "" {
		// The cause is given as text, so that this is not taken for a missing template.
		err = fmt.Errorf("%s: schema.path: %s", config.File, err.Error())
	}
	return text, declared, err
}

// parseConfig parses a text once, however many requests come with it.
func (p *Project) parseConfig(ctx context.Context, text string) (config.Config, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := &p.lastConfig; last.text != text {
		declared, err := config.Parse(ctx, text)
		if ctx.Err() != nil {
			return declared, ctx.Err()
		}
		last.text, last.config, last.err = text, declared, err
	}
	return p.lastConfig.config, p.lastConfig.err
}

func (p *Project) failedSettings(text settingsText, err error) *settings {
	failed := p.newSettings(settingsText{}, config.Config{})
	failed.text, failed.err = text, resources.Failf("%w", err)
	return failed
}

func (p *Project) newSettings(text settingsText, declared config.Config) *settings {
	set := &settings{text: text, Config: declared}
	set.declared = text.exists || text.schema != "" || len(p.opts.Entries)+len(p.opts.Tags) > 0
	var err error
	set.forced, err = p.dialectNamed(set.Dialect)
	if err != nil {
		return p.failedSettings(text, fmt.Errorf("%s: %w", config.File, err))
	}
	if text.schema != "" {
		set.schema, err = config.ParseSchema(text.schema)
		if err != nil {
			return p.failedSettings(text, fmt.Errorf("%s: %w", text.schemaPath, err))
		}
	}
	if p.opts.Dialect != "" {
		set.forced, err = p.dialectNamed(p.opts.Dialect)
		if err != nil {
			set.err = resources.Failf("%w", err)
		}
	}
	for _, d := range p.opts.Dialects {
		if err := d.Syntax.Check(); err != nil {
			set.err = resources.Failf("the dialect %s: %w", d.Name, err)
		}
	}
	set.endings = p.opts.Endings
	if len(set.endings) == 0 {
		set.endings = slices.Concat(DefaultEndings, set.Endings)
	}
	return set
}

// dialectNamed returns nil for "".
func (p *Project) dialectNamed(name string) (*dialect.Dialect, error) {
	if name == "" {
		return nil, nil
	}
	var names []string
	for _, d := range append(slices.Clip(p.dialects), dialect.Plain) {
		if d.Name == name {
			return d, nil
		}
		names = append(names, d.Name)
	}
	slices.Sort(names)
	return nil, fmt.Errorf("no dialect is named %q; choose from %s", name, strings.Join(names, ", "))
}
