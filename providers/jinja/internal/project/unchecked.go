package project

import (
	"errors"
	"maps"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/providers/jinja/internal/diag"
	"github.com/mcpres/mcpres/providers/jinja/internal/dialect"
	"github.com/mcpres/mcpres/providers/templates"
)

// A passedOver is a file or folder that a check did not look into.
type passedOver struct {
	reason string
	isDir  bool
	always bool // it counts whatever its name
}

func (s *Snapshot) passOver(name string, why passedOver) {
	s.passedMu.Lock()
	defer s.passedMu.Unlock()
	if s.passedOver == nil {
		s.passedOver = map[string]passedOver{}
	}
	if len(s.passedOver) < maxTemplates {
		s.passedOver[name] = why
	}
}

// noteRefusal is called while a folder is listed, so it must not look at any.
func (s *Snapshot) noteRefusal(name string, isDir bool, why *policy.Refusal) {
	if !isDir && hasEnding(name, s.settings.endings) || dialect.MayBeServed(name) {
		s.passOver(name, passedOver{reason: why.Kind(), isDir: isDir})
	}
}

// filesPassedOver returns those that would have been checked. A folder that the
// policy refuses, such as node_modules, counts only if all in it are templates.
func (s *Snapshot) filesPassedOver(keep func(path string) bool) (files []templates.CheckedFile) {
	s.passedMu.Lock()
	all := maps.Clone(s.passedOver)
	s.passedMu.Unlock()
	for name, why := range all {
		sample := name
		if why.isDir {
			sample += "/any"
		}
		if (why.always || s.roleByName(sample) == isTemplate) && keep(name) && s.isAllowed(name) {
			files = append(files, templates.CheckedFile{Path: name, NotChecked: why.reason})
		}
	}
	return files
}

// notChecked reports a file that could not be read or parsed. That is a warning
// only if the file is sure to be a template.
func notChecked(name string, err error) templates.CheckedFile {
	severity, reason := templates.Info, "unreadable, or past a limit"
	if hasEnding(name, jinjaEndings) || errors.Is(err, errSettings) {
		severity = templates.Warning
	}
	if errors.As(err, new(*textenc.Error)) {
		reason = "not text in UTF-8 or UTF-16"
	}
	return templates.CheckedFile{Path: name, NotChecked: reason, Diagnostics: []templates.Diagnostic{{
		Severity: severity, Code: string(diag.NotChecked), Span: templates.Span{Line: 1, Column: 1},
		Message: "this file was not checked: " + strings.TrimPrefix(err.Error(), name+": "),
	}}}
}
