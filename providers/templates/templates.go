// Package templates serves the syntax trees and the diagnostics of templates, in
// any template language. Package jinja has a [Source] for Jinja.
//
//	template/{+path}/ast
//	template/{+path}/diagnostics
//	template/{+path}/outline                                 if the source is an [Outliner]
//	project/diagnostics{?severity,code,path,limit,cursor}    if it is a [Checker]
package templates

import (
	"context"
	"encoding/json"
)

// A Source holds templates, named by relative paths with slashes. For a path that
// names none, it returns resources.ErrNotFound or fs.ErrNotExist.
type Source interface {
	// Templates yields the paths that start with prefix, in a stable order,
	// until yield returns false.
	Templates(ctx context.Context, prefix string, yield func(path string) bool) error

	// AST parses a template. A tree whose JSON is longer than maxBytes cannot be
	// sent, so the source may stop there and return an error.
	AST(ctx context.Context, path string, maxBytes int) (AST, error)

	// Diagnostics returns what is wrong with a template, sorted by position.
	Diagnostics(ctx context.Context, path string) ([]Diagnostic, error)
}

// A Watcher is a [Source] whose reports and list can be subscribed to.
type Watcher interface {
	// Watch sets up and returns. It then calls changed whenever the topic
	// changes, until ctx ends.
	Watch(ctx context.Context, topic Topic, changed func()) error
}

// A Topic is something to watch.
type Topic struct {
	Kind TopicKind
	Path string                 // of the template, for a report about one
	Keep func(path string) bool // for [CheckTopic], as in [Checker.Check]
}

// A TopicKind says what a [Topic] is.
type TopicKind int

// The kinds. Only an [Outliner] is asked for the third, and a [Checker] for the fourth.
const (
	ASTTopic TopicKind = iota
	DiagnosticsTopic
	OutlineTopic
	CheckTopic
	ListTopic // a template comes or goes
)

// An AST is a template's syntax tree.
type AST struct {
	// Root is {"type": "Template", "nodes": [...]}. The nodes are the
	// language's own; each is an object with a "type" and a "span".
	Root  json.RawMessage `json:"ast"`
	Stats Stats           `json:"stats"`

	Masked int `json:"-"` // how many secrets in it were replaced with ***
}

// Stats sums up an [AST]. The names are from any depth, in source order, with
// repeats.
type Stats struct {
	NodeCount  int      `json:"nodeCount"` // with the root
	MaxDepth   int      `json:"maxDepth"`  // the root is at 1
	HasExtends bool     `json:"hasExtends"`
	Blocks     []string `json:"blocks"`
	Macros     []string `json:"macros"`
	Includes   []string `json:"includes"` // those named by a string literal
}

// A Diagnostic is one finding about a template.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Span     Span     `json:"span"`
	Masked   int      `json:"-"` // how many secrets in Message were replaced with ***
}

// A Severity says how much a [Diagnostic] matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Span is a part of a template.
type Span struct {
	Start  int `json:"start"`  // in bytes of UTF-8, from 0
	End    int `json:"end"`    // exclusive
	Line   int `json:"line"`   // of Start, from 1
	Column int `json:"column"` // of Start, in code points, from 1
}

// A Summary counts diagnostics by their severity.
type Summary struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Info     int `json:"info"`
}

func (s *Summary) count(severity Severity) {
	switch severity {
	case Error:
		s.Errors++
	case Warning:
		s.Warnings++
	case Info:
		s.Info++
	}
}
