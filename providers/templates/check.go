package templates

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpres/mcpres/providers/internal/allowed"
	"github.com/mcpres/mcpres/resources"
)

// A Checker is a [Source] that can check all of its files at once.
type Checker interface {
	// Check returns the files that keep accepts, sorted by path, also those with
	// no findings. It may call keep concurrently. The caller changes no diagnostic.
	Check(ctx context.Context, keep func(path string) bool) ([]CheckedFile, error)

	// Checked is like [Source.Templates] for the files that have diagnostics.
	// Those can include files of other kinds that have templates in them.
	Checked(ctx context.Context, prefix string, yield func(path string) bool) error

	// Codes returns every code that a diagnostic can have.
	Codes() []string
}

// A CheckedFile is one file's part of a check.
type CheckedFile struct {
	Path        string
	Dialect     string       // "" for the plain language
	Diagnostics []Diagnostic // sorted by position

	// NotChecked is why the file was passed over, or "". It is a phrase that
	// many files can share, such as "in Django's template language".
	NotChecked string
}

// A Query chooses among the findings of a project. The zero value has the errors
// and warnings of all files.
type Query struct {
	Severity Severity // the least to show; by default Warning
	Code     string   // one code, whole or after its slash
	Paths    []string // files, folders or globs
}

// A Report holds the findings of a project.
type Report struct {
	Dialects    []string         `json:"dialects"`
	Files       int              `json:"files"`                 // how many were checked
	NotChecked  map[string]int   `json:"not_checked,omitempty"` // how many others there are, by the reason
	Note        string           `json:"note,omitempty"`        // set if no file was checked
	Summary     Summary          `json:"summary"`               // also counts what Severity leaves out
	Diagnostics []FileDiagnostic `json:"diagnostics"`           // sorted by path and position
	Next        string           `json:"next,omitempty"`        // the URI of the next page, if this is a page
}

// A FileDiagnostic is a [Diagnostic] and the file that it is about.
type FileDiagnostic struct {
	Path string `json:"path"`
	Diagnostic
}

var bySeriousness = []Severity{Error, Warning, Info}

// Check returns the findings that a query chooses, all at once. The error is
// [resources.ErrInvalid] for a query that is not understood.
func Check(ctx context.Context, src Checker, query Query) (Report, error) {
	least := slices.Index(bySeriousness, cmp.Or(query.Severity, Warning))
	if least < 0 {
		return Report{}, resources.Invalidf("severity must be error, warning or info, not %q", query.Severity)
	}
	code, err := findCode(src.Codes(), query.Code)
	if err != nil {
		return Report{}, err
	}
	matches, err := pathMatcher(query.Paths)
	if err != nil {
		return Report{}, err
	}
	files, err := src.Check(ctx, matches)
	if err != nil {
		return Report{}, err
	}
	report := Report{Dialects: []string{}, Diagnostics: []FileDiagnostic{}}
	for _, file := range files {
		if !allowed.Path(ctx, file.Path) {
			continue
		}
		report.count(file)
		for _, d := range file.Diagnostics {
			if code != "" && d.Code != code {
				continue
			}
			report.Summary.count(d.Severity)
			if slices.Index(bySeriousness, d.Severity) <= least {
				report.Diagnostics = append(report.Diagnostics, FileDiagnostic{file.Path, d})
			}
		}
	}
	slices.Sort(report.Dialects)
	if report.Files == 0 {
		report.Note = "no template was checked"
	}
	return report, nil
}

func (r *Report) count(file CheckedFile) {
	if file.NotChecked != "" {
		if r.NotChecked == nil {
			r.NotChecked = map[string]int{}
		}
		r.NotChecked[file.NotChecked]++
		return
	}
	r.Files++
	if file.Dialect != "" && !slices.Contains(r.Dialects, file.Dialect) {
		r.Dialects = append(r.Dialects, file.Dialect)
	}
}

func (r Report) masks() (count int) {
	for _, d := range r.Diagnostics {
		count += d.Masked
	}
	return count
}

// findCode returns the code that name stands for, or "" for "".
func findCode(codes []string, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	for _, code := range codes {
		if code == name || strings.HasSuffix(code, "/"+name) {
			return code, nil
		}
	}
	return "", resources.Invalidf("no diagnostic has the code %q; the codes are %s", name, strings.Join(codes, ", "))
}

// pathMatcher returns a function that accepts each of paths, what is under it,
// and what it matches as a glob. With no paths it accepts all.
func pathMatcher(paths []string) (func(string) bool, error) {
	const maxGlobs = 8 // brace groups in one path, whose cost doubles with each
	cleaned := make([]string, len(paths))
	for i, p := range paths {
		cleaned[i] = path.Clean(p)
		if !fs.ValidPath(cleaned[i]) || !doublestar.ValidatePattern(p) || strings.Count(p, "{") > maxGlobs {
			return nil, resources.Invalidf("path must be a folder or a glob under the root, such as templates or **/*.html, not %q", p)
		}
	}
	return func(file string) bool {
		return len(cleaned) == 0 || slices.ContainsFunc(cleaned, func(p string) bool {
			return p == "." || p == file || strings.HasPrefix(file, p+"/") ||
				strings.ContainsAny(p, "*?[{") && (doublestar.MatchUnvalidated(p, file) || doublestar.MatchUnvalidated(p+"/*/**", file))
		})
	}, nil
}
