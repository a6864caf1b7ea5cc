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
	"github.com/mcpres/mcpres/providers/jinja/internal/parser"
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
	s.root.Refused = s.noteRefusal
	paths := slices.Sorted(slices.Values(s.walkAndParse(keep)))
	if s.walkErr != nil {
		return nil, s.walkErr
	}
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
	for i := range checked {
		checked[i].Diagnostics = s.withCaveat(checked[i].Diagnostics)
	}
	checked = slices.DeleteFunc(append(checked, s.filesPassedOver(keep)...), func(file templates.CheckedFile) bool { return file.Path == "" })
	slices.SortFunc(checked, func(a, b templates.CheckedFile) int { return strings.Compare(a.Path, b.Path) })
	return checked, nil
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

// walkAndParse returns the project's files. The walk uses one core, and reads each
// file while its folder is open. Another core parses those that it has read so far.
func (s *Snapshot) walkAndParse(keep func(path string) bool) []string {
	read := make(chan string, 4096)
	return mapParallel(s.ctx, []string{"walk", "parse"}, func(job string) []string {
		if job == "walk" {
			defer close(read)
			count := 0
			return s.walkFiles(func(name string) {
				if count < cap(read) && s.mayHaveRole(name) && keep(name) && s.role(name) != notServed && s.isAllowed(name) {
					count++
					s.version(name)
					read <- name
				}
			})
		}
		for !s.walked.done.Load() {
			select {
			case name, ok := <-read:
				if !ok {
					return nil
				}
				s.parseAhead(name)
			case <-s.ctx.Done():
				return nil
			}
		}
		return nil
	})[0]
}

// yamlBytesPerByte is about the memory that real YAML takes as nodes.
const yamlBytesPerByte = 10

func (s *Snapshot) parseAhead(name string) {
	if s.role(name) == isTemplate {
		s.summary(name)
		return
	}
	// A file that has not changed has not been read, and needs no parse.
	v := s.version(name)
	if text := v.text.Load(); text != nil && s.hasRoom(yamlBytesPerByte*len(*text)) {
		if tasks, err := playbook.Read(s.ctx, *text); err == nil {
			v.tasks.Store(&tasks)
		}
	}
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
	file, err := derive(s, name, key, func(text string, asked *questions) (templates.CheckedFile, error) {
		s.project.linted.Add(1)
		d, findings, err := lintFile(name, text, asked)
		if err != nil {
			return templates.CheckedFile{}, err
		}
		file := templates.CheckedFile{Path: name, Diagnostics: s.diagnostics(name, text, findings), NotChecked: d.NotJinja}
		if d != dialect.Plain && d.NotJinja == "" {
			file.Dialect = d.Name
		}
		return file, nil
	})
	const diagnosticBytes = 128
	if record := s.version(name).record; err == nil && diagnosticBytes*len(file.Diagnostics) > 2*record.room {
		record.forget(key) // it is more than the cache has counted on
	}
	return file, err
}

func (s *Snapshot) lintTemplate(name, text string, asked *questions) (*dialect.Dialect, *diag.List, error) {
	p, err := s.takeParsed(name, text)
	if err != nil {
		return nil, nil, err
	}
	*asked = slices.Clone(p.asked)
	if p.dialect.NotJinja != "" {
		findings, start := &diag.List{}, int32(lexer.Origin(text))
		if !diag.NotJinja.IsOneOf(s.settings.Ignore) {
			findings.Add(diag.Info, diag.NotJinja, lexer.Span{Start: start, End: start}, "this file is %s, so it was not checked%s", p.dialect.NotJinja, howToInsist(p.dialect))
		}
		return p.dialect, findings, nil
	}
	lint.Silence(p.file.Tree, s.settings.Ignore, p.findings)
	env := s.environment(name, p.dialect, asked)
	lint.Check(s.ctx, p.file, env, p.findings)
	if env.Answers == nil {
		return p.dialect, p.findings, nil
	}
	// The file's path is a template too.
	c, opts := s.claim(name), s.limits()
	opts.Tags, opts.Syntax = s.vocabulary(p.dialect).tags, c.answers.Syntax
	relative, _ := below(c.dir, name)
	found, err := s.lintFragment(relative, env, opts)
	for _, f := range found {
		p.findings.Add(f.Severity, f.Code, lexer.Span{}, "in the file's path: %s", f.Message)
	}
	return p.dialect, p.findings, err
}

func (s *Snapshot) environment(name string, d *dialect.Dialect, asked *questions) lint.Environment {
	c := s.claim(name)
	env := lint.Environment{
		Path: name, Dialect: d, Names: &s.vocabulary(d).names,
		Project: &asker{snapshot: s, path: name, dialect: d, asked: asked},
		Closed:  c.dialect != nil || len(s.settings.schema.Entries)+len(s.project.opts.Entries) > 0,
	}
	if c.answers != nil {
		env.Closed = !c.answers.Extended
		env.Answers = &lint.Answers{Keys: c.answers.Keys, Partial: ask(s, asked, func(s *Snapshot) bool { return s.hooksAddAnswers(c.dir) })}
	}
	return env
}

func (s *Snapshot) hooksAddAnswers(dir string) bool {
	return slices.ContainsFunc(dialect.AnsweringHooks, func(hook *dialect.Marker) bool { return s.confirm(placedMarker{dir: dir, Marker: hook}) })
}

// lintFragment lints a string that is a template, and is in or about another file.
func (s *Snapshot) lintFragment(source string, env lint.Environment, opts parser.Options) ([]diag.Finding, error) {
	tree, found, err := s.parseWith(env.Path, source, opts)
	if err != nil {
		return nil, err
	}
	hasErrors := found.Count(diag.Error) > 0
	env.Fragment = true
	lint.Silence(tree, s.settings.Ignore, found)
	lint.Check(s.ctx, lint.NewFile(tree, hasErrors, env.Dialect), env, found)
	return found.Sorted(), nil
}

// lintTasks lints each string of a YAML file that is a template.
func (s *Snapshot) lintTasks(name, text string, asked *questions) (*dialect.Dialect, *diag.List, error) {
	set := ask(s, asked, func(s *Snapshot) *settings { return s.settings })
	d := ask(s, asked, func(s *Snapshot) claim { return s.claim(name) }).dialect
	tasks := s.version(name).tasks.Swap(nil)
	if tasks == nil {
		read, err := playbook.Read(s.ctx, text)
		if err != nil {
			return nil, nil, resources.Failf("%s: %w", name, err)
		}
		tasks = &read
	}
	findings := &diag.List{Limit: s.project.opts.MaxFindings}
	file := sync.OnceValue(func() *playbook.Text { return playbook.NewText(text) })
	if tasks.Invalid != nil && !diag.InvalidYAML.IsOneOf(set.Ignore) {
		// Ansible's parser is another, so this is not certain.
		findings.Add(diag.Warning, diag.InvalidYAML, file().Line(tasks.Invalid.Line), "this is not valid YAML: %s", tasks.Invalid.Cause)
	}
	env, opts := s.environment(name, d, asked), s.limits()
	// Ansible doubles the backslashes in a string that comes from YAML.
	opts.Tags, opts.Header, opts.LooseEscapes = s.vocabulary(d).tags, true, true
	for _, fragment := range tasks.Fragments {
		found, err := s.lintFragment(fragment.Source, env, opts)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range found {
			findings.Add(f.Severity, f.Code, file().Span(fragment, f.Span), "%s", fragment.Reword(f.Message))
		}
	}
	return d, findings, nil
}

var severities = [...]templates.Severity{diag.Error: templates.Error, diag.Warning: templates.Warning, diag.Info: templates.Info}

// diagnostics sorts the findings, gives them lines and columns, and masks them.
func (s *Snapshot) diagnostics(name, text string, findings *diag.List) []templates.Diagnostic {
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
	secrets := sync.OnceValue(func() *secrets { return s.secretsOf(name, text) })
	result := make([]templates.Diagnostic, len(found))
	for i, f := range found {
		span := templates.Span{Start: int(f.Span.Start), End: int(f.Span.End)}
		span.Line, span.Column = lines.Locate(f.Span.Start)
		result[i] = templates.Diagnostic{Severity: severities[f.Severity], Code: string(f.Code), Message: f.Message, Span: span}
		if strings.Contains(f.Message, "`") { // it quotes something
			secrets().hideInMessage(&result[i])
		}
	}
	return result
}
