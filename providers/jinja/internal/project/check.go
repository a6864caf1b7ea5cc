package project

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
	"github.com/mcpres/mcpres/providers/jinja/internal/lint"
	"github.com/mcpres/mcpres/providers/jinja/internal/playbook"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// Check returns the findings of every file that keep accepts, sorted by path.
// The findings are shared: do not change them.
func (s *Snapshot) Check(keep func(path string) bool) ([]templates.CheckedFile, error) {
	if s.settings.err != nil {
		return nil, s.settings.err
	}
	s.maxEntries = math.MaxInt
	paths := slices.Sorted(slices.Values(s.walkAndParse(keep)))
	paths = slices.DeleteFunc(paths, func(name string) bool { return s.ctx.Err() != nil || !keep(name) })
	if s.tooManyTemplates(paths) {
		return nil, resources.Failf("there are more than %d templates to check, which is too many to hold at once; name a folder or a glob as the path", maxTemplates)
	}
	checked := mapParallel(s.ctx, paths, func(name string) templates.CheckedFile {
		r := s.role(name)
		if r == notServed || !s.isAllowed(name) {
			return templates.CheckedFile{}
		}
		file, err := s.check(name, r)
		if err != nil && !errors.Is(err, resources.ErrNotFound) {
			return notChecked(name, err)
		}
		return file
	})
	s.forgetMissing()
	for i := range checked {
		checked[i].Diagnostics = s.withCaveat(checked[i].Diagnostics)
	}
	return slices.DeleteFunc(checked, func(file templates.CheckedFile) bool { return file.Path == "" }), nil
}

// maxTemplates bounds the templates that one request holds, at some KiB each.
const maxTemplates = 25_000

func (s *Snapshot) tooManyTemplates(paths []string) bool {
	count := 0
	for i := 0; i < len(paths) && len(paths) > maxTemplates && count <= maxTemplates; i++ {
		if hasEnding(paths[i], s.settings.endings) && s.isAllowed(paths[i]) {
			count++
		}
	}
	return count > maxTemplates
}

// walkAndParse returns the project's files. The walk uses one core, so another
// starts on the templates that it has found so far.
func (s *Snapshot) walkAndParse(keep func(path string) bool) []string {
	found := make(chan string, 1024)
	return mapParallel(s.ctx, []string{"walk", "parse"}, func(job string) []string {
		if job == "walk" {
			defer close(found)
			return s.walkFiles(func(name string) {
				if len(found) < cap(found) && hasEnding(name, s.settings.endings) {
					found <- name
				}
			})
		}
		for parsed := 0; parsed < maxTemplates && !s.walked.done.Load(); parsed++ {
			select {
			case name, ok := <-found:
				if !ok {
					return nil
				}
				if s.ctx.Err() == nil && keep(name) && s.role(name) == isTemplate {
					s.indexedModule(name)
				}
			case <-s.ctx.Done():
				return nil
			}
		}
		return nil
	})[0]
}

// notChecked reports a file that could not be read or parsed. That is a warning
// only if the file is sure to be a template.
func notChecked(name string, err error) templates.CheckedFile {
	severity := templates.Info
	if hasEnding(name, jinjaEndings) {
		severity = templates.Warning
	}
	return templates.CheckedFile{Path: name, Diagnostics: []templates.Diagnostic{{
		Severity: severity, Code: string(diag.NotChecked), Span: templates.Span{Line: 1, Column: 1},
		Message: "this file was not checked: " + strings.TrimPrefix(err.Error(), name+": "),
	}}}
}

// Diagnostics returns the findings of one file. They are shared: do not change them.
func (s *Snapshot) Diagnostics(name string) ([]templates.Diagnostic, error) {
	r, err := s.find(name)
	if err != nil {
		return nil, err
	}
	file, err := s.check(name, r)
	return s.withCaveat(file.Diagnostics), err
}

// withCaveat puts a note before findings that were made without seeing the whole
// project, since a name that is reported as unknown or unused may be in the rest.
func (s *Snapshot) withCaveat(found []templates.Diagnostic) []templates.Diagnostic {
	unseen := s.unseen()
	if len(found) == 0 || unseen == "" || diag.NotChecked.IsOneOf(s.settings.Ignore) {
		return found
	}
	return append([]templates.Diagnostic{{
		Severity: templates.Info, Code: string(diag.NotChecked), Span: templates.Span{Line: 1, Column: 1},
		Message: "findings that depend on other files may be wrong: " + unseen,
	}}, found...)
}

func (s *Snapshot) check(name string, r role) (templates.CheckedFile, error) {
	defer s.release(name)
	key, lintFile := resultKey{what: "template findings"}, s.lintTemplate
	if r == isTaskList {
		key, lintFile = resultKey{what: "task findings"}, s.lintTasks
	}
	return derive(s, name, key, func(text string, asked *questions) (templates.CheckedFile, error) {
		s.project.linted.Add(1)
		d, findings, err := lintFile(name, text, asked)
		if err != nil {
			return templates.CheckedFile{}, err
		}
		file := templates.CheckedFile{Path: name, Diagnostics: diagnostics(text, findings)}
		if d != dialect.Plain && d.Language == "" {
			file.Dialect = d.Name
		}
		return file, nil
	})
}

func (s *Snapshot) lintTemplate(name, text string, asked *questions) (*dialect.Dialect, *diag.List, error) {
	p, err := s.takeParsed(name, text)
	if err != nil {
		return nil, nil, err
	}
	*asked = slices.Clone(p.asked)
	if p.dialect.Language != "" {
		findings, start := &diag.List{}, int32(lexer.Origin(text))
		if !diag.NotJinja.IsOneOf(s.settings.Ignore) {
			findings.Add(diag.Info, diag.NotJinja, lexer.Span{Start: start, End: start}, "this file is in %s, not Jinja, so it was not checked", p.dialect.Language)
		}
		return p.dialect, findings, nil
	}
	lint.Silence(p.file.Tree, s.settings.Ignore, p.findings)
	lint.Check(s.ctx, p.file, s.environment(name, p.dialect, asked), p.findings)
	return p.dialect, p.findings, nil
}

func (s *Snapshot) environment(name string, d *dialect.Dialect, asked *questions) lint.Environment {
	return lint.Environment{
		Path: name, Dialect: d, Names: &s.vocabulary(d).names,
		Project: &asker{snapshot: s, path: name, dialect: d, asked: asked},
	}
}

// yamlBytesPerByte is about the most memory that real YAML takes as nodes.
const yamlBytesPerByte = 30

// lintTasks lints each string of a YAML file that is a template.
func (s *Snapshot) lintTasks(name, text string, asked *questions) (*dialect.Dialect, *diag.List, error) {
	set := ask(s, asked, func(s *Snapshot) *settings { return s.settings })
	d := ask(s, asked, func(s *Snapshot) claim { return s.claim(name) }).dialect
	done, err := s.takeTurn(text, yamlBytesPerByte)
	if err != nil {
		return nil, nil, err
	}
	fragments, invalid := playbook.Fragments(text)
	done()

	findings := &diag.List{Limit: s.project.opts.MaxFindings}
	file := sync.OnceValue(func() *playbook.Text { return playbook.NewText(text) })
	if invalid != nil && !diag.InvalidYAML.IsOneOf(set.Ignore) {
		// Ansible's parser is another, so this is not certain.
		findings.Add(diag.Warning, diag.InvalidYAML, file().Line(invalid.Line), "this is not valid YAML: %s", invalid.Message)
	}
	env, opts := s.environment(name, d, asked), s.limits()
	env.Fragment = true
	// Ansible doubles the backslashes in a string that comes from YAML.
	opts.Tags, opts.Header, opts.LooseEscapes = s.vocabulary(d).tags, true, true
	for _, fragment := range fragments {
		tree, found, err := s.parseWith(name, fragment.Source, opts)
		if err != nil {
			return nil, nil, err
		}
		hasErrors := found.Count(diag.Error) > 0
		lint.Silence(tree, set.Ignore, found)
		lint.Check(s.ctx, lint.NewFile(tree, hasErrors, d), env, found)
		for _, f := range found.Sorted() {
			findings.Add(f.Severity, f.Code, file().Span(fragment, f.Span), "%s", fragment.Reword(f.Message))
		}
	}
	return d, findings, nil
}

var severities = [...]templates.Severity{diag.Error: templates.Error, diag.Warning: templates.Warning, diag.Info: templates.Info}

// diagnostics sorts the findings and gives them lines and columns.
func diagnostics(text string, findings *diag.List) []templates.Diagnostic {
	found := findings.Sorted()
	if e, w, i := findings.Omitted(diag.Error), findings.Omitted(diag.Warning), findings.Omitted(diag.Info); e+w+i > 0 {
		end := int32(len(text))
		found = append(found, diag.Finding{
			Severity: diag.Info, Code: diag.TooManyFindings, Span: lexer.Span{Start: end, End: end},
			Message: fmt.Sprintf("the limit is %d findings of each severity; left out: %d error, %d warning, %d info", findings.Limit, e, w, i),
		})
	}
	if len(found) == 0 {
		return nil
	}
	lines := lexer.NewLocator(text)
	result := make([]templates.Diagnostic, len(found))
	for i, f := range found {
		span := templates.Span{Start: int(f.Span.Start), End: int(f.Span.End)}
		span.Line, span.Column = lines.Locate(f.Span.Start)
		result[i] = templates.Diagnostic{Severity: severities[f.Severity], Code: string(f.Code), Message: f.Message, Span: span}
	}
	return result
}
