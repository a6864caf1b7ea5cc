// Package diag collects what the Jinja parser and linter find.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Severity says how much a finding matters.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
	Info
)

// A Finding is one thing that is wrong with a template.
type Finding struct {
	Severity Severity
	Code     Code
	Message  string
	Span     lexer.Span
}

// A List gathers findings. The zero value keeps them all.
type List struct {
	// Limit is how many findings of each severity are kept, so that remarks on
	// style cannot crowd out an error. The rest are only counted.
	Limit int

	skip   func(code Code, span lexer.Span) bool
	kept   []Finding
	counts [Info + 1]int
}

// Add records a finding.
func (l *List) Add(severity Severity, code Code, span lexer.Span, format string, args ...any) {
	if l.skip != nil && l.skip(code, span) {
		return
	}
	l.counts[severity]++
	if l.Limit == 0 || l.counts[severity] <= l.Limit {
		l.kept = append(l.kept, Finding{severity, code, fmt.Sprintf(format, args...), span})
	}
}

// SetSkip says which findings, earlier and later ones, are neither kept nor counted.
func (l *List) SetSkip(skip func(code Code, span lexer.Span) bool) {
	l.skip = skip
	l.kept = slices.DeleteFunc(l.kept, func(f Finding) bool {
		if !skip(f.Code, f.Span) {
			return false
		}
		l.counts[f.Severity]--
		return true
	})
}

// Count returns how many findings of a severity were added.
func (l *List) Count(severity Severity) int { return l.counts[severity] }

// Omitted returns how many findings of a severity were not kept.
func (l *List) Omitted(severity Severity) int {
	if l.Limit == 0 {
		return 0
	}
	return max(0, l.counts[severity]-l.Limit)
}

// Sorted returns the findings that were kept, by position.
func (l *List) Sorted() []Finding {
	slices.SortStableFunc(l.kept, func(a, b Finding) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return l.kept
}

// Quote is a piece of the source in a message. It prints in backquotes, cut to
// one short line.
type Quote string

func (q Quote) String() string {
	const limit = 60
	end := min(len(q), limit)
	for end > 0 && end < len(q) && !utf8.RuneStart(q[end]) {
		end--
	}
	if i := strings.IndexAny(string(q[:end]), "\r\n"); i >= 0 {
		end = i
	}
	if end < len(q) {
		return "`" + string(q[:end]) + "...`"
	}
	return "`" + string(q) + "`"
}
